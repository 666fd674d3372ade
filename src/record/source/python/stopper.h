/* Reads Python's frames without privilege. The kernel signals a thread of ours at each sample,
 * which stops the sampled thread, copies its state, and lets it go. A thread that sleeps is read as
 * it is. No thread spends more than about a tenth of its time stopped. */
#pragma once

#include <stdatomic.h>

#include "analysis/live/runtimes/python/source.h"
#include "record/source/python/capture.h"
#include "record/source/sampler.h"

struct stopper;

/* A thread that we have stopped stays so for as long as our own process is suspended. */
struct stop_permit {
	atomic_bool is_withdrawn;
	atomic_bool is_in_use;
};

/* Returns once no thread is traced, or after 5 s. Safe in a signal handler. */
void stop_permit_withdraw(struct stop_permit *permit);

/* All must outlive it. The sampler's events must be open, and `schema` must describe them. */
MUST_USE struct error *stopper_start(struct sampler *sampler, const struct schema *schema,
				     struct python_capture *capture, struct stop_permit *permit,
				     struct stopper **stopper);
/* Leaves no thread stopped or traced. Gives what kept it from its work, or NULL. */
MUST_USE struct error *stopper_destroy(struct stopper *stopper);

void stopper_follow(struct stopper *stopper, const struct python_target *target);
