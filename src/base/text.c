#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

size_t text_decode(const char *text, uint32_t *code_point)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;

	*code_point = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t value = bytes[0] & (0x7fU >> length);

	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
		return 0;
	*code_point = value;
	return length;
}

static bool is_control(uint32_t c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

/* How many bytes from the start need no escape. */
static size_t plain_length(const char *text)
{
	for (size_t at = 0;;) {
		uint32_t code_point;

		while ((uint8_t)text[at] >= 0x20 && (uint8_t)text[at] < 0x7f)
			at++;
		if (LIKELY(!text[at]))
			return at;
		size_t length = text_decode(text + at, &code_point);

		if (!length || is_control(code_point))
			return at;
		at += length;
	}
}

static size_t escape(char byte, char escaped[4])
{
	const char *named = "\n\t\r";
	const char *found = strchr(named, byte);

	escaped[0] = '\\';
	if (found) {
		escaped[1] = "ntr"[found - named];
		return 2;
	}
	escaped[1] = 'x';
	escaped[2] = "0123456789abcdef"[(uint8_t)byte >> 4];
	escaped[3] = "0123456789abcdef"[(uint8_t)byte & 15];
	return 4;
}

void output_escaped_part(struct output *output, const char *text, size_t size)
{
	for (;;) {
		size_t plain = plain_length(text);
		char escaped[4];

		output_bytes(output, text, MIN(plain, size));
		if (plain >= size || !text[plain])
			return;
		output_bytes(output, escaped, escape(text[plain], escaped));
		text += plain + 1;
		size -= plain + 1;
	}
}

void output_escaped(struct output *output, const char *text)
{
	output_escaped_part(output, text, SIZE_MAX);
}

void output_line(struct output *output, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *line = text_format(format, arguments);
	va_end(arguments);
	if (!line)
		output_fail(output, ENOMEM);
	output_escaped(output, line ?: "");
	output_char(output, '\n');
	free(line);
}

size_t text_escaped_length(const char *text)
{
	for (size_t length = 0;;) {
		size_t plain = plain_length(text);
		char escaped[4];

		if (!text[plain])
			return length + plain;
		length += plain + escape(text[plain], escaped);
		text += plain + 1;
	}
}

void output_escaped_padded(struct output *output, const char *text, int width)
{
	size_t plain = plain_length(text);
	size_t length = text[plain] ? text_escaped_length(text) : plain;
	size_t wanted = (size_t)abs(width);
	size_t padding = wanted > length ? wanted - length : 0;

	if (padding && width > 0)
		output_repeat(output, ' ', padding);
	output_bytes(output, text, plain);
	if (text[plain])
		output_escaped(output, text + plain);
	if (padding && width < 0)
		output_repeat(output, ' ', padding);
}

/* 1 where the locale is missing, or does not know the character. */
static size_t columns_in(locale_t locale, uint32_t code_point)
{
	if (!locale)
		return 1;
	locale_t previous = uselocale(locale);
	int columns = wcwidth((wchar_t)code_point);

	uselocale(previous);
	return columns < 0 ? 1 : (size_t)columns;
}

size_t text_fit(const char *text, size_t room, size_t *columns)
{
	locale_t locale = (locale_t)0;
	const char *at = text;

	for (*columns = 0; *at;) {
		uint32_t code_point;
		size_t length = text_decode(at, &code_point), more = 1;
		char escaped[4];

		if (!length || is_control(code_point)) {
			length = 1;
			more = escape(*at, escaped);
		} else if (length > 1) {
			locale = locale ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
			more = columns_in(locale, code_point);
		}
		if (more > room - *columns)
			break;
		*columns += more;
		at += length;
	}
	if (locale)
		freelocale(locale);
	return (size_t)(at - text);
}

size_t text_escaped_columns(const char *text)
{
	size_t columns;

	text_fit(text, SIZE_MAX, &columns);
	return columns;
}

const char *text_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}

char *text_tidy_path(char *path)
{
	char *floor = path + (*path == '/'), *to = floor;

	for (const char *from = floor, *end; *from; from = end) {
		size_t length = strcspn(from, "/");
		bool is_up = length == 2 && !memcmp(from, "..", 2);

		end = from + length + (from[length] == '/');
		if (is_up && to > floor) {
			for (to--; to > floor && to[-1] != '/';)
				to--;
		} else if (length > (*from == '.')) {
			to = (char *)memmove(to, from, (size_t)(end - from)) + (end - from);
			floor = is_up ? to : floor;
		}
	}
	*to = '\0';
	return path;
}

bool text_starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text);
	size_t suffix_length = strlen(suffix);

	return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

int text_compare_items(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

char *text_format(const char *format, va_list arguments)
{
	char *text;

	return vasprintf(&text, format, arguments) < 0 ? NULL : text;
}

/* Gives what follows the number, or NULL. */
static const char *read_number(const char *text, uint64_t *number)
{
	char *end;

	if (!isdigit((uint8_t)*text))
		return NULL;
	errno = 0;
	*number = strtoull(text, &end, text[0] == '0' && (text[1] | 0x20) == 'x' ? 16 : 10);
	return errno ? NULL : end;
}

bool text_to_number(const char *text, uint64_t *number)
{
	const char *end = read_number(text, number);

	return end && !*end;
}

bool text_to_size(const char *text, uint64_t *bytes)
{
	const char *units = "BKMG";
	const char *end = read_number(text, bytes);

	if (!end || !*end)
		return end;
	const char *unit = strchr(units, toupper((uint8_t)*end));

	return unit && !end[1] &&
	       !__builtin_mul_overflow(*bytes, UINT64_C(1) << (10 * (unit - units)), bytes);
}

static const struct {
	const char *name;
	uint64_t nanoseconds;
} time_units[] = {
	{ "ns", 1 },
	{ "us", NS_PER_US },
	{ "ms", NS_PER_MS },
	{ "s", NS_PER_SECOND },
	{ "m", 60 * NS_PER_SECOND },
	{ "min", 60 * NS_PER_SECOND },
	{ "h", 3600 * NS_PER_SECOND },
	{ "d", 86400 * NS_PER_SECOND },
};

bool text_to_duration(const char *text, uint64_t bare_unit, uint64_t *nanoseconds)
{
	/* In integers: a double would round the nanoseconds of a timestamp. */
	size_t whole_digits = strspn(text, "0123456789");
	const char *fraction = text + whole_digits + (text[whole_digits] == '.');
	size_t fraction_digits = strspn(fraction, "0123456789");
	const char *suffix = fraction + fraction_digits;
	uint64_t unit = *suffix ? 0 : bare_unit;
	uint64_t total = 0;

	for (size_t i = 0; i < ARRAY_SIZE(time_units); i++)
		if (!strcmp(suffix, time_units[i].name))
			unit = time_units[i].nanoseconds;
	if (!unit || whole_digits + fraction_digits == 0)
		return false;
	if (whole_digits && !read_number(text, &total))
		return false;
	if (__builtin_mul_overflow(total, unit, &total) || total > UINT64_MAX - unit)
		return false;
	for (size_t i = 0; i < fraction_digits; i++) {
		unit /= 10;
		total += (uint64_t)(fraction[i] - '0') * unit;
	}
	*nanoseconds = total;
	return true;
}

struct duration_text text_duration(uint64_t nanoseconds)
{
	struct duration_text result;
	double value = (double)nanoseconds;
	size_t unit = 0;

	for (; value >= 999.5 && time_units[unit].nanoseconds < NS_PER_SECOND; unit++)
		value /= 1000;
	int decimals = !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;

	snprintf(result.text, sizeof(result.text), "%.*f %s", decimals, value,
		 time_units[unit].name);
	return result;
}
