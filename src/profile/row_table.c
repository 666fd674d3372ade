#include "profile/row_table.h"

#include "base/containers/memory.h"

static bool row_index_reserve(struct row_index *index, size_t rows)
{
	size_t capacity = MAX(index->capacity, 64);

	if (rows >= INT32_MAX / 4)
		return false;
	while (rows >= capacity / 8 * 5)
		capacity *= 2;
	if (capacity == index->capacity)
		return true;
	uint64_t *slots = memory_large_zeroed(capacity, sizeof(*slots));

	if (!slots)
		return false;
	for (size_t i = 0; i < index->capacity; i++) {
		size_t at = (size_t)(index->slots[i] >> 32);

		if (!index->slots[i])
			continue;
		while (slots[at & (capacity - 1)])
			at++;
		slots[at & (capacity - 1)] = index->slots[i];
	}
	free(index->slots);
	index->slots = slots;
	index->capacity = capacity;
	return true;
}

struct profile_row *row_index_add(struct row_index *index, struct profile_rows *rows,
				  const struct profile_row *row, uint32_t hash, struct arena *arena)
{
	if (UNLIKELY(index->count >= index->capacity / 8 * 5) &&
	    !row_index_reserve(index, index->count + 1))
		return NULL;
	size_t mask = index->capacity - 1;
	size_t at = hash & mask;

	for (; index->slots[at]; at = (at + 1) & mask) {
		struct profile_row *other = &rows->items[(uint32_t)index->slots[at] - 1];

		if (index->slots[at] >> 32 == hash && rows_equal(other, row)) {
			row_add_up(other, row);
			return other;
		}
	}

	struct profile_row copy = *row;

	if (arena) {
		uint32_t *room = arena_alloc(arena, (index->headroom + row->depth) * sizeof(*room));

		if (!room)
			return NULL;
		copy.frames =
			memcpy(room + index->headroom, row->frames, row->depth * sizeof(*room));
	}
	if (!vector_push(rows, copy))
		return NULL;
	index->slots[at] = (uint64_t)hash << 32 | ++index->count;
	return vector_last(rows);
}

void row_index_prefetch(const struct row_index *index, const struct profile_rows *rows,
			const uint32_t *hashes, size_t count)
{
	const struct profile_row *likely[ROW_BATCH];
	size_t mask = index->capacity - 1;
	size_t found = 0;

	/* A small table is in the cache already. */
	if (index->count < 4096)
		return;
	for (size_t i = 0; i < count; i++)
		__builtin_prefetch(&index->slots[hashes[i] & mask]);
	for (size_t i = 0; i < count; i++) {
		size_t at = hashes[i] & mask;

		while (index->slots[at] && index->slots[at] >> 32 != hashes[i])
			at = (at + 1) & mask;
		if (index->slots[at]) {
			likely[found] = &rows->items[(uint32_t)index->slots[at] - 1];
			__builtin_prefetch(likely[found++]);
		}
	}
	for (size_t i = 0; i < found; i++) {
		__builtin_prefetch(likely[i]->frames);
		__builtin_prefetch(likely[i]->frames + likely[i]->depth / 2);
		__builtin_prefetch(likely[i]->frames + likely[i]->depth - 1);
	}
}

bool row_index_rebuild(struct row_index *index, struct profile_rows *rows)
{
	size_t count = rows->count;

	row_index_deinit(index);
	if (!row_index_reserve(index, count))
		return false;
	rows->count = 0;
	for (size_t i = 0; i < count; i++)
		if (!row_index_add(index, rows, &rows->items[i], row_hash(&rows->items[i]), NULL))
			return false;
	return true;
}

void row_index_deinit(struct row_index *index)
{
	free(index->slots);
	*index = (struct row_index){ 0 };
}
