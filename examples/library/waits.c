/* Prints the waits of 10 ms or more in a recording or a folder: waits FILE [SINCE [UNTIL]] */
#include <inttypes.h>
#include <time.h>

#include "example.h"

#define SECOND UINT64_C(1000000000)
#define MILLISECOND UINT64_C(1000000)

static void print_time_of_day(uint64_t time_of_day)
{
	time_t seconds = (time_t)(time_of_day / SECOND);
	char text[32] = "?";

	if (time_of_day)
		strftime(text, sizeof(text), "%F %T", localtime(&seconds));
	fputs(text, stdout);
}

static void print_wait(const struct perfline_wait *wait)
{
	const struct perfline_frame *site = perfline_wait_site(wait);
	const struct perfline_waker *waker = perfline_wait_waker(wait);
	const char *function = site ? perfline_frame_function(site) : NULL;

	printf(" %" PRIu64 " ms ", perfline_wait_duration(wait) / MILLISECOND);
	print_text(stdout, perfline_wait_task_name(wait));
	fputs(perfline_wait_get_kind(wait) == PERFLINE_WAIT_SLEEP ? " slept in " : " waited in ",
	      stdout);
	print_text(stdout, function ? function : "?");
	if (waker) {
		fputs(", woken by ", stdout);
		print_text(stdout, perfline_waker_name(waker));
	}
	putchar('\n');
}

int main(int argc, char **argv)
{
	struct perfline_recording_options span = {
		.size = sizeof(span),
		.since = argc > 2 ? argv[2] : NULL,
		.until = argc > 3 ? argv[3] : NULL,
	};
	struct perfline_waits_options options = {
		.size = sizeof(options),
		.min_duration = 10 * MILLISECOND,
	};
	struct perfline_recording *recording;
	struct perfline_waits *waits;
	const struct perfline_wait *wait;
	const struct perfline_notice *notice;

	check(perfline_recording_open(argc > 1 ? argv[1] : "perf.data", &span, &recording));
	check(perfline_waits_create(recording, &options, &waits));
	for (size_t i = 0; (notice = perfline_recording_notice_at(recording, i)); i++)
		tell(perfline_notice_message(notice), perfline_notice_remedy(notice));
	for (size_t i = 0; (notice = perfline_waits_notice_at(waits, i)); i++)
		tell(perfline_notice_message(notice), perfline_notice_remedy(notice));

	while (check(perfline_waits_next(waits, &wait)), wait) {
		print_time_of_day(
			perfline_recording_time_of_day(recording, perfline_wait_start(wait)));
		print_wait(wait);
	}
	perfline_waits_destroy(waits);
	perfline_recording_destroy(recording);
	return 0;
}
