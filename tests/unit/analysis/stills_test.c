/* Waits whose stacks were read from outside, and the owners of their mutexes. */
#include "format/parts/locks.h"
#include "format/parts/recorder.h"
#include "support/story.h"
#include "support/test.h"

struct hang {
	struct recipe *recipe;
	const struct event *switches;
	struct output recorder_part;
	struct output locks_part;
};

static void hang_deinit(struct hang *hang)
{
	recipe_destroy(hang->recipe);
	output_deinit(&hang->recorder_part);
	output_deinit(&hang->locks_part);
}

#define HANG(name, traits) CLEANUP(hang_deinit) struct hang name = start_hang(traits)

/* Process 7 ran before the recording, which lasts from 100 to 1100. */
static struct hang start_hang(uint32_t traits)
{
	struct hang hang = { recipe_create(), NULL, OUTPUT_TO_MEMORY, OUTPUT_TO_MEMORY };
	struct event_attr attr = recipe_default_attr();
	const struct recorder_part part = { traits | RECORDER_OFF_CPU | RECORDER_ATTACHED, 0, 100,
					    1100 };

	attr_set(&attr, ATTR_CONTEXT_SWITCH, true);
	recipe_event(hang.recipe, NULL, &attr);
	attr.config = WIRE_SOFTWARE_CONTEXT_SWITCHES;
	hang.switches = recipe_event(hang.recipe, NULL, &attr);
	recorder_part_encode(&part, &hang.recorder_part);
	recipe_part(hang.recipe,
		    &(struct part){ PART_RECORDER, RECORDER_PART_VERSION,
				    (uint8_t *)hang.recorder_part.bytes, hang.recorder_part.size });
	recipe_rename(hang.recipe, AT(0), PID(7), TID(7), "p");
	recipe_map(hang.recipe, AT(0), PID(7), 0x1000, 0x2000, "/p");
	return hang;
}

static void find_asleep(struct hang *hang, uint64_t time, uint64_t where, uint16_t misc)
{
	recipe_add_sample(hang->recipe,
			  &(struct sample){ recipe_origin(hang->recipe, time, PID(7), TID(7)),
					    WIRE_MISC_USER | WIRE_MISC_STILL | misc, where,
					    .period = 1,
					    .callchain = (uint64_t[]){ WIRE_CONTEXT_USER, where },
					    .callchain_length = 2 });
}

static struct profile *profile_of(struct hang *hang)
{
	AUTO(analysis) struct analysis *analysis = story_analysis(hang->recipe, 1);
	struct profile *profile = NULL;

	assert_ok(analysis_profile(analysis, &(struct aggregate_options){ 0 }, &profile));
	return profile;
}

TEST(a_still_gives_its_stack_to_the_whole_wait_and_to_no_other)
{
	HANG(hang, RECORDER_NO_WAIT_STACKS);

	find_asleep(&hang, AT(150), 0x100a, WIRE_MISC_INFERRED);
	recipe_switch_in(hang.recipe, AT(400), PID(7), TID(7));
	recipe_switch_out(hang.recipe, AT(400), PID(7), TID(7), false);
	recipe_switch_in(hang.recipe, AT(500), PID(7), TID(7));
	recipe_switch_out(hang.recipe, AT(500), PID(7), TID(7), false);
	find_asleep(&hang, AT(900), 0x100b, 0);
	assert_story(hang.recipe, "p p+a 300 blocked\n"
				  "p [unknown]+0 100 blocked\n"
				  "p p+b 600 blocked\n");
	AUTO(profile) struct profile *profile = profile_of(&hang);

	assert_int_equal(profile->notices.list.count, 2);
	assert_contains(profile->notices.list.items[0].message,
			"10.0% of the waiting time has no stack");
	assert_contains(profile->notices.list.items[1].message,
			"30.0% of the waiting time has an inferred stack");
}

TEST(a_still_does_not_replace_the_kernels_stack)
{
	HANG(hang, 0);

	recipe_sample(hang.recipe, AT(100), PID(7), TID(7), STACK(0x100a));
	recipe_switch_out(hang.recipe, AT(100), PID(7), TID(7), false);
	find_asleep(&hang, AT(150), 0x100b, 0);
	assert_story(hang.recipe, "p p+a 1000 blocked\n");
}

TEST(only_a_closed_cycle_of_stored_owners_is_told_as_a_deadlock)
{
	HANG(hang, 0);
	const struct lock_wait waits[] = {
		{ 200, 7, 20, 0xa0, 7 },
		{ 200 }, /* damage: no thread waits for itself */
		{ 200, 7, 7, 0xb0, 8, .deadlock = 7 },
		{ 200, 7, 8, 0xa0, 7, .deadlock = 7 },
		{ 300, 7, 30, 0xc0, 31, .deadlock = 30 },
		{ 300, 7, 31, 0xd0, 30, .deadlock = 30 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(waits); i++)
		lock_wait_encode(&waits[i], &hang.locks_part);
	/* The last entry is cut short. */
	recipe_part(hang.recipe,
		    &(struct part){ PART_LOCKS, LOCKS_PART_VERSION,
				    (uint8_t *)hang.locks_part.bytes, hang.locks_part.size - 1 });
	find_asleep(&hang, AT(150), 0x100a, 0);
	AUTO(profile) struct profile *profile = profile_of(&hang);

	assert_int_equal(profile->notices.list.count, 2);
	assert_contains(profile->notices.list.items[0].message, "mutexes is damaged");
	assert_string_equal(
		profile->notices.list.items[1].message,
		"deadlock in process 7: p (7) waits for a mutex held by thread (8), which waits for p (7)");
}

TEST(parts_of_a_newer_version_are_skipped_with_one_notice_for_each_kind)
{
	static const enum part_kind kinds[] = { PART_TASKS,   PART_MISSED,     PART_PIECE,
						PART_WAKEUPS, PART_LOCKS,      PART_NAME_GAPS,
						PART_THINNED, PART_ASKED_NAMES };
	HANG(hang, 0);

	for (size_t i = 0; i < 2 * ARRAY_SIZE(kinds); i++)
		recipe_part(hang.recipe,
			    &(struct part){ kinds[i / 2], 99, (const uint8_t *)"\377\377", 2 });
	find_asleep(&hang, AT(150), 0x100a, 0);
	AUTO(analysis) struct analysis *analysis = story_analysis(hang.recipe, 1);

	assert_int_equal(analysis->recording->notices.list.count, ARRAY_SIZE(kinds));
	vector_for_each(notice, &analysis->recording->notices.list)
		assert_contains(notice->message, "in a newer format, which was skipped");
	assert_story(hang.recipe, "p p+a 1000 blocked\n");
}
