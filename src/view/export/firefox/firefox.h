/* The Firefox Profiler's processed format. Its tables are objects of columns. Version 60 is the
 * first in which all threads share them, and the viewer upgrades it as it loads. */
#pragma once

#include "base/json.h"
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

/* A column with the same piece of JSON in every row. */
void firefox_constant_column(struct json *json, const char *key, const char *value, size_t count);
/* The time between samples, in nanoseconds. */
uint64_t firefox_interval(const struct profile *profile);
