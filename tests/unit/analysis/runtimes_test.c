/* A made-up runtime, from the live stage through a file to a profile. */
#include "analysis/live/runtimes/runtime.h"

#include "analysis/aggregate/aggregate.h"
#include "analysis/live/stage.h"
#include "record/output/encoder.h"
#include "support/elf_builder.h"
#include "support/recipe.h"
#include "support/test.h"
#include "unit/api/public.h"
#include "view/annotate/listing.h"

enum {
	START = 0x400000,
	EVALUATE = START + 0x10, /* stands for line 12 of work() */
	HELPER = START + 0x20, /* the interpreter's own */
	LIBRARY = 0x9000000,
};

static bool recognise(struct object *object)
{
	return !strcmp(object_name(object), "python");
}

static struct error *create(UNUSED struct runtime_image *image)
{
	return NULL;
}

static void destroy(UNUSED struct runtime_image *image)
{
}

static struct error *add_frames(struct runtime_image *image, struct runtime_stack *stack)
{
	const struct runtime_frame work = { LANGUAGE_PYTHON, "_Reader.work", "/app.py", 10, 12 };

	vector_for_each(at, &stack->addresses) {
		at->is_interpreter = at->address == HELPER;
		if (at->address == EVALUATE)
			TRY(symbols_runtime_address(image->symbols, &work, &at->address));
	}
	stack->thread_name = "a name of more than 15 bytes";
	return NULL;
}

static const struct runtime_ops made_up = { LANGUAGE_PYTHON, recognise, create, destroy,
					    add_frames };

static struct error *append(void *file, const void *records, size_t size)
{
	output_bytes(file, records, size);
	return NULL;
}

/* Replaces the recipe's records by what the recorder makes of them, and writes the file. */
static const char *record(struct recipe *recipe)
{
	struct output file = OUTPUT_TO_MEMORY;
	CLEANUP(notices_deinit) struct notices notices = { 0 };
	AUTO(live_stage) struct live_stage *stage = NULL;
	CLEANUP(record_encoder_deinit) struct record_encoder encoder = { append, &file };
	const struct live_stage_options options = {
		.schema = &recipe->schema,
		.runtimes = (const struct runtime_ops *const[]){ &made_up, NULL },
		.proc_path = test_path("proc"),
	};

	test_file("proc/version", "", 0);
	assert_ok(live_stage_create(&options, &stage));
	assert_ok(record_encoder_attach(&encoder, stage));
	assert_ok(live_stage_push(
		stage, &(struct live_block){ recipe->records.bytes, recipe->records.size }));
	assert_ok(live_stage_finish(stage));
	assert_ok(record_encoder_finish(&encoder, stage, &recipe->header, &notices));
	output_deinit(&recipe->records);
	recipe->records = file;
	return recipe_write(recipe);
}

/* Each row as "THREAD: FRAME FRAME; ", leaf first. Native frames go by their offset. */
static void assert_rows(const char *path, bool interpreter_frames, bool stacks,
			const char *expected)
{
	const struct analysis_options opening = {
		.recording.path = path,
		.symbols.interpreter_frames = interpreter_frames,
	};
	const struct aggregate_options options = { .stacks = stacks, .lines = true };
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	AUTO(analysis) struct analysis *analysis = NULL;
	AUTO(profile) struct profile *profile = NULL;

	assert_ok(analysis_open(&opening, &analysis));
	assert_ok(analysis_profile(analysis, &options, &profile));
	vector_for_each(row, &profile->rows) {
		output_printf(&text, "%s:", profile_label_of(profile, row)->comm);
		for (const uint32_t *id = row->frames; id < row->frames + row->depth; id++) {
			const struct profile_frame *frame = &profile->frames.items[*id];

			if (profile_object_of(profile, *id)->kind == CODE_PYTHON)
				output_printf(&text, " %s@%s:%u",
					      profile_function_of(profile, *id)->name, frame->file,
					      frame->line);
			else
				output_printf(&text, " %jx", (uintmax_t)frame->offset);
		}
		output_string(&text, "; ");
	}
	assert_string_equal(output_text(&text), expected);
}

static struct recipe *start_interpreter(void)
{
	struct recipe *recipe = recipe_create();

	recipe_exec(recipe, AT(1), PID(7), "python");
	recipe_map(recipe, AT(2), PID(7), START, START + 0x1000,
		   built_program("python", NULL, "main"));
	recipe_map(recipe, AT(3), PID(7), LIBRARY, LIBRARY + 0x1000, "/gone/libz.so");
	return recipe;
}

#define THREAD "a name of more than 15 bytes:"
#define WORK " _Reader.work@/app.py:12"

TEST(an_interpreters_frames_fold_into_the_function_that_they_work_for)
{
	AUTO(recipe) struct recipe *recipe = start_interpreter();

	recipe_sample(recipe, AT(4), PID(7), TID(7), STACK(HELPER, EVALUATE, LIBRARY + 0x31));
	recipe_sample(recipe, AT(5), PID(7), TID(7), STACK(LIBRARY + 0x40, HELPER, EVALUATE));
	const char *path = record(recipe);

	assert_rows(path, false, true, THREAD WORK " 30; " THREAD " 40" WORK "; ");
	assert_rows(path, false, false, THREAD WORK "; " THREAD " 40; ");
	assert_rows(path, true, true, THREAD " 20" WORK " 30; " THREAD " 40 1f" WORK "; ");
	assert_rows(path, true, false, THREAD " 20; " THREAD " 40; ");
}

static void assert_is_work(const struct perfline_frame *frame)
{
	assert_int_equal(perfline_frame_language(frame), PERFLINE_LANGUAGE_PYTHON);
	assert_string_equal(perfline_frame_function(frame), "_Reader.work");
	assert_string_equal(perfline_frame_file(frame), "/app.py");
	assert_int_equal(perfline_frame_line(frame), 12);
}

TEST(a_public_frame_of_a_runtime_has_its_language_file_and_line)
{
	AUTO(recipe) struct recipe *recipe = start_interpreter();
	struct perfline_samples_options listing = { sizeof(listing), PERFLINE_FRAME_LINES };
	struct perfline_profile_options summing = { sizeof(summing),
						    .frame_flags = PERFLINE_FRAME_LINES };
	struct perfline_recording *recording;
	struct perfline_samples *samples;
	struct perfline_profile *profile;
	const struct perfline_sample *sample;

	recipe_sample(recipe, AT(5), PID(7), TID(7), STACK(LIBRARY + 0x40, HELPER, EVALUATE));
	assert_done(perfline_recording_open(record(recipe), NULL, &recording));
	assert_done(perfline_samples_create(recording, &listing, &samples));
	assert_done(perfline_samples_next(samples, &sample));
	assert_int_equal(perfline_frame_language(perfline_sample_frame_at(sample, 0)),
			 PERFLINE_LANGUAGE_NONE);
	assert_is_work(perfline_sample_frame_at(sample, 1));
	assert_done(perfline_profile_create(recording, &summing, &profile));
	assert_is_work(perfline_stack_frame_at(perfline_profile_stack_at(profile, 0), 1));
	perfline_profile_destroy(profile);
	perfline_samples_destroy(samples);
	perfline_recording_destroy(recording);
}

TEST(a_stack_too_deep_for_a_record_is_cut_and_keeps_its_sample)
{
	AUTO(recipe) struct recipe *recipe = start_interpreter();
	uint64_t stack[UNWINDING_MAX_DEPTH];

	for (size_t i = 0; i < ARRAY_SIZE(stack); i++)
		stack[i] = i % 2 ? EVALUATE : HELPER;
	recipe_sample(recipe, AT(4), PID(7), TID(7), stack, ARRAY_SIZE(stack));
	assert_rows(record(recipe), false, false, THREAD WORK "; ");
}

TEST(a_runtime_goes_with_a_fork_and_ends_at_an_exec)
{
	AUTO(recipe) struct recipe *recipe = start_interpreter();

	recipe_fork(recipe, AT(4), PID(7), PID(8));
	recipe_sample(recipe, AT(5), PID(8), TID(8), STACK(EVALUATE));
	recipe_exec(recipe, AT(6), PID(8), "other");
	recipe_map(recipe, AT(7), PID(8), START, START + 0x1000, "/gone/other");
	recipe_sample(recipe, AT(8), PID(8), TID(8), STACK(EVALUATE));
	assert_rows(record(recipe), false, true, THREAD WORK "; other: 10; ");
}

TEST(annotate_shows_a_runtimes_function_from_its_declaration_on)
{
	static const char source[] = "\n\n\n\n\n\n\n\nabove\ndef work():\n  x = 1\n  x += 2\n";
	AUTO(recipe) struct recipe *recipe = start_interpreter();
	AUTO(analysis) struct analysis *analysis = NULL;
	AUTO(profile) struct profile *profile = NULL;
	AUTO_VECTOR struct annotate_choices choices = { 0 };
	CLEANUP(annotation_deinit) struct annotation annotation = { 0 };
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	const struct annotate_options options = { (const char *const[]){ test_path("") }, 1 };

	test_file("app.py", source, strlen(source));
	recipe_sample(recipe, AT(4), PID(7), TID(7), STACK(HELPER, EVALUATE));
	assert_ok(analysis_open(&(struct analysis_options){ .recording.path = record(recipe) },
				&analysis));
	assert_ok(analysis_profile(analysis, &(struct aggregate_options){ 0 }, &profile));
	assert_ok(annotate_choose(profile, analysis->model.symbols, "work", 0, 0, &choices));
	assert_ok(annotation_init(&annotation, choices.items, &options));
	assert_ok(annotation_print(&annotation, &options, &text));
	assert_contains(output_text(&text), "Source\n"
					    "                      10  def work():\n"
					    "                      11    x = 1\n"
					    " 100.00%       1      12    x += 2\n");
	assert_int_equal(annotation.notices.list.count, 0);
}

TEST(a_function_has_one_address_and_a_namesake_another)
{
	struct runtime_frame frame = { LANGUAGE_JAVA, "run", "A.java", 3, 4 };
	uint64_t addresses[4];

	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++) {
		AUTO(symbols) struct symbols *symbols = NULL;

		frame.line = i == 2 ? 1 << RUNTIME_LINE_BITS : 4;
		frame.declared_line = i == 3 ? 2 : 3;
		assert_ok(symbols_create(&(struct symbols_options){ 0 }, &symbols));
		assert_ok(symbols_add_runtime(symbols, LANGUAGE_JAVA));
		assert_ok(symbols_runtime_address(symbols, &frame, &addresses[i]));
		assert_int_equal(runtime_address_language(addresses[i]), LANGUAGE_JAVA);
	}
	assert_true(addresses[1] == addresses[0]);
	assert_true(addresses[2] == addresses[0] - 4);
	assert_true(addresses[3] != addresses[0]);
}
