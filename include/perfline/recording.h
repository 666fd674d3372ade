/* An open perf.data, be it perf's, simpleperf's or perfline's, or a folder of the pieces that
 * `perfline record --keep` writes.
 *
 * Once open it never changes, so any number of threads may use it at once. It owns all that these
 * functions give, until it is destroyed. Times are nanoseconds on the clock that it was recorded
 * with, which for perfline's own is CLOCK_MONOTONIC (from Linux 4.1). */
#ifndef PERFLINE_RECORDING_H
#define PERFLINE_RECORDING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <perfline/error.h>

PERFLINE_BEGIN_DECLARATIONS

struct perfline_recording;

struct perfline_recording_options {
	size_t size; /* sizeof(struct perfline_recording_options) */
	size_t threads; /* for opening it and for its profiles; 0 for one on each CPU */
	const char *symfs; /* look for programs below this directory, and nowhere else */
	const char *kallsyms; /* a file to use in place of the running kernel's symbols */
	/* Only the span from `since` on, and before `until`. NULL sets no limit. Each is as the
	 * command takes it: "2026-03-14T02:12:05.25Z", "03:12" in local time, "+1.5s" from the
	 * start or "-5m" from the end. Samples with their count and times, profiles and waits obey
	 * it, and only the pieces that it touches are read. If there is nothing in it, the error is
	 * PERFLINE_ERROR_OUTSIDE_SPAN. */
	const char *since;
	const char *until;
};

/* Reads a file, a FIFO, a directory, or for "-" standard input. `options` may be NULL. What is
 * damaged in it is skipped, with a notice. The caller destroys `*recording`. For any thread. */
PERFLINE_API PERFLINE_MUST_USE struct perfline_error *
perfline_recording_open(const char *path, const struct perfline_recording_options *options,
			struct perfline_recording **recording);
/* Accepts NULL. Destroy its iterators first. Its profiles may live on. */
PERFLINE_API void perfline_recording_destroy(struct perfline_recording *recording);

/* NULL past the last. */
PERFLINE_API const struct perfline_notice *
perfline_recording_notice_at(const struct perfline_recording *recording, size_t index);

PERFLINE_API uint64_t perfline_recording_sample_count(const struct perfline_recording *recording);
/* Records, of samples or others, that the kernel had no room for. They are counted in all that was
 * read, which can reach beyond the span. */
PERFLINE_API uint64_t perfline_recording_lost_count(const struct perfline_recording *recording);
/* If not, every time in it is a position in the file: it gives the order, and no duration. */
PERFLINE_API bool perfline_recording_has_timestamps(const struct perfline_recording *recording);
/* Both are 0 if there are no samples. */
PERFLINE_API uint64_t
perfline_recording_first_sample_time(const struct perfline_recording *recording);
PERFLINE_API uint64_t
perfline_recording_last_sample_time(const struct perfline_recording *recording);

/* Any of its times as nanoseconds since 1970, right also across a suspend, a step of the clock or a
 * reboot between pieces. 0 if it does not store the time of day: perf does only with -k. */
PERFLINE_API uint64_t perfline_recording_time_of_day(const struct perfline_recording *recording,
						     uint64_t time);

PERFLINE_API size_t perfline_recording_event_count(const struct perfline_recording *recording);
/* Such as "cpu-clock:u". NULL past the last. */
PERFLINE_API const char *perfline_recording_event_name(const struct perfline_recording *recording,
						       size_t index);
/* Where the cores are of several kinds, "cpu_atom/cycles/" and "cpu_core/cycles/" are one logical
 * event, "cycles", and make one profile. Any other event's is its own name. NULL past the last. */
PERFLINE_API const char *
perfline_recording_logical_event_name(const struct perfline_recording *recording, size_t index);

PERFLINE_END_DECLARATIONS

#endif
