/* What each sort key tells apart, how it orders, and what it shows. */
#include "profile/table/keys.h"

#include <inttypes.h>

#include "base/text.h"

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

struct key_value table_row_value(const struct table *table, const struct table_row *row,
				 enum sort_key key)
{
	return value_of(table, is_of_frame(key) ? row->frame : row->label, key);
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
	struct key_value value = table_row_value(table, row, key);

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
	/* A function's id then tells all, and takes no hashing. */
	bool is_function = by_function && sort_keys_have(&table->options.keys, SORT_SYMBOL) &&
			   !table->options.joins_addresses;
	/* One more than a frame of each function, so that its other frames need no look-up. */
	AUTO_FREE uint32_t *seen = calloc(profile->functions.count + 1, sizeof(*seen));
	CLEANUP(interner_deinit) struct interner keys = { 0 };
	CLEANUP(output_deinit) struct output key = OUTPUT_TO_MEMORY;

	TRY_ALLOC(seen && (*groups = calloc(count + 1, sizeof(uint32_t))));
	*group_count = 0;
	for (uint32_t id = 0; id < count; id++) {
		uint32_t *sibling = by_function ? &seen[profile->frames.items[id].function] : NULL;

		if (sibling && *sibling) {
			(*groups)[id] = (*groups)[*sibling - 1];
			continue;
		}
		(*groups)[id] = *group_count;
		if (!is_function) {
			write_key(table, id, of_frames, &key);
			TRY_ALLOC(output_text(&key) &&
				  interner_add(&keys, key.bytes, key.size, &(*groups)[id]));
		}
		*group_count = MAX(*group_count, (*groups)[id] + 1);
		if (sibling)
			*sibling = id + 1;
	}
	return NULL;
}

struct error *table_find_groups(struct table *table)
{
	TRY(find_groups(table, false, &table->label_groups, &table->label_group_count));
	return find_groups(table, true, &table->frame_groups, &table->frame_group_count);
}
