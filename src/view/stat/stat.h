/* Counts as perf stat prints them: as text, as CSV, or as one JSON object a line. Programs parse
 * all three, so every column is perf's. */
#pragma once

#include "base/output.h"
#include "profile/counts/comparison.h"

struct stat_view {
	const char *separator; /* for CSV; else NULL */
	bool json;
	bool repeated; /* rows have their spread, also after one run */
	/* What was counted: "system wide", or the command. */
	const char *title;
	bool plain_numbers; /* without the locale's separators of thousands */
};

void stat_print(const struct stat_view *view, const struct counts *counts, struct output *output);
/* `number` counts the intervals from 0, and `time` is since the start. */
void stat_print_interval(const struct stat_view *view, const struct counts *counts, uint64_t number,
			 uint64_t time, struct output *output);

void stat_print_comparison(const struct stat_view *view, const char *const commands[2],
			   const struct comparison *comparison, struct output *output);
