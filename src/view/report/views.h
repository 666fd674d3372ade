/* The forms of a report, and what they share. */
#pragma once

#include "profile/event_split.h"
#include "view/report/report.h"

MUST_USE struct error *summary_print(const struct report *report, struct output *output);
MUST_USE struct error *summary_to_json(const struct report *report, struct output *output);
MUST_USE struct error *callers_print(const struct report *report, struct output *output);
MUST_USE struct error *listing_print(const struct report *report, struct output *output);
MUST_USE struct error *branches_print(const struct report *report, struct output *output);

bool report_has_perf_flags(const struct report_options *options);

/* By task, its last name. The caller frees the array. Without a timeline, it makes none. */
MUST_USE struct error *report_task_names(const struct report *report, const char ***names);

/* What shares are taken of. */
struct amount report_event_whole(const struct report *report, uint32_t event, struct amount total);
/* "time on the CPU", "time spent waiting" or "wall time". NULL if the event has no waits. */
const char *report_time_counted(const struct report *report, uint32_t event);
/* If a filter left some of the event out, a line that says what the shares are of. */
void report_write_whole(const struct report *report, uint32_t event, struct amount total,
			struct output *output);

/* 'k' for code of the kernel, else '.'. */
char report_level_of(const struct profile *profile, uint32_t frame);
/* Escaped, and with " (inlined)" where that holds. */
void report_write_function(struct output *output, const struct profile *profile, uint32_t frame);
/* "1.25 s", "4096 bytes", or the bare number. */
void report_write_weight(struct output *output, uint64_t weight, enum weight_unit unit);

/* The document is an object with "events", an array that stays open between these two. */
void report_json_begin(const struct report *report, struct json *json);
void report_json_end(const struct report *report, struct json *json);
/* Opens an event's object. */
void report_json_begin_event(struct json *json, const struct profile_event *event,
			     struct amount total, struct amount whole);
void report_json_amount(struct json *json, const char *key, struct amount amount, uint64_t whole);
void report_json_function(struct json *json, const struct profile *profile, uint32_t frame);
void report_json_function_as(struct json *json, const struct profile *profile, uint32_t frame,
			     const char *name);

/* The summary's part on Python's functions. Prints nothing for other programs. */
MUST_USE struct error *python_print(const struct profile *profile, uint32_t event, uint64_t whole,
				    struct output *output);
