#include "analysis/weights/calls/pairing.h"

#include "support/test.h"

enum {
	A,
	B,
	C
};

struct scene {
	struct timeline *timeline;
	struct call_summary summary;
	struct pairing *pairing;
	struct moment moment;
};

static void scene_deinit(struct scene *scene)
{
	pairing_destroy(scene->pairing);
	summary_deinit(&scene->summary);
	timeline_destroy(scene->timeline);
}

#define SCENE(name)                                                              \
	CLEANUP(scene_deinit) struct scene name = { .summary.has_times = true }; \
	start(&(name))

static void start(struct scene *scene)
{
	struct when when = { 1, 7, 7 };
	uint32_t id;

	assert_ok(timeline_create(&scene->timeline));
	assert_ok(timeline_exec(scene->timeline, when, "p", IMAGE_EXEC_FLAGGED));
	assert_true(timeline_moment(scene->timeline, when, &scene->moment));
	assert_ok(pairing_create(&scene->summary, &scene->pairing));
	for (uint32_t function = A; function <= C; function++)
		assert_ok(summary_function(&scene->summary, function,
					   (struct called_function){ "f" }, &id));
}

#define STEP(kind, scene, time_, function_, ...)                                                   \
	assert_ok(                                                                                 \
		pairing_##kind((scene).pairing, &(struct step){ &(scene).moment, time_, function_, \
								.selected = true, __VA_ARGS__ }))

static void assert_function(const struct scene *scene, uint32_t id, uint64_t count, uint64_t total,
			    uint64_t own)
{
	const struct call_totals *totals = &scene->summary.functions.items[id].totals;

	assert_int_equal(totals->count, count);
	assert_int_equal(totals->total, total);
	assert_int_equal(totals->own, own);
}

TEST(a_recursion_counts_its_time_once)
{
	SCENE(scene);

	STEP(call, scene, 10, A, .stack = 900);
	STEP(call, scene, 20, B, .stack = 800);
	STEP(call, scene, 30, A, .stack = 700);
	STEP(return, scene, 45, A, .stack = 700);
	STEP(return, scene, 50, B, .stack = 800);
	STEP(return, scene, 110, A, .stack = 900);
	assert_ok(pairing_finish(scene.pairing, 200));
	assert_function(&scene, A, 2, 100, 85);
	assert_function(&scene, B, 1, 30, 15);
	assert_int_equal(function_percentile(&scene.summary.functions.items[A], 50), 15);
	assert_int_equal(function_percentile(&scene.summary.functions.items[A], 99), 100);
}

TEST(nothing_is_paired_across_the_start_or_a_loss)
{
	SCENE(scene);

	STEP(return, scene, 5, C, .stack = 900);
	STEP(call, scene, 10, A, .stack = 900);
	assert_ok(pairing_lose_track(scene.pairing, 20));
	STEP(return, scene, 30, A, .stack = 900);
	STEP(call, scene, 40, B, .stack = 900);
	assert_ok(pairing_finish(scene.pairing, 100));
	assert_int_equal(scene.summary.unpaired_returns, 2);
	assert_function(&scene, A, 1, 0, 0);
	assert_int_equal(scene.summary.functions.items[A].endings[ENDING_LOST], 1);
	assert_function(&scene, B, 1, 60, 60);
	assert_int_equal(scene.summary.functions.items[B].endings[ENDING_STILL_OPEN], 1);
}

TEST(a_call_above_an_open_one_shows_that_it_was_skipped)
{
	SCENE(scene);

	STEP(call, scene, 10, A, .stack = 900);
	STEP(call, scene, 20, B, .stack = 700);
	STEP(call, scene, 30, C, .stack = 800);
	STEP(return, scene, 35, C, .stack = 800);
	STEP(return, scene, 100, A, .stack = 900);
	assert_function(&scene, B, 1, 10, 10);
	assert_int_equal(scene.summary.functions.items[B].endings[ENDING_SKIPPED], 1);
	assert_function(&scene, A, 1, 90, 75);
}

TEST(tail_calls_in_a_circle_do_not_pile_up_and_return_together)
{
	SCENE(scene);

	STEP(call, scene, 10, A, .return_address = 0x500);
	for (uint64_t turn = 0; turn < 1000; turn++)
		STEP(tail_call, scene, 20 + turn, turn % 2 ? B : C, .stack = 0);
	assert_int_equal(scene.summary.functions.items[C].totals.count, 499);
	STEP(return, scene, 2010, B, .return_address = 0x500);
	assert_function(&scene, A, 1, 2000, 10);
	assert_int_equal(scene.summary.functions.items[B].endings[ENDING_RETURN], 500);
	assert_int_equal(scene.summary.functions.items[C].endings[ENDING_RETURN], 500);
}

TEST(a_jump_back_to_the_entry_is_no_call)
{
	SCENE(scene);

	STEP(call, scene, 10, A, .stack = 900, .may_be_loop = true);
	STEP(call, scene, 20, A, .stack = 900, .may_be_loop = true);
	STEP(return, scene, 30, A, .stack = 900);
	assert_function(&scene, A, 1, 20, 20);
}
