#include "tui/model/scope.h"

#include <stdio.h>

uint32_t label_task_id(const struct profile_label *label, enum sort_key kind)
{
	uint32_t id = (uint32_t)label_field(label, key_kinds[kind].identity);
	uint32_t number = (uint32_t)label_field(label, key_kinds[kind].number);
	const char *image = label->image_name ?: "";

	if (id != PROFILE_NONE)
		return id;
	return kind == SORT_IMAGE ? (uint32_t)hash_bytes(image, strlen(image), number)
				  : number ^ 1U << 31;
}

struct task_choice task_choice_of(const struct profile_label *label, enum sort_key kind)
{
	struct task_choice choice = { kind, label_task_id(label, kind),
				      label_field(label, key_kinds[kind].number) };

	snprintf(choice.name, sizeof(choice.name), "%s", key_text(kind, label) ?: "[unknown]");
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
	if (choice->kind == SORT_UNSET)
		return true;
	if (choice->kind == SORT_COMM)
		return !strcmp(task_choice_of(label, SORT_COMM).name, choice->name);
	if (choice->with_family)
		return descends(family, label_task_id(label, SORT_PROCESS), choice->id);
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
	const char *name = function->linkage_name ?: function->plain_name;

	seed = hash_bytes(path, strlen(path),
			  seed + 2 * (function->start + function->line) + function->inlined);
	return hash_bytes(name, strlen(name), seed);
}
