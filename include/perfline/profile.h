/* The samples of one event, added up by function and by stack.
 *
 * A profile needs nothing of its recording and never changes, so any number of threads may use it
 * at once. It owns all that these functions give, until it is destroyed. A function that takes an
 * index gives NULL past the end.
 *
 * A weight is a sum of periods. In a recording of waits it is wall time, on and off the CPU. */
#ifndef PERFLINE_PROFILE_H
#define PERFLINE_PROFILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <perfline/frame.h>
#include <perfline/recording.h>

PERFLINE_BEGIN_DECLARATIONS

struct perfline_profile;
struct perfline_function;
struct perfline_stack;

struct perfline_profile_options {
	size_t size; /* sizeof(struct perfline_profile_options) */
	/* With or without its modifiers. NULL for the first event that has samples. A logical
	 * event covers all kinds of core. */
	const char *event;
	/* Only these processes; all if the count is 0. */
	const pid_t *pids;
	size_t pid_count;
	/* Only samples from `start_time` on, and before `end_time`. 0 sets no limit. */
	uint64_t start_time;
	uint64_t end_time;
	/* Of enum perfline_frame_flag. With neither inline frames nor lines, each frame that has a
	 * name is at its function's start. */
	uint64_t frame_flags;
};

/* `options` may be NULL. The caller destroys `*profile`. For any thread. */
PERFLINE_API PERFLINE_MUST_USE struct perfline_error *
perfline_profile_create(const struct perfline_recording *recording,
			const struct perfline_profile_options *options,
			struct perfline_profile **profile);
/* Accepts NULL. */
PERFLINE_API void perfline_profile_destroy(struct perfline_profile *profile);

/* What it lacks: names, parts of stacks, or samples. */
PERFLINE_API const struct perfline_notice *
perfline_profile_notice_at(const struct perfline_profile *profile, size_t index);

PERFLINE_API const char *perfline_profile_event_name(const struct perfline_profile *profile);
PERFLINE_API uint64_t perfline_profile_sample_count(const struct perfline_profile *profile);
PERFLINE_API uint64_t perfline_profile_weight(const struct perfline_profile *profile);
/* Its weights are nanoseconds. Else they are counts of the event. */
PERFLINE_API bool perfline_profile_weighs_time(const struct perfline_profile *profile);

/* By falling own weight. Those that only called others are among them. */
PERFLINE_API size_t perfline_profile_function_count(const struct perfline_profile *profile);
PERFLINE_API const struct perfline_function *
perfline_profile_function_at(const struct perfline_profile *profile, size_t index);

/* One of the function's frames, for its name and its object. */
PERFLINE_API const struct perfline_frame *
perfline_function_frame(const struct perfline_function *function);
/* Of the stacks that it is the leaf of. A wait is its innermost user function's own. */
PERFLINE_API uint64_t perfline_function_own_weight(const struct perfline_function *function);
/* Of the stacks that it is in. Each counts once, however often the function recurs. */
PERFLINE_API uint64_t perfline_function_total_weight(const struct perfline_function *function);

/* In no useful order. Each thread has its own, and several may have the same frames. Their weights
 * add up to the profile's. */
PERFLINE_API size_t perfline_profile_stack_count(const struct perfline_profile *profile);
PERFLINE_API const struct perfline_stack *
perfline_profile_stack_at(const struct perfline_profile *profile, size_t index);

PERFLINE_API uint64_t perfline_stack_sample_count(const struct perfline_stack *stack);
PERFLINE_API uint64_t perfline_stack_weight(const struct perfline_stack *stack);
/* Each is -1 if it was not recorded. */
PERFLINE_API pid_t perfline_stack_pid(const struct perfline_stack *stack);
PERFLINE_API pid_t perfline_stack_tid(const struct perfline_stack *stack);
/* What the thread was called at the time. Never NULL: an unknown name starts with a colon. */
PERFLINE_API const char *perfline_stack_task_name(const struct perfline_stack *stack);
/* Its weight is time off the CPU. */
PERFLINE_API bool perfline_stack_is_waiting(const struct perfline_stack *stack);
/* Its outer frames are known to be missing. */
PERFLINE_API bool perfline_stack_is_cut(const struct perfline_stack *stack);
/* Leaf first. There is at least one. */
PERFLINE_API size_t perfline_stack_frame_count(const struct perfline_stack *stack);
PERFLINE_API const struct perfline_frame *
perfline_stack_frame_at(const struct perfline_stack *stack, size_t index);

enum perfline_format {
	/* Counts samples for a clock, or where all have one period. Else it gives weights. */
	PERFLINE_FORMAT_FOLDED = 1,
	PERFLINE_FORMAT_PPROF = 2, /* gzipped */
	PERFLINE_FORMAT_HTML = 3, /* a flame graph, as one page that needs nothing else */
	PERFLINE_FORMAT_SVG = 4 /* a flame graph, as a picture */
};

/* Writes it to `fd`, which stays the caller's. A closed pipe raises SIGPIPE, as with write(2). */
PERFLINE_API PERFLINE_MUST_USE struct perfline_error *
perfline_profile_export(const struct perfline_profile *profile, enum perfline_format format,
			int fd);

PERFLINE_END_DECLARATIONS

#endif
