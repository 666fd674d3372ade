#include "runtime/v8/code.h"

#include "runtime/v8/maglev.h"
#include "runtime/v8/x86.h"

enum {
	CODE_ALIGNMENT = 32,
	SEARCH_STEP = 4096, /* never more than a page, since the one before may be unmapped */
	LARGEST_CODE = 2 << 20,
	REGEXP_KIND = 3,
	OPTIMIZING_TIERS = 2, /* their kinds follow baseline's */
	INLINING_SIZE = 16,
	MAX_INLININGS = 4096,
	STREAM_RELOCATIONS = 2 * V8_WORD,
	FIRST_FIELD = V8_WORD, /* after the Map */
};

/* With --interpreted-frames-native-stack, bytecode comes wrapped. */
static uint64_t unwrap_bytecode(struct v8_heap *heap, uint64_t data)
{
	int32_t type = v8_type(heap, data);

	if (type == heap->layout->interpreter_data_type) {
		data = v8_field(heap, data, FIRST_FIELD);
		type = v8_type(heap, data);
	}
	return type == heap->layout->bytecode_type ? data : 0;
}

/* The BytecodeArray of a SharedFunctionInfo, or 0. */
static uint64_t v8_bytecode_of(struct v8_heap *heap, uint64_t shared)
{
	const struct v8_layout *layout = heap->layout;
	uint64_t data = v8_field(heap, shared, layout->version.shared_data);

	if (v8_type(heap, data) == layout->code_type)
		data = v8_field(heap, data, layout->version.code_data);
	return unwrap_bytecode(heap, data);
}

static uint32_t length_of(const struct v8_heap *heap, uint64_t array)
{
	return (uint32_t)v8_smi(v8_field(heap, array, heap->layout->array_length));
}

bool v8_identify_bytecode(struct v8_functions *functions, uint64_t shared, uint64_t bytecode,
			  struct v8_code *code)
{
	struct v8_heap *heap = functions->heap;

	if (!bytecode || v8_bytecode_of(heap, shared) != bytecode)
		return false;
	*code = (struct v8_code){
		.kind = V8_BYTECODE,
		.start = bytecode,
		.size = length_of(heap, bytecode),
		.function = v8_function_of(functions, shared),
		.shared = shared,
		.object = bytecode,
	};
	return code->function;
}

static const struct v8_function *function_in(struct v8_functions *functions, uint64_t array,
					     int64_t index)
{
	struct v8_heap *heap = functions->heap;
	uint64_t shared = v8_element(heap, array, index);

	if (heap->layout->shared_wrapper_type &&
	    v8_type(heap, shared) == heap->layout->shared_wrapper_type)
		shared = v8_field(heap, shared, FIRST_FIELD);
	return v8_function_of(functions, shared);
}

static enum v8_code_kind kind_of(const struct v8_heap *heap, uint64_t object)
{
	const struct v8_layout *layout = heap->layout;
	int32_t kind = (uint8_t)v8_field32(heap, object, layout->version.code_flags) &
		       layout->code_kind_mask;

	if (kind == layout->baseline_kind)
		return V8_BASELINE;
	if (kind > layout->baseline_kind && kind <= layout->baseline_kind + OPTIMIZING_TIERS)
		return V8_OPTIMIZED;
	return kind == REGEXP_KIND ? V8_REGEXP : V8_STUB;
}

static uint64_t stream_of(const struct v8_heap *heap, uint64_t start)
{
	return start - (uint64_t)heap->layout->version.stream_header + 1;
}

/* The instructions lie in an InstructionStream, whose first field is the Code that describes it. */
bool v8_identify_code(struct v8_functions *functions, uint64_t start, struct v8_code *code)
{
	struct v8_heap *heap = functions->heap;
	const struct v8_layout *layout = heap->layout;
	uint64_t stream = stream_of(heap, start);
	uint64_t object = v8_field(heap, stream, FIRST_FIELD);

	if (v8_type(heap, stream) != layout->stream_type ||
	    v8_type(heap, object) != layout->code_type ||
	    v8_field(heap, object, layout->version.code_start) != start)
		return false;
	uint64_t data = v8_field(heap, object, layout->version.code_data);

	*code = (struct v8_code){
		.kind = kind_of(heap, object),
		.start = start,
		.size = v8_field32(heap, object, layout->version.code_size),
		.object = object,
	};
	if (code->kind == V8_BASELINE) {
		code->serial = code->bytecode = unwrap_bytecode(heap, data);
		return code->bytecode;
	}
	if (code->kind != V8_OPTIMIZED)
		return true;
	if (!length_of(heap, data)) {
		code->kind = V8_BARE;
		return v8_type(heap, data) >= 0;
	}
	code->serial = v8_element(heap, data, layout->optimization_id_index);
	code->function = function_in(functions, data, layout->shared_index);
	return code->function;
}

static bool is_stream_header(struct v8_heap *heap, const uint8_t *bytes)
{
	struct cursor cursor = cursor_over(bytes, 2 * (size_t)V8_WORD, HOST_IS_BIG_ENDIAN);
	uint64_t map = cursor_u64(&cursor), code = cursor_u64(&cursor);

	return v8_is_object(map) && v8_is_object(code) &&
	       v8_map_type(heap, map) == heap->layout->stream_type;
}

bool v8_find_code(struct v8_functions *functions, uint64_t address, struct v8_code *code)
{
	struct v8_heap *heap = functions->heap;
	uint64_t header = (uint64_t)heap->layout->version.stream_header, page = 1;
	uint8_t bytes[SEARCH_STEP];

	for (uint64_t start = address - address % CODE_ALIGNMENT; address - start < LARGEST_CODE;
	     start -= CODE_ALIGNMENT) {
		uint64_t at = start - header;

		if (at - at % SEARCH_STEP != page) {
			page = at - at % SEARCH_STEP;
			if (!memory_read(heap->memory, page, bytes, sizeof(bytes)))
				return false;
		}
		assert(at - page <= SEARCH_STEP - 2 * V8_WORD);
		if (is_stream_header(heap, bytes + (at - page)))
			return v8_identify_code(functions, start, code) &&
			       address - start < code->size;
	}
	return false;
}

bool v8_same_code(const struct v8_code *a, const struct v8_code *b)
{
	return a->kind == b->kind && a->start == b->start && a->size == b->size &&
	       a->serial == b->serial && a->function == b->function;
}

/* What one load needs for a while. */
struct loading {
	struct v8_functions *functions;
	struct v8_heap *heap;
	struct v8_code code;
	struct v8_bytes table, bytes;
	struct v8_rows rows;
	size_t inlining_count;
};

static void loading_deinit(struct loading *loading)
{
	vector_deinit(&loading->table);
	vector_deinit(&loading->bytes);
	vector_deinit(&loading->rows);
}

static bool keep_rows(struct loading *loading, struct v8_rows *kept)
{
	struct v8_rows *rows = &loading->rows;

	if (!rows->count)
		return true;
	kept->items = arena_copy(&loading->functions->arena, rows->items,
				 rows->count * sizeof(*rows->items));
	kept->count = rows->count;
	rows->count = 0;
	return v8_allocated(loading->heap, kept->items);
}

/* False if the row names an inlining that has not been read. */
static bool position_to_line(const struct loading *loading, struct v8_row *row)
{
	const struct v8_function *function = loading->code.function;

	if (row->inlining != V8_NOT_INLINED) {
		if ((size_t)row->inlining >= loading->inlining_count)
			return false;
		function = loading->code.inlinings[row->inlining].function;
	}
	row->value = (int32_t)v8_function_line(function, row->value);
	return true;
}

static bool positions_to_lines(const struct loading *loading, struct v8_rows *rows)
{
	vector_for_each(row, rows)
		if (!position_to_line(loading, row))
			return false;
	return true;
}

static bool load_lines(struct loading *loading, uint64_t table)
{
	return v8_read_byte_array(loading->heap, table, &loading->table) &&
	       v8_allocated(loading->heap, v8_decode_positions(&loading->table, &loading->rows)) &&
	       positions_to_lines(loading, &loading->rows) &&
	       keep_rows(loading, &loading->code.rows);
}

/* The instructions have been read. */
static bool load_maglev_lines(struct loading *loading)
{
	struct v8_heap *heap = loading->heap;
	struct v8_code *code = &loading->code;
	uint64_t stream = stream_of(heap, code->start);
	uint32_t size = v8_field32(heap, code->object, heap->layout->version.code_size + 4);
	AUTO_VECTOR struct v8_bytes safepoints = { 0 };
	AUTO_VECTOR struct v8_rows points = { 0 };
	const struct v8_maglev_code maglev = { &loading->bytes, &loading->table, &safepoints,
					       code->exits };

	/* Up to V8 11, where Maglev is an experiment, the relocations lie elsewhere. */
	if (heap->layout->version.stream_header <= STREAM_RELOCATIONS)
		return true;
	return v8_read_byte_array(heap, v8_field(heap, stream, STREAM_RELOCATIONS),
				  &loading->table) &&
	       v8_read_bytes(heap, code->start + code->size, size, &safepoints) &&
	       v8_allocated(heap, v8_maglev_find_points(heap->layout, &maglev, &points)) &&
	       positions_to_lines(loading, &points) &&
	       (!points.count ||
		v8_allocated(heap, v8_maglev_fill(&points, code->inlinings, &loading->rows))) &&
	       keep_rows(loading, &code->rows);
}

static bool load_inlinings(struct loading *loading, uint64_t data)
{
	struct v8_heap *heap = loading->heap;
	uint64_t literals = v8_element(heap, data, heap->layout->literals_index);

	if (!v8_read_byte_array(heap, v8_element(heap, data, heap->layout->inlinings_index),
				&loading->table))
		return false;
	size_t count = loading->table.count / INLINING_SIZE;

	if (!count || count > MAX_INLININGS)
		return !count;
	struct v8_inlining *inlinings =
		arena_array(&loading->functions->arena, struct v8_inlining, count);
	struct cursor cursor =
		cursor_over(loading->table.items, loading->table.count, HOST_IS_BIG_ENDIAN);

	if (!v8_allocated(heap, inlinings))
		return false;
	loading->code.inlinings = inlinings;
	while (loading->inlining_count < count) {
		struct v8_row call = v8_unpack_position(cursor_u64(&cursor));
		int32_t literal = (int32_t)cursor_u64(&cursor); /* -1 for the function itself */
		const struct v8_function *function =
			literal < 0 ? loading->code.function
				    : function_in(loading->functions, literals, literal);

		if (!function || !position_to_line(loading, &call))
			return false;
		inlinings[loading->inlining_count++] =
			(struct v8_inlining){ function, call.value, call.inlining };
	}
	return true;
}

static bool load_frameless(struct loading *loading)
{
	const struct v8_code *code = &loading->code;

	return v8_read_bytes(loading->heap, code->start, code->size, &loading->bytes) &&
	       v8_allocated(loading->heap,
			    v8_x86_find_frameless(&loading->bytes, code->kind == V8_BASELINE,
						  &loading->rows)) &&
	       keep_rows(loading, &loading->code.frameless);
}

static bool load_baseline(struct loading *loading, uint64_t table)
{
	struct v8_heap *heap = loading->heap;
	uint64_t bytecode = loading->code.bytecode;

	return v8_read_byte_array(heap, table, &loading->table) &&
	       v8_read_bytes(heap, v8_field_address(bytecode, heap->layout->bytecode_data),
			     length_of(heap, bytecode), &loading->bytes) &&
	       v8_allocated(heap, v8_decode_bytecode_offsets(heap->layout, &loading->table,
							     &loading->bytes, &loading->rows)) &&
	       keep_rows(loading, &loading->code.rows);
}

static bool load_tables(struct loading *loading)
{
	struct v8_heap *heap = loading->heap;
	const struct v8_version *version = &heap->layout->version;
	struct v8_code *code = &loading->code;

	if (code->kind == V8_BYTECODE) {
		uint64_t table = v8_field(heap, code->object, version->bytecode_positions);

		/* V8 may put off making the table, and then has an oddball or a zero here. */
		if (!load_lines(loading, table))
			code->rows = (struct v8_rows){ 0 };
		return true;
	}
	uint64_t table = v8_field(heap, code->object, version->code_positions);
	uint64_t data = v8_field(heap, code->object, version->code_data);

	if (code->kind == V8_BASELINE)
		return load_baseline(loading, table) && load_frameless(loading);
	if (code->kind == V8_BARE)
		return load_frameless(loading);
	if (code->kind != V8_OPTIMIZED)
		return true;
	code->exits = (uint32_t)v8_smi(v8_element(heap, data, heap->layout->inlinings_index + 1));
	return load_inlinings(loading, data) && load_lines(loading, table) &&
	       load_frameless(loading) && (code->rows.count || load_maglev_lines(loading));
}

struct v8_code *v8_load_code(struct v8_functions *functions, const struct v8_code *identified)
{
	CLEANUP(loading_deinit)
	struct loading loading = { functions, functions->heap, *identified };
	struct v8_code after;

	if (!load_tables(&loading))
		return NULL;
	bool is_there = identified->kind == V8_BYTECODE
				? v8_identify_bytecode(functions, identified->shared,
						       identified->start, &after)
				: v8_identify_code(functions, identified->start, &after);

	if (!is_there || !v8_same_code(identified, &after) || identified->object != after.object)
		return NULL;
	struct v8_code *kept = arena_copy(&functions->arena, &loading.code, sizeof(loading.code));

	v8_allocated(functions->heap, kept);
	return kept;
}
