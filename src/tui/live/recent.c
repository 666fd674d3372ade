#include "tui/live/recent.h"

#include "profile/copy.h"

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

struct recent_addition {
	struct family *to;
	const struct family *from;
};

static struct error *adopt_ancestors(void *context, struct profile_label *label)
{
	const struct recent_addition *families = context;
	const struct relative *relative = family_find(families->from, label->process);

	for (; relative && !family_find(families->to, relative->process);
	     relative = family_find(families->from, relative->parent))
		TRY(family_add(families->to, *relative));
	if ((relative = family_find(families->to, label->process)))
		label->process_name = relative->name;
	return NULL;
}

struct error *recent_add(struct recent *recent, const struct recent *part, double factor)
{
	CLEANUP(profile_copier_deinit) struct profile_copier copier = { 0 };
	struct recent_addition families = { &recent->family, &part->family };

	TRY(profile_copier_init(&copier, recent->profile, part->profile));
	copier.relabel = adopt_ancestors;
	copier.context = &families;
	vector_for_each(source, &part->profile->rows) {
		struct profile_row row = *source;

		row.samples = (uint64_t)((double)row.samples * factor);
		row.weight = (uint64_t)((double)row.weight * factor);
		if (row.samples >= RECENT_LEAST)
			TRY(profile_copy_row(&copier, row));
	}
	return NULL;
}
