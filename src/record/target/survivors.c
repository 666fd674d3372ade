#include "record/target/survivors.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"
#include "record/wakeup.h"

/* The model lags: one that has gone may have started another that it has yet to hear of. */
#define LONGEST_LAG (2 * NS_PER_SECOND)

struct survivor_count {
	size_t in_model;
	size_t running;
	const struct process *last;
};

static struct survivor_count count_survivors(const struct timeline *timeline)
{
	struct survivor_count count = { 0 };

	for (size_t id = 0; id < timeline_process_count(timeline); id++) {
		const struct process *process = timeline_process(timeline, id);

		if (!process->live_tasks || process->pid <= 0)
			continue;
		count.in_model++;
		if (kill(process->pid, 0) && errno == ESRCH)
			continue;
		count.running++;
		count.last = process;
	}
	return count;
}

static struct error *on_round(void *context, const struct model *model)
{
	struct survivors *survivors = context;

	if (!survivors->are_awaited || survivors->have_ended)
		return NULL;
	struct survivor_count count = count_survivors(model->timeline);
	uint64_t now = clock_read(CLOCK_MONOTONIC);
	bool all_exits_seen = !count.in_model && timeline_process_count(model->timeline);

	survivors->unseen_since = count.running ? 0 : survivors->unseen_since ?: now;
	/* The record of an exit may also have been lost. */
	if (all_exits_seen || (!count.running && now - survivors->unseen_since > LONGEST_LAG)) {
		survivors->have_ended = true;
		wakeup_send(survivors->wakeup_fd);
	}
	return NULL;
}

struct error *survivors_watch(struct survivors *survivors, struct live_stage *stage, int wakeup_fd)
{
	survivors->wakeup_fd = wakeup_fd;
	return live_stage_add_consumer(
		stage, &(struct live_consumer){ .round = on_round, .context = survivors });
}

struct error *survivors_tell(const struct live_stage *stage, bool were_followed,
			     struct notices *notices)
{
	struct survivor_count count = count_survivors(live_stage_model(stage)->timeline);
	const char *remedy =
		were_followed ? NULL : "To go on recording a daemon, give --duration or --tree.";

	if (!count.running)
		return NULL;
	const char *name = process_shown_name(count.last) ?: "?";

	if (count.running == 1)
		TRY_ALLOC(notices_add(notices, remedy,
				      "%s (process %d) has outlived the command, and still runs",
				      name, count.last->pid));
	else
		TRY_ALLOC(notices_add(notices, remedy,
				      "%zu processes have outlived the command and still run, such "
				      "as %s (%d)",
				      count.running, name, count.last->pid));
	return NULL;
}
