/* Takes the input both as a section of unwind tables and as the stack, and walks by them.
 * The first byte chooses the machine and the kind of section. */
#include "symbols/cfi/table.h"
#include "unwind/walker.h"

enum {
	MAX_DEPTH = 8,
	MAX_RULES = 256,
	STACK = 0x1000,
};

struct tables {
	struct cfi_table table;
	struct frame_rule rules[MAX_RULES];
	size_t used;
};

static struct code_info find(void *context, uint64_t address, bool is_return)
{
	struct tables *tables = context;

	if (tables->used < MAX_RULES &&
	    cfi_table_rule(&tables->table, address - is_return, &tables->rules[tables->used]))
		return (struct code_info){ CODE_IN_FILE, &tables->rules[tables->used++] };
	return (struct code_info){ address % 4 };
}

static struct call_site call_before(UNUSED void *context, uint64_t address)
{
	return (struct call_site){ address & 1, address & 2, (int32_t)address };
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const struct machine *const machines[] = { &machine_x86_64, &machine_aarch64,
							  &machine_x86 };
	static struct tables tables;

	if (!size)
		return 0;
	const struct machine *machine = machines[(bytes[0] >> 1) % ARRAY_SIZE(machines)];
	const struct cfi_section section = { bytes + 1, size - 1, 2 * STACK, bytes[0] & 1,
					     machine->word_size == 8 };
	const struct walker walker = {
		.machine = machine,
		.code = { find, call_before, &tables },
		.stack = { STACK, bytes + 1, size - 1, machine->word_size },
		.max_depth = MAX_DEPTH,
	};
	AUTO_VECTOR struct frame_list frames = { 0 };
	uint64_t address;
	enum stack_end end;

	if (cfi_locate_frames(&section, &address) && size < 5)
		abort();
	if (!cfi_table_init(&tables.table, &section))
		return 0;
	for (size_t i = 0; i < MIN(tables.table.functions.count, 4); i++) {
		const struct cfi_function *function = &tables.table.functions.items[i];
		struct registers registers = { .ip = function->start + function->size - 1 };

		for (unsigned number = 0; number < FRAME_REGISTERS; number++)
			register_set(&registers, number, STACK);
		tables.used = 0;
		if (walker_run(&walker, &registers, &frames, &end) &&
		    (!frames.count || frames.count > MAX_DEPTH || end == STACK_END_UNKNOWN))
			abort();
	}
	cfi_table_deinit(&tables.table);
	return 0;
}
