#include "profile/copy.h"

struct error *profile_copier_init(struct profile_copier *copier, struct profile *to,
				  const struct profile *from)
{
	*copier = (struct profile_copier){
		.to = to,
		.from = from,
		.objects = calloc(from->objects.count + 1, sizeof(uint32_t)),
		.functions = calloc(from->functions.count + 1, sizeof(uint32_t)),
		.callers = calloc(from->functions.count + 1, sizeof(uint32_t)),
		.labels = calloc(from->labels.count + 1, sizeof(uint32_t)),
	};
	TRY_ALLOC(copier->objects && copier->functions && copier->callers && copier->labels);
	for (size_t i = to->events.count; i < from->events.count; i++)
		TRY(profile_append_event(to, from->events.items[i]));
	to->has_stacks |= from->has_stacks;
	to->stack_copy_size = MAX(to->stack_copy_size, from->stack_copy_size);
	return NULL;
}

void profile_copier_deinit(struct profile_copier *copier)
{
	free(copier->objects);
	free(copier->functions);
	free(copier->callers);
	free(copier->labels);
	vector_deinit(&copier->stack);
}

static struct error *copy_function(struct profile_copier *copier, uint32_t source, uint32_t *id)
{
	const struct profile *from = copier->from;
	struct profile_function function = from->functions.items[source];

	if (!copier->objects[function.object]) {
		TRY(profile_add_object(copier->to, from->objects.items[function.object], id));
		copier->objects[function.object] = *id + 1;
	}
	if (!copier->functions[source]) {
		function.object = copier->objects[function.object] - 1;
		TRY(profile_add_function(copier->to, function, id));
		copier->functions[source] = *id + 1;
	}
	*id = copier->functions[source] - 1;
	return NULL;
}

static struct error *copy_frame(struct profile_copier *copier, uint32_t source, bool is_leaf,
				uint32_t *id)
{
	const struct profile *from = copier->from;
	struct profile_frame frame = from->frames.items[source];
	uint32_t *as_caller = &copier->callers[frame.function];

	if (!is_leaf && *as_caller) {
		*id = *as_caller - 1;
		return NULL;
	}
	if (!is_leaf)
		frame.offset = from->functions.items[frame.function].start;
	TRY(copy_function(copier, frame.function, &frame.function));
	TRY(profile_add_frame(copier->to, frame, id));
	if (!is_leaf)
		*as_caller = *id + 1;
	return NULL;
}

static struct error *copy_label(struct profile_copier *copier, uint32_t source, uint32_t *id)
{
	if (!copier->labels[source]) {
		struct profile_label label = copier->from->labels.items[source];

		TRY(copier->relabel(copier->context, &label));
		TRY(profile_add_label(copier->to, label, id));
		copier->labels[source] = *id + 1;
	}
	*id = copier->labels[source] - 1;
	return NULL;
}

struct error *profile_copy_row(struct profile_copier *copier, struct profile_row row)
{
	copier->stack.count = 0;
	TRY_ALLOC(vector_extend(&copier->stack, row.depth));
	for (size_t i = 0; i < row.depth; i++)
		TRY(copy_frame(copier, row.frames[i], !i, &copier->stack.items[i]));
	row.frames = copier->stack.items;
	TRY(copy_label(copier, row.label, &row.label));
	return profile_add_row(copier->to, &row);
}
