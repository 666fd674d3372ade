#include "profile/namesakes.h"

#include "base/text.h"
#include "support/test.h"

struct named {
	struct namesake function;
	const char *expected;
};

static bool is_called(const struct function_names *function, const char *typed)
{
	return function_is_called(function, typed, strlen(typed));
}

TEST(namesakes_get_the_least_detail_that_tells_them_apart)
{
	static const struct named cases[] = {
		{ { { "scale", "_Z5scalei", .start = 16 } }, "scale(int)" },
		{ { { "scale", "_Z5scaled", .start = 32 } }, "scale(double)" },
		{ { { "scale", "_Z5scalei", .start = 16 }, .object = 1 }, "scale" },
		{ { { "step", .file = "/src/a.c", .line = 3 } }, "step (a.c)" },
		{ { { "step", .file = "/src/b.c", .line = 3 } }, "step (b.c:3)" },
		{ { { "step", .file = "/src/b.c", .line = 9 } }, "step (/src/b.c:9)" },
		{ { { "step", .file = "/lib/b.c", .line = 9 } }, "step (/lib/b.c:9)" },
		{ { { "bare", "bare", .start = 0x40 } }, "bare (0x40)" },
		{ { { "bare", "bare", .start = 0x80 } }, "bare (0x80)" },
		/* A function and its inlined copies are one. */
		{ { { "T::T", "_ZN1TC2Ev", NULL, "/t.h", 4, 0xc0 } }, "T::T" },
		{ { { "T::T", "_ZN1TC4Ev", NULL, "/t.h", 4 }, .inlined = true }, "T::T" },
	};
	CLEANUP(interner_deinit) struct interner strings = { 0 };
	struct namesake all[ARRAY_SIZE(cases)];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		all[i] = cases[i].function;
		all[i].names.name = interner_string(&strings, all[i].names.name);
	}
	assert_ok(namesakes_tell_apart(all, ARRAY_SIZE(all), &strings));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_string_equal(all[i].shown, cases[i].expected);
		assert_true(is_called(&all[i].names, all[i].shown));
	}
	assert_false(is_called(&all[0].names, "scale(double)"));
	assert_false(is_called(&all[3].names, "step (b.c)"));
}

TEST(a_function_answers_to_every_alias_with_or_without_its_version)
{
	const struct function_names function = { "free", "cfree@GLIBC_2.2.5",
						 "__libc_free\nfree@@GLIBC_2.2.5\n" };

	assert_true(is_called(&function, "cfree"));
	assert_true(is_called(&function, "cfree@GLIBC_2.2.5"));
	assert_true(is_called(&function, "__libc_free"));
	assert_true(is_called(&function, "free@@GLIBC_2.2.5"));
	assert_false(is_called(&function, "__libc"));
	assert_false(is_called(&function, ""));
	assert_false(is_called(&(struct function_names){ "free@plt", "free@plt" }, "free"));
}

TEST(a_header_has_one_path_however_it_was_included)
{
	static const char *const cases[][2] = {
		{ "/src/a/../inc/./x.h", "/src/inc/x.h" },
		{ "./malloc/../../x.h", "../x.h" },
		{ "../../.hidden//x.h", "../../.hidden/x.h" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *path = strdup(cases[i][0]);

		assert_string_equal(text_tidy_path(path), cases[i][1]);
	}
}
