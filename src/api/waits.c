#include "perfline/waits.h"

#include "analysis/weights/waits/list.h"
#include "api/boundary.h"
#include "api/frame.h"
#include "api/recording.h"

SAME_NUMBER(WAIT_OTHER);
SAME_NUMBER(WAIT_LOCK);
SAME_NUMBER(WAIT_SLEEP);
SAME_NUMBER(WAIT_PIPE_OR_SOCKET);
SAME_NUMBER(WAIT_DISK);
SAME_NUMBER(WAIT_READ_OR_WRITE);
SAME_NUMBER(WAIT_PAGE_FAULT);
SAME_NUMBER(WAIT_CHILD);
SAME_NUMBER(WAIT_CPU);
SAME_NUMBER(WAIT_STOPPED);
SAME_NUMBER(WAKER_THREAD);
SAME_NUMBER(WAKER_EXIT);
SAME_NUMBER(WAKER_OUTSIDE);
SAME_NUMBER(WAKER_TIMER);
SAME_NUMBER(WAKER_DISK);
SAME_NUMBER(WAKER_NETWORK);
SAME_NUMBER(WAKER_INTERRUPT);

struct perfline_waker {
	const struct perfline_waits *waits;
	const struct waker *inner;
};

struct perfline_wait {
	const struct perfline_waits *waits;
	const struct wait *inner;
	struct perfline_waker waker;
};

struct perfline_waits {
	struct wait_list list;
	struct perfline_frame *frames; /* of the list's profile */
	size_t next;
	struct perfline_wait current;
};

static struct error *waits_init(struct perfline_waits *waits, const struct analysis *analysis,
				const struct perfline_waits_options *given)
{
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	struct perfline_waits_options options;

	TRY(options_copy(&options, sizeof(options), given));
	struct wait_options wanted = { .least_duration = options.min_duration };

	TRY(options_join_pids(options.pids, options.pid_count, &arena, &wanted.filter.pids));
	TRY(wait_list_init(&waits->list, analysis, &wanted));
	return frames_of_profile(waits->list.profile, &waits->frames);
}

struct perfline_error *perfline_waits_create(const struct perfline_recording *recording,
					     const struct perfline_waits_options *options,
					     struct perfline_waits **waits)
{
	*waits = calloc(1, sizeof(**waits));
	struct error *error =
		*waits ? waits_init(*waits, analysis_of(recording), options) : error_no_memory();

	if (error)
		perfline_waits_destroy(TAKE(*waits));
	return public_error(error);
}

void perfline_waits_destroy(struct perfline_waits *waits)
{
	if (!waits)
		return;
	wait_list_deinit(&waits->list);
	free(waits);
}

const struct perfline_notice *perfline_waits_notice_at(const struct perfline_waits *waits,
						       size_t index)
{
	return public_notice_at(&waits->list.notices, index);
}

struct perfline_error *perfline_waits_next(struct perfline_waits *waits,
					   const struct perfline_wait **wait)
{
	*wait = NULL;
	if (waits->next == waits->list.chosen.count)
		return NULL;
	const struct wait *inner = waits->list.chosen.items[waits->next++];

	waits->current = (struct perfline_wait){ waits, inner, { waits, &inner->waker } };
	*wait = &waits->current;
	return NULL;
}

static const struct perfline_task *task_with_id(const struct perfline_waits *waits, uint32_t id)
{
	return id == PROFILE_NONE ? NULL : (const void *)timeline_task(waits->list.timeline, id);
}

/* `row` may be NULL. */
static const struct perfline_frame *frame_at(const struct perfline_waits *waits,
					     const struct profile_row *row, size_t index)
{
	return row && index < row->depth ? &waits->frames[row->frames[index]] : NULL;
}

static const struct profile_row *stack_of(const struct perfline_wait *wait)
{
	return wait->inner->has_stack ? wait->inner->row : NULL;
}

enum perfline_wait_kind perfline_wait_get_kind(const struct perfline_wait *wait)
{
	return (enum perfline_wait_kind)wait->inner->kind;
}

uint64_t perfline_wait_start(const struct perfline_wait *wait)
{
	return wait->inner->start;
}

uint64_t perfline_wait_duration(const struct perfline_wait *wait)
{
	return wait->inner->duration;
}

bool perfline_wait_is_open(const struct perfline_wait *wait)
{
	return wait->inner->is_open;
}

bool perfline_wait_is_idle(const struct perfline_wait *wait)
{
	return wait->inner->is_idle;
}

const struct perfline_task *perfline_wait_task(const struct perfline_wait *wait)
{
	return task_with_id(wait->waits, wait->inner->task);
}

const char *perfline_wait_task_name(const struct perfline_wait *wait)
{
	return profile_label_of(wait->waits->list.profile, wait->inner->row)->comm ?: ":?";
}

size_t perfline_wait_frame_count(const struct perfline_wait *wait)
{
	return stack_of(wait) ? stack_of(wait)->depth : 0;
}

const struct perfline_frame *perfline_wait_frame_at(const struct perfline_wait *wait, size_t index)
{
	return frame_at(wait->waits, stack_of(wait), index);
}

bool perfline_wait_is_cut(const struct perfline_wait *wait)
{
	return stack_of(wait) && stack_end_is_cut(stack_of(wait)->end);
}

const struct perfline_frame *perfline_wait_site(const struct perfline_wait *wait)
{
	return perfline_wait_frame_at(wait,
				      wait_rules_site(&wait->waits->list.rules, wait->inner->row));
}

const struct perfline_waker *perfline_wait_waker(const struct perfline_wait *wait)
{
	return wait->inner->waker.kind == WAKER_UNKNOWN ? NULL : &wait->waker;
}

enum perfline_waker_kind perfline_waker_get_kind(const struct perfline_waker *waker)
{
	return (enum perfline_waker_kind)waker->inner->kind;
}

const struct perfline_task *perfline_waker_task(const struct perfline_waker *waker)
{
	return task_with_id(waker->waits, waker->inner->task);
}

const char *perfline_waker_name(const struct perfline_waker *waker)
{
	return waker->inner->name;
}

uint64_t perfline_waker_time(const struct perfline_waker *waker)
{
	return waker->inner->time;
}

size_t perfline_waker_frame_count(const struct perfline_waker *waker)
{
	const struct profile_row *row = waker_shown_stack(waker->inner);

	return row ? row->depth : 0;
}

const struct perfline_frame *perfline_waker_frame_at(const struct perfline_waker *waker,
						     size_t index)
{
	return frame_at(waker->waits, waker_shown_stack(waker->inner), index);
}

uint64_t perfline_waker_stack_age(const struct perfline_waker *waker)
{
	return waker->inner->earlier_by;
}
