#include "analysis/weights/waits/sums.h"

#include "base/statistics.h"

enum {
	/* The chain goes on through a wait that takes at least one part in so many. */
	LINK_SHARE = 5
};

struct sited_wait {
	uint32_t site;
	uint32_t rank; /* among the chosen */
};

static const struct profile_frame *site_of(const struct wait_list *list,
					   const struct profile_row *row)
{
	return &list->profile->frames.items[row->frames[wait_rules_site(&list->rules, row)]];
}

static int shortest_first_by_site(const void *left, const void *right)
{
	const struct sited_wait *a = left, *b = right;

	return COMPARE(a->site, b->site) ?: COMPARE(b->rank, a->rank);
}

static int largest_first(const void *left, const void *right)
{
	const struct wait_site *a = left, *b = right;

	return COMPARE(b->total, a->total) ?: COMPARE(a->longest, b->longest);
}

static struct wait_site sum_up(const struct wait_list *list, const struct sited_wait *waits,
			       size_t count)
{
	const struct wait *const *chosen = list->chosen.items;
	struct wait_site site = {
		.longest = chosen[waits[count - 1].rank],
		.count = count,
		.median = chosen[waits[percentile_index(count, 50)].rank]->duration,
		.p99 = chosen[waits[percentile_index(count, 99)].rank]->duration,
	};

	for (size_t i = 0; i < count; i++)
		site.total = saturating_add(site.total, chosen[waits[i].rank]->duration);
	return site;
}

struct error *wait_sites_find(const struct wait_list *list, struct wait_sites *sites)
{
	AUTO_VECTOR VECTOR(struct sited_wait) waits = { 0 };
	CLEANUP(interner_deinit) struct interner keys = { 0 };

	for (uint32_t rank = 0; rank < list->chosen.count; rank++) {
		const struct wait *wait = list->chosen.items[rank];
		const struct profile_frame *frame = site_of(list, wait->row);
		/* A thread is preempted at any line. */
		const uint32_t key[] = { frame->function, wait->kind == WAIT_CPU ? 0 : frame->line,
					 wait->kind, wait->is_idle };
		uint32_t site;

		TRY_ALLOC(interner_add(&keys, key, sizeof(key), &site) &&
			  vector_push(&waits, (struct sited_wait){ site, rank }));
	}
	vector_sort(&waits, shortest_first_by_site);
	for (size_t first = 0, end = 0; first < waits.count; first = end) {
		while (end < waits.count && waits.items[end].site == waits.items[first].site)
			end++;
		TRY_ALLOC(vector_push(sites, sum_up(list, waits.items + first, end - first)));
	}
	vector_sort(sites, largest_first);
	return NULL;
}

static struct error *add_activity(const struct wait_list *list, struct wait_link *link,
				  struct map *places, struct waker_activity more)
{
	uint32_t function = more.row ? site_of(list, more.row)->function : PROFILE_NONE;
	struct map_entry *place = map_insert(
		places, map_pair(function, more.is_running ? WAIT_KIND_COUNT : more.kind));

	TRY_ALLOC(place);
	if (place->value) {
		link->meanwhile.items[place->value - 1].duration += more.duration;
		return NULL;
	}
	TRY_ALLOC(vector_push(&link->meanwhile, more));
	place->value = link->meanwhile.count;
	return NULL;
}

/* The switches tell how long the waker ran, and its samples share that out. */
static struct error *add_running(const struct wait_list *list, struct wait_link *link,
				 struct map *places, uint64_t duration)
{
	uint32_t task = link->wait->waker.task;
	size_t first = wait_list_next_sample(list, task, link->from);
	size_t end = wait_list_next_sample(list, task, link->until);
	double sampled = 0;

	for (size_t i = first; i < end; i++)
		sampled += (double)list->samples.items[i].weight;
	if (sampled <= 0)
		return add_activity(list, link, places,
				    (struct waker_activity){ NULL, true, .duration = duration });
	for (size_t i = first; i < end; i++) {
		const struct cpu_sample *sample = &list->samples.items[i];
		double share = (double)duration * ((double)sample->weight / sampled);

		TRY(add_activity(
			list, link, places,
			(struct waker_activity){ sample->row, true, .duration = (uint64_t)share }));
	}
	return NULL;
}

static int longest_activity_first(const void *left, const void *right)
{
	const struct waker_activity *a = left, *b = right;

	return COMPARE(b->duration, a->duration) ?: COMPARE(a->row, b->row);
}

/* Fills the link's `meanwhile`, and gives the waker's longest wait in that time. */
static struct error *follow(const struct wait_list *list, struct wait_link *link,
			    struct wait_link *next)
{
	CLEANUP(map_deinit) struct map places = { 0 };
	uint32_t task = link->wait->waker.task;
	uint64_t running = link->until - link->from;

	for (size_t i = wait_list_next_wait(list, task, link->from); i < list->waits.count; i++) {
		const struct wait *wait = &list->waits.items[i];
		struct wait_link part = { wait, MAX(wait->start, link->from),
					  MIN(wait_end(wait), link->until) };

		if (wait->task != task || part.from >= part.until)
			break;
		uint64_t duration = part.until - part.from;

		running -= MIN(running, duration);
		TRY(add_activity(
			list, link, &places,
			(struct waker_activity){ wait->row, false, wait->kind, duration }));
		if (duration > next->until - next->from)
			*next = part;
	}
	if (running)
		TRY(add_running(list, link, &places, running));
	vector_sort(&link->meanwhile, longest_activity_first);
	return NULL;
}

struct error *wait_chain_init(struct wait_chain *chain, const struct wait_list *list,
			      const struct wait *wait)
{
	struct wait_link next = { wait, wait->start, wait_end(wait) };

	*chain = (struct wait_chain){ 0 };
	while (next.wait && chain->count < WAIT_CHAIN_MAX) {
		struct wait_link *link = &chain->links[chain->count++];
		const struct waker *waker = &next.wait->waker;

		*link = next;
		next = (struct wait_link){ 0 };
		if (waker->task == PROFILE_NONE)
			break;
		link->from = MAX(link->from, timeline_task(list->timeline, waker->task)->start);
		link->until = MIN(link->until, waker->time);
		if (link->from >= link->until)
			break;
		TRY(follow(list, link, &next));
		if (next.until - next.from < (link->until - link->from) / LINK_SHARE)
			break;
	}
	return NULL;
}

void wait_chain_deinit(struct wait_chain *chain)
{
	for (size_t i = 0; i < chain->count; i++)
		vector_deinit(&chain->links[i].meanwhile);
}
