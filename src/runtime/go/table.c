#include "runtime/go/table.h"

#define MAGIC_1_18 UINT32_C(0xfffffff0)
#define MAGIC_1_20 UINT32_C(0xfffffff1)
#define NO_DATA UINT32_MAX

enum {
	/* Indexes of words in the module. */
	MODULE_NAMES = 1,
	MODULE_TEXT = 22,
	MODULE_FUNCTION_DATA_1_18 = 38,
	MODULE_FUNCTION_DATA_1_20 = 40,

	FLAG_TOP_FRAME = 1 << 0,
	FLAG_WRITES_SP = 1 << 1,
	INLINE_INDEXES = 2, /* among a function's tables by address */
	INLINE_CALLS = 3, /* among its data */
};

static struct cursor table_at(const struct go_table *table, uint64_t base, uint64_t offset)
{
	struct cursor cursor = table->bytes;

	cursor_seek(&cursor, saturating_add(base, offset));
	return cursor;
}

static uint32_t u32_at(const struct go_table *table, uint64_t base, uint64_t index)
{
	struct cursor cursor = table_at(table, base, 4 * index);

	return cursor_u32(&cursor);
}

static const char *text_at(const struct go_table *table, uint64_t base, uint32_t offset)
{
	struct cursor cursor = table_at(table, base, offset);

	return cursor_string(&cursor);
}

bool go_table_init(struct go_table *table, struct cursor bytes, uint64_t address)
{
	uint64_t unused;
	uint64_t *const words[] = { &table->function_count, &unused,	      &table->text,
				    &table->names,	    &table->units,    &table->files,
				    &table->values,	    &table->functions };

	*table = (struct go_table){ .address = address, .bytes = bytes };
	uint32_t magic = cursor_u32(&bytes);

	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || cursor_u16(&bytes))
		return false;
	table->has_start_lines = magic == MAGIC_1_20;
	table->instruction_size = cursor_u8(&bytes);
	table->word_size = cursor_u8(&bytes);
	if (!table->instruction_size || (table->word_size != 4 && table->word_size != 8))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		*words[i] = table->word_size == 8 ? cursor_u64(&bytes) : cursor_u32(&bytes);
	struct cursor index = table_at(table, table->functions, 0);

	return !bytes.failed && table->function_count && table->names < table->functions &&
	       table->function_count < cursor_left(&index) / 8;
}

bool go_table_place(struct go_table *table, const uint64_t module[GO_MODULE_WORDS])
{
	if (module[0] != table->address || module[MODULE_NAMES] != table->address + table->names)
		return false;
	table->text = module[MODULE_TEXT];
	size_t at = table->has_start_lines ? MODULE_FUNCTION_DATA_1_20 : MODULE_FUNCTION_DATA_1_18;

	/* Since Go 1.26 the data lies in the table's section, and fields may come before it. */
	for (size_t i = at; table->has_start_lines && i + 1 < GO_MODULE_WORDS; i++) {
		if (module[i] > table->address + table->functions && module[i] < module[i + 1] &&
		    module[i + 1] - table->address == cursor_left(&table->bytes)) {
			at = i;
			break;
		}
	}
	table->function_data = module[at];
	return true;
}

static bool read_function(const struct go_table *table, uint32_t offset,
			  struct go_function *function)
{
	struct cursor cursor = table_at(table, table->functions, (uint64_t)offset + 4);

	function->name = text_at(table, table->names, cursor_u32(&cursor));
	cursor_bytes(&cursor, 8); /* its arguments' size, and where deferred calls return */
	function->frame_sizes = cursor_u32(&cursor);
	function->file_numbers = cursor_u32(&cursor);
	function->lines = cursor_u32(&cursor);
	uint32_t table_count = cursor_u32(&cursor);

	function->unit = cursor_u32(&cursor);
	function->start_line = table->has_start_lines ? cursor_u32(&cursor) : 0;
	const uint8_t *last = cursor_bytes(&cursor, 4);

	if (!last || !function->name)
		return false;
	function->is_top_frame = last[1] & FLAG_TOP_FRAME;
	function->writes_stack_pointer = last[1] & FLAG_WRITES_SP;
	if (table_count > INLINE_INDEXES && last[3] > INLINE_CALLS) {
		uint64_t tables = cursor_offset(&cursor);

		function->inline_indexes = u32_at(table, tables, INLINE_INDEXES);
		function->inline_calls =
			u32_at(table, tables, (uint64_t)table_count + INLINE_CALLS);
	}
	return true;
}

bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *function)
{
	uint64_t offset = address - table->text, low = 0, high = table->function_count;

	/* The index holds pairs of a start and where the function is described, and then the end.
	 */
	if (!table->text || offset < u32_at(table, table->functions, 0) ||
	    offset >= u32_at(table, table->functions, 2 * high))
		return false;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		*(u32_at(table, table->functions, 2 * middle) <= offset ? &low : &high) = middle;
	}
	uint32_t start = u32_at(table, table->functions, 2 * low);

	*function = (struct go_function){
		.start = table->text + start,
		.size = u32_at(table, table->functions, 2 * high) - start,
		.inline_calls = NO_DATA,
	};
	return read_function(table, u32_at(table, table->functions, 2 * low + 1), function);
}

/* A table is a list of changes of the value, each with how far it holds. -1 where it tells none. */
static int64_t value_at(const struct go_table *table, const struct go_function *function,
			uint32_t list, uint64_t address)
{
	struct cursor cursor = table_at(table, table->values, list);
	uint64_t end = function->start;
	uint32_t value = UINT32_MAX;

	while (list && !cursor.failed) {
		uint32_t change = (uint32_t)cursor_uleb128(&cursor);

		if (!change && end != function->start)
			break;
		value += (change >> 1) ^ -(change & 1);
		end += cursor_uleb128(&cursor) * table->instruction_size;
		if (address < end && !cursor.failed)
			return (int32_t)value;
	}
	return -1;
}

bool go_frame_size(const struct go_table *table, const struct go_function *function,
		   uint64_t address, uint32_t *size)
{
	int64_t value = value_at(table, function, function->frame_sizes, address);

	*size = (uint32_t)value;
	return value >= 0;
}

static struct go_line line_at(const struct go_table *table, const struct go_function *function,
			      uint64_t address)
{
	int64_t file = value_at(table, function, function->file_numbers, address);
	int64_t line = value_at(table, function, function->lines, address);
	struct go_line found = { function->name, NULL, line > 0 ? (uint32_t)line : 0,
				 function->start_line };

	if (file >= 0)
		found.file = text_at(table, table->files,
				     u32_at(table, table->units, function->unit + (uint64_t)file));
	return found;
}

/* Names the inlined call, and gives an address that has its caller's line. */
static bool read_call(const struct go_table *table, const struct memory_reader *program,
		      const struct go_function *function, uint64_t index, struct go_line *line,
		      uint64_t *address)
{
	uint8_t bytes[20] = { 0 };
	size_t size = table->has_start_lines ? 16 : 20;
	struct cursor cursor = cursor_over(bytes, size, table->bytes.swap);

	if (!table->function_data || function->inline_calls == NO_DATA ||
	    !memory_read(program, table->function_data + function->inline_calls + index * size,
			 bytes, size))
		return false;
	cursor_bytes(&cursor, table->has_start_lines ? 4 : 12);
	line->function = text_at(table, table->names, cursor_u32(&cursor));
	*address = function->start + cursor_u32(&cursor);
	line->start_line = cursor_u32(&cursor);
	return line->function && *address - function->start < function->size;
}

size_t go_lines(const struct go_table *table, const struct memory_reader *program,
		const struct go_function *function, uint64_t address, struct go_line *lines,
		size_t limit)
{
	for (size_t count = 0; count < limit; count++) {
		int64_t index = value_at(table, function, function->inline_indexes, address);

		lines[count] = line_at(table, function, address);
		if (index < 0)
			return count + 1;
		/* Without its call, the line is of a function that we cannot name. */
		if (!read_call(table, program, function, (uint64_t)index, &lines[count], &address))
			break;
	}
	return 0;
}
