#include "base/formats/date.h"

#include <stdlib.h>
#include <time.h>

#include "support/test.h"

/* 2026-03-14 02:12:05 UTC, by `date -u -d`. */
#define MOMENT (UINT64_C(1773454325) * NS_PER_SECOND)

static void in_zone(const char *zone)
{
	if (zone)
		setenv("TZ", zone, 1);
	else
		unsetenv("TZ");
	tzset();
}

static uint64_t parsed(const char *text)
{
	struct written_date date;

	return date_parse(text, MOMENT, &date) ? date.time_of_day : 0;
}

TEST(dates_are_read_as_people_and_logs_write_them)
{
	static const char *const same[] = {
		"2026-03-14 03:12:05",
		"2026-03-14T02:12:05Z",
		"2026-03-13T21:12:05-05:00",
		"2026-03-14 07:42:05 +0530",
		"2026-03-14 02:12:05 UTC",
		"2026-03-14 03:12:05.000 CET",
		"2026-03-14 03:12:05+01",
		"2026/03/14 03:12:05",
		"20260314T021205Z",
		"[14/Mar/2026:02:12:05 +0000]",
		"Mar 14 03:12:05",
		"Sat, 14 Mar 2026 02:12:05 GMT",
		"Sat Mar 14 03:12:05 CET 2026",
		"March 14, 2026 3:12:05 AM",
		"03:12:05",
		"Saturday 03:12:05",
		"21:12:05 -0500 Mar 13",
		"2026-03-14 03:12:05 +0100 CET",
		" 3:12:05\r\n",
		"@1773454325",
		"1773454325000",
	};
	static const char *const refused[] = {
		"",
		"3",
		"25:00",
		"03:61",
		"2026-02-30",
		"03/04/2026 03:12",
		"03:12 PST",
		"03:12 CEST",
		"13:00 pm",
		"03:12:05:01",
		"1969-01-01",
		"soon",
		"2026-03",
		"03:10-03:20",
		"03:00-04:00",
		"03:12 +5m",
		"03:12 +1 hour",
		"03:12 +130",
		"2026-03-14 03:10-03:20",
		"2026-03-29 02:30",
	};

	in_zone("CET-1CEST,M3.5.0,M10.5.0/3");
	for (size_t i = 0; i < ARRAY_SIZE(same); i++)
		if (parsed(same[i]) != MOMENT)
			fail_msg("%s", same[i]);
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		if (parsed(refused[i]))
			fail_msg("%s", refused[i]);
	assert_int_equal(parsed("2026-03-14 03:12:05,25"), MOMENT + 250 * NS_PER_MS);
	assert_int_equal(parsed("2026-10-25 02:30 CET") - parsed("2026-10-25 02:30 CEST"),
			 3600 * NS_PER_SECOND);
	assert_int_equal(parsed("Sun 03:12"), parsed("2026-03-08 03:12"));
	assert_int_equal(parsed("thursday 03:12"), parsed("2026-03-12 03:12"));
	assert_int_equal(parsed("Dec 31 12:00"), parsed("2025-12-31 12:00"));
	assert_string_equal(date_to_text(MOMENT + NS_PER_MS).text, "2026-03-14 03:12:05.001 +0100");
	in_zone(NULL);
}
