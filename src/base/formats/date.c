#include "base/formats/date.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/text.h"

enum {
	SECONDS_PER_DAY = 24 * 60 * 60,
	LAST_YEAR = 2500, /* nanoseconds since 1970 fill 64 bits soon after */
};

/* Zero stands for a year, month or day that was not given. */
struct date_parser {
	const char *at;
	int year, month, day;
	int hour, minute, second;
	uint64_t nanoseconds;
	int weekday; /* 1 is Monday */
	bool has_time;
	bool has_offset;
	int offset; /* seconds east of UTC */
	char zone[8]; /* an abbreviation, which must be the local one */
};

static size_t count_digits(const char *text)
{
	return strspn(text, "0123456789");
}

static bool take_digits(struct date_parser *parser, size_t least, size_t most, int *number)
{
	size_t count = MIN(count_digits(parser->at), most);

	for (*number = 0; count--; least -= least > 0)
		*number = *number * 10 + *parser->at++ - '0';
	return !least;
}

static bool take_one_of(struct date_parser *parser, const char *characters)
{
	bool found = *parser->at && strchr(characters, *parser->at);

	parser->at += found;
	return found;
}

static void take_fraction(struct date_parser *parser)
{
	if (!count_digits(parser->at + !!*parser->at) || !take_one_of(parser, ".,"))
		return;
	for (uint64_t unit = NS_PER_SECOND / 10; isdigit((uint8_t)*parser->at); unit /= 10)
		parser->nanoseconds += unit * (uint64_t)(*parser->at++ - '0');
}

/* "3:12", "03:12:05.25", or after a date "031205" */
static bool take_time(struct date_parser *parser)
{
	if (parser->has_time || !take_digits(parser, 1, 2, &parser->hour))
		return false;
	bool has_colons = take_one_of(parser, ":");

	parser->has_time = true;
	if (!take_digits(parser, 2, 2, &parser->minute))
		return false;
	if (has_colons && !take_one_of(parser, ":"))
		return !count_digits(parser->at);
	if (!take_digits(parser, 2, 2, &parser->second) || count_digits(parser->at))
		return false;
	take_fraction(parser);
	return true;
}

/* "2026-03-14", "2026/03/14" or "20260314" */
static bool take_date(struct date_parser *parser)
{
	if (parser->year || parser->month || !take_digits(parser, 4, 4, &parser->year))
		return false;
	take_one_of(parser, "-/.");
	if (!take_digits(parser, 1, 2, &parser->month))
		return false;
	take_one_of(parser, "-/.");
	return take_digits(parser, 1, 2, &parser->day) && parser->year && parser->month &&
	       parser->day && !count_digits(parser->at);
}

static bool take_number(struct date_parser *parser)
{
	size_t digits = count_digits(parser->at);
	char next = parser->at[digits];

	if (digits == 8 || (digits == 4 && !parser->month && next && strchr("-/.", next)))
		return take_date(parser);
	if ((digits <= 2 && next == ':') || (digits == 6 && parser->day))
		return take_time(parser);
	if (digits == 4 && !parser->year)
		return take_digits(parser, 4, 4, &parser->year) && parser->year;
	return digits <= 2 && !parser->day && take_digits(parser, 1, 2, &parser->day) &&
	       parser->day;
}

/* "+01:00", "-0500" or "+01". Only what can be a zone, since "03:10-03:20" is meant as none. */
static bool take_offset(struct date_parser *parser)
{
	bool stands_apart = parser->at[-1] == ' ';
	int sign = *parser->at++ == '-' ? -1 : 1;
	int hours, minutes;

	if (parser->offset || !take_digits(parser, 1, 2, &hours))
		return false;
	bool has_minutes = take_one_of(parser, ":") || count_digits(parser->at);

	if (!take_digits(parser, has_minutes ? 2 : 0, 2, &minutes) ||
	    (has_minutes && sign < 0 && !parser->day && !parser->has_offset && !stands_apart))
		return false;
	parser->has_offset = true;
	parser->offset = sign * (hours * 60 + minutes) * 60;
	return hours <= 14 && (!minutes || minutes == 30 || minutes == 45);
}

/* 1 plus the index of the name that `word` is, or begins with three letters or more; else 0. */
static int find_name(const char *word, const char *const *names)
{
	for (int i = 0; strlen(word) >= 3 && names[i]; i++)
		if (!strncasecmp(word, names[i], strlen(word)))
			return i + 1;
	return 0;
}

static bool set_day(struct date_parser *parser, uint64_t time_of_day, int days_later)
{
	time_t seconds = (time_t)(date_add_days(&(struct written_date){ time_of_day, false, true },
						days_later) /
				  NS_PER_SECOND);
	struct tm local;

	if (!localtime_r(&seconds, &local))
		return false;
	parser->year = local.tm_year + 1900;
	parser->month = local.tm_mon + 1;
	parser->day = local.tm_mday;
	return true;
}

/* The last such day up to `near`. */
static bool set_weekday(struct date_parser *parser, uint64_t near)
{
	time_t seconds = (time_t)(near / NS_PER_SECOND);
	struct tm local;

	return localtime_r(&seconds, &local) &&
	       set_day(parser, near, -((local.tm_wday + 7 - parser->weekday) % 7));
}

static bool take_word(struct date_parser *parser)
{
	static const char *const months[] = { "january",   "february", "march",	   "april",
					      "may",	   "june",     "july",	   "august",
					      "september", "october",  "november", "december",
					      NULL };
	static const char *const weekdays[] = { "monday", "tuesday",  "wednesday", "thursday",
						"friday", "saturday", "sunday",	   NULL };
	char word[12] = { 0 };

	for (size_t i = 0; isalpha((uint8_t)*parser->at) && i + 1 < sizeof(word); i++)
		word[i] = *parser->at++;
	if (!strcasecmp(word, "T") || !strcasecmp(word, "at"))
		return true;
	if (find_name(word, weekdays))
		return !parser->weekday && (parser->weekday = find_name(word, weekdays));
	if (find_name(word, months))
		return !parser->month && (parser->month = find_name(word, months));
	if (!strcasecmp(word, "today") || !strcasecmp(word, "yesterday"))
		return !parser->day &&
		       set_day(parser, clock_read(CLOCK_REALTIME), -!!strcasecmp(word, "today"));
	if (!parser->has_time)
		return false;
	if (!strcasecmp(word, "am") || !strcasecmp(word, "pm")) {
		bool fits = parser->hour >= 1 && parser->hour <= 12;

		parser->hour = parser->hour % 12 + (strcasecmp(word, "pm") ? 0 : 12);
		return fits;
	}
	if (!strcasecmp(word, "Z") || !strcasecmp(word, "UTC") || !strcasecmp(word, "GMT"))
		return parser->has_offset = true;
	/* An offset may be followed by its abbreviation, but "+5m" and "+1 hour" are no zones. */
	if (parser->has_offset && (strlen(word) < 3 || !isupper((uint8_t)word[1])))
		return false;
	return !*parser->zone && (size_t)snprintf(parser->zone, sizeof(parser->zone), "%s", word) <
					 sizeof(parser->zone);
}

static bool take_all(struct date_parser *parser)
{
	for (bool is_good = true; is_good;) {
		if (!*parser->at)
			return true;
		if (isdigit((uint8_t)*parser->at))
			is_good = take_number(parser);
		else if (isalpha((uint8_t)*parser->at))
			is_good = take_word(parser);
		else if (parser->has_time && strchr("+-", *parser->at))
			is_good = take_offset(parser);
		else
			is_good = take_one_of(parser, " \t\r\n,/:-_[]");
	}
	return false;
}

/* In the hour that comes twice in autumn, the zone's abbreviation says which is meant. The hour
 * that is skipped in spring gives -1. */
static time_t local_seconds(const struct tm *wanted, bool has_time, const char *zone)
{
	for (int is_summer = *zone ? 0 : -1; is_summer <= 1; is_summer++) {
		struct tm local = *wanted;

		local.tm_isdst = is_summer;
		time_t seconds = mktime(&local);

		/* A day whose midnight is skipped begins an hour later. */
		if (seconds >= 0 && (!has_time || local.tm_hour == wanted->tm_hour) &&
		    (!*zone || !strcasecmp(local.tm_zone, zone)))
			return seconds;
	}
	return -1;
}

static bool convert(const struct date_parser *parser, uint64_t *time_of_day)
{
	const struct tm wanted = { .tm_year = parser->year - 1900,
				   .tm_mon = parser->month - 1,
				   .tm_mday = parser->day,
				   .tm_hour = parser->hour,
				   .tm_min = parser->minute,
				   .tm_sec = MIN(parser->second, 59) };
	struct tm settled = wanted;
	time_t seconds = timegm(&settled);

	if (parser->year > LAST_YEAR || parser->second > 60 || settled.tm_mon != wanted.tm_mon ||
	    settled.tm_mday != wanted.tm_mday || settled.tm_hour != wanted.tm_hour)
		return false;
	seconds = parser->has_offset ? seconds - parser->offset
				     : local_seconds(&wanted, parser->has_time, parser->zone);
	*time_of_day = (uint64_t)seconds * NS_PER_SECOND + parser->nanoseconds;
	return seconds >= 0;
}

/* "@1773454325.25", or the same without its sign, in seconds or milliseconds. */
static bool parse_since_1970(const char *text, uint64_t *time_of_day)
{
	size_t digits = count_digits(text);

	if (*text == '@')
		return text_to_duration(text + 1, NS_PER_SECOND, time_of_day);
	return (digits == 10 || digits == 13) &&
	       text_to_duration(text, digits == 10 ? NS_PER_SECOND : NS_PER_MS, time_of_day);
}

bool date_parse(const char *text, uint64_t near, struct written_date *date)
{
	struct date_parser parser = { text }, nearby = { 0 };

	*date = (struct written_date){ 0 };
	if (!strcasecmp(text, "now"))
		return (date->time_of_day = clock_read(CLOCK_REALTIME));
	if (parse_since_1970(text, &date->time_of_day))
		return true;
	if (!take_all(&parser) || !parser.month != !parser.day || !set_day(&nearby, near, 0))
		return false;
	if (parser.weekday && !parser.day && (parser.year || !set_weekday(&parser, near)))
		return false;
	date->is_local = !parser.has_offset && !*parser.zone;
	date->lacks_day = !parser.day;
	if (date->lacks_day && (parser.year || !parser.has_time || !set_day(&parser, near, 0)))
		return false;
	/* A log's "Dec 31", read in January, is of the year before. */
	if (!parser.year)
		parser.year = nearby.year - (parser.month > nearby.month + 1);
	return convert(&parser, &date->time_of_day);
}

uint64_t date_add_days(const struct written_date *date, int days)
{
	time_t seconds = (time_t)(date->time_of_day / NS_PER_SECOND);
	struct tm local;

	if (days && date->is_local && localtime_r(&seconds, &local)) {
		local.tm_mday += days;
		local.tm_isdst = -1;
		seconds = mktime(&local);
	} else {
		seconds += (time_t)days * SECONDS_PER_DAY;
	}
	return (uint64_t)MAX(seconds, 0) * NS_PER_SECOND + date->time_of_day % NS_PER_SECOND;
}

int64_t date_zone_offset(uint64_t time_of_day)
{
	time_t seconds = (time_t)(time_of_day / NS_PER_SECOND);
	struct tm local;

	return localtime_r(&seconds, &local) ? local.tm_gmtoff : 0;
}

uint64_t date_repetition(uint64_t time_of_day)
{
	const uint64_t day = SECONDS_PER_DAY * NS_PER_SECOND;
	int64_t before = date_zone_offset(time_of_day - MIN(time_of_day, day));
	int64_t after = date_zone_offset(saturating_add(time_of_day, day));
	int64_t own = date_zone_offset(time_of_day), other = own == before ? after : before;
	uint64_t time = time_of_day + (uint64_t)(own - other) * NS_PER_SECOND;

	return date_zone_offset(time) == other ? time : time_of_day;
}

struct date_text date_to_text(uint64_t time_of_day)
{
	time_t seconds = (time_t)(time_of_day / NS_PER_SECOND);
	struct date_text result = { "" };
	struct tm local;

	if (!localtime_r(&seconds, &local))
		return result;
	size_t length = strftime(result.text, sizeof(result.text), "%Y-%m-%d %H:%M:%S", &local);

	length += (size_t)snprintf(result.text + length, sizeof(result.text) - length, ".%03u",
				   (unsigned)(time_of_day % NS_PER_SECOND / NS_PER_MS));
	strftime(result.text + length, sizeof(result.text) - length, " %z", &local);
	return result;
}
