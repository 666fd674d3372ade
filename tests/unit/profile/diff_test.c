#include "profile/diff/diff.h"

#include <math.h>

#include "support/test.h"

static const char *stable(struct interner *names, const char *name)
{
	uint32_t id;

	assert_true(interner_add(names, name, diff_stable_length(name), &id));
	return interner_key(names, id);
}

TEST(clones_match_their_function)
{
	static const char *const cases[][2] = {
		{ "parse.isra.0", "parse" },
		{ "parse.constprop.3.isra.0.cold", "parse" },
		{ "parse.llvm.12345", "parse" },
		{ "f(int) [clone .part.0] [clone .cold]", "f(int)" },
		{ "core::fmt::write::h0123456789abcdef", "core::fmt::write" },
		{ "core::hash", "core::hash" },
		{ "main.partition", "main.partition" },
		{ "main.part.func1", "main.part.func1" },
		{ "main.func1.2", "main.func1.2" },
		{ ".cold", ".cold" },
		{ "", "" },
	};
	CLEANUP(interner_deinit) struct interner names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(stable(&names, cases[i][0]), cases[i][1]);
}

static struct diff_amounts amounts_of(uint64_t before, uint64_t after, enum activity activity)
{
	struct diff_amounts amounts = { 0 };

	diff_amounts_add(&amounts, DIFF_BEFORE,
			 &(struct profile_row){ .samples = before, .weight = before * 1000 },
			 activity, 1000);
	diff_amounts_add(&amounts, DIFF_AFTER,
			 &(struct profile_row){ .samples = after, .weight = after * 1000 },
			 activity, 1000);
	return amounts;
}

TEST(noise_is_three_deviations_of_the_difference)
{
	/* 170 + 230 samples have a deviation of 20. */
	struct diff_amounts edge = amounts_of(170, 230, ACTIVITY_RUNNING);
	struct diff_amounts beyond = amounts_of(231, 169, ACTIVITY_RUNNING);
	struct diff_amounts waited = amounts_of(1, 2, ACTIVITY_BLOCKED);

	assert_true(fabs(diff_noise(&edge) - 60000) < 1e-6);
	assert_true(diff_is_noise(&edge));
	assert_false(diff_is_noise(&beyond));
	assert_true(diff_change(&beyond) < 0);
	assert_false(diff_is_noise(&waited));
}

TEST(time_without_samples_is_as_noisy_as_if_it_had_them)
{
	struct profile_row counted = { .weight = 400 * 1000 };
	struct diff_amounts beside_samples = { 0 }, alone = { 0 };

	diff_amounts_add(&beside_samples, DIFF_AFTER, &counted, ACTIVITY_RUNNING, 1000);
	diff_amounts_add(&alone, DIFF_AFTER, &counted, ACTIVITY_RUNNING, INFINITY);
	assert_true(fabs(diff_noise(&beside_samples) - 60000) < 1e-6);
	assert_true(diff_is_noise(&alone));
}

TEST(chance_alone_is_rarely_taken_for_a_change)
{
	enum {
		FUNCTIONS = 1000,
		SAMPLES = 100000
	};
	uint64_t counts[DIFF_SIDES][FUNCTIONS] = { 0 }, seed = 7;
	int false_alarms = 0;

	for (int side = 0; side < DIFF_SIDES; side++)
		for (int i = 0; i < SAMPLES; i++)
			counts[side][test_random_below(&seed, FUNCTIONS)]++;
	for (int i = 0; i < FUNCTIONS; i++) {
		struct diff_amounts amounts =
			amounts_of(counts[0][i], counts[1][i], ACTIVITY_RUNNING);

		false_alarms += !diff_is_noise(&amounts);
	}
	/* A normal distribution has 2.7 in a thousand beyond three deviations. */
	assert_in_range(false_alarms, 0, 10);
}
