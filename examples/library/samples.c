/* Prints each sample of a recording, with its stack: samples FILE */
#include <inttypes.h>

#include "example.h"

static void print_frame(const struct perfline_frame *frame)
{
	const char *function = perfline_frame_function(frame);

	putchar('\t');
	print_text(stdout, function ? function : "?");
	fputs(perfline_frame_is_inlined(frame) ? " (inlined) " : " ", stdout);
	print_text(stdout, perfline_frame_object(frame));
	printf("+0x%" PRIx64, perfline_frame_offset(frame));
	if (perfline_frame_file(frame)) {
		putchar(' ');
		print_text(stdout, perfline_frame_file(frame));
		printf(":%" PRIu32, perfline_frame_line(frame));
	}
	putchar('\n');
}

int main(int argc, char **argv)
{
	struct perfline_samples_options options = {
		.size = sizeof(options),
		.frame_flags = PERFLINE_FRAME_INLINES | PERFLINE_FRAME_LINES,
	};
	struct perfline_recording *recording;
	struct perfline_samples *samples;
	const struct perfline_sample *sample;
	const struct perfline_notice *notice;

	check(perfline_recording_open(argc > 1 ? argv[1] : "perf.data", NULL, &recording));
	for (size_t i = 0; (notice = perfline_recording_notice_at(recording, i)); i++)
		tell(perfline_notice_message(notice), perfline_notice_remedy(notice));

	check(perfline_samples_create(recording, &options, &samples));
	while (check(perfline_samples_next(samples, &sample)), sample) {
		printf("%" PRIu64 " %d ", perfline_sample_time(sample),
		       perfline_sample_tid(sample));
		print_text(stdout, perfline_sample_task_name(sample));
		putchar('\n');
		for (size_t i = 0; i < perfline_sample_frame_count(sample); i++)
			print_frame(perfline_sample_frame_at(sample, i));
	}
	perfline_samples_destroy(samples);
	perfline_recording_destroy(recording);
	return 0;
}
