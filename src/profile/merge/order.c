#include "profile/merge/order.h"

struct merge_sorting {
	const struct merge *merge;
	const struct merge_order *order;
	uint32_t *stack_ranks;
};

static int compare_events(const void *context, uint32_t a, uint32_t b)
{
	const struct merge *merge = ((const struct merge_sorting *)context)->merge;
	const struct merged_event *left = interner_key(&merge->events, a);
	const struct merged_event *right = interner_key(&merge->events, b);

	return FIRST_ORDER(merge_compare_strings(merge, left->name, right->name),
			   COMPARE(left->unit, right->unit));
}

static int compare_labels(const void *context, uint32_t a, uint32_t b)
{
	const struct merge_sorting *sorting = context;
	const struct merge *merge = sorting->merge;
	const uint32_t *events = sorting->order->events.ranks;
	const struct merged_label *left = interner_key(&merge->labels, a);
	const struct merged_label *right = interner_key(&merge->labels, b);

	return FIRST_ORDER(COMPARE(events[left->event], events[right->event]),
			   merge_compare_strings(merge, left->host, right->host),
			   merge_compare_strings(merge, left->image, right->image),
			   COMPARE(left->pid, right->pid), COMPARE(left->tid, right->tid),
			   merge_compare_strings(merge, left->process, right->process),
			   merge_compare_strings(merge, left->thread, right->thread),
			   merge_compare_strings(merge, left->core_type, right->core_type),
			   COMPARE(left->activity, right->activity),
			   COMPARE(left->stack_end, right->stack_end));
}

static bool is_program(const struct merge *merge, const struct merged_object *object)
{
	const char *name = merge_string(merge, object->name);

	return object->kind == CODE_USER && *name != '[' && !strstr(name, ".so");
}

/* pprof names a profile after its first mapping, so programs come before libraries. */
static int compare_objects(const void *context, uint32_t a, uint32_t b)
{
	const struct merge *merge = ((const struct merge_sorting *)context)->merge;
	const struct merged_object *left = &merge->objects.items[a];
	const struct merged_object *right = &merge->objects.items[b];

	return FIRST_ORDER(is_program(merge, right) - is_program(merge, left),
			   COMPARE(left->kind, right->kind),
			   merge_compare_strings(merge, left->path, right->path),
			   memcmp(&left->build_id, &right->build_id, sizeof(left->build_id)));
}

static int compare_locations(const void *context, uint32_t a, uint32_t b)
{
	const struct merge_sorting *sorting = context;
	const uint32_t *objects = sorting->order->objects.ranks;
	const struct merged_location *left = &sorting->merge->locations.items[a];
	const struct merged_location *right = &sorting->merge->locations.items[b];
	int order = FIRST_ORDER(COMPARE(objects[left->object], objects[right->object]),
				COMPARE(left->offset, right->offset));

	return order ? order : merge_compare_lines(sorting->merge, left->lines, right->lines);
}

static int compare_rows(const void *context, uint32_t a, uint32_t b)
{
	const struct merge_sorting *sorting = context;
	const uint32_t *stacks = sorting->stack_ranks;
	const uint32_t *labels = sorting->order->labels.ranks;
	const struct merged_row *left = &sorting->merge->rows.items[a];
	const struct merged_row *right = &sorting->merge->rows.items[b];

	if (left->stack != right->stack)
		return COMPARE(stacks[left->stack], stacks[right->stack]);
	return COMPARE(labels[left->label], labels[right->label]);
}

static struct error *rank_stacks(const struct merge_sorting *sorting)
{
	size_t count = interner_count(&sorting->merge->stacks);
	AUTO_FREE struct ordered_stack *stacks = calloc(count + 1, sizeof(*stacks));

	TRY_ALLOC(stacks);
	for (uint32_t id = 0; id < count; id++) {
		const struct interned *key = &sorting->merge->stacks.keys.items[id];

		stacks[id] = (struct ordered_stack){
			.frames = (const void *)key->bytes,
			.id = id,
			.depth = (uint16_t)(key->size / sizeof(uint32_t)),
		};
	}
	TRY(stacks_order(stacks, count, sorting->order->locations.ranks));
	for (uint32_t rank = 0; rank < count; rank++)
		sorting->stack_ranks[stacks[rank].id] = rank;
	return NULL;
}

struct error *merge_order_init(struct merge_order *order, const struct merge *merge)
{
	AUTO_FREE uint32_t *stack_ranks =
		calloc(interner_count(&merge->stacks) + 1, sizeof(uint32_t));
	struct merge_sorting sorting = { merge, order, stack_ranks };

	TRY_ALLOC(stack_ranks);
	TRY(ranking_init(&order->events, interner_count(&merge->events), compare_events, &sorting));
	TRY(ranking_init(&order->labels, interner_count(&merge->labels), compare_labels, &sorting));
	TRY(ranking_init(&order->objects, merge->objects.count, compare_objects, &sorting));
	TRY(ranking_init(&order->locations, merge->locations.count, compare_locations, &sorting));
	TRY(rank_stacks(&sorting));
	return ranking_init(&order->rows, merge->rows.count, compare_rows, &sorting);
}

void merge_order_deinit(struct merge_order *order)
{
	ranking_deinit(&order->events);
	ranking_deinit(&order->labels);
	ranking_deinit(&order->objects);
	ranking_deinit(&order->locations);
	ranking_deinit(&order->rows);
}
