/* Profiles one stretch of this very program, and prints its hottest functions: stretch [FILE] */
#include "example.h"

static volatile unsigned long sink;

__attribute__((noinline)) static void prepare(void)
{
	for (unsigned long i = 0; i < 20000000; i++)
		sink ^= i;
}

__attribute__((noinline)) static void compute(void)
{
	for (unsigned long i = 0; i < 200000000; i++)
		sink += i;
}

static void print_hottest(const char *path)
{
	struct perfline_recording *recording;
	struct perfline_profile *profile;
	const struct perfline_function *function;

	check(perfline_recording_open(path, NULL, &recording));
	check(perfline_profile_create(recording, NULL, &profile));
	perfline_recording_destroy(recording);
	double percent = (double)perfline_profile_weight(profile) / 100;

	puts("   own  total");
	for (size_t i = 0; i < 10 && (function = perfline_profile_function_at(profile, i)); i++) {
		const char *name = perfline_frame_function(perfline_function_frame(function));

		printf("%5.1f%% %5.1f%% ", (double)perfline_function_own_weight(function) / percent,
		       (double)perfline_function_total_weight(function) / percent);
		print_text(stdout, name ? name : "?");
		putchar('\n');
	}
	perfline_profile_destroy(profile);
}

int main(int argc, char **argv)
{
	struct perfline_recorder_options options = {
		.size = sizeof(options),
		.path = argc > 1 ? argv[1] : "perf.data",
		.flags = PERFLINE_RECORDER_SELF,
	};
	struct perfline_recorder *recorder;
	const struct perfline_notice *notice;

	prepare();
	check(perfline_recorder_start(&options, &recorder));
	compute();
	perfline_recorder_stop(recorder);
	check(perfline_recorder_wait(recorder));
	prepare();

	for (size_t i = 0; (notice = perfline_recorder_notice_at(recorder, i)); i++)
		tell(perfline_notice_message(notice), perfline_notice_remedy(notice));
	perfline_recorder_destroy(recorder);
	print_hottest(options.path);
	return 0;
}
