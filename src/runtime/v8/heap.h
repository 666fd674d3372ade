/* Reads the objects of one V8 heap. An object is named by its tagged pointer. A field that cannot
 * be read is 0, which is no object, so a chain of reads needs one check at its end. */
#pragma once

#include "base/containers/map.h"
#include "base/containers/vector.h"
#include "runtime/v8/layout.h"

struct v8_bytes {
	uint8_t *items;
	size_t count;
	size_t capacity;
};

/* Start with all zeros but the first two fields. */
struct v8_heap {
	const struct v8_layout *layout;
	const struct memory_reader *memory;
	struct map types; /* by the address of a Map. Those that we ask about are never freed. */
	bool out_of_memory; /* stays set */
};

void v8_heap_deinit(struct v8_heap *heap);

/* Gives `succeeded`, which is the outcome of an allocation, and notes a failure. */
static inline bool v8_allocated(struct v8_heap *heap, bool succeeded)
{
	heap->out_of_memory |= !succeeded;
	return succeeded;
}

static inline bool v8_is_object(uint64_t word)
{
	return word % V8_WORD == 1 && word >> 16 && !(word >> 56);
}

static inline bool v8_is_smi(uint64_t word)
{
	return !(uint32_t)word;
}

static inline int32_t v8_smi(uint64_t word)
{
	return (int32_t)(word >> 32);
}

static inline uint64_t v8_field_address(uint64_t object, int64_t offset)
{
	return object - 1 + (uint64_t)offset;
}

uint64_t v8_field(const struct v8_heap *heap, uint64_t object, int64_t offset);
uint32_t v8_field32(const struct v8_heap *heap, uint64_t object, int64_t offset);
/* Of any of the fixed arrays. A weak reference comes as a strong one. */
uint64_t v8_element(const struct v8_heap *heap, uint64_t array, int64_t index);

/* Both give -1 for what is no object, such as one that the collector has just moved. */
int32_t v8_map_type(struct v8_heap *heap, uint64_t map);
int32_t v8_type(struct v8_heap *heap, uint64_t object);

/* Both replace what `bytes` holds. They refuse more than a few MiB. */
MUST_USE bool v8_read_bytes(struct v8_heap *heap, uint64_t address, uint64_t size,
			    struct v8_bytes *bytes);
MUST_USE bool v8_read_byte_array(struct v8_heap *heap, uint64_t array, struct v8_bytes *bytes);

/* The address of V8's own Heap, from the page that holds the object; or 0. */
uint64_t v8_owner(const struct v8_heap *heap, uint64_t object);
/* Whether only a full collection can move or free the object. */
bool v8_is_old(const struct v8_heap *heap, uint64_t object);

struct v8_collections {
	uint32_t full; /* those that have begun */
	uint32_t all;
	bool is_moving; /* a full one is under way */
};

/* False also where the numbers are not what such counts can be. */
MUST_USE bool v8_read_collections(const struct v8_heap *heap, uint64_t owner,
				  struct v8_collections *collections);
