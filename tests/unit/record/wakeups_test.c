/* What the recorder writes of wake-ups, and hands on to the next piece, from records that this
 * machine's kernel may never send. */
#include "record/output/wakeups.h"

#include "format/parts/in_stream.h"
#include "format/parts/wakeups.h"
#include "record/output/pieces/switches.h"
#include "support/recipe.h"
#include "support/test.h"

enum {
	WAKING_ID = 99,
	NO_PROCESS = 5000000, /* above every pid */
	SLEEPER,
	CHILD,
};

struct waking_lab {
	struct recipe *recipe;
	const struct event *switches;
	const struct event *waking;
	struct recorder_options options;
	struct scope scope;
	struct plan plan;
	struct gaps gaps;
	struct record_encoder encoder;
	struct wakeup_writer writer;
};

static void waking_lab_deinit(struct waking_lab *lab)
{
	live_stage_destroy(lab->writer.stage);
	wakeup_writer_deinit(&lab->writer);
	output_deinit(&lab->encoder.batch);
	gaps_deinit(&lab->gaps);
	recipe_destroy(lab->recipe);
}

#define WAKING_LAB(name)                                           \
	CLEANUP(waking_lab_deinit) struct waking_lab name = { 0 }; \
	set_up_waking(&name)

static void set_up_waking(struct waking_lab *lab)
{
	struct event_attr attr = recipe_default_attr();

	lab->recipe = recipe_create();
	attr.config = WIRE_SOFTWARE_CONTEXT_SWITCHES;
	attr_set(&attr, ATTR_CONTEXT_SWITCH, true);
	lab->switches = recipe_event(lab->recipe, NULL, &attr);
	attr.type = WIRE_TYPE_TRACEPOINT;
	attr.config = WAKING_ID;
	attr.sample_type = (attr.sample_type & ~(uint64_t)WIRE_SAMPLE_CALLCHAIN) | WIRE_SAMPLE_RAW;
	lab->waking = recipe_event(lab->recipe, "sched:sched_waking", &attr);
	lab->recipe->event = lab->switches;
	lab->scope.kind = SCOPE_COMMAND;
	lab->plan = (struct plan){ &lab->options, &lab->scope,
				   .waking = { WAKING_ID, .woken_offset = 8 } };
	lab->encoder.batch = OUTPUT_TO_MEMORY;
	lab->writer = (struct wakeup_writer){ &lab->plan, &lab->gaps, &lab->encoder };
	assert_ok(live_stage_create(&(struct live_stage_options){ &lab->recipe->schema,
								  .no_arguments = true,
								  .unstored_events = 1 },
				    &lab->writer.stage));
	assert_ok(wakeup_writer_attach(&lab->writer));
	recipe_exec(lab->recipe, AT(10), SLEEPER, "p");
}

static void play(struct waking_lab *lab)
{
	struct output *records = &lab->recipe->records;

	assert_ok(live_stage_push(lab->writer.stage,
				  &(struct live_block){ records->bytes, records->size }));
	for (int round = 0; round < 2; round++)
		assert_ok(live_stage_end_round(lab->writer.stage));
}

/* One number of the last entry of that kind. */
static uint64_t last_written(const struct waking_lab *lab, uint64_t kind, size_t index)
{
	const uint8_t *bytes = (const uint8_t *)lab->encoder.batch.bytes;
	struct record_walk walk = { bytes, bytes + lab->encoder.batch.size, 1 };
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	struct part_records records = { 0 };
	struct recording_header header = { 0 };
	struct wakeups_entry entry = { 0 };
	uint64_t found = UINT64_MAX;
	struct raw_record raw;

	while (record_walk_next(&walk, &raw))
		assert_true(part_records_add(&records, raw.bytes + 8, raw.size - 8U));
	assert_ok(part_records_decode(&records, false, &arena, &header));
	vector_for_each(part, &header.parts) {
		struct cursor cursor = cursor_over(part->bytes, part->size, false);

		do {
			assert_ok(wakeups_part_decode(&cursor, &entry));
			if (entry.kind == kind)
				found = entry.numbers.items[index];
		} while (entry.kind);
	}
	vector_deinit(&entry.numbers);
	vector_deinit(&header.parts);
	vector_deinit(&records.bodies);
	return found;
}

/* As before Linux 6.2, where any waker is sampled. The child has exited at 40. */
static uint64_t source_of_a_wakeup_with_the_childs_pid(uint64_t time)
{
	WAKING_LAB(lab);
	const uint32_t fields[] = { 0, CHILD, SLEEPER };

	recipe_fork(lab.recipe, AT(20), SLEEPER, CHILD);
	recipe_switch_out(lab.recipe, AT(30), SLEEPER, SLEEPER, false);
	recipe_exit(lab.recipe, AT(40), CHILD, CHILD);
	lab.recipe->event = lab.waking;
	recipe_add_sample(lab.recipe,
			  &(struct sample){ recipe_origin(lab.recipe, time, CHILD, CHILD),
					    .raw = (const void *)fields,
					    .raw_size = sizeof(fields) });
	lab.recipe->event = lab.switches;
	recipe_switch_in(lab.recipe, time + 10, SLEEPER, SLEEPER);
	play(&lab);
	return last_written(&lab, WAKEUPS_WAKEUP,
			    offsetof(struct wakeup, source) / sizeof(uint64_t));
}

TEST(a_stranger_with_a_dead_childs_pid_wakes_from_outside)
{
	assert_int_equal(source_of_a_wakeup_with_the_childs_pid(AT(50)), WAKEUP_BY_THREAD);
	assert_int_equal(source_of_a_wakeup_with_the_childs_pid(60 * NS_PER_SECOND),
			 WAKEUP_FROM_OUTSIDE);
}

TEST(a_gap_that_has_grown_is_written_again)
{
	WAKING_LAB(lab);

	assert_true(vector_push(&lab.gaps.list, (struct gap){ 100, 200 }));
	play(&lab);
	vector_last(&lab.gaps.list)->last = 900;
	assert_ok(live_stage_end_round(lab.writer.stage));
	assert_int_equal(last_written(&lab, WAKEUPS_GAP, 1), 900);
}

TEST(a_late_still_is_not_carried_as_the_stack_of_the_next_wait)
{
	WAKING_LAB(lab);
	CLEANUP(last_switches_deinit) struct last_switches switches = { 0 };
	CLEANUP(output_deinit) struct output carried = OUTPUT_TO_MEMORY;
	struct output *records = &lab.recipe->records;
	struct raw_record raw;

	recipe_switch_out(lab.recipe, AT(100), SLEEPER, SLEEPER, false);
	recipe_switch_in(lab.recipe, AT(300), SLEEPER, SLEEPER);
	recipe_switch_out(lab.recipe, AT(400), SLEEPER, SLEEPER, false);
	play(&lab);
	recipe_add_sample(lab.recipe,
			  &(struct sample){ recipe_origin(lab.recipe, AT(200), SLEEPER, SLEEPER),
					    WIRE_MISC_USER | WIRE_MISC_STILL, 0x1000 });
	assert_ok(
		last_switches_note(&switches, &lab.recipe->schema, records->bytes, records->size));
	assert_ok(last_switches_carry(&switches, &lab.recipe->schema,
				      live_stage_model(lab.writer.stage), AT(500), NULL, &carried));
	struct record_walk walk = { (const uint8_t *)carried.bytes,
				    (const uint8_t *)carried.bytes + carried.size, 1 };

	assert_true(record_walk_next(&walk, &raw) && raw.type == WIRE_RECORD_SWITCH);
	assert_false(record_walk_next(&walk, &raw));
}
