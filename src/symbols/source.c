/* The source lines and inline frames at a location. */
#include "symbols/code.h"
#include "symbols/dwarf/dwarf.h"
#include "symbols/find/search.h"
#include "symbols/go/go.h"
#include "symbols/stored/stored.h"

static struct dwarf *open_dwarf(struct object *object)
{
	static struct elf_file *(*const sources[])(struct object *) = {
		object_elf,
		object_debug_elf,
		object_fetched_elf,
	};

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		struct elf_file *file = sources[i](object);

		if (file && file->type != ET_REL && elf_file_section(file, ".debug_info"))
			return dwarf_create(object->symbols, file, object_elf(object)->path);
	}
	return NULL;
}

struct dwarf *object_dwarf(struct object *object)
{
	if (once_begin(&object->dwarf_once)) {
		object->dwarf = open_dwarf(object);
		once_end(&object->dwarf_once);
	}
	return object->dwarf;
}

static struct dwarf *dwarf_at(struct location location, uint64_t *address)
{
	if (!location.object ||
	    !object_offset_to_address(location.object, location.offset, address))
		return NULL;
	return object_dwarf(location.object);
}

static size_t stored_source(struct location location, struct source_frame *frames, size_t limit)
{
	if (!location.object || !location.object->stored)
		return 0;
	return stored_object_source(location.object->stored, location.offset, frames, limit);
}

size_t native_source(struct location location, struct source_frame *frames, bool line_alone)
{
	/* Go's own table costs far less than its compressed DWARF. */
	size_t count = go_source(location, frames, line_alone);

	if (count)
		return count;
	uint64_t address;
	struct dwarf *dwarf = dwarf_at(location, &address);
	struct symbol symbol;

	if (line_alone)
		return dwarf && dwarf_line(dwarf, address, frames);
	if (!dwarf || !(count = dwarf_source(dwarf, address, frames)))
		return 0;
	/* Assembly has lines but no functions, and GCC gives a C++ function with internal linkage
	 * only its bare name. */
	const char **real = &frames[count - 1].function;

	if ((!*real || !name_may_be_mangled(*real)) && location_symbol(location, &symbol) &&
	    (!*real || name_may_be_mangled(symbol.linkage_name)))
		*real = symbol.linkage_name;
	return count;
}

static size_t find_source(struct location location, struct source_frame *frames, bool line_alone)
{
	WATCH_OBJECT(location.object);
	size_t count = stored_source(location, frames, line_alone ? 1 : SOURCE_FRAMES_MAX);

	if (count || !location.object || !location.object->ops->source)
		return count;
	/* Every stack has a _start, whose lack of lines is no reason to unpack all the DWARF. */
	if (location.object->stored &&
	    stored_object_had_lines(location.object->stored, location.offset))
		return 0;
	return location.object->ops->source(location, frames, line_alone);
}

size_t location_mangled_source(struct location location,
			       struct source_frame frames[SOURCE_FRAMES_MAX])
{
	return find_source(location, frames, false);
}

size_t location_source(struct location location, struct source_frame frames[SOURCE_FRAMES_MAX])
{
	size_t count = location_mangled_source(location, frames);

	if (!count || !location.object->ops->mangles_names)
		return count;
	for (struct source_frame *frame = frames; frame < frames + count; frame++) {
		if (frame->function && name_may_be_mangled(frame->function))
			frame->linkage_name = frame->function;
		/* With line tables alone, the file of its code is all that tells it apart. */
		else if (!frame->declared_file && frame + 1 < frames + count)
			frame->declared_file = frame->file;
		if (!location.object->key.in_kernel)
			frame->function = object_demangle(location.object, frame->function);
	}
	return count;
}

void function_find_declaration(struct object *object, struct function_names *function,
			       bool stored_only)
{
	struct location location = { object, function->start };
	struct source_frame frames[SOURCE_FRAMES_MAX];

	if (object->stored)
		location.offset = stored_object_place_in(object->stored, function->start);
	size_t count = stored_only ? stored_source(location, frames, SOURCE_FRAMES_MAX)
				   : location_mangled_source(location, frames);

	if (count) {
		function->file = frames[count - 1].declared_file;
		function->line = frames[count - 1].declared_line;
	}
}

bool location_line(struct location location, struct source_frame *frame)
{
	if (!find_source(location, frame, true))
		return false;
	*frame = (struct source_frame){ .file = frame->file, .line = frame->line };
	return frame->file;
}

bool location_source_file(struct location location, const char *file, struct source_file *details)
{
	WATCH_OBJECT(location.object);
	uint64_t address;
	struct dwarf *dwarf = dwarf_at(location, &address);

	return dwarf && file && dwarf_source_file(dwarf, address, file, details);
}
