/* Sums over a list of waits: by call site, and of what one thread did while another waited. */
#pragma once

#include "analysis/weights/waits/list.h"

/* The waits of one kind at one call site. Idle ones are summed apart from the others. */
struct wait_site {
	const struct wait *longest;
	uint64_t count;
	uint64_t total;
	uint64_t median;
	uint64_t p99;
};

struct wait_sites {
	struct wait_site *items; /* by total, largest first */
	size_t count;
	size_t capacity;
};

/* Of the chosen waits. */
MUST_USE struct error *wait_sites_find(const struct wait_list *list, struct wait_sites *sites);

/* A share of a thread's time, in one function. */
struct waker_activity {
	const struct profile_row *row; /* one of its stacks; NULL for CPU time with no sample */
	bool is_running;
	enum wait_kind kind; /* unless it is running */
	uint64_t duration;
};

/* A wait, and what its waker did until the wake-up. For a lock, that is the cost inside it. */
struct wait_link {
	const struct wait *wait;
	uint64_t from; /* the part of it that held up the link before */
	uint64_t until;
	VECTOR(struct waker_activity) meanwhile; /* longest first; none unless a thread woke it */
};

enum {
	WAIT_CHAIN_MAX = 8
};

/* Each further link is the longest wait of the waker before, if that is much of its time. */
struct wait_chain {
	struct wait_link links[WAIT_CHAIN_MAX];
	size_t count;
};

/* Needs wait_chain_deinit() after a failure too. */
MUST_USE struct error *wait_chain_init(struct wait_chain *chain, const struct wait_list *list,
				       const struct wait *wait);
void wait_chain_deinit(struct wait_chain *chain);
