#include "analysis/live/stage.h"

#include "analysis/live/clock.h"
#include "analysis/model/task_part.h"
#include "format/write/encode.h"
#include "record/output/encoder.h"
#include "support/recipe.h"
#include "support/test.h"

enum {
	FIRST_SHORT_LIVED = 100
};

struct bench {
	struct recipe *recipe;
	struct live_stage *stage;
	struct record_encoder encoder;
	struct recording_header header;
	struct output file;
	struct output story; /* "NAME:OBJECT " for each sample */
	size_t most_tasks;
	size_t retirements;
};

static struct error *append(void *context, const void *records, size_t size)
{
	output_bytes(&((struct bench *)context)->file, records, size);
	return NULL;
}

static struct error *on_sample(void *context, const struct model *model,
			       const struct live_sample *sample)
{
	const struct resolved_sample *resolved = &sample->resolved;
	struct bench *bench = context;
	struct object *object = address_location(resolved, &resolved->leaf).object;

	output_printf(&bench->story, "%s:%s ", resolved->moment.name,
		      object ? object_name(object) : "?");
	bench->most_tasks = MAX(bench->most_tasks, timeline_task_count(model->timeline));
	return NULL;
}

static struct error *on_retiring(void *context, UNUSED const struct model *model,
				 UNUSED uint64_t time)
{
	((struct bench *)context)->retirements++;
	return NULL;
}

static void set_up(struct bench *bench, struct event_attr attr, struct live_stage_options options)
{
	*bench = (struct bench){
		.recipe = recipe_create(),
		.encoder = { append, bench },
		.file = OUTPUT_TO_MEMORY,
		.story = OUTPUT_TO_MEMORY,
	};
	attr_set(&attr, ATTR_USE_CLOCKID, true);
	attr.clockid = CLOCK_MONOTONIC;
	recipe_event(bench->recipe, NULL, &attr);
	test_file("proc/version", "", 0);
	options.schema = &bench->recipe->schema;
	options.proc_path = test_path("proc");
	assert_ok(live_stage_create(&options, &bench->stage));
	assert_ok(live_stage_add_consumer(bench->stage,
					  &(struct live_consumer){ .sample = on_sample,
								   .retiring = on_retiring,
								   .context = bench }));
	assert_ok(record_encoder_attach(&bench->encoder, bench->stage));
}

static void tear_down(struct bench *bench)
{
	record_encoder_deinit(&bench->encoder);
	live_stage_destroy(bench->stage);
	recipe_destroy(bench->recipe);
	vector_deinit(&bench->header.build_ids);
	vector_deinit(&bench->header.parts);
	output_deinit(&bench->file);
	output_deinit(&bench->story);
}

#define BENCH CLEANUP(tear_down) struct bench
#define OPTIONS(...) ((struct live_stage_options){ .proc_path = NULL, __VA_ARGS__ })

static void push(struct bench *bench)
{
	struct output *records = &bench->recipe->records;

	assert_ok(live_stage_push(bench->stage,
				  &(struct live_block){ records->bytes, records->size }));
	records->size = 0;
}

static void end_round(struct bench *bench)
{
	push(bench);
	assert_ok(live_stage_end_round(bench->stage));
}

static void finish(struct bench *bench)
{
	CLEANUP(notices_deinit) struct notices notices = { 0 };

	push(bench);
	assert_ok(live_stage_finish(bench->stage));
	assert_ok(record_encoder_finish(&bench->encoder, bench->stage, &bench->header, &notices));
	assert_int_equal(notices.list.count, 0);
}

static struct record_walk walk_over(const struct output *output)
{
	const uint8_t *bytes = (const uint8_t *)output->bytes;

	return (struct record_walk){ bytes, bytes + output->size, 1 };
}

TEST(a_record_that_comes_a_round_late_still_takes_its_place)
{
	BENCH bench;
	struct raw_record raw;
	struct origin origin;
	uint64_t times = 0;

	set_up(&bench, recipe_default_attr(), OPTIONS());
	recipe_exec(bench.recipe, AT(1), PID(7), "old");
	recipe_map(bench.recipe, AT(2), PID(7), 0x1000, 0x2000, "/gone/old");
	recipe_sample(bench.recipe, AT(3), PID(7), TID(7), STACK(0x1100));
	recipe_sample(bench.recipe, AT(6), PID(7), TID(7), STACK(0x1100));
	end_round(&bench);
	recipe_exec(bench.recipe, AT(4), PID(7), "new");
	recipe_map(bench.recipe, AT(5), PID(7), 0x1000, 0x2000, "/gone/new");
	recipe_sample(bench.recipe, AT(7), PID(8), TID(8), STACK(0x1100));
	end_round(&bench);
	assert_string_equal(output_text(&bench.story), "old:old new:new ");
	finish(&bench);
	assert_string_equal(output_text(&bench.story), "old:old new:new :8:? ");

	for (struct record_walk walk = walk_over(&bench.file); record_walk_next(&walk, &raw);) {
		assert_true(origin_decode(&bench.recipe->schema, &raw, &origin));
		times = times * 10 + origin.time;
	}
	assert_int_equal(times, 1234567);
}

static void count_release(void *context)
{
	++*(int *)context;
}

TEST(a_block_is_released_once_its_last_record_has_gone)
{
	BENCH bench;
	int releases = 0;

	set_up(&bench, recipe_default_attr(), OPTIONS());
	recipe_sample(bench.recipe, AT(3), PID(7), TID(7), STACK(0x1100));
	struct live_block block = { bench.recipe->records.bytes, bench.recipe->records.size,
				    count_release, &releases };

	assert_ok(live_stage_push(bench.stage, &block));
	assert_ok(live_stage_end_round(bench.stage));
	assert_int_equal(releases, 0);
	assert_ok(live_stage_end_round(bench.stage));
	assert_int_equal(releases, 1);
	block.size -= 8;
	assert_fails(live_stage_push(bench.stage, &block), ERROR_FORMAT, "not whole");
	assert_int_equal(releases, 2);
}

static void set_arguments(const char *arguments, size_t size)
{
	test_file("proc/7/task/7/cmdline", arguments, size);
}

/* What a reader makes of the file: the arguments of each image, or "-". */
static void assert_arguments(struct bench *bench, const char *expected)
{
	const struct symbols_options options = { 0 };
	CLEANUP(model_deinit) struct model model = { 0 };
	CLEANUP(notices_deinit) struct notices notices = { 0 };
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	struct raw_record raw;
	struct record record;

	assert_ok(model_init(&model, &options));
	for (struct record_walk walk = walk_over(&bench->file); record_walk_next(&walk, &raw);) {
		if (raw.type == WIRE_RECORD_SAMPLE)
			continue;
		assert_true(record_decode(&bench->recipe->schema, &raw, &record));
		assert_ok(model_apply(&model, &record, NULL));
	}
	vector_for_each(part, &bench->header.parts) {
		if (part->kind == PART_TASKS)
			assert_ok(task_parts_load(part, 1, model.timeline, &notices));
	}
	for (size_t id = 0; id < timeline_image_count(model.timeline); id++) {
		const struct image *image = timeline_image(model.timeline, id);

		if (image->origin != IMAGE_RUNNING && image->process->pid < FIRST_SHORT_LIVED)
			output_printf(&text, "%s ", image->arguments ?: "-");
	}
	assert_string_equal(output_text(&text), expected);
	assert_int_equal(notices.list.count, 0);
}

TEST(arguments_go_to_the_image_that_ran_when_they_were_read)
{
	BENCH bench;

	set_up(&bench, recipe_default_attr(), OPTIONS());
	recipe_exec(bench.recipe, record_clock_now(clock_namespace_offset(0)) - 2, PID(7), "sh");
	uint64_t second_exec = record_clock_now(clock_namespace_offset(0)) - 1;

	set_arguments("python\0job", 11);
	push(&bench);
	recipe_exec(bench.recipe, second_exec, PID(7), "python");
	recipe_fork(bench.recipe, second_exec + 1, PID(7), PID(8));
	finish(&bench);
	assert_arguments(&bench, "- python python ");
}

TEST(arguments_are_awaited_while_the_exec_is_under_way)
{
	for (int hidden = 0; hidden <= 1; hidden++) {
		BENCH bench;

		set_up(&bench, recipe_default_attr(), OPTIONS(.no_arguments = hidden));
		set_arguments("", 0);
		recipe_exec(bench.recipe, record_clock_now(clock_namespace_offset(0)), PID(7),
			    "make");
		push(&bench);
		set_arguments("make", 5);
		finish(&bench);
		assert_arguments(&bench, hidden ? "- " : "make ");
	}
}

TEST(damaged_arguments_are_a_notice)
{
	const struct part parts[] = {
		{ PART_TASKS, TASK_PART_VERSION, (const uint8_t *)"\1\7\0\11ab", 6 },
		{ PART_TASKS, TASK_PART_VERSION, (const uint8_t *)"\1\7\0\2ab", 6 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		AUTO(timeline) struct timeline *timeline = NULL;
		CLEANUP(notices_deinit) struct notices notices = { 0 };

		assert_ok(timeline_create(&timeline));
		assert_ok(task_parts_load(&parts[i], 1, timeline, &notices));
		assert_int_equal(notices.list.count, 1);
		assert_contains(notices.list.items[0].message, "damaged");
	}
}

TEST(the_dead_are_retired)
{
	const int32_t processes = 12000;
	BENCH bench;

	set_up(&bench, recipe_default_attr(), OPTIONS(.no_arguments = true));
	recipe_exec(bench.recipe, AT(1), PID(7), "make");
	recipe_map(bench.recipe, AT(2), PID(7), 0x1000, 0x2000, "/gone/make");
	for (int32_t pid = 10; pid < processes; pid++) {
		uint64_t time = (uint64_t)pid * 10 * NS_PER_MS;

		bench.story.size = 0;
		recipe_fork(bench.recipe, time, PID(7), pid);
		recipe_sample(bench.recipe, time + 1, pid, pid, STACK(0x1100));
		recipe_exit(bench.recipe, time + 2, pid, pid);
		if (pid % 50 == 0)
			end_round(&bench);
	}
	finish(&bench);
	assert_true(bench.retirements > 0);
	assert_true(bench.most_tasks < (size_t)processes / 2);
	assert_null(strchr(output_text(&bench.story), '?'));
	assert_contains(output_text(&bench.story), "make:make");
}

/* Runs short-lived processes, 10 ms apart, until the stage has retired `count` times. */
static uint64_t churn(struct bench *bench, uint64_t time, size_t count)
{
	for (int32_t pid = FIRST_SHORT_LIVED; bench->retirements < count; pid++) {
		assert_true(pid < 100000);
		time += 10 * NS_PER_MS;
		recipe_fork(bench->recipe, time, PID(1), pid);
		recipe_exit(bench->recipe, time + 1, pid, pid);
		if (pid % 10 == 0)
			end_round(bench);
	}
	return time;
}

TEST(a_file_has_the_arguments_and_build_ids_of_what_was_retired)
{
	const struct build_id id = build_id_from_bytes("twenty bytes of an id", 20);
	BENCH bench;

	set_up(&bench, recipe_default_attr(), OPTIONS());
	uint64_t time = record_clock_now(clock_namespace_offset(0));
	struct record mapping = {
		.type = WIRE_RECORD_MMAP2,
		.misc = WIRE_MISC_USER,
		.origin = recipe_origin(bench.recipe, time + 1, PID(7), TID(7)),
		.mmap = { .pid = 7,
			  .tid = 7,
			  .start = 0x1000,
			  .length = 0x1000,
			  .path = "/gone/cc",
			  .executable = true,
			  .build_id = id },
	};

	set_arguments("cc", 3);
	test_file("proc/8/task/8/cmdline", "make", 5);
	recipe_exec(bench.recipe, time, PID(7), "cc");
	recipe_exec(bench.recipe, time, PID(8), "make");
	assert_true(record_encode(&bench.recipe->records, &mapping));
	recipe_sample(bench.recipe, time + 2, PID(7), TID(7), STACK(0x1100));
	push(&bench);
	time = record_clock_now(clock_namespace_offset(0)) + 1;
	recipe_exit(bench.recipe, time, PID(7), TID(7));
	churn(&bench, time, 6);
	finish(&bench);

	struct moment moment;

	assert_false(timeline_moment(live_stage_model(bench.stage)->timeline,
				     (struct when){ time, 7, 7 }, &moment));
	assert_arguments(&bench, "cc make ");
	assert_int_equal(bench.header.build_ids.count, 1);
	assert_string_equal(bench.header.build_ids.items[0].path, "/gone/cc");
	assert_true(build_id_equal(&bench.header.build_ids.items[0].id, &id));
}

TEST(a_task_that_has_just_exited_outlasts_a_retirement)
{
	BENCH bench;

	set_up(&bench, recipe_default_attr(), OPTIONS(.no_arguments = true));
	recipe_exec(bench.recipe, AT(1), PID(1), "init");
	recipe_map(bench.recipe, AT(2), PID(1), 0x1000, 0x2000, "/gone/init");
	uint64_t time = churn(&bench, AT(3), 1);
	int32_t last = FIRST_SHORT_LIVED + (int32_t)((time - AT(3)) / (10 * NS_PER_MS)) - 1;

	recipe_sample(bench.recipe, time + 2, last - 50, last - 50, STACK(0x1100));
	finish(&bench);
	assert_string_equal(output_text(&bench.story), "init:init ");
}

TEST(a_copy_of_the_stack_becomes_a_marked_callchain)
{
	struct event_attr attr = recipe_default_attr();
	uint64_t registers[64], kernel[] = { WIRE_CONTEXT_KERNEL, RECIPE_KERNEL_START };
	const uint8_t stack[64] = { 0 };

	if (!live_request_stacks(&attr, sizeof(stack)))
		skip();
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		registers[i] = 0x1101;
	BENCH bench;
	AUTO(recipe) struct recipe *file = recipe_create();

	set_up(&bench, attr, OPTIONS());
	struct sample sample = {
		.origin = recipe_origin(bench.recipe, AT(5), PID(7), TID(7)),
		.misc = WIRE_MISC_KERNEL,
		.ip = RECIPE_KERNEL_START,
		.callchain = kernel,
		.callchain_length = 2,
		.regs_abi = 2,
		.regs = registers,
		.stack = stack,
		.stack_size = sizeof(stack),
	};

	recipe_add_sample(bench.recipe, &sample);
	finish(&bench);

	struct record_walk walk = walk_over(&bench.file);
	const uint64_t chain[] = { kernel[0], kernel[1], WIRE_CONTEXT_USER, 0x1101 };
	struct raw_record raw;

	live_describe_output(&attr);
	assert_false(attr.sample_type & (WIRE_SAMPLE_REGS_USER | WIRE_SAMPLE_STACK_USER));
	recipe_event(file, NULL, &attr);
	assert_true(record_walk_next(&walk, &raw) && sample_decode(&file->schema, &raw, &sample));
	assert_int_equal(sample.callchain_length, ARRAY_SIZE(chain));
	assert_memory_equal(sample.callchain, chain, sizeof(chain));
	assert_int_equal(sample.stack_end, STACK_END_NO_RULE);
}
