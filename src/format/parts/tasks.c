#include "format/parts/tasks.h"

#include <errno.h>
#include <zstd.h>

#include "base/containers/vector.h"
#include "format/limits.h"

#define SMALLEST_PACKED KIB
#define PACKING_LEVEL 3

void task_part_encode(const struct part_entry *entry, struct output *output)
{
	output_uleb128(output, entry->kind);
	output_uleb128(output, (uint32_t)entry->pid);
	output_uleb128(output, entry->time);
	output_uleb128(output, entry->size);
	output_bytes(output, entry->bytes, entry->size);
}

void task_part_encode_repeat(const struct part_entry *entry, uint64_t back, struct output *output)
{
	char bytes[sizeof(back)];
	size_t size = 0;

	for (; back; back >>= 8)
		bytes[size++] = (char)back;
	task_part_encode(
		&(struct part_entry){ PART_ENTRY_REPEAT, entry->pid, entry->time, bytes, size },
		output);
}

static bool may_grow_to(size_t packed_size, uint64_t size)
{
	return size <= LIMIT_SECTION_SIZE && size / LIMIT_DECOMPRESSED_RATIO <= packed_size;
}

void task_part_pack(const struct output *entries, struct output *output)
{
	bool is_worth_it = entries->size >= SMALLEST_PACKED;
	size_t bound = ZSTD_compressBound(entries->size);
	AUTO_FREE char *packed = is_worth_it ? malloc(bound) : NULL;
	size_t size =
		packed ? ZSTD_compress(packed, bound, entries->bytes, entries->size, PACKING_LEVEL)
		       : 0;

	if (entries->errno_value)
		output_fail(output, entries->errno_value);
	else if (size && !ZSTD_isError(size) && may_grow_to(size, entries->size))
		task_part_encode(&(struct part_entry){ PART_ENTRY_PACKED, 0, 0, packed, size },
				 output);
	else
		output_bytes(output, entries->bytes, entries->size);
}

/* False at the end, and at damage, which also fails the cursor. */
static bool decode(struct cursor *cursor, struct part_entry *entry)
{
	if (!cursor_left(cursor))
		return false;
	entry->kind = cursor_uleb128(cursor);
	entry->pid = (int32_t)cursor_uleb128(cursor);
	entry->time = cursor_uleb128(cursor);
	uint64_t size = cursor_uleb128(cursor);

	entry->bytes = cursor_bytes(cursor, size);
	entry->size = (size_t)size;
	if (!cursor->failed &&
	    (entry->kind == PART_ENTRY_ARGUMENTS || entry->kind == PART_ENTRY_TITLE) &&
	    (!size || entry->bytes[size - 1]))
		cursor_fail(cursor);
	return !cursor->failed;
}

struct task_walk {
	part_entry_visitor *visit;
	void *context;
	bool is_damaged;
};

struct earlier_arguments {
	VECTOR(struct part_entry) entries;
};

static struct error *visit_plain(struct task_walk *walk, struct earlier_arguments *earlier,
				 struct part_entry entry)
{
	uint64_t back = 0;

	if (entry.kind == PART_ENTRY_ARGUMENTS)
		TRY_ALLOC(vector_push(&earlier->entries, entry));
	if (entry.kind != PART_ENTRY_REPEAT)
		return walk->visit(walk->context, &entry);
	for (size_t i = MIN(entry.size, sizeof(back)); i--;)
		back = back << 8 | (uint8_t)entry.bytes[i];
	if (back >= earlier->entries.count) {
		walk->is_damaged = true;
		return NULL;
	}
	struct part_entry same = earlier->entries.items[earlier->entries.count - 1 - back];

	same.pid = entry.pid;
	same.time = entry.time;
	return walk->visit(walk->context, &same);
}

static struct error *visit_packed(struct task_walk *walk, struct part_entry entry)
{
	unsigned long long size = ZSTD_getFrameContentSize(entry.bytes, entry.size);
	AUTO_VECTOR struct earlier_arguments earlier = { 0 };

	if (!may_grow_to(entry.size, size)) {
		walk->is_damaged = true;
		return NULL;
	}
	AUTO_FREE char *plain = malloc((size_t)size + 1);

	TRY_ALLOC(plain);
	errno = 0;
	bool is_whole = ZSTD_decompress(plain, (size_t)size, entry.bytes, entry.size) == size;
	struct cursor cursor = cursor_over(plain, is_whole ? (size_t)size : 0, false);

	TRY_ALLOC(is_whole || errno != ENOMEM);
	while (decode(&cursor, &entry))
		TRY(visit_plain(walk, &earlier, entry));
	walk->is_damaged |= !is_whole || cursor.failed;
	return NULL;
}

struct error *task_part_for_each(const void *bytes, size_t size, part_entry_visitor *visit,
				 void *context, bool *is_damaged)
{
	struct cursor cursor = cursor_over(bytes, size, false);
	struct task_walk walk = { visit, context };
	AUTO_VECTOR struct earlier_arguments earlier = { 0 };

	for (struct part_entry entry; decode(&cursor, &entry);)
		TRY(entry.kind == PART_ENTRY_PACKED ? visit_packed(&walk, entry)
						    : visit_plain(&walk, &earlier, entry));
	*is_damaged |= walk.is_damaged || cursor.failed;
	return NULL;
}
