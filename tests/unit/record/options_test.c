#include "record/recorder.h"
#include "support/test.h"

TEST(options_that_cannot_be_met_are_refused_before_anything_starts)
{
	static const struct {
		struct recorder_options options;
		enum error_kind kind;
		const char *words;
	} cases[] = {
		{ { .frequency = 99, .period = 1000 }, ERROR_ARGUMENT, "-F or -c" },
		{ { .user_only = true, .kernel_only = true }, ERROR_ARGUMENT, "--all-user" },
		{ { .off_cpu = true, .targets.cpus = "0" }, ERROR_ARGUMENT, "Leave out -C" },
		{ { .stack_copy = RECORDER_MAX_STACK_COPY + 1 }, ERROR_LIMIT, "65528" },
		{ { .ring_size = 1024 * MIB + 1 }, ERROR_LIMIT, "1 GiB" },
		{ { .compression = -1 }, ERROR_ARGUMENT, "compression" },
		{ { .compression = 23 }, ERROR_ARGUMENT, "compression" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct recorder *recorder = NULL;

		assert_fails(recorder_create(&cases[i].options, &recorder), cases[i].kind,
			     cases[i].words);
		assert_null(recorder);
	}
}
