#include "tui/live/recent.h"

struct error *recent_create(struct recent **recent)
{
	AUTO(recent) struct recent *created = calloc(1, sizeof(*created));

	TRY_ALLOC(created);
	TRY(profile_create(&created->profile));
	*recent = TAKE(created);
	return NULL;
}

void recent_destroy(struct recent *recent)
{
	if (!recent)
		return;
	profile_destroy(recent->profile);
	family_deinit(&recent->family);
	free(recent);
}

/* A timeline renumbers everything when it retires its dead. */
static uint32_t lasting_id(int32_t id, uint64_t start)
{
	return (uint32_t)(hash_number(hash_number(start) + (uint32_t)id) % PROFILE_NONE);
}

static uint32_t lasting_process(const struct process *process)
{
	return process ? lasting_id(process->pid, process->start) : PROFILE_NONE;
}

static struct error *adopt_label(struct family *family, const struct timeline *timeline,
				 struct profile_label *label)
{
	const struct task *task = timeline_task(timeline, label->task);

	label->task = lasting_id(task->tid, task->start);
	label->process = lasting_process(task->process);
	label->image = lasting_id(label->pid, timeline_image(timeline, label->image)->start);
	for (const struct process *process = task->process;
	     process && !family_find(family, lasting_process(process)); process = process->parent)
		TRY(family_add(family,
			       (struct relative){ lasting_process(process),
						  lasting_process(process->parent), process->pid,
						  process->start, process_shown_name(process) }));
	return NULL;
}

struct error *recent_adopt(struct profile *profile, const struct timeline *timeline,
			   struct recent **recent)
{
	AUTO(profile) struct profile *taken = profile;
	AUTO(recent) struct recent *created = calloc(1, sizeof(*created));

	TRY_ALLOC(created);
	created->profile = TAKE(taken);
	vector_for_each(label, &profile->labels)
		if (label->task != PROFILE_NONE)
			TRY(adopt_label(&created->family, timeline, label));
	vector_for_each(row, &profile->rows)
		row->samples *= RECENT_SAMPLE;
	*recent = TAKE(created);
	return NULL;
}

/* The part's ids map to the sum's plus one, or to 0 until first used. */
struct copier {
	struct recent *to;
	const struct recent *from;
	uint32_t *objects;
	uint32_t *functions;
	uint32_t *callers; /* by function: its frame where it is no leaf */
	uint32_t *labels;
	VECTOR(uint32_t) stack;
};

static void copier_deinit(struct copier *copier)
{
	free(copier->objects);
	free(copier->functions);
	free(copier->callers);
	free(copier->labels);
	vector_deinit(&copier->stack);
}

static struct error *copy_function(struct copier *copier, uint32_t source, uint32_t *id)
{
	const struct profile *from = copier->from->profile;
	struct profile_function function = from->functions.items[source];

	if (!copier->objects[function.object]) {
		TRY(profile_add_object(copier->to->profile, from->objects.items[function.object],
				       id));
		copier->objects[function.object] = *id + 1;
	}
	if (!copier->functions[source]) {
		function.object = copier->objects[function.object] - 1;
		TRY(profile_add_function(copier->to->profile, function, id));
		copier->functions[source] = *id + 1;
	}
	*id = copier->functions[source] - 1;
	return NULL;
}

static struct error *copy_frame(struct copier *copier, uint32_t source, bool is_leaf, uint32_t *id)
{
	const struct profile *from = copier->from->profile;
	struct profile_frame frame = from->frames.items[source];
	uint32_t *as_caller = &copier->callers[frame.function];

	if (!is_leaf && *as_caller) {
		*id = *as_caller - 1;
		return NULL;
	}
	if (!is_leaf)
		frame.offset = from->functions.items[frame.function].start;
	TRY(copy_function(copier, frame.function, &frame.function));
	TRY(profile_add_frame(copier->to->profile, frame, id));
	if (!is_leaf)
		*as_caller = *id + 1;
	return NULL;
}

static struct error *copy_ancestors(struct copier *copier, uint32_t process)
{
	struct family *family = &copier->to->family;

	for (const struct relative *relative = family_find(&copier->from->family, process);
	     relative && !family_find(family, relative->process);
	     relative = family_find(&copier->from->family, relative->parent))
		TRY(family_add(family, *relative));
	return NULL;
}

static struct error *copy_label(struct copier *copier, uint32_t source, uint32_t *id)
{
	if (!copier->labels[source]) {
		struct profile_label label = copier->from->profile->labels.items[source];

		TRY(copy_ancestors(copier, label.process));
		const struct relative *relative = family_find(&copier->to->family, label.process);

		if (relative)
			label.process_name = relative->name;
		TRY(profile_add_label(copier->to->profile, label, id));
		copier->labels[source] = *id + 1;
	}
	*id = copier->labels[source] - 1;
	return NULL;
}

static struct error *copy_row(struct copier *copier, struct profile_row row, double factor)
{
	row.samples = (uint64_t)((double)row.samples * factor);
	row.weight = (uint64_t)((double)row.weight * factor);
	if (row.samples < RECENT_LEAST)
		return NULL;
	copier->stack.count = 0;
	TRY_ALLOC(vector_extend(&copier->stack, row.depth));
	for (size_t i = 0; i < row.depth; i++)
		TRY(copy_frame(copier, row.frames[i], !i, &copier->stack.items[i]));
	row.frames = copier->stack.items;
	TRY(copy_label(copier, row.label, &row.label));
	return profile_add_row(copier->to->profile, &row);
}

static struct error *copy_events(struct profile *to, const struct profile *from)
{
	for (size_t i = to->events.count; i < from->events.count; i++)
		TRY(profile_append_event(to, from->events.items[i]));
	to->has_stacks |= from->has_stacks;
	to->stack_copy_size = MAX(to->stack_copy_size, from->stack_copy_size);
	return NULL;
}

struct error *recent_add(struct recent *recent, const struct recent *part, double factor)
{
	const struct profile *from = part->profile;
	CLEANUP(copier_deinit)
	struct copier copier = {
		.to = recent,
		.from = part,
		.objects = calloc(from->objects.count + 1, sizeof(uint32_t)),
		.functions = calloc(from->functions.count + 1, sizeof(uint32_t)),
		.callers = calloc(from->functions.count + 1, sizeof(uint32_t)),
		.labels = calloc(from->labels.count + 1, sizeof(uint32_t)),
	};

	TRY_ALLOC(copier.objects && copier.functions && copier.callers && copier.labels);
	TRY(copy_events(recent->profile, from));
	vector_for_each(row, &from->rows)
		TRY(copy_row(&copier, *row, factor));
	return NULL;
}
