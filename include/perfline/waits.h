/* The single waits of a recording that was made with PERFLINE_RECORDER_OFF_CPU, longest first: when
 * a thread left its CPU, where and for what, and who woke it.
 *
 * An iterator serves one thread at a time. A wait, with its waker, its frames and its texts, holds
 * until the iterator's next call. Tasks belong to the recording. Stacks are leaf first, and have
 * inline frames and lines. */
#ifndef PERFLINE_WAITS_H
#define PERFLINE_WAITS_H

#include <perfline/frame.h>
#include <perfline/timeline.h>

PERFLINE_BEGIN_DECLARATIONS

struct perfline_waits;
struct perfline_wait;
struct perfline_waker;

struct perfline_waits_options {
	size_t size; /* sizeof(struct perfline_waits_options) */
	/* Only the waits of these processes; all if the count is 0. A waker may be of any. */
	const pid_t *pids;
	size_t pid_count;
	uint64_t min_duration; /* only waits of at least so many nanoseconds */
};

/* `options` may be NULL. It is an error if the recording was made without waits. Where it was
 * opened with a span, a wait comes whole if any of it lies in that. The caller destroys `*waits`,
 * before the recording. For any thread. */
PERFLINE_API PERFLINE_MUST_USE struct perfline_error *
perfline_waits_create(const struct perfline_recording *recording,
		      const struct perfline_waits_options *options, struct perfline_waits **waits);
/* Accepts NULL. */
PERFLINE_API void perfline_waits_destroy(struct perfline_waits *waits);

/* Deadlocks, waits that were left out, and stacks that are missing or were inferred. NULL past the
 * last. */
PERFLINE_API const struct perfline_notice *
perfline_waits_notice_at(const struct perfline_waits *waits, size_t index);

/* Sets `*wait` to NULL at the end, and on failure. After a failure, only destroy the iterator. */
PERFLINE_API PERFLINE_MUST_USE struct perfline_error *
perfline_waits_next(struct perfline_waits *waits, const struct perfline_wait **wait);

/* As the names on its stack tell. */
enum perfline_wait_kind {
	PERFLINE_WAIT_OTHER = 0,
	PERFLINE_WAIT_LOCK = 1, /* or a condition, a semaphore or a barrier */
	PERFLINE_WAIT_SLEEP = 2,
	PERFLINE_WAIT_PIPE_OR_SOCKET = 3, /* or several, as in poll() */
	PERFLINE_WAIT_DISK = 4,
	PERFLINE_WAIT_READ_OR_WRITE = 5, /* no kernel frame says of what */
	PERFLINE_WAIT_PAGE_FAULT = 6,
	PERFLINE_WAIT_CHILD = 7, /* the end of a process or of a thread */
	PERFLINE_WAIT_CPU = 8, /* it could have run, but had no CPU */
	PERFLINE_WAIT_STOPPED = 9 /* by a signal such as SIGSTOP, or by a tracer */
};

PERFLINE_API enum perfline_wait_kind perfline_wait_get_kind(const struct perfline_wait *wait);
PERFLINE_API uint64_t perfline_wait_start(const struct perfline_wait *wait);
PERFLINE_API uint64_t perfline_wait_duration(const struct perfline_wait *wait);
/* It had not ended when the recording did, so it lasted longer than its duration. */
PERFLINE_API bool perfline_wait_is_open(const struct perfline_wait *wait);
/* By its stack, a pool or an event loop had no work. */
PERFLINE_API bool perfline_wait_is_idle(const struct perfline_wait *wait);

/* NULL if the recording tells nothing of its thread. */
PERFLINE_API const struct perfline_task *perfline_wait_task(const struct perfline_wait *wait);
/* What the thread was called at the time. Never NULL: an unknown name starts with a colon. */
PERFLINE_API const char *perfline_wait_task_name(const struct perfline_wait *wait);

/* 0 if it has no stack. */
PERFLINE_API size_t perfline_wait_frame_count(const struct perfline_wait *wait);
/* NULL past the last. */
PERFLINE_API const struct perfline_frame *perfline_wait_frame_at(const struct perfline_wait *wait,
								 size_t index);
/* Its outer frames are known to be missing. */
PERFLINE_API bool perfline_wait_is_cut(const struct perfline_wait *wait);
/* Where the program's own code waits: the innermost of those frames that is not the kernel's, a
 * system library's or a runtime's, or else the nearest to that. NULL if it has no stack. */
PERFLINE_API const struct perfline_frame *perfline_wait_site(const struct perfline_wait *wait);

/* Who ended it. NULL if that is unknown, as it is for an open wait and a wait for a CPU. */
PERFLINE_API const struct perfline_waker *perfline_wait_waker(const struct perfline_wait *wait);

enum perfline_waker_kind {
	PERFLINE_WAKER_THREAD = 1,
	PERFLINE_WAKER_EXIT = 2, /* a child or a thread ended just then: inferred from the times */
	PERFLINE_WAKER_OUTSIDE =
		3, /* a thread that was not recorded, or an interrupt that hit one */
	PERFLINE_WAKER_TIMER = 4,
	PERFLINE_WAKER_DISK = 5,
	PERFLINE_WAKER_NETWORK = 6,
	PERFLINE_WAKER_INTERRUPT = 7 /* any other */
};

PERFLINE_API enum perfline_waker_kind perfline_waker_get_kind(const struct perfline_waker *waker);
/* NULL unless it is a thread or an exit. */
PERFLINE_API const struct perfline_task *perfline_waker_task(const struct perfline_waker *waker);
/* What that task was called at the time, or else such as "[timer]". Never NULL. */
PERFLINE_API const char *perfline_waker_name(const struct perfline_waker *waker);
/* Of the wake-up, or 0 if unknown. For the rest of its wait the thread only lacked a CPU. */
PERFLINE_API uint64_t perfline_waker_time(const struct perfline_waker *waker);

/* 0 if it has no stack. */
PERFLINE_API size_t perfline_waker_frame_count(const struct perfline_waker *waker);
/* NULL past the last. */
PERFLINE_API const struct perfline_frame *
perfline_waker_frame_at(const struct perfline_waker *waker, size_t index);
/* How many nanoseconds before the wake-up that stack was taken. It is 0 except for Python, whose
 * frames cannot be read at a wake-up: the thread's last stack that has them stands in. */
PERFLINE_API uint64_t perfline_waker_stack_age(const struct perfline_waker *waker);

PERFLINE_END_DECLARATIONS

#endif
