/* Where profiles disagree, as on the path of a build id or the names at an offset, the least by a
 * total order on content wins. A minimum is what makes merging associative and commutative. */
#include "profile/merge/merge.h"

#include "profile/stack_order.h"

#define NO_NAME "[unknown]"
#define JIT_NAME "[jit]"

/* One profile on its way in. Its ids map to the merge's plus one, or to 0 until first used. */
struct addition {
	struct merge *merge;
	const struct profile *profile;
	uint32_t *objects;
	uint32_t *labels; /* by label and stack end */
	uint32_t *lone_frames; /* the location of a frame that has none inlined into it */
	struct interner runs; /* of frames that make one location */
	VECTOR(uint32_t) run_locations;
	VECTOR(struct merged_line) lines;
	VECTOR(uint32_t) stack;
};

void merge_deinit(struct merge *merge)
{
	interner_deinit(&merge->strings);
	interner_deinit(&merge->events);
	interner_deinit(&merge->labels);
	interner_deinit(&merge->line_lists);
	interner_deinit(&merge->stacks);
	vector_deinit(&merge->objects);
	vector_deinit(&merge->locations);
	vector_deinit(&merge->rows);
	interner_deinit(&merge->object_keys);
	interner_deinit(&merge->location_keys);
	map_deinit(&merge->row_keys);
}

int merge_compare_strings(const struct merge *merge, uint32_t a, uint32_t b)
{
	return a == b ? 0 : strcmp(merge_string(merge, a), merge_string(merge, b));
}

int merge_compare_lines(const struct merge *merge, uint32_t a, uint32_t b)
{
	size_t left_count, right_count;
	const struct merged_line *left = merge_lines(merge, a, &left_count);
	const struct merged_line *right = merge_lines(merge, b, &right_count);
	int order =
		FIRST_ORDER(COMPARE(left[left_count - 1].unnamed, right[right_count - 1].unnamed),
			    COMPARE(right_count, left_count), COMPARE(!left->line, !right->line));

	for (size_t i = 0; !order && i < left_count; i++)
		order = FIRST_ORDER(
			merge_compare_strings(merge, left[i].name, right[i].name),
			merge_compare_strings(merge, left[i].linkage_name, right[i].linkage_name),
			merge_compare_strings(merge, left[i].file, right[i].file),
			COMPARE(left[i].line, right[i].line),
			COMPARE(left[i].unnamed, right[i].unnamed),
			merge_compare_strings(merge, right[i].aliases, left[i].aliases),
			merge_compare_strings(merge, right[i].declared_file, left[i].declared_file),
			COMPARE(right[i].declared_line, left[i].declared_line),
			COMPARE(right[i].start, left[i].start));
	return order;
}

static bool add_string(struct merge *merge, const char *text, uint32_t *id)
{
	*id = 0;
	return !text || interner_add(&merge->strings, text, strlen(text), id);
}

static void keep_least_object(const struct merge *merge, struct merged_object *kept,
			      const struct merged_object *other)
{
	if (FIRST_ORDER(merge_compare_strings(merge, other->path, kept->path),
			merge_compare_strings(merge, other->name, kept->name)) < 0) {
		kept->path = other->path;
		kept->name = other->name;
	}
	if (FIRST_ORDER(COMPARE(!other->doubt_cause, !kept->doubt_cause),
			merge_compare_strings(merge, other->doubt_cause, kept->doubt_cause),
			merge_compare_strings(merge, other->doubt_remedy, kept->doubt_remedy)) <
	    0) {
		kept->doubt_cause = other->doubt_cause;
		kept->doubt_remedy = other->doubt_remedy;
	}
	kept->build_id.size = MIN(kept->build_id.size, other->build_id.size);
}

static struct error *add_object(struct merge *merge, struct profile_object source, uint32_t *id)
{
	/* Each process has JIT code of its own, which would never add up. */
	if (!merge->single_run && source.kind == CODE_JIT)
		source = (struct profile_object){
			.path = JIT_NAME,
			.name = JIT_NAME,
			.kind = CODE_JIT,
			.doubt_cause = "JIT code was not named by its runtime",
			.doubt_remedy = "have the runtime write a perf map or a jitdump",
		};
	struct merged_object object = { .kind = source.kind, .build_id = source.build_id };
	struct {
		uint32_t kind;
		uint32_t path;
		uint8_t build_id[BUILD_ID_MAX];
	} key = { .kind = source.kind };

	TRY_ALLOC(add_string(merge, *source.path ? source.path : NO_NAME, &object.path) &&
		  add_string(merge, *source.name ? source.name : NO_NAME, &object.name) &&
		  add_string(merge, source.doubt_cause, &object.doubt_cause) &&
		  add_string(merge, source.doubt_remedy, &object.doubt_remedy));
	/* Without its size, since old recordings pad a short id with zeros. */
	memcpy(key.build_id, source.build_id.bytes, sizeof(key.build_id));
	key.path = source.build_id.size ? 0 : object.path;
	TRY_ALLOC(interner_add(&merge->object_keys, &key, sizeof(key), id));
	if (*id < merge->objects.count)
		keep_least_object(merge, &merge->objects.items[*id], &object);
	else
		TRY_ALLOC(vector_push(&merge->objects, object));
	return NULL;
}

/* The addresses of the kernel and of JIT code are drawn anew for each run. */
static bool loses_addresses(const struct merge *merge, uint32_t object)
{
	return !merge->single_run && merge->objects.items[object].kind != CODE_USER;
}

static struct error *add_lines(struct addition *addition, const uint32_t *frames, size_t count,
			       struct merged_location *location)
{
	struct merge *merge = addition->merge;

	addition->lines.count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct profile_frame *frame = &addition->profile->frames.items[frames[i]];
		const struct profile_function *function =
			profile_function_of(addition->profile, frames[i]);
		struct merged_line line = { .line = frame->line, .unnamed = !function->named };
		const char *name = function->plain_name;

		line.declared_line = function->line;
		if (merge->single_run ||
		    (location->offset && merge->objects.items[location->object].build_id.size))
			line.start = function->start;
		if (!*name || (line.unnamed && loses_addresses(merge, location->object)))
			name = NO_NAME;
		TRY_ALLOC(add_string(merge, name, &line.name) &&
			  add_string(merge, function->linkage_name, &line.linkage_name) &&
			  add_string(merge, function->aliases, &line.aliases) &&
			  add_string(merge, function->file, &line.declared_file) &&
			  add_string(merge, frame->file, &line.file) &&
			  vector_push(&addition->lines, line));
	}
	TRY_ALLOC(interner_add(&merge->line_lists, addition->lines.items,
			       count * sizeof(struct merged_line), &location->lines));
	return NULL;
}

static struct error *add_location(struct addition *addition, const uint32_t *frames, size_t count,
				  uint32_t *id)
{
	struct merge *merge = addition->merge;
	const struct profile *profile = addition->profile;
	uint32_t source = profile_function_of(profile, frames[count - 1])->object;
	struct merged_location location = { profile->frames.items[frames[count - 1]].offset };

	if (!addition->objects[source]) {
		TRY(add_object(merge, profile->objects.items[source], &location.object));
		addition->objects[source] = location.object + 1;
	}
	location.object = addition->objects[source] - 1;
	if (loses_addresses(merge, location.object))
		location.offset = 0;
	TRY(add_lines(addition, frames, count, &location));

	/* Only a build id proves that an offset is the same code. Else the names must agree too. */
	struct merged_location key = location;

	if (!merge->single_run && location.offset &&
	    merge->objects.items[location.object].build_id.size)
		key.lines = UINT32_MAX;
	TRY_ALLOC(interner_add(&merge->location_keys, &key, sizeof(key), id));
	if (*id == merge->locations.count)
		TRY_ALLOC(vector_push(&merge->locations, location));
	else if (merge_compare_lines(merge, location.lines, merge->locations.items[*id].lines) < 0)
		merge->locations.items[*id].lines = location.lines;
	return NULL;
}

static struct error *push_location(struct addition *addition, const uint32_t *frames, size_t count)
{
	uint32_t *known = &addition->lone_frames[frames[0]];
	uint32_t id;

	if (count > 1) {
		TRY_ALLOC(interner_add(&addition->runs, frames, count * sizeof(*frames), &id));
		if (id == addition->run_locations.count)
			TRY_ALLOC(vector_push(&addition->run_locations, 0));
		known = &addition->run_locations.items[id];
	}
	if (!*known) {
		TRY(add_location(addition, frames, count, &id));
		*known = id + 1;
	}
	TRY_ALLOC(vector_push(&addition->stack, *known - 1));
	return NULL;
}

static struct error *add_stack(struct addition *addition, const struct profile_row *row,
			       uint32_t *id)
{
	addition->stack.count = 0;
	for (size_t first = 0, end = 1; end <= row->depth; end++) {
		if (end < row->depth &&
		    profile_function_of(addition->profile, row->frames[end - 1])->inlined)
			continue;
		TRY(push_location(addition, row->frames + first, end - first));
		first = end;
	}
	TRY_ALLOC(interner_add(&addition->merge->stacks, addition->stack.items,
			       addition->stack.count * sizeof(uint32_t), id));
	return NULL;
}

static struct error *add_label(struct addition *addition, const struct profile_row *row,
			       uint32_t *id)
{
	struct merge *merge = addition->merge;
	const struct profile_label *source = profile_label_of(addition->profile, row);
	const struct profile_event *source_event = &addition->profile->events.items[source->event];
	struct merged_event event = { .unit = source_event->unit };
	struct merged_label label = {
		.activity = source->activity, .stack_end = row->end, .pid = -1, .tid = -1
	};

	TRY_ALLOC(add_string(merge, *source_event->name ? source_event->name : NO_NAME,
			     &event.name) &&
		  interner_add(&merge->events, &event, sizeof(event), &label.event) &&
		  add_string(merge, source->host, &label.host) &&
		  add_string(merge, source->core_type, &label.core_type) &&
		  add_string(merge, source->image_name ?: source->process_name, &label.image));
	if (merge->single_run) {
		label.pid = source->pid;
		label.tid = source->tid;
		TRY_ALLOC(add_string(merge, source->process_name, &label.process) &&
			  add_string(merge, source->comm, &label.thread));
	}
	TRY_ALLOC(interner_add(&merge->labels, &label, sizeof(label), id));
	return NULL;
}

static struct error *add_row(struct addition *addition, const struct profile_row *source)
{
	struct merge *merge = addition->merge;
	uint32_t *known = &addition->labels[(size_t)source->label * STACK_END_COUNT + source->end];
	struct merged_row fresh = { 0 };

	merge->total = saturating_add(merge->total, MAX(source->samples, source->weight));
	if (merge->total > INT64_MAX)
		return error_with_remedy(
			error_new(ERROR_LIMIT, "the counts add up to more than the limit of 2^63"),
			"Take fewer files at a time, or narrow them with a filter such as --event.");
	if (!*known) {
		TRY(add_label(addition, source, &fresh.label));
		*known = fresh.label + 1;
	}
	fresh.label = *known - 1;
	TRY(add_stack(addition, source, &fresh.stack));

	struct map_entry *entry = map_insert(&merge->row_keys, map_pair(fresh.label, fresh.stack));

	TRY_ALLOC(entry);
	if (!entry->value) {
		TRY_ALLOC(vector_push(&merge->rows, fresh));
		entry->value = merge->rows.count;
	}
	struct merged_row *row = &merge->rows.items[entry->value - 1];

	row->samples += source->samples;
	row->weight += source->weight;
	return NULL;
}

static void add_totals(struct merge *merge, const struct profile *profile)
{
	if (merge->single_run)
		merge->duration = merge_sum(0, profile->end_time - profile->start_time);
	merge->lost_samples = merge_sum(merge->lost_samples, profile->lost_samples);
	merge->throttles = merge_sum(merge->throttles, profile->throttles);
	merge->thinned_samples = merge_sum(merge->thinned_samples, profile->thinned_samples);
	merge->inferred_execs = merge_sum(merge->inferred_execs, profile->inferred_execs);
	merge->doubtful_execs = merge_sum(merge->doubtful_execs, profile->doubtful_execs);
	merge->stack_copy_size =
		MAX(merge->stack_copy_size, MIN(profile->stack_copy_size, UINT16_MAX));
}

static void addition_deinit(struct addition *addition)
{
	free(addition->objects);
	free(addition->labels);
	free(addition->lone_frames);
	interner_deinit(&addition->runs);
	vector_deinit(&addition->run_locations);
	vector_deinit(&addition->lines);
	vector_deinit(&addition->stack);
}

struct error *merge_add(struct merge *merge, const struct profile *profile)
{
	CLEANUP(addition_deinit)
	struct addition addition = {
		.merge = merge,
		.profile = profile,
		.objects = calloc(profile->objects.count + 1, sizeof(uint32_t)),
		.labels = calloc(profile->labels.count + 1, STACK_END_COUNT * sizeof(uint32_t)),
		.lone_frames = calloc(profile->frames.count + 1, sizeof(uint32_t)),
	};
	uint32_t empty;

	TRY_ALLOC(addition.objects && addition.labels && addition.lone_frames);
	TRY_ALLOC(add_string(merge, "", &empty));
	vector_for_each(row, &profile->rows)
		if (row->samples || row->weight)
			TRY(add_row(&addition, row));
	add_totals(merge, profile);
	return NULL;
}
