#include "analysis/live/sweep.h"

#include "base/clock.h"
#include "symbols/find/release.h"

#define SWEEP_INTERVAL (20 * NS_PER_MS)
#define REST_PER_WORK 50
/* Samples inside execve still stand in the previous image. */
#define EXECVE_TIME (50 * NS_PER_MS)

void sweeper_note(struct sweeper *sweeper, const struct record *record)
{
	sweeper->is_wanted |=
		record->type == WIRE_RECORD_EXIT ||
		(record->type == WIRE_RECORD_COMM && record->misc & WIRE_MISC_COMM_EXEC);
}

static void mark_needed(struct sweeper *sweeper, const struct timeline *timeline, uint64_t time)
{
	for (size_t id = 0; id < timeline_image_count(timeline); id++) {
		const struct image *image = timeline_image(timeline, id);
		bool lingers = image->next && saturating_add(image->end, EXECVE_TIME) > time &&
			       image->process->live_tasks;

		if (image->end != TIME_NEVER && !lingers)
			continue;
		const struct space *space = image_last_space(image);

		sweeper->is_wanted |= lingers;
		for (const struct mapping *mapping = space_next(space, 0); mapping;
		     mapping = space_next(space, mapping->end))
			object_needed_at(mapping->object, time);
	}
}

bool sweeper_find(struct sweeper *sweeper, const struct model *model, uint64_t time)
{
	uint64_t now = clock_read(CLOCK_MONOTONIC);

	if (now >= sweeper->next_look_for_deleted) {
		if (sweeper->next_look_for_deleted)
			symbols_close_deleted(model->symbols);
		sweeper->next_look_for_deleted = now + NS_PER_SECOND;
	}
	if (!sweeper->is_wanted || now < sweeper->not_before || time <= sweeper->swept_at)
		return false;
	uint64_t began = clock_read(CLOCK_THREAD_CPUTIME_ID);

	sweeper->is_wanted = false;
	sweeper->swept_at = time;
	mark_needed(sweeper, model->timeline, time);
	bool found = symbols_hold_unneeded(model->symbols, time);
	uint64_t work = clock_read(CLOCK_THREAD_CPUTIME_ID) - began;

	sweeper->not_before = now + MAX(SWEEP_INTERVAL, REST_PER_WORK * work);
	return found;
}

void sweeper_let_go(struct sweeper *sweeper, const struct model *model, uint64_t time)
{
	sweeper->is_wanted |= !symbols_let_go(model->symbols, time);
}
