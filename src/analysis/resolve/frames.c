#include "analysis/resolve/frames.h"

bool frame_symbol(struct location location, bool is_return, struct symbol *symbol)
{
	/* A call that never returns can be a function's last instruction. The kernel's symbols have
	 * no sizes to tell that from a return address that was made up to start a thread. */
	if (is_return && location.object && object_kind(location.object) == OBJECT_FILE &&
	    location_symbol(frame_code(location, true), symbol))
		return true;
	return location_symbol(location, symbol);
}

size_t location_frames(struct location location, bool is_return, unsigned flags,
		       struct location_frame frames[SOURCE_FRAMES_MAX])
{
	bool as_script = flags & FRAMES_PERF_SCRIPT;
	struct location code = frame_code(location, is_return);
	struct source_frame sources[SOURCE_FRAMES_MAX];
	struct symbol symbol;
	size_t found = 0, count = 0;

	if (!frame_symbol(location, is_return && !as_script, &symbol) &&
	    !(flags & FRAMES_BOUNDS && location_function(code, &symbol)))
		symbol = (struct symbol){ .start = location.offset };
	if (as_script && symbol.name && symbol.start == location.offset)
		code = location;
	if (flags & FRAMES_INLINES && (symbol.name || !as_script))
		found = location_source(code, sources);
	else if (flags & FRAMES_LINES)
		found = location_line(code, sources);
	if (!found)
		sources[found++] = (struct source_frame){ 0 };
	for (const struct source_frame *source = sources; source < sources + found; source++) {
		if (!source->function && source + 1 < sources + found)
			continue;
		frames[count++] = (struct location_frame){
			source_frame_names(source),
			flags & FRAMES_LINES ? source->file : NULL,
			flags & FRAMES_LINES ? source->line : 0,
		};
	}
	struct function_names *real = &frames[count - 1].function;

	real->start = symbol.start;
	if (symbol.name) {
		real->name = flags & FRAMES_PERF_NAMES
				     ? symbol.name
				     : symbol_known_name(location.object, &symbol);
		real->linkage_name = symbol.linkage_name;
		real->aliases = symbol.aliases;
	}
	return count;
}
