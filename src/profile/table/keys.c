/* What each sort key tells apart, how it orders, and what it shows. */
#include "profile/table/keys.h"

#include <assert.h>
#include <inttypes.h>

#include "base/containers/memory.h"
#include "base/text.h"
#include "base/workers.h"

enum {
	SORTED_PART_MIN = 4096,
	SORTED_PARTS_MAX = 4,
};

/* A label's or a frame's value for one key. Two are equal if all their fields are. */
struct key_value {
	int64_t number; /* orders before the text */
	const char *text; /* NULL comes last */
	uint64_t detail; /* orders after the text */
	uint64_t identity; /* tells apart what looks the same */
};

static bool is_of_frame(enum sort_key key)
{
	return key_kinds[key].source == KEY_OF_FRAME;
}

/* A thread stays one row through its renames. */
static inline struct key_value label_value(const struct profile_label *label, enum sort_key key)
{
	return (struct key_value){
		label_field(label, key_kinds[key].number),
		key_is_thread(key) ? NULL : key_text(key, label),
		.identity = (uint32_t)label_field(label, key_kinds[key].identity),
	};
}

static const char *source_file(const struct table *table, const struct profile_frame *frame)
{
	if (!frame->file || table->options.full_source_path)
		return frame->file;
	return text_base_name(frame->file);
}

/* Code without a line goes by its function and its offset in that. */
static struct key_value source_line_value(const struct table *table, uint32_t id)
{
	const struct profile_frame *frame = &table->profile->frames.items[id];
	const struct profile_function *function = profile_function_of(table->profile, id);

	if (frame->file)
		return (struct key_value){ 0, source_file(table, frame), frame->line };
	if (table->options.joins_addresses)
		return (struct key_value){ 0 };
	return (struct key_value){ 0, function->named ? function->name : NULL, frame->offset,
				   frame->function + UINT64_C(1) };
}

bool table_is_bare_address(const struct profile *profile, const struct profile_function *function)
{
	return !function->named && profile->objects.items[function->object].kind != CODE_USER &&
	       text_starts_with(function->name, "0x");
}

bool table_joins(const struct table *table, uint32_t frame)
{
	return table->options.joins_addresses &&
	       table_is_bare_address(table->profile, profile_function_of(table->profile, frame));
}

static inline struct key_value frame_value(const struct table *table, uint32_t id,
					   enum sort_key key)
{
	const struct profile_frame *frame = &table->profile->frames.items[id];
	const struct profile_function *function = profile_function_of(table->profile, id);
	const struct profile_object *object = profile_object_of(table->profile, id);

	switch (key) {
	case SORT_DSO:
		return (struct key_value){ object->kind == CODE_UNMAPPED, object->name };
	case SORT_SYMBOL:
		if (table_joins(table, id))
			return (struct key_value){ .identity = UINT64_MAX };
		return (struct key_value){ 0, function->named ? function->name : NULL,
					   function->start, frame->function };
	case SORT_SRCFILE:
		return (struct key_value){ .text = source_file(table, frame) };
	default:
		return source_line_value(table, id);
	}
}

static inline struct key_value value_of(const struct table *table, uint32_t id, enum sort_key key)
{
	return is_of_frame(key) ? frame_value(table, id, key)
				: label_value(&table->profile->labels.items[id], key);
}

static struct key_value row_value(const struct table *table, const struct table_row *row,
				  enum sort_key key)
{
	return value_of(table, is_of_frame(key) ? row->frame : row->label, key);
}

static inline int compare_values(const struct key_value *left, const struct key_value *right)
{
	int order = COMPARE(left->number, right->number);

	if (!order && left->text != right->text)
		order = left->text && right->text ? strcmp(left->text, right->text)
						  : COMPARE(!left->text, !right->text);
	if (!order)
		order = COMPARE(left->detail, right->detail);
	return order ? order : COMPARE(left->identity, right->identity);
}

/* Most rows of a large table weigh the same, so their values are found once, before the sort. */
struct sorted_row {
	struct table_row row;
	struct key_value values[]; /* for the keys of the order that are no measures */
};

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct sorted_row *a = left, *b = right;
	const struct sort_keys *keys = context;
	int order = 0;

	for (size_t i = 0, value = 0; i < keys->count && !order; i++) {
		enum sort_key key = keys->items[i];

		if (key_is_measure(key)) {
			order = COMPARE(key_measure(key, b->row.own, b->row.inclusive),
					key_measure(key, a->row.own, a->row.inclusive));
		} else {
			order = compare_values(&a->values[value], &b->values[value]);
			value++;
		}
	}
	return order;
}

struct table_sorting {
	struct table *table;
	size_t item_size;
	size_t part_count;
	char *items;
	struct sort_keys *order;
};

static size_t part_start(const struct table_sorting *sorting, size_t part)
{
	return (size_t)((uint64_t)sorting->table->rows.count * part / sorting->part_count);
}

static struct sorted_row *item_at(const struct table_sorting *sorting, size_t index)
{
	return (void *)(sorting->items + index * sorting->item_size);
}

static struct error *sort_part(void *context, size_t part, UNUSED unsigned worker)
{
	const struct table_sorting *sorting = context;
	struct table *table = sorting->table;
	const struct sort_keys *keys = sorting->order;
	size_t start = part_start(sorting, part), end = part_start(sorting, part + 1);

	for (size_t i = start; i < end; i++) {
		struct sorted_row *item = item_at(sorting, i);

		item->row = table->rows.items[i];
		for (size_t k = 0, value = 0; k < keys->count; k++)
			if (!key_is_measure(keys->items[k]))
				item->values[value++] =
					row_value(table, &item->row, keys->items[k]);
	}
	qsort_r(item_at(sorting, start), end - start, sorting->item_size, compare_rows,
		sorting->order);
	return NULL;
}

static void merge_parts(const struct table_sorting *sorting)
{
	struct table *table = sorting->table;
	size_t next[SORTED_PARTS_MAX] = { 0 }, ends[SORTED_PARTS_MAX] = { 0 };

	for (size_t part = 0; part < sorting->part_count; part++) {
		next[part] = part_start(sorting, part);
		ends[part] = part_start(sorting, part + 1);
	}
	vector_for_each(row, &table->rows) {
		size_t first = 0;

		for (size_t part = 1; part < sorting->part_count; part++)
			if (next[first] == ends[first] ||
			    (next[part] < ends[part] &&
			     compare_rows(item_at(sorting, next[part]),
					  item_at(sorting, next[first]), sorting->order) < 0))
				first = part;
		*row = item_at(sorting, next[first]++)->row;
		row->rank = (uint32_t)(row - table->rows.items);
	}
}

struct error *table_sort(struct table *table, struct sort_keys order)
{
	size_t count = table->rows.count;
	size_t size =
		sizeof(struct sorted_row) + table->options.keys.count * sizeof(struct key_value);
	unsigned parts = MIN(workers_count(table->options.threads), SORTED_PARTS_MAX);

	TRY_ALLOC(count < SIZE_MAX / size);
	AUTO_FREE char *items = memory_large(count * size);
	struct table_sorting sorting = { table, size, MIN(parts, count / SORTED_PART_MIN + 1),
					 items, &order };

	TRY_ALLOC(items);
	for (size_t i = 0; i < order.count; i++)
		assert(key_is_measure(order.items[i]) ||
		       sort_keys_have(&table->options.keys, order.items[i]));
	sort_keys_add(&order, SORT_OVERHEAD);
	sort_keys_add_all(&order, &table->options.keys);
	TRY(workers_for_each(parts, sorting.part_count, sort_part, &sorting));
	merge_parts(&sorting);
	return NULL;
}

static void write_source_line(const struct table *table, uint32_t id, struct output *text)
{
	const struct profile_frame *frame = &table->profile->frames.items[id];
	const struct profile_function *function = profile_function_of(table->profile, id);

	if (frame->file)
		output_printf(text, "%s:%u", source_file(table, frame), frame->line);
	else if (function->named)
		output_printf(text, "%s+%" PRIu64, function->name, frame->offset - function->start);
	else
		output_printf(text, "%s[%" PRIx64 "]", profile_object_of(table->profile, id)->name,
			      frame->offset);
}

void table_write_value(const struct table *table, const struct table_row *row, enum sort_key key,
		       struct output *text)
{
	const struct profile_label *label = &table->profile->labels.items[row->label];
	const char *const *task_names = table->options.task_names;
	struct key_value value = row_value(table, row, key);

	if (key_is_thread(key))
		value.text = task_names && label->task != PROFILE_NONE ? task_names[label->task]
								       : label->comm;
	if (key_kinds[key].identity && value.number >= 0)
		output_printf(text, "%" PRId64 ":", value.number);
	switch (key) {
	case SORT_CPU:
		output_printf(text, "%03" PRId64, value.number);
		break;
	case SORT_ACTIVITY:
		output_string(text, activity_names[label->activity]);
		break;
	case SORT_SYMBOL:
		output_string(text, profile_function_of(table->profile, row->frame)->name);
		break;
	case SORT_SRCLINE:
		write_source_line(table, row->frame, text);
		break;
	default:
		output_string(text, value.text ? value.text : "[unknown]");
	}
}

/* What tells the group of a label or of a frame from the others. */
static void write_key(const struct table *table, uint32_t id, bool of_frame, struct output *key)
{
	const struct sort_keys *keys = &table->options.keys;

	key->size = 0;
	for (size_t i = 0; i < keys->count; i++) {
		if (is_of_frame(keys->items[i]) != of_frame)
			continue;
		struct key_value value = value_of(table, id, keys->items[i]);
		uint64_t numbers[] = { (uint64_t)value.number, value.detail, value.identity };

		output_bytes(key, numbers, sizeof(numbers));
		output_string(key, value.text ? value.text : "");
		output_char(key, '\0');
	}
}

static struct error *find_groups(const struct table *table, bool of_frames, uint32_t **groups,
				 uint32_t *group_count)
{
	const struct profile *profile = table->profile;
	size_t count = of_frames ? profile->frames.count : profile->labels.count;
	bool by_function = of_frames && !sort_keys_have(&table->options.keys, SORT_SRCLINE) &&
			   !sort_keys_have(&table->options.keys, SORT_SRCFILE);
	/* One more than a frame of each function, so that its other frames need no look-up. */
	AUTO_FREE uint32_t *seen = calloc(profile->functions.count + 1, sizeof(*seen));
	CLEANUP(interner_deinit) struct interner keys = { 0 };
	CLEANUP(output_deinit) struct output key = OUTPUT_TO_MEMORY;

	TRY_ALLOC(seen && (*groups = calloc(count + 1, sizeof(uint32_t))));
	for (uint32_t id = 0; id < count; id++) {
		uint32_t *sibling = by_function ? &seen[profile->frames.items[id].function] : NULL;

		if (sibling && *sibling) {
			(*groups)[id] = (*groups)[*sibling - 1];
			continue;
		}
		write_key(table, id, of_frames, &key);
		TRY_ALLOC(output_text(&key) &&
			  interner_add(&keys, key.bytes, key.size, &(*groups)[id]));
		if (sibling)
			*sibling = id + 1;
	}
	*group_count = (uint32_t)interner_count(&keys);
	return NULL;
}

struct error *table_find_groups(struct table *table)
{
	TRY(find_groups(table, false, &table->label_groups, &table->label_group_count));
	return find_groups(table, true, &table->frame_groups, &table->frame_group_count);
}
