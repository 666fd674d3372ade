/* A recording's samples in time order, each with its task and its frames.
 *
 *	while (!(error = perfline_samples_next(samples, &sample)) && sample)
 *		puts(perfline_sample_task_name(sample));
 *
 * An iterator serves one thread at a time, and a recording can have any number of them at once.
 * A sample and its frames belong to the iterator, and hold until it is next used. The texts, tasks
 * and images that they give belong to the recording, and hold as long as it does. */
#ifndef PERFLINE_SAMPLES_H
#define PERFLINE_SAMPLES_H

#include <perfline/frame.h>
#include <perfline/timeline.h>

PERFLINE_BEGIN_DECLARATIONS

struct perfline_samples;
struct perfline_sample;

struct perfline_samples_options {
	size_t size; /* sizeof(struct perfline_samples_options) */
	uint64_t frame_flags; /* of enum perfline_frame_flag */
};

/* `options` may be NULL. The caller destroys `*samples`, before the recording. For any thread. */
PERFLINE_API PERFLINE_MUST_USE struct perfline_error *
perfline_samples_create(const struct perfline_recording *recording,
			const struct perfline_samples_options *options,
			struct perfline_samples **samples);
/* Accepts NULL. */
PERFLINE_API void perfline_samples_destroy(struct perfline_samples *samples);

/* Sets `*sample` to NULL at the end, and on failure. After a failure, only destroy the iterator. */
PERFLINE_API PERFLINE_MUST_USE struct perfline_error *
perfline_samples_next(struct perfline_samples *samples, const struct perfline_sample **sample);

PERFLINE_API uint64_t perfline_sample_time(const struct perfline_sample *sample);
/* The index of its event in the recording. */
PERFLINE_API size_t perfline_sample_event(const struct perfline_sample *sample);
/* Such as "cpu_atom". NULL unless its event counts on one of several kinds of core. */
PERFLINE_API const char *perfline_sample_core_type(const struct perfline_sample *sample);
/* How much of the event it stands for: cycles, say, or nanoseconds of a clock. */
PERFLINE_API uint64_t perfline_sample_period(const struct perfline_sample *sample);
/* The address of the sampled instruction. */
PERFLINE_API uint64_t perfline_sample_ip(const struct perfline_sample *sample);
/* Each is -1 if it was not recorded. */
PERFLINE_API int perfline_sample_cpu(const struct perfline_sample *sample);
PERFLINE_API pid_t perfline_sample_pid(const struct perfline_sample *sample);
PERFLINE_API pid_t perfline_sample_tid(const struct perfline_sample *sample);

/* What the thread was called at that time. Never NULL: an unknown name starts with a colon. */
PERFLINE_API const char *perfline_sample_task_name(const struct perfline_sample *sample);
/* Both are NULL if the sample does not tell its thread. */
PERFLINE_API const struct perfline_task *perfline_sample_task(const struct perfline_sample *sample);
PERFLINE_API const struct perfline_image *
perfline_sample_image(const struct perfline_sample *sample);

/* Leaf first. There is at least one. */
PERFLINE_API size_t perfline_sample_frame_count(const struct perfline_sample *sample);
/* NULL past the last. */
PERFLINE_API const struct perfline_frame *
perfline_sample_frame_at(const struct perfline_sample *sample, size_t index);
/* Its outer frames are known to be missing. A walk by frame pointers leaves no sign of that. */
PERFLINE_API bool perfline_sample_is_cut(const struct perfline_sample *sample);

PERFLINE_END_DECLARATIONS

#endif
