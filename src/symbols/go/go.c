#include "symbols/go/go.h"

#include "runtime/go/rules.h"
#include "symbols/go/find.h"
#include "symbols/object.h"

struct go_code {
	const struct go_table *table;
	struct go_function function;
	uint64_t address;
};

static bool find_code(struct location location, struct go_code *code)
{
	struct object *object = location.object;

	if (object->kind != OBJECT_FILE)
		return false;
	if (once_begin(&object->go_once)) {
		WATCH_OBJECT(object);
		object->go = go_find_table(object_elf(object));
		once_end(&object->go_once);
	}
	code->table = object->go;
	return code->table && object_offset_to_address(object, location.offset, &code->address) &&
	       go_function_at(code->table, code->address, &code->function);
}

bool go_has_code_at(struct location location)
{
	struct go_code code;

	return find_code(location, &code);
}

bool go_symbol(struct location location, struct symbol *symbol)
{
	struct go_code code;

	if (!find_code(location, &code))
		return false;
	*symbol = (struct symbol){
		.name = code.function.name,
		.linkage_name = code.function.name,
		.start = location.offset - (code.address - code.function.start),
		.size = code.function.size,
	};
	return true;
}

size_t go_source(struct location location, struct source_frame *frames, bool line_alone)
{
	struct go_line lines[SOURCE_FRAMES_MAX];
	struct go_code code;

	if (!find_code(location, &code))
		return 0;
	const struct memory_reader program = go_program_reader(object_elf(location.object));
	size_t count = go_lines(code.table, &program, &code.function, code.address, lines,
				SOURCE_FRAMES_MAX);

	count = line_alone ? MIN(count, 1) : count;
	for (size_t i = 0; i < count; i++)
		frames[i] = (struct source_frame){
			.function = lines[i].function,
			.file = lines[i].file,
			.line = lines[i].line,
			.declared_file = lines[i].file,
			.declared_line = lines[i].start_line,
		};
	return count;
}

bool go_find_rule(struct location location, struct frame_rule *rule)
{
	struct go_code code;

	return find_code(location, &code) &&
	       go_frame_rule(code.table, &code.function, code.address,
			     object_elf(location.object)->architecture, rule);
}
