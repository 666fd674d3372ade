/* The Firefox Profiler's processed format. Its tables are objects of columns. Version 60 is the
 * first in which all threads share them, and the viewer upgrades it as it loads. */
#pragma once

#include "analysis/weights/waits/list.h"
#include "base/formats/json.h"
#include "view/export/formats.h"

enum {
	FIREFOX_GECKO_VERSION = 33,
	FIREFOX_PROCESSED_VERSION = 60,
};

/* Writes "libs" and "shared", and gives each row's index in the stack table. */
MUST_USE struct error *firefox_write_shared(const struct export_job *job, struct json *json,
					    uint32_t *row_stacks);
MUST_USE struct error *firefox_write_threads(const struct export_job *job, struct json *json,
					     const uint32_t *row_stacks);

/* The name and the type of their markers. Where there may be any, it is the first shared string. */
#define FIREFOX_STALL "Stall"

static inline bool firefox_has_stalls(const struct export_job *job)
{
	return job->analysis && job->profile->has_waits;
}

struct firefox_track {
	const struct profile *profile;
	const uint32_t *samples; /* indexes in the profile */
	size_t count;
	const uint32_t *row_stacks;
	const struct wait_list *waits; /* may be empty */
};

void firefox_write_marker_schema(const struct export_job *job, struct json *json);
MUST_USE struct error *firefox_write_markers(const struct firefox_track *track, struct json *json);

/* Exact, and far cheaper than printing a double. */
void firefox_write_milliseconds(struct json *json, const char *key, uint64_t nanoseconds);
/* Times count from the first sample. */
void firefox_write_time(const struct profile *profile, struct json *json, const char *key,
			uint64_t time);
/* A column with the same piece of JSON in every row. */
void firefox_constant_column(struct json *json, const char *key, const char *value, size_t count);
/* The time between samples, in nanoseconds. */
uint64_t firefox_interval(const struct profile *profile);
