#include <inttypes.h>
#include <locale.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/cursor.h"
#include "base/formats/json.h"
#include "base/spelling.h"
#include "base/text.h"
#include "support/test.h"
#include "types/build_id.h"

#define TEXT(name) CLEANUP(output_deinit) struct output name = OUTPUT_TO_MEMORY

TEST(text_is_padded_by_the_columns_that_a_terminal_gives_it)
{
	locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	size_t columns;

	if (!locale)
		skip();
	freelocale(locale);
	assert_int_equal(text_fit("a\u2705\u2705", 4, &columns), strlen("a\u2705"));
	assert_int_equal(columns, 3);
	assert_int_equal(text_escaped_columns("\u4e2d\u6587 \ud55c \U0001f525"), 4 + 1 + 2 + 1 + 2);
	assert_int_equal(text_escaped_columns("\u00e9e\u0301"), 2);
	assert_int_equal(text_escaped_columns("\n\xc2\x9b\xff"), strlen("\\n\\xc2\\x9b\\xff"));
}

TEST(a_formatted_line_stays_one_line)
{
	TEXT(text);

	output_line(&text, "%d: %s", 7, "a\nb");
	assert_string_equal(output_text(&text), "7: a\\nb\n");
}

TEST(control_bytes_and_broken_utf8_are_escaped)
{
	static const char *const cases[][2] = {
		{ "back\\slash \xc3\xa9\xe6\x97\xa5", "back\\slash \xc3\xa9\xe6\x97\xa5" },
		{ "a\nb\tc\r", "a\\nb\\tc\\r" },
		{ "\033[2J\x7f", "\\x1b[2J\\x7f" },
		{ "cut \xe6\x97", "cut \\xe6\\x97" },
		{ "\xc2\x9b", "\\xc2\\x9b" },
		{ "\xc0\xaf", "\\xc0\\xaf" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },
		{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		TEXT(text);

		output_escaped(&text, cases[i][0]);
		assert_string_equal(output_text(&text), cases[i][1]);
		assert_int_equal(text_escaped_length(cases[i][0]), strlen(cases[i][1]));
	}
}

TEST(numbers_are_written_as_printf_writes_them)
{
	uint64_t seed = 2;

	for (int i = 0; i < 500; i++) {
		uint64_t number = test_random(&seed) >> test_random_below(&seed, 64);
		int width = (int)test_random_below(&seed, 50) - 25;
		char expected[200];
		TEXT(text);

		output_unsigned(&text, number, width);
		output_signed(&text, (int64_t)~number, width);
		output_hex(&text, number, width);
		output_zero_padded(&text, number, abs(width));
		sprintf(expected, "%*" PRIu64 "%*" PRId64 "%*" PRIx64 "%0*" PRIu64, width, number,
			width, (int64_t)~number, width, number, abs(width), number);
		assert_string_equal(output_text(&text), expected);
	}
}

TEST(hundredths_round_as_printf_rounds_them)
{
	for (int step = -10; step < 30000; step++) {
		double number = step < 29990 ? step / 400.0 : step * 1e40;
		char expected[200];
		TEXT(text);

		assert_int_equal(output_hundredths(&text, number, 6),
				 sprintf(expected, "%6.2f", number));
		assert_string_equal(output_text(&text), expected);
	}
}

TEST(json_is_safe_inside_a_script_element)
{
	TEXT(text);
	struct json json = { .output = &text };

	json_begin_object(&json, NULL);
	json_string(&json, "a", "</script>\"\\\n\xff");
	json_begin_array(&json, "b");
	json_real(&json, NULL, 0.5);
	json_real(&json, NULL, __builtin_inf());
	json_address(&json, NULL, 255);
	json_end_array(&json);
	json_end_object(&json);
	assert_string_equal(
		output_text(&text),
		"{\"a\":\"\\u003c/script>\\\"\\\\\\u000a\\\\xff\",\"b\":[0.5,null,\"0xff\"]}");
}

TEST(durations_and_sizes_are_read_exactly)
{
	uint64_t value;

	assert_true(text_to_duration("123456.000000789", NS_PER_SECOND, &value));
	assert_true(value == UINT64_C(123456000000789));
	assert_true(text_to_duration(".5ms", NS_PER_SECOND, &value) && value == 500000);
	assert_true(text_to_duration("2m", 1, &value) && value == 120 * NS_PER_SECOND);
	assert_true(text_to_size("512k", &value) && value == 512 * KIB);
	assert_true(text_to_number("010", &value) && value == 10);

	static const char *const bad[] = { "", "-1", " 1", "1x", ".", "99999999999999999999" };

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		assert_false(text_to_duration(bad[i], NS_PER_SECOND, &value));
		assert_false(text_to_size(bad[i], &value));
	}
	assert_string_equal(text_duration(812).text, "812 ns");
	assert_string_equal(text_duration(999600).text, "1.00 ms");
	assert_string_equal(text_duration(4000 * NS_PER_SECOND).text, "4000 s");
}

TEST(cursor_fails_for_good_at_the_end)
{
	static const uint8_t bytes[] = { 1, 2, 3, 4, 0xe5, 0x8e, 0x26, 0x7f, 'a' };
	struct cursor cursor = cursor_over(bytes, sizeof(bytes), !HOST_IS_BIG_ENDIAN);

	assert_int_equal(cursor_u32(&cursor), 0x01020304);
	assert_int_equal(cursor_uleb128(&cursor), 624485);
	assert_true(cursor_sleb128(&cursor) == -1);
	assert_false(cursor.failed);
	assert_null(cursor_string(&cursor));
	assert_int_equal(cursor_u8(&cursor), 0);
	assert_true(cursor.failed);
	assert_int_equal(cursor_offset(&cursor), 8);
}

TEST(build_ids_ignore_padding)
{
	struct build_id short_id, padded, other;

	assert_true(build_id_from_text("00ABcd", &short_id));
	assert_true(build_id_from_text("00abcd0000", &padded));
	assert_true(build_id_from_text("00abce", &other));
	assert_string_equal(build_id_to_text(&short_id).text, "00abcd");
	assert_true(build_id_equal(&short_id, &padded));
	assert_false(build_id_equal(&short_id, &other));
	assert_false(build_id_from_text("abc", &other));
}

TEST(spelling_suggests_only_what_is_close)
{
	struct spelling close = { .typed = "reprot" }, far = { .typed = "xyz" };

	spelling_offer(&close, "record");
	spelling_offer(&close, "report");
	spelling_offer(&far, "report");
	assert_string_equal(close.best, "report");
	assert_null(far.best);
}
