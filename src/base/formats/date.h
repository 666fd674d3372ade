/* Dates and times of day, as people and logs write them. A time of day is in nanoseconds since
 * 1970, and local time is that of $TZ. */
#pragma once

#include "base/compiler.h"

struct written_date {
	uint64_t time_of_day;
	bool lacks_day; /* as "03:12": it was taken from `near` */
	bool is_local; /* it names no zone */
};

/* What the text leaves out, the day or the year, comes from the time of day `near`. */
MUST_USE bool date_parse(const char *text, uint64_t near, struct written_date *date);
/* The same time on the clock, `days` later or earlier. */
uint64_t date_add_days(const struct written_date *date, int days);

/* How many seconds local time is ahead of UTC then. */
int64_t date_zone_offset(uint64_t time_of_day);
/* The other time at which the local clock shows the same, as when summer time ends; or this one. */
uint64_t date_repetition(uint64_t time_of_day);

struct date_text {
	char text[48];
};

/* In local time, in a form that date_parse() takes: "2026-03-14 03:12:05.250 +0100". */
struct date_text date_to_text(uint64_t time_of_day);
