/* One line for each distinct stack of names, "thread;root;leaf COUNT", sorted by name. */
#include "analysis/file/load.h"
#include "base/text.h"
#include "profile/stack_order.h"
#include "view/export/formats.h"

#define NO_THREAD UINT32_MAX

struct folding {
	const struct export_job *job;
	uint32_t event;
	bool periods;
	struct interner names; /* as they are written */
	struct ranking ranking; /* of the names */
	VECTOR(uint32_t) function_names;
	VECTOR(uint32_t) frame_ranks;
	VECTOR(uint32_t) label_names;
	VECTOR(struct ordered_stack) stacks; /* their ids are rows */
	struct output name;
	struct output scratch;
};

static void folding_deinit(struct folding *folding)
{
	interner_deinit(&folding->names);
	ranking_deinit(&folding->ranking);
	vector_deinit(&folding->function_names);
	vector_deinit(&folding->frame_ranks);
	vector_deinit(&folding->label_names);
	vector_deinit(&folding->stacks);
	output_deinit(&folding->name);
	output_deinit(&folding->scratch);
}

/* Whether a reader would take the character at `at` for more than a part of the name. */
static bool has_meaning(const char *name, const char *at, uint32_t code_point)
{
	switch (code_point) {
	case ' ':
		/* "f 12" and its count would read as the two counts of a differential line. */
		return at == name || !at[1 + strspn(at + 1, "0123456789.")];
	case '#':
		return at == name;
	case ',':
		/* With its count, it would read as a row of a table. */
		return !at[1];
	case '[':
		/* "_[k]" marks a kernel frame. */
		return at > name && at[-1] == '_' && at[1] && !strcmp(at + 2, "]");
	case ';':
	case 0x2028: /* JavaScript ends lines at these two */
	case 0x2029:
	case 0xfeff:
		return true;
	default:
		/* At the start of the file, these would make it a recording. */
		return at == name && load_has_magic(name, strnlen(name, 8));
	}
}

void export_folded_name(struct output *output, const char *name)
{
	if (!*name)
		output_string(output, "[empty]");
	for (const char *at = name; *at;) {
		uint32_t code_point = 0;
		size_t length = text_decode(at, &code_point);
		char character[5] = { 0 };

		if (length && has_meaning(name, at, code_point)) {
			while (length--)
				output_printf(output, "\\x%02x", (unsigned char)*at++);
			continue;
		}
		length = MAX(length, 1);
		memcpy(character, at, length);
		output_escaped(output, character);
		at += length;
	}
}

static bool add_name(struct folding *folding, const char *name, uint32_t *id)
{
	if (!name)
		return false;
	folding->name.size = 0;
	export_folded_name(&folding->name, name);
	return !folding->name.errno_value &&
	       interner_add(&folding->names, folding->name.bytes, folding->name.size, id);
}

static int compare_names(const void *context, uint32_t a, uint32_t b)
{
	return strcmp(interner_key(context, a), interner_key(context, b));
}

static struct error *rank_names(struct folding *folding)
{
	const struct profile *profile = folding->job->profile;
	uint32_t id;

	for (uint32_t function = 0; function < profile->functions.count; function++)
		TRY_ALLOC(add_name(folding,
				   export_function_name(profile, function, &folding->scratch),
				   &id) &&
			  vector_push(&folding->function_names, id));
	vector_for_each(label, &profile->labels) {
		id = NO_THREAD;
		TRY_ALLOC(!label->comm || add_name(folding, label->comm, &id));
		TRY_ALLOC(vector_push(&folding->label_names, id));
	}
	TRY(ranking_init(&folding->ranking, interner_count(&folding->names), compare_names,
			 &folding->names));
	vector_for_each(frame, &profile->frames)
		TRY_ALLOC(vector_push(
			&folding->frame_ranks,
			folding->ranking.ranks[folding->function_names.items[frame->function]]));
	return NULL;
}

/* The format has room for one event. */
static struct error *choose_event(struct folding *folding)
{
	const struct export_job *job = folding->job;
	const struct profile *profile = job->profile;
	uint32_t last = 0;

	folding->event = UINT32_MAX;
	vector_for_each(row, &profile->rows) {
		folding->event = MIN(folding->event, profile_label_of(profile, row)->event);
		last = MAX(last, profile_label_of(profile, row)->event);
	}
	const struct profile_event *event = &profile->events.items[folding->event];

	if (last != folding->event)
		TRY_ALLOC(notices_add(job->notices, "Choose another with --event.",
				      "folded stacks hold one event: these are of %s",
				      event->name));
	folding->periods = export_weighs_periods(job, folding->event);
	if (folding->periods && job->weight == EXPORT_WEIGHT_AUTO)
		TRY_ALLOC(
			notices_add(job->notices, "For numbers of samples, use --weight samples.",
				    "the samples differ in weight, so the counts are %s",
				    event->unit == UNIT_NANOSECONDS ? "nanoseconds" : event->name));
	return NULL;
}

static int compare_keys(const void *a, const void *b)
{
	return COMPARE(((const struct ordered_stack *)a)->key,
		       ((const struct ordered_stack *)b)->key);
}

/* Lists the event's rows by thread name, whose rank is left in `key`. */
static struct error *gather_stacks(struct folding *folding)
{
	const struct profile *profile = folding->job->profile;

	for (uint32_t id = 0; id < profile->rows.count; id++) {
		const struct profile_row *row = &profile->rows.items[id];
		uint32_t name = folding->label_names.items[row->label];
		struct ordered_stack stack = {
			.frames = row->frames,
			.id = id,
			.key = name == NO_THREAD ? NO_THREAD : folding->ranking.ranks[name],
			.depth = row->depth,
		};

		if (profile_label_of(profile, row)->event == folding->event)
			TRY_ALLOC(vector_push(&folding->stacks, stack));
	}
	vector_sort(&folding->stacks, compare_keys);
	return NULL;
}

static void write_name(const struct folding *folding, uint32_t rank, char after)
{
	const struct interned *name = &folding->names.keys.items[folding->ranking.order[rank]];

	output_bytes(folding->job->output, name->bytes, name->size);
	output_char(folding->job->output, after);
}

static struct error *write_thread(const struct folding *folding, struct ordered_stack *stacks,
				  size_t count)
{
	struct output *output = folding->job->output;
	uint32_t thread = stacks->key;
	uint64_t sum = 0;

	TRY(stacks_order(stacks, count, folding->frame_ranks.items));
	for (size_t i = 0; i < count && !output->errno_value; i++) {
		const struct profile_row *row = &folding->job->profile->rows.items[stacks[i].id];

		if (__builtin_add_overflow(sum, folding->periods ? row->weight : row->samples,
					   &sum))
			sum = UINT64_MAX;
		if (!sum || (i + 1 < count && ordered_repeats(stacks, i + 1)))
			continue;
		if (thread != NO_THREAD)
			write_name(folding, thread, ';');
		for (size_t left = row->depth; left--;)
			write_name(folding, folding->frame_ranks.items[row->frames[left]],
				   left ? ';' : ' ');
		output_unsigned(output, sum, 0);
		output_char(output, '\n');
		sum = 0;
	}
	return NULL;
}

struct error *export_folded(const struct export_job *job)
{
	CLEANUP(folding_deinit)
	struct folding folding = { job, .name = OUTPUT_TO_MEMORY, .scratch = OUTPUT_TO_MEMORY };

	if (!job->profile->rows.count)
		return NULL;
	TRY(choose_event(&folding));
	TRY(rank_names(&folding));
	TRY(gather_stacks(&folding));

	struct ordered_stack *stacks = folding.stacks.items;

	for (size_t first = 0, end = 1; end <= folding.stacks.count; end++) {
		if (end < folding.stacks.count && stacks[end].key == stacks[first].key)
			continue;
		TRY(write_thread(&folding, stacks + first, end - first));
		first = end;
	}
	return NULL;
}
