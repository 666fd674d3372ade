/* The table that Go 1.18 and later keep for their own tracebacks, and that stripping leaves: each
 * function's name, lines, inlined calls and frame sizes. Its bytes are untrusted. Addresses are the
 * linker's. Constant once set up. */
#pragma once

#include "runtime/memory.h"

enum {
	GO_HEADER_MAGIC_SIZE = 8,
	GO_MODULE_WORDS = 48, /* of the runtime's `moduledata`, as far as we read it */
};

struct go_table {
	uint64_t address;
	struct cursor bytes; /* from the header on */
	bool has_start_lines; /* Go 1.20 */
	uint8_t instruction_size;
	uint8_t word_size;
	uint64_t function_count;
	uint64_t text; /* 0 until it is known */
	uint64_t function_data; /* likewise; inlined calls lie there */
	/* Offsets into `bytes`. */
	uint64_t names, units, files, values, functions;
};

/* False unless `bytes` start as such a table does. They must outlive it. */
MUST_USE bool go_table_init(struct go_table *table, struct cursor bytes, uint64_t address);
/* Takes what only the module tells. False if these are not the words of this table's module. */
MUST_USE bool go_table_place(struct go_table *table, const uint64_t module[GO_MODULE_WORDS]);

struct go_function {
	const char *name;
	uint64_t start;
	uint64_t size; /* with the padding after it */
	uint32_t start_line; /* 0 if unknown */
	bool is_top_frame;
	bool writes_stack_pointer; /* in a way that its frame sizes do not follow */

	uint32_t frame_sizes, file_numbers, lines, unit;
	uint32_t inline_indexes, inline_calls;
};

MUST_USE bool go_function_at(const struct go_table *table, uint64_t address,
			     struct go_function *function);
/* How far the stack pointer has moved since the function's entry. */
MUST_USE bool go_frame_size(const struct go_table *table, const struct go_function *function,
			    uint64_t address, uint32_t *size);

struct go_line {
	const char *function;
	const char *file; /* may be NULL */
	uint32_t line;
	uint32_t start_line; /* of the function; 0 if unknown */
};

/* The functions inlined at `address`, innermost first, and last the real one. Gives their number,
 * which is 0 if there are more than `limit`. `program` reads the file by address. */
size_t go_lines(const struct go_table *table, const struct memory_reader *program,
		const struct go_function *function, uint64_t address, struct go_line *lines,
		size_t limit);
