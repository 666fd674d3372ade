#include "symbols/dwarf/spans.h"

#include "symbols/sorted.h"

/* Far deeper than inlining goes. */
#define OPEN_MAX 256

/* The spans around an address, with the winner last. One that ends below the winner stays. */
struct open_spans {
	const struct dwarf_span *items[OPEN_MAX];
	size_t count;
};

static bool add_edge(struct spans *spans, uint64_t start, const struct open_spans *open)
{
	uint32_t owner = open->count ? open->items[open->count - 1]->owner : 0;

	if (spans->edges.count && vector_last(&spans->edges)->start == start)
		spans->edges.count--;
	if (spans->edges.count && vector_last(&spans->edges)->owner == owner)
		return true;
	return vector_push(&spans->edges, (struct span_edge){ start, owner });
}

static bool close_up_to(struct spans *spans, struct open_spans *open, uint64_t address)
{
	while (open->count && open->items[open->count - 1]->end <= address) {
		uint64_t end = open->items[open->count - 1]->end;

		while (open->count && open->items[open->count - 1]->end <= end)
			open->count--;
		if (!add_edge(spans, end, open))
			return false;
	}
	return true;
}

static void open_span(struct open_spans *open, const struct dwarf_span *span)
{
	size_t kept = 0;

	for (size_t i = 0; i < open->count; i++)
		if (open->items[i]->end > span->start)
			open->items[kept++] = open->items[i];
	open->count = kept;
	if (kept == OPEN_MAX)
		return;
	for (; kept && open->items[kept - 1]->depth > span->depth; kept--)
		open->items[kept] = open->items[kept - 1];
	open->items[kept] = span;
	open->count++;
}

static bool make_edges(struct spans *spans)
{
	struct open_spans open = { .count = 0 };

	if (!vector_sort_by_start(&spans->added))
		return false;
	vector_for_each(span, &spans->added) {
		if (!close_up_to(spans, &open, span->start))
			return false;
		open_span(&open, span);
		if (!add_edge(spans, span->start, &open))
			return false;
	}
	return close_up_to(spans, &open, UINT64_MAX);
}

void spans_finish(struct spans *spans)
{
	if (!make_edges(spans))
		vector_deinit(&spans->edges);
	vector_deinit(&spans->added);
}

uint32_t spans_owner(const struct spans *spans, uint64_t address)
{
	const struct span_edge *edge = vector_last_up_to(&spans->edges, address);

	return edge ? edge->owner : 0;
}

void spans_deinit(struct spans *spans)
{
	vector_deinit(&spans->added);
	vector_deinit(&spans->edges);
}
