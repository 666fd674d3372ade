/* Divides each thread's life into spans on the CPU, blocked and runnable, from its SWITCH records.
 * The spans of a thread add up to its life within the recording, but for the time in which its
 * records were lost. */
#pragma once

#include "analysis/file/analysis.h"
#include "profile/filter.h"

struct span {
	/* Whose stack it is. For a wait, `origin.time` is its start. For time on the CPU it is the
	 * sample's own, and the span is the thread's time on the CPU since the sample before. */
	const struct sample *sample;
	bool has_stack; /* else only the sample's origin holds */
	enum activity activity;
	const struct event *event; /* all times count under the main logical event */
	uint64_t weight; /* nanoseconds; for a sample of any other event, its period */
	uint64_t samples; /* 1, or 0 for a thread's time after its last sample */
	bool is_open; /* a wait that was still on when the recording, or a run of pieces, ended */
};

/* The part of the recording that the spans cover. */
struct waiting_plan {
	const struct event *main_event;
	uint64_t start_time;
	uint64_t end_time;
	bool attached;
	bool lacks_stacks;
	bool lacks_privilege; /* so that only long waits can have stacks */
};

/* Sets `*wanted` if time is to be counted by spans: for a recording made with --off-cpu, or if
 * `time_spent` asks for waits. It is an error to ask for those where there are none. */
MUST_USE struct error *waiting_plan(const struct analysis *analysis, enum time_spent time_spent,
				    struct waiting_plan *plan, bool *wanted);

/* Whether the event's samples are where threads began to wait. */
bool event_samples_switches(const struct event *event);

typedef struct error *span_visitor(void *context, const struct span *span);

/* Spans come as they end. */
MUST_USE struct error *waiting_for_each(const struct analysis *analysis,
					const struct waiting_plan *plan, span_visitor *visit,
					void *context);
