#include "runtime/v8/heap.h"

enum {
	MAX_BYTES = 8 << 20,
	MAX_TYPES = 1 << 12,
	PAGE_ALIGNMENT = 256 << 10,
	YOUNG_PAGE_FLAGS = 1 << 3 | 1 << 4,
	WEAK_TAG = 2,
	STATE_FULL_COLLECTION = 2,
	LAST_STATE = 4,
	/* Between the state and the counts lie fields that only V8's stress tests set. */
	STRESS_FIELDS_SIZE = 20,
};

void v8_heap_deinit(struct v8_heap *heap)
{
	map_deinit(&heap->types);
}

static uint64_t number_at(const struct v8_heap *heap, uint64_t address, size_t size)
{
	uint64_t number;

	return memory_read_number(heap->memory, address, size, &number) ? number : 0;
}

uint64_t v8_field(const struct v8_heap *heap, uint64_t object, int64_t offset)
{
	return v8_is_object(object) ? number_at(heap, v8_field_address(object, offset), V8_WORD)
				    : 0;
}

uint32_t v8_field32(const struct v8_heap *heap, uint64_t object, int64_t offset)
{
	return v8_is_object(object) ? (uint32_t)number_at(heap, v8_field_address(object, offset), 4)
				    : 0;
}

uint64_t v8_element(const struct v8_heap *heap, uint64_t array, int64_t index)
{
	return v8_field(heap, array, heap->layout->array_data + index * V8_WORD) &
	       ~(uint64_t)WEAK_TAG;
}

int32_t v8_map_type(struct v8_heap *heap, uint64_t map)
{
	const struct map_entry *known = map_find(&heap->types, map);
	uint64_t type;

	if (known)
		return (int32_t)known->value;
	/* The Map of every Map is its own. */
	uint64_t meta_map = v8_field(heap, map, 0);

	if (!v8_is_object(meta_map) || v8_field(heap, meta_map, 0) != meta_map ||
	    !memory_read_number(heap->memory, v8_field_address(map, heap->layout->map_type), 2,
				&type))
		return -1;
	if (heap->types.count >= MAX_TYPES)
		map_clear(&heap->types);
	v8_allocated(heap, map_set(&heap->types, map, type));
	return (int32_t)type;
}

int32_t v8_type(struct v8_heap *heap, uint64_t object)
{
	return v8_map_type(heap, v8_field(heap, object, 0));
}

bool v8_read_bytes(struct v8_heap *heap, uint64_t address, uint64_t size, struct v8_bytes *bytes)
{
	bytes->count = 0;
	if (size > MAX_BYTES || !v8_allocated(heap, vector_reserve(bytes, (size_t)size)) ||
	    (size && !memory_read(heap->memory, address, bytes->items, (size_t)size)))
		return false;
	bytes->count = (size_t)size;
	return true;
}

bool v8_read_byte_array(struct v8_heap *heap, uint64_t array, struct v8_bytes *bytes)
{
	uint64_t length = v8_field(heap, array, heap->layout->array_length);

	return v8_is_smi(length) &&
	       v8_read_bytes(heap, v8_field_address(array, heap->layout->array_data),
			     (uint32_t)v8_smi(length), bytes) &&
	       v8_type(heap, array) >= heap->layout->first_nonstring_type;
}

static uint64_t page_field(const struct v8_heap *heap, uint64_t object, int32_t offset)
{
	return number_at(heap, object - object % PAGE_ALIGNMENT + (uint64_t)offset, V8_WORD);
}

uint64_t v8_owner(const struct v8_heap *heap, uint64_t object)
{
	const struct v8_version *version = &heap->layout->version;

	if (!version->page_metadata)
		return page_field(heap, object, version->page_heap);
	uint64_t metadata = page_field(heap, object, version->page_metadata);

	return number_at(heap, metadata + (uint64_t)version->page_heap, V8_WORD);
}

bool v8_is_old(const struct v8_heap *heap, uint64_t object)
{
	return !(page_field(heap, object, heap->layout->version.page_flags) & YOUNG_PAGE_FLAGS);
}

bool v8_read_collections(const struct v8_heap *heap, uint64_t owner,
			 struct v8_collections *collections)
{
	static const uint8_t zeros[STRESS_FIELDS_SIZE];
	uint8_t bytes[4 + STRESS_FIELDS_SIZE + 8];

	if (!memory_read(heap->memory, owner + (uint64_t)heap->layout->version.heap_state, bytes,
			 sizeof(bytes)))
		return false;
	struct cursor cursor = cursor_over(bytes, sizeof(bytes), HOST_IS_BIG_ENDIAN);
	uint32_t state = cursor_u32(&cursor);

	cursor_bytes(&cursor, STRESS_FIELDS_SIZE);
	collections->full = cursor_u32(&cursor);
	collections->all = cursor_u32(&cursor);
	collections->is_moving = state == STATE_FULL_COLLECTION;
	return state <= LAST_STATE && !memcmp(bytes + 4, zeros, sizeof(zeros)) &&
	       collections->full <= collections->all;
}
