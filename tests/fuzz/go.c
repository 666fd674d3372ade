/* Any bytes as the table of a Go program, which is also all of that program's data. */
#include <stdlib.h>

#include "runtime/go/rules.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static bool read_data(void *context, uint64_t address, void *bytes, size_t size)
{
	struct cursor data = *(const struct cursor *)context;

	cursor_seek(&data, address);
	const void *found = cursor_bytes(&data, size);

	return found && memcpy(bytes, found, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct cursor data = cursor_over(bytes, size, false);
	const struct memory_reader program = { read_data, &data };
	struct go_function function;
	struct go_line lines[16];
	struct frame_rule rule;
	struct go_table table;

	if (!go_table_init(&table, data, 0))
		return 0;
	table.function_data = 8;
	for (uint64_t at = table.text; at - table.text < 256; at += 4) {
		if (!go_function_at(&table, at, &function))
			continue;
		if (at - function.start >= function.size)
			abort();
		UNUSED bool has_rule =
			go_frame_rule(&table, &function, at, ARCHITECTURE_X86_64, &rule);

		for (size_t i = go_lines(&table, &program, &function, at, lines, 16); i--;)
			if (strlen(lines[i].function) + strlen(lines[i].file ?: "") > 2 * size)
				abort();
	}
	return 0;
}
