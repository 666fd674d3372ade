/* Pairs calls with returns, on a shadow stack for each task. Steps come in time order.
 *
 * A source knows a call either by where the stack stood, as a probe does, or by the address that it
 * will return to, as a branch trace does. What it does not know is 0. */
#pragma once

#include "analysis/weights/calls/summary.h"
#include "timeline/timeline.h"

enum {
	SHADOW_STACK_MAX = 1 << 20
};

/* What a source has seen a task do. */
struct step {
	const struct moment *moment;
	uint64_t time;
	uint32_t function;
	uint64_t stack; /* the stack pointer at the function's first instruction */
	uint64_t return_address;
	bool selected; /* the filter wants a call that starts here */
	bool outlasts_tail_calls; /* its end shows only once what it jumps to has returned */
	bool shows_its_jumps; /* it makes no tail call without pairing_jump_away() */
	bool may_repeat; /* a return that may have been told of already */
	bool may_be_loop; /* the function jumps back to its own start */
};

struct pairing;

MUST_USE struct error *pairing_create(struct call_summary *summary, struct pairing **pairing);
void pairing_destroy(struct pairing *pairing);
DEFINE_AUTO(pairing);

/* With neither `stack` nor `return_address` it is a call by the kernel, as of a signal handler. */
MUST_USE struct error *pairing_call(struct pairing *pairing, const struct step *step);
/* A jump to the start of `function`, which will return in place of the innermost call. */
MUST_USE struct error *pairing_tail_call(struct pairing *pairing, const struct step *step);
/* `function` jumps to code that may not be traced. That ends it, unless it outlasts tail calls. */
MUST_USE struct error *pairing_jump_away(struct pairing *pairing, const struct step *step);
/* The call about to be made at `stack` outlasts tail calls: its end will show as a resumption. */
MUST_USE struct error *pairing_announce(struct pairing *pairing, const struct step *step);
/* The caller of whatever was called at `stack` goes on. */
MUST_USE struct error *pairing_resume(struct pairing *pairing, const struct step *step);
/* `function` returns. */
MUST_USE struct error *pairing_return(struct pairing *pairing, const struct step *step);
/* The task is found in the middle of `function`, so the calls that it had made are over. */
MUST_USE struct error *pairing_land(struct pairing *pairing, const struct step *step);

/* A new process starts inside the open calls of the task that made it. */
MUST_USE struct error *pairing_fork(struct pairing *pairing, const struct task *child);
MUST_USE struct error *pairing_exit(struct pairing *pairing, const struct task *task);
/* Records were lost, of who knows which task. */
MUST_USE struct error *pairing_lose_track(struct pairing *pairing, uint64_t time);
MUST_USE struct error *pairing_finish(struct pairing *pairing, uint64_t end_time);
