#include "format/limits.h"
#include "format/read/opening.h"

struct range {
	uint64_t offset;
	uint64_t size;
};

struct file_head {
	struct opening *opening;
	const struct segment *file;
	uint64_t attr_size; /* of one entry: the attr, and the range of its ids */
	struct range attrs;
	struct range data;
	bool has_feature[FEATURE_COUNT];
	size_t feature_count;
	uint64_t bytes_read; /* ranges that overlap must not multiply the file */
};

static struct error *unusable(const char *why)
{
	return error_with_remedy(error_new(ERROR_FORMAT, "%s", why),
				 "No record can be read without that. Copy or record it again.");
}

static struct range take_range(struct cursor *cursor)
{
	uint64_t offset = cursor_u64(cursor);

	return (struct range){ offset, cursor_u64(cursor) };
}

static bool is_inside(const struct file_head *head, struct range range)
{
	return range.offset <= head->file->end && range.size <= head->file->end - range.offset;
}

static bool can_read(const struct file_head *head, struct range range)
{
	return !range.size ||
	       (is_inside(head, range) && (head->bytes_read + range.size) / 2 <= head->file->end);
}

static struct error *read_range(struct file_head *head, struct range range, struct arena *arena,
				struct cursor *cursor)
{
	void *bytes = arena_alloc(arena, (size_t)range.size);

	*cursor = cursor_over(bytes, bytes ? (size_t)range.size : 0, head->opening->swap);
	TRY_ALLOC(bytes);
	head->bytes_read += range.size;
	return read_known_bytes(head->file->fd, bytes, (size_t)range.size, range.offset);
}

/* The bits are an array of the writer's longs, which matters only if it was big-endian. Every
 * writer stores the host's name, so the right word size is the one that finds that bit. */
static void take_feature_bits(struct file_head *head, struct cursor cursor)
{
	struct cursor wide = cursor, narrow = cursor;
	bool is_narrow = !(cursor_u64(&wide) >> FEATURE_HOSTNAME & 1) &&
			 cursor_u32(&narrow) >> FEATURE_HOSTNAME & 1;
	size_t word_bits = is_narrow ? 32 : 64;
	uint64_t word = 0;

	for (size_t id = 0; id < FEATURE_COUNT; id++) {
		if (id % word_bits == 0)
			word = is_narrow ? cursor_u32(&cursor) : cursor_u64(&cursor);
		head->has_feature[id] = word >> id % word_bits & 1;
		head->feature_count += head->has_feature[id];
	}
}

static struct error *read_header(struct file_head *head)
{
	uint8_t bytes[CONTAINER_HEADER_SIZE] = { 0 };
	size_t size = (size_t)MIN(head->file->end, sizeof(bytes));
	struct cursor cursor = cursor_over(bytes, size, head->opening->swap);

	TRY(read_known_bytes(head->file->fd, bytes, size, 0));
	cursor_bytes(&cursor, MAGIC_SIZE);
	uint64_t header_size = cursor_u64(&cursor);

	head->attr_size = cursor_u64(&cursor);
	head->attrs = take_range(&cursor);
	head->data = take_range(&cursor);
	take_range(&cursor); /* event types */
	if (header_size >= CONTAINER_HEADER_SIZE)
		take_feature_bits(head, cursor_slice(&cursor, FEATURE_COUNT / 8));
	if (cursor.failed)
		return unusable("it ends inside its header");
	if (header_size < CONTAINER_OLD_HEADER_SIZE ||
	    head->data.offset < CONTAINER_OLD_HEADER_SIZE ||
	    head->attr_size < CONTAINER_SMALLEST_ATTR + CONTAINER_SECTION_SIZE)
		return unusable("its header is damaged");
	return NULL;
}

static struct error *read_ids(struct file_head *head, struct event *event, struct range range)
{
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	struct cursor ids;

	TRY(limit_check("the number of event ids", range.size / 8, LIMIT_IDS));
	if (!can_read(head, range))
		return unusable("the ids of its events are damaged or cut off");
	TRY(read_range(head, range, &arena, &ids));
	while (cursor_left(&ids) >= 8)
		TRY(schema_add_id(&head->opening->recording->schema, event, cursor_u64(&ids)));
	return NULL;
}

static struct error *read_events(struct file_head *head)
{
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	uint64_t attr_size = head->attr_size - CONTAINER_SECTION_SIZE;
	uint64_t count = head->attrs.size / head->attr_size;
	struct cursor entries;

	TRY(limit_check("the size of an event's attributes", attr_size, LIMIT_ATTR_SIZE));
	TRY(limit_check("the number of events", count, LIMIT_EVENTS));
	if (!count || !can_read(head, head->attrs))
		return unusable("the list of its events is damaged or cut off");
	TRY(read_range(head, head->attrs, &arena, &entries));
	for (; count; count--) {
		struct event_attr attr;
		struct event *event;

		attr_decode(&attr, cursor_bytes(&entries, attr_size), (size_t)attr_size,
			    entries.swap);
		TRY(schema_add_event(&head->opening->recording->schema, &attr, NULL, &event));
		TRY(read_ids(head, event, take_range(&entries)));
	}
	return NULL;
}

static struct range early_features(const struct file_head *head)
{
	uint64_t start = head->attrs.offset + head->attrs.size;
	uint64_t end = MIN(head->data.offset, head->file->end);

	return (struct range){ start, end > start ? end - start : 0 };
}

/* Gives 0 for a file that is not ours: only ours have early features. */
static struct error *read_our_version(const struct file_head *head, unsigned *version)
{
	struct range range = early_features(head);
	char magic[MAGIC_SIZE];

	*version = 0;
	if (range.size < MAGIC_SIZE)
		return NULL;
	TRY(read_known_bytes(head->file->fd, magic, MAGIC_SIZE, range.offset));
	if (!memcmp(magic, EARLY_FEATURES_MAGIC, MAGIC_SIZE))
		*version = 2;
	else if (!memcmp(magic, EARLY_FEATURES_MAGIC_1, MAGIC_SIZE))
		*version = 1;
	return NULL;
}

static struct error *read_early_features(struct file_head *head)
{
	struct range range = early_features(head);
	struct cursor list;

	range = (struct range){ range.offset + MAGIC_SIZE, range.size - MAGIC_SIZE };
	TRY(limit_check("the size of a header section", range.size, LIMIT_SECTION_SIZE));
	TRY(read_range(head, range, opening_arena(head->opening), &list));
	while (cursor_left(&list)) {
		uint64_t id = cursor_u64(&list);
		uint64_t size = cursor_u64(&list);
		const uint8_t *bytes = cursor_bytes(&list, size);

		if (!list.failed && id < FEATURE_COUNT)
			head->opening->sections[id] =
				(struct stored_section){ bytes, (size_t)size, true };
		cursor_bytes(&list, -size % 8);
	}
	return NULL;
}

static struct error *store_section(struct file_head *head, size_t id, struct range range)
{
	struct stored_section *section = &head->opening->sections[id];
	struct cursor bytes;

	section->present = true;
	if (id > FEATURE_LAST_OF_PERF && id != FEATURE_SIMPLEPERF_META && id != FEATURE_PARTS &&
	    id != FEATURE_SIMPLEPERF_FILES && id != FEATURE_SIMPLEPERF_PROTO_FILES)
		return NULL;
	TRY(limit_check("the size of a header section", range.size, LIMIT_SECTION_SIZE));
	TRY(read_range(head, range, opening_arena(head->opening), &bytes));
	section->bytes = bytes.at;
	section->size = cursor_left(&bytes);
	return NULL;
}

/* Gives a range that is not inside the file for each entry that is missing. */
static struct error *read_section_table(struct file_head *head, struct range ranges[FEATURE_COUNT])
{
	uint8_t bytes[FEATURE_COUNT * CONTAINER_SECTION_SIZE] = { 0 };
	uint64_t start =
		is_inside(head, head->data) ? head->data.offset + head->data.size : head->file->end;
	size_t size =
		(size_t)MIN(head->feature_count * CONTAINER_SECTION_SIZE, head->file->end - start);
	struct cursor table = cursor_over(bytes, size, head->opening->swap);

	TRY(read_known_bytes(head->file->fd, bytes, size, start));
	for (size_t id = 0; id < FEATURE_COUNT; id++) {
		if (head->has_feature[id])
			ranges[id] = take_range(&table);
		if (!head->has_feature[id] || table.failed ||
		    (ranges[id].size && ranges[id].offset < start))
			ranges[id] = (struct range){ UINT64_MAX, UINT64_MAX };
	}
	return NULL;
}

/* Our section follows the last of perf's, after its size. From here on it counts as a feature. */
static struct error *find_our_section(struct file_head *head, struct range ranges[FEATURE_COUNT])
{
	struct range field = { 0, sizeof(uint64_t) };
	uint8_t bytes[sizeof(uint64_t)];

	for (size_t id = 0; id < FEATURE_PARTS; id++)
		if (head->has_feature[id])
			field.offset = is_inside(head, ranges[id])
					       ? ranges[id].offset + ranges[id].size
					       : UINT64_MAX;
	if (!field.offset || head->has_feature[FEATURE_PARTS])
		return NULL;
	head->has_feature[FEATURE_PARTS] = true;
	head->feature_count++;
	if (!is_inside(head, field))
		return NULL;
	TRY(read_known_bytes(head->file->fd, bytes, sizeof(bytes), field.offset));
	struct cursor size = cursor_over(bytes, sizeof(bytes), head->opening->swap);

	ranges[FEATURE_PARTS] = (struct range){ field.offset + field.size, cursor_u64(&size) };
	return NULL;
}

static struct error *read_sections(struct file_head *head)
{
	struct recording_form *form = &head->opening->recording->form;
	struct range ranges[FEATURE_COUNT];
	size_t whole = 0;
	unsigned our_version;

	TRY(read_our_version(head, &our_version));
	TRY(read_section_table(head, ranges));
	if (our_version >= 2)
		TRY(find_our_section(head, ranges));
	for (size_t id = 0; id < FEATURE_COUNT; id++)
		whole += is_inside(head, ranges[id]);
	bool has_table = whole && whole == head->feature_count;

	if (!has_table && our_version)
		TRY(read_early_features(head));
	/* A killed perf leaves the size 0, and records where the table would be. */
	form->unfinished = our_version ? !head->feature_count : !head->data.size && !has_table;
	if (form->unfinished)
		return NULL;

	form->cut = !is_inside(head, head->data);
	for (size_t id = 0; id < FEATURE_COUNT; id++) {
		/* A size past any that a cut could explain is damage. */
		bool absurd =
			ranges[id].size > LIMIT_SECTION_SIZE && ranges[id].offset != UINT64_MAX;

		if (can_read(head, ranges[id]))
			TRY(store_section(head, id, ranges[id]));
		else if (head->has_feature[id] && (absurd || is_inside(head, ranges[id])))
			TRY_ALLOC(vector_push(&form->damaged_features, (uint32_t)id));
		else if (head->has_feature[id])
			form->cut = true;
	}
	return NULL;
}

struct error *head_read(struct opening *opening, const struct segment *file)
{
	struct file_head head = { .opening = opening, .file = file };
	struct segment records = *file;

	TRY(read_header(&head));
	TRY(read_events(&head));
	TRY(read_sections(&head));
	records.start = MIN(head.data.offset, file->end);
	if (!opening->recording->form.unfinished && is_inside(&head, head.data))
		records.end = head.data.offset + head.data.size;
	TRY_ALLOC(vector_push(&opening->segments, records));
	return NULL;
}
