/* Keeps a live stage's memory and open files to those of the living. */
#include <malloc.h>

#include "analysis/live/stage/state.h"
#include "symbols/find/capture.h"

/* The kernel samples a task after its exit record, and a record can miss its round. So the dead
 * stay for this long. */
#define RETIREMENT_DELAY NS_PER_SECOND

enum {
	/* Retiring copies what lives, so it waits until at least as much has changed. */
	CHANGES_BEFORE_RETIRING = 4096,
};

/* The model's time stands still after a burst of changes, so the clock says when the burst's last
 * dead are old enough. */
static bool has_settled(struct live_stage *stage, size_t enough)
{
	uint64_t now = clock_read(CLOCK_MONOTONIC);

	if (stage->quiet_time != stage->model_time) {
		stage->quiet_time = stage->model_time;
		stage->quiet_since = now;
	}
	return stage->changes + stage->unsettled >= enough &&
	       now - stage->quiet_since > RETIREMENT_DELAY;
}

struct error *stage_retire(struct live_stage *stage)
{
	size_t enough = CHANGES_BEFORE_RETIRING + timeline_task_count(stage->model.timeline);

	assert(stage->retired_at <= stage->model_time);
	stage->changes += (size_t)symbols_take_ended_code(stage->model.symbols);
	bool is_settled = has_settled(stage, enough);

	if (!is_settled && (stage->changes < enough ||
			    stage->model_time - stage->retired_at < 2 * RETIREMENT_DELAY))
		return NULL;
	uint64_t time = is_settled ? stage->model_time + 1 : stage->model_time - RETIREMENT_DELAY;

	stage->unsettled = is_settled ? 0 : stage->changes;
	stage->changes = 0;
	stage->retired_at = stage->model_time;
	TELL_CONSUMERS(stage, retiring, &stage->model, time);
	runtimes_retire(&stage->runtimes, time);
	/* What it has cached may be of objects that go. */
	resolver_destroy(TAKE(stage->resolver));
	early_walks_forget_rules(&stage->walks);
	TRY(model_retire(&stage->model, time));
	if (is_settled && !stage->queue.records.count)
		vector_deinit(&stage->queue.records);
#ifdef __GLIBC__
	if (is_settled)
		malloc_trim(0);
#endif
	return resolver_create(&stage->model, architecture_of_host(), &stage->resolver);
}

struct error *stage_let_go(struct live_stage *stage, uint64_t safe)
{
	/* Time passes also while no record comes. */
	uint64_t time = stage->queue.records.count
				? safe
				: MAX(safe, record_clock_now(stage->clock_offset));

	if (!sweeper_find(&stage->sweeper, &stage->model, time))
		return NULL;
	TELL_CONSUMERS(stage, letting_go, &stage->model);
	sweeper_let_go(&stage->sweeper, &stage->model, time);
	return NULL;
}
