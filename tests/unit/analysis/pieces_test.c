#include <stdio.h>
#include <sys/stat.h>

#include "analysis/file/analysis.h"
#include "format/parts/in_stream.h"
#include "format/parts/piece.h"
#include "format/parts/recorder.h"
#include "format/pieces/listing.h"
#include "support/recipe.h"
#include "support/test.h"
#include "unit/api/public.h"

#define SECONDS(count) ((uint64_t)(count)*NS_PER_SECOND)
/* 2026-03-14 02:00:00 UTC */
#define TWO_O_CLOCK SECONDS(1773453600)

/* Ten seconds in which process 7 runs `program` and has one sample, in the middle. */
struct piece_story {
	uint64_t number;
	uint64_t start;
	uint64_t time_of_day;
	uint64_t boot;
	bool continues;
	const char *program;
};

static void write_piece(struct piece_story story)
{
	AUTO(recipe) struct recipe *recipe = recipe_create();
	CLEANUP(output_deinit) struct output start = OUTPUT_TO_MEMORY;
	CLEANUP(output_deinit) struct output times = OUTPUT_TO_MEMORY;
	struct clock_anchor anchor = { story.start, story.time_of_day };
	char name[80];

	piece_part_encode_start(&(struct piece){ .start_time = story.start,
						 .boot = story.boot,
						 .continues = story.continues },
				&start);
	recorder_part_encode(
		&(struct recorder_part){ 0, 0, story.start, story.start + SECONDS(10) }, &times);
	recipe_part(recipe, &(struct part){ PART_PIECE, PIECE_PART_VERSION, (uint8_t *)start.bytes,
					    start.size });
	recipe_part(recipe, &(struct part){ PART_RECORDER, RECORDER_PART_VERSION,
					    (uint8_t *)times.bytes, times.size });
	assert_true(wall_clock_add(&recipe->header.clock, anchor));
	recipe_rename(recipe, AT(0), PID(7), TID(7), story.program + 1);
	recipe_map(recipe, AT(0), PID(7), 0x1000, 0x2000, story.program);
	recipe_sample(recipe, story.start + SECONDS(5), PID(7), TID(7), STACK(0x1100));
	mkdir(test_path("kept"), 0700);
	snprintf(name, sizeof(name), "kept/%s", piece_named(story.number, story.time_of_day).name);
	assert_int_equal(rename(recipe_write(recipe), test_path(name)), 0);
	vector_deinit(&recipe->header.clock.anchors);
}

static struct error *open_span(const char *since, const char *until, struct analysis **analysis)
{
	return analysis_open(
		&(struct analysis_options){
			.recording = { test_path("kept"), .since = since, .until = until } },
		analysis);
}

struct telling {
	const struct recording *recording;
	struct output text;
};

static struct error *tell_samples(void *context, struct sample_chunk chunk)
{
	struct telling *telling = context;
	const struct recording *recording = telling->recording;
	struct resolved_sample resolved;
	struct sample sample;

	while (record_walk_next_sample(&chunk.walk, &recording->schema, &sample)) {
		uint64_t day = wall_clock_time_of_day(&recording->header.clock, sample.origin.time);

		resolver_sample(chunk.resolver, &sample, &resolved);
		output_printf(&telling->text, "%u:%u%s ",
			      (unsigned)((day - TWO_O_CLOCK) / SECONDS(1)),
			      resolved.moment.task->process->id,
			      object_path(address_location(&resolved, &resolved.leaf).object));
	}
	return NULL;
}

/* Each sample as its seconds after two o'clock, its process's id and its file. */
static void assert_samples(const char *since, const char *until, const char *expected)
{
	AUTO(analysis) struct analysis *analysis = NULL;

	assert_ok(open_span(since, until, &analysis));
	struct telling telling = { analysis->recording, OUTPUT_TO_MEMORY };

	assert_ok(analysis_for_each_chunk(analysis, 1, tell_samples, &telling));
	assert_string_equal(output_text(&telling.text), expected);
	output_deinit(&telling.text);
}

static void write_history(void)
{
	write_piece((struct piece_story){ 1, SECONDS(900), TWO_O_CLOCK, 1, false, "/a" });
	write_piece(
		(struct piece_story){ 2, SECONDS(910), TWO_O_CLOCK + SECONDS(10), 1, true, "/a" });
	/* Another recorder finds it still running, and a third finds another under its pid. */
	write_piece(
		(struct piece_story){ 3, SECONDS(960), TWO_O_CLOCK + SECONDS(60), 1, false, "/a" });
	write_piece(
		(struct piece_story){ 4, SECONDS(980), TWO_O_CLOCK + SECONDS(80), 1, false, "/b" });
	/* After a reboot the clock starts anew, and the same program gets the same pid. */
	write_piece(
		(struct piece_story){ 5, SECONDS(20), TWO_O_CLOCK + SECONDS(300), 2, false, "/b" });
}

TEST(a_process_is_one_across_pieces_and_gaps_but_not_across_a_reboot)
{
	write_history();
	assert_samples(NULL, NULL, "5:0/a 15:0/a 65:0/a 85:1/b 305:2/b ");
}

TEST(only_the_pieces_of_a_span_are_read)
{
	struct analysis *none = NULL;

	write_history();
	assert_samples("2026-03-14T02:00:11Z", "02:01:05Z", "15:0/a 65:0/a ");
	assert_samples("-5s", NULL, "305:0/b ");
	assert_samples(NULL, "+9s", "5:0/a ");
	assert_fails(open_span("02:03Z", "02:04Z", &none), ERROR_OUTSIDE_SPAN, "gaps");
	assert_fails(open_span("03:00Z", NULL, &none), ERROR_OUTSIDE_SPAN, "it runs from");
	assert_fails(open_span("+9s", "+1s", &none), ERROR_ARGUMENT, "is empty");
	assert_fails(open_span("teatime", NULL, &none), ERROR_ARGUMENT, "is not a time");
}

/* Each sample as its seconds after two o'clock. The totals and the profile must agree. */
static void assert_public_samples(const char *since, const char *until, const char *expected)
{
	struct perfline_recording_options options = { sizeof(options), .since = since,
						      .until = until };
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	struct perfline_recording *recording;
	struct perfline_samples *samples;
	struct perfline_profile *profile;
	const struct perfline_sample *sample;
	uint64_t count = 0, first = 0, last = 0;

	assert_done(perfline_recording_open(test_path("kept"), &options, &recording));
	assert_done(perfline_samples_create(recording, NULL, &samples));
	while (assert_done(perfline_samples_next(samples, &sample)), sample) {
		last = perfline_sample_time(sample);
		first = count++ ? first : last;
		uint64_t after = perfline_recording_time_of_day(recording, last) - TWO_O_CLOCK;

		output_printf(&text, "%u ", (unsigned)(after / SECONDS(1)));
	}
	assert_string_equal(output_text(&text), expected);
	assert_int_equal(perfline_recording_sample_count(recording), count);
	assert_int_equal(perfline_recording_first_sample_time(recording), first);
	assert_int_equal(perfline_recording_last_sample_time(recording), last);
	assert_done(perfline_profile_create(recording, NULL, &profile));
	assert_int_equal(perfline_profile_sample_count(profile), count);
	perfline_profile_destroy(profile);
	perfline_samples_destroy(samples);
	perfline_recording_destroy(recording);
}

TEST(a_folder_is_a_public_recording_with_a_span_and_the_time_of_day)
{
	struct perfline_recording_options late = { sizeof(late), .since = "03:00Z" };
	struct perfline_recording *none;

	write_history();
	assert_public_samples(NULL, NULL, "5 15 65 85 305 ");
	/* The pieces at both ends are read, but have their samples outside. */
	assert_public_samples("2026-03-14T02:00:06Z", "02:01:25Z", "15 65 ");
	assert_public_samples("02:00:05Z", "+6s", "5 ");
	assert_public_samples("-4s", NULL, "");
	assert_refused(perfline_recording_open(test_path("kept"), &late, &none),
		       PERFLINE_ERROR_OUTSIDE_SPAN, "it runs from");
	assert_null(none);
}

TEST(more_pieces_are_read_than_stay_open)
{
	CLEANUP(output_deinit) struct output expected = OUTPUT_TO_MEMORY;

	for (unsigned i = 0; i < 80; i++) {
		write_piece((struct piece_story){ i + 1, SECONDS(100 + 10 * i),
						  TWO_O_CLOCK + SECONDS(10 * i), 1, true, "/a" });
		output_printf(&expected, "%u:0/a ", 10 * i + 5);
	}
	assert_samples(NULL, NULL, output_text(&expected));
}

TEST(the_time_of_day_survives_a_suspend_and_a_step_back)
{
	AUTO(recipe) struct recipe *recipe = recipe_create();
	AUTO(recording) struct recording *recording = NULL;
	CLEANUP(output_deinit) struct output steps = OUTPUT_TO_MEMORY;

	/* Asleep for an hour after 10 s, and set back by 5 s after 10 more. */
	piece_part_encode_anchor((struct clock_anchor){ SECONDS(110), TWO_O_CLOCK + SECONDS(3610) },
				 &steps);
	piece_part_encode_anchor((struct clock_anchor){ SECONDS(120), TWO_O_CLOCK + SECONDS(3615) },
				 &steps);
	assert_true(wall_clock_add(&recipe->header.clock,
				   (struct clock_anchor){ SECONDS(100), TWO_O_CLOCK }));
	recipe_sample(recipe, SECONDS(100), PID(7), TID(7), STACK(0x1100));
	part_encode_as_records(&(struct part){ PART_PIECE, PIECE_PART_VERSION,
					       (uint8_t *)steps.bytes, steps.size },
			       false, &recipe->records);
	recipe_sample(recipe, SECONDS(130), PID(7), TID(7), STACK(0x1100));
	assert_ok(
		recording_open(&(struct recording_options){ recipe_write(recipe), .since = "02:30Z",
							    .until = "03:00:17Z" },
			       &recording));
	vector_deinit(&recipe->header.clock.anchors);
	assert_int_equal(recording->chosen.first, SECONDS(110));
	assert_int_equal(recording->chosen.last, SECONDS(122) - 1);
	assert_int_equal(wall_clock_time_of_day(&recording->header.clock, SECONDS(130)),
			 TWO_O_CLOCK + SECONDS(3625));
}
