#include "analysis/weights/unsampled.h"

struct shortfall {
	struct unsampled unsampled;
	uintptr_t program;
	double weight; /* below zero for a task that had more than its share of samples */
};

struct shortfalls {
	struct shortfall *items;
	size_t count;
	size_t capacity;
};

static struct error *gather(const struct analysis *analysis, const struct missed_event *total,
			    struct shortfalls *list)
{
	const struct recording *recording = analysis->recording;

	vector_for_each(task, &analysis->missed.tasks) {
		struct when when = { task->time, (int32_t)task->pid, (int32_t)task->tid };
		struct moment moment;

		if (task->event != total->event ||
		    !timeline_moment(analysis->model.timeline, when, &moment))
			continue;
		uint64_t end = MIN(task->time, moment.task->end);
		struct shortfall shortfall = {
			{ recording->schema.events.items[total->event], moment.task,
			  MIN(MAX(moment.task->start, moment.image->start) ?: end, end), end,
			  .cause = total->cause },
			(uintptr_t)(moment.image->path ?: moment.image->name),
			(double)task->used - (double)task->sampled,
		};

		TRY_ALLOC(vector_push(list, shortfall));
	}
	return NULL;
}

static int compare_programs(const void *left, const void *right)
{
	const struct shortfall *a = left, *b = right;

	return COMPARE(a->program, b->program)
		       ?: COMPARE(a->unsampled.task->id, b->unsampled.task->id);
}

static int compare_tasks(const void *left, const void *right)
{
	const struct shortfall *a = left, *b = right;

	return COMPARE(a->unsampled.task->id, b->unsampled.task->id)
		       ?: COMPARE(a->unsampled.end, b->unsampled.end);
}

/* Leaves no weight below zero, and keeps the sum if that is above. */
static void set_off(struct shortfall *first, const struct shortfall *end)
{
	double net = 0, gross = 0;

	for (const struct shortfall *item = first; item < end; item++) {
		net += item->weight;
		gross += MAX(item->weight, 0);
	}
	for (struct shortfall *item = first; item < end; item++)
		item->weight = net > 0 && item->weight > 0 ? item->weight * (net / gross) : 0;
}

static struct error *visit_event(const struct analysis *analysis, const struct missed_event *total,
				 unsampled_visitor *visit, void *context)
{
	AUTO_VECTOR struct shortfalls list = { 0 };
	double sum = 0;

	TRY(gather(analysis, total, &list));
	vector_for_each(item, &list)
		item->weight += (double)total->unassigned / (double)list.count;
	vector_sort(&list, compare_programs);
	for (size_t first = 0, end = 0; first < list.count; first = end) {
		while (end < list.count && list.items[end].program == list.items[first].program)
			end++;
		set_off(list.items + first, list.items + end);
	}
	vector_sort(&list, compare_tasks);
	vector_for_each(item, &list)
		sum += item->weight;
	double most = (double)MIN(total->weight, INT64_MAX);

	vector_for_each(item, &list) {
		item->unsampled.weight = (uint64_t)(item->weight * (sum > most ? most / sum : 1));
		if (item->unsampled.weight)
			TRY(visit(context, &item->unsampled));
	}
	return NULL;
}

struct error *unsampled_for_each(const struct analysis *analysis, unsampled_visitor *visit,
				 void *context)
{
	vector_for_each(total, &analysis->missed.events)
		TRY(visit_event(analysis, total, visit, context));
	return NULL;
}
