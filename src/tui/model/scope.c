#include "tui/model/scope.h"

#include <stdio.h>

uint32_t label_task_id(const struct profile_label *label, enum task_kind kind)
{
	const char *image = label->image_name ?: "";

	if (kind == TASK_THREAD)
		return label->task != PROFILE_NONE ? label->task : (uint32_t)label->tid ^ 1U << 31;
	if (kind != TASK_IMAGE)
		return label->process != PROFILE_NONE ? label->process
						      : (uint32_t)label->pid ^ 1U << 31;
	if (label->image != PROFILE_NONE)
		return label->image;
	return (uint32_t)hash_bytes(image, strlen(image), (uint32_t)label->pid);
}

struct task_choice task_choice_of(const struct profile_label *label, enum task_kind kind)
{
	struct task_choice choice = { kind, label_task_id(label, kind),
				      kind == TASK_THREAD ? label->tid : label->pid };
	const char *name = kind == TASK_THREAD || kind == TASK_NAME ? label->comm
			   : kind == TASK_IMAGE			    ? label->image_name
								    : label->process_name;

	snprintf(choice.name, sizeof(choice.name), "%s", name ?: "[unknown]");
	return choice;
}

bool scope_counts(const struct view_scope *scope, const struct profile_label *label)
{
	return label->event == scope->event &&
	       time_spent_counts(scope->time_spent, label->activity);
}

static bool descends(const struct family *family, uint32_t process, uint32_t ancestor)
{
	/* The parents in a damaged recording may form a ring. */
	for (size_t steps = 0; process != ancestor; steps++) {
		const struct relative *relative = family_find(family, process);

		if (!relative || steps > family->members.count)
			return false;
		process = relative->parent;
	}
	return true;
}

static bool is_chosen(const struct task_choice *choice, const struct family *family,
		      const struct profile_label *label)
{
	if (choice->kind == TASK_ANY)
		return true;
	if (choice->kind == TASK_NAME)
		return !strcmp(task_choice_of(label, TASK_NAME).name, choice->name);
	if (choice->kind == TASK_FAMILY)
		return descends(family, label_task_id(label, TASK_PROCESS), choice->id);
	return label_task_id(label, choice->kind) == choice->id;
}

struct error *excerpt_fill(struct excerpt *excerpt, const struct profile *whole,
			   const struct family *family, const struct view_scope *scope)
{
	AUTO_FREE bool *chosen = calloc(whole->labels.count + 1, sizeof(*chosen));
	struct filter filter = { .objects = *scope->object ? scope->object : NULL };

	excerpt_deinit(excerpt);
	TRY_ALLOC(chosen);
	excerpt->profile = *whole;
	excerpt->profile.rows = (struct profile_rows){ 0 };
	for (size_t i = 0; i < whole->labels.count; i++)
		chosen[i] = is_chosen(&scope->task, family, &whole->labels.items[i]);
	vector_for_each(row, &whole->rows) {
		struct amount amount = { row->weight, row->samples };

		if (!scope_counts(scope, profile_label_of(whole, row)))
			continue;
		amount_add(&excerpt->counted, amount);
		if (!chosen[row->label] || !filter_has_owner(&filter, whole, row))
			continue;
		amount_add(&excerpt->total, amount);
		TRY_ALLOC(vector_push(&excerpt->profile.rows, *row));
	}
	return NULL;
}

void excerpt_deinit(struct excerpt *excerpt)
{
	vector_deinit(&excerpt->profile.rows);
	*excerpt = (struct excerpt){ 0 };
}

uint64_t function_identity(const struct profile *profile, uint32_t frame, uint64_t seed)
{
	const struct profile_function *function = profile_function_of(profile, frame);
	const char *path = profile_object_of(profile, frame)->path;

	seed = hash_bytes(path, strlen(path), seed + 2 * function->start + function->inlined);
	return hash_bytes(function->name, strlen(function->name), seed);
}
