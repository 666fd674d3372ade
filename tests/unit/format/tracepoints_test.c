#include "format/events/tracepoints.h"

#include <fcntl.h>

#include "base/file.h"
#include "support/recipe.h"
#include "support/seeds.h"
#include "support/test.h"

static const char format[] = "name: knock\nID: 41\nformat:\n"
			     "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
			     "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
			     "\tfield:char who[8];\toffset:8;\tsize:8;\tsigned:0;\n"
			     "\tfield:int times;\toffset:16;\tsize:4;\tsigned:1;\n\n"
			     "print fmt: \"who=%s times=%d\", REC->who, REC->times\n";

struct knock {
	uint16_t type;
	int32_t pid;
	char who[8];
	int32_t times;
};

static struct recording *open_with_tracepoint(const char *text, bool pipe)
{
	CLEANUP(output_deinit) struct output file = OUTPUT_TO_MEMORY;
	AUTO(recipe) struct recipe *recipe = recipe_create();
	struct event_attr attr = { WIRE_TYPE_TRACEPOINT, 41, .sample_type = WIRE_SAMPLE_RAW };

	recipe->pipe = pipe;
	recipe_event(recipe, "door:knock", &attr)->format = text;
	struct recording *recording = recipe_open(recipe);

	assert_ok(file_read_path(AT_FDCWD, test_path("perf.data"), SIZE_MAX, &file));
	test_seed("recording", file.bytes, file.size);
	test_seed("tracing_data", recording->header.tracing_data,
		  recording->header.tracing_data_size);
	return recording;
}

TEST(a_tracepoints_fields_are_printed_by_its_recorded_format)
{
	for (int pipe = 0; pipe < 2; pipe++) {
		CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
		AUTO(recording) struct recording *recording = open_with_tracepoint(format, pipe);
		AUTO(tracepoints) struct tracepoints *tracepoints = NULL;
		struct knock knock = { 41, 7, "a\nb", -3 };
		struct sample sample = { { recording->schema.events.items[0] },
					 .raw = (const uint8_t *)&knock,
					 .raw_size = sizeof(knock) };

		assert_string_equal(sample.origin.event->format, format);
		assert_ok(tracepoints_create(recording, &tracepoints));
		assert_true(tracepoints_print(tracepoints, &sample, &text));
		assert_string_equal(output_text(&text), "who=a\\nb times=-3");

		sample.raw_size--;
		assert_false(tracepoints_print(tracepoints, &sample, &text));
	}
}

TEST(a_tracepoint_without_a_format_gets_one_that_has_no_fields)
{
	AUTO(recording) struct recording *recording = open_with_tracepoint(NULL, false);

	assert_string_equal(recording->schema.events.items[0]->name, "door:knock");
	assert_contains(recording->schema.events.items[0]->format, "ID: 41\n");
}
