#include "format/parts/recorder.h"
#include "support/story.h"
#include "support/test.h"

struct scene {
	struct recipe *recipe;
	const struct event *clock;
	const struct event *switches;
	struct output part;
};

static void scene_deinit(struct scene *scene)
{
	recipe_destroy(scene->recipe);
	output_deinit(&scene->part);
}

#define SCENE(name, ...) CLEANUP(scene_deinit) struct scene name = start_scene(__VA_ARGS__)

/* Recorded from 100 to 1000. */
static struct scene start_scene(uint32_t traits)
{
	struct scene scene = { recipe_create(), .part = OUTPUT_TO_MEMORY };
	struct event_attr attr = recipe_default_attr();

	attr_set(&attr, ATTR_CONTEXT_SWITCH, true);
	scene.clock = recipe_event(scene.recipe, NULL, &attr);
	attr.config = WIRE_SOFTWARE_CONTEXT_SWITCHES;
	if (!(traits & RECORDER_NO_WAIT_STACKS))
		scene.switches = recipe_event(scene.recipe, NULL, &attr);
	scene.recipe->event = scene.clock;
	recorder_part_encode(&(struct recorder_part){ traits | RECORDER_OFF_CPU, 0, 100, 1000 },
			     &scene.part);
	recipe_part(scene.recipe, &(struct part){ PART_RECORDER, RECORDER_PART_VERSION,
						  (uint8_t *)scene.part.bytes, scene.part.size });
	return scene;
}

static void leave_cpu(struct scene *scene, uint64_t time, int32_t tid, uint64_t where,
		      bool preempted)
{
	if (scene->switches) {
		scene->recipe->event = scene->switches;
		recipe_sample(scene->recipe, time - 1, PID(7), tid, STACK(where));
		scene->recipe->event = scene->clock;
	}
	recipe_switch_out(scene->recipe, time, PID(7), tid, preempted);
}

/* On the CPU for 100 + 50 + 50, blocked for 200, runnable for 100, and blocked to the end. */
static void work_and_wait(struct scene *scene)
{
	recipe_exec(scene->recipe, AT(100), PID(7), "p");
	recipe_map(scene->recipe, AT(101), PID(7), 0x1000, 0x2000, "/p");
	recipe_sample(scene->recipe, AT(160), PID(7), TID(7), STACK(0x1001));
	leave_cpu(scene, AT(200), TID(7), 0x100a, false);
	recipe_switch_in(scene->recipe, AT(400), PID(7), TID(7));
	recipe_sample(scene->recipe, AT(420), PID(7), TID(7), STACK(0x1002));
	leave_cpu(scene, AT(450), TID(7), 0x100b, true);
	recipe_switch_in(scene->recipe, AT(550), PID(7), TID(7));
	leave_cpu(scene, AT(600), TID(7), 0x100c, false);
}

static void assert_filtered(struct scene *scene, struct aggregate_options options, const char *rows)
{
	AUTO(analysis) struct analysis *analysis = story_analysis(scene->recipe, 2);
	AUTO_FREE char *text = story_rows(analysis, &options);

	assert_string_equal(text, rows);
}

TEST(a_threads_spans_add_up_to_its_life)
{
	SCENE(scene, 0);

	work_and_wait(&scene);
	assert_story(scene.recipe, "p p+1 60\n"
				   "p p+a 200 blocked\n"
				   "p p+2 140\n"
				   "p p+b 100 runnable\n"
				   "p p+c 400 blocked\n");
	assert_filtered(&scene, (struct aggregate_options){ { .time_spent = TIME_SPENT_CPU } },
			"p p+1 60\np p+2 140\n");
}

TEST(a_wait_is_cut_at_the_edges_of_slices_and_of_a_chosen_time)
{
	SCENE(scene, 0);

	work_and_wait(&scene);
	assert_filtered(&scene,
			(struct aggregate_options){
				{ .times = "350ns,499ns", .time_spent = TIME_SPENT_WAITING } },
			"p p+a 50 blocked\np p+b 50 runnable\n");
	assert_filtered(
		&scene,
		(struct aggregate_options){ { .time_spent = TIME_SPENT_WAITING }, .slices = 2 },
		"p p+a 200 blocked\np p+b 100 runnable\np p+c 400 blocked\n");
	assert_filtered(
		&scene,
		(struct aggregate_options){ { .time_spent = TIME_SPENT_WAITING }, .slices = 3 },
		"p p+a 200 blocked\np p+b 100 runnable\np p+c 102 blocked\np p+c 298 blocked\n");
}

TEST(an_ordinary_users_waits_have_durations_and_a_notice)
{
	SCENE(scene, RECORDER_NO_WAIT_STACKS);
	AUTO(profile) struct profile *profile = NULL;

	work_and_wait(&scene);
	assert_story(scene.recipe, "p p+1 60\n"
				   "p [unknown]+0 600 blocked\n"
				   "p p+2 140\n"
				   "p [unknown]+0 100 runnable\n");
	AUTO(analysis) struct analysis *analysis = story_analysis(scene.recipe, 1);

	assert_ok(analysis_profile(analysis, &(struct aggregate_options){ 0 }, &profile));
	assert_contains(profile->notices.list.items[0].message, "no stacks");
}

TEST(attached_threads_wait_from_the_start_and_new_ones_from_their_birth)
{
	SCENE(scene, RECORDER_ATTACHED);

	recipe_thread(scene.recipe, AT(0), PID(7), TID(8));
	recipe_rename(scene.recipe, AT(0), PID(7), TID(8), "sleeper");
	recipe_rename(scene.recipe, AT(0), PID(7), TID(7), "main");
	recipe_switch_in(scene.recipe, AT(300), PID(7), TID(7));
	recipe_thread(scene.recipe, AT(400), PID(7), TID(9));
	recipe_rename(scene.recipe, AT(400), PID(7), TID(9), "brief");
	recipe_switch_in(scene.recipe, AT(430), PID(7), TID(9));
	recipe_exit(scene.recipe, AT(450), PID(7), TID(9));
	assert_story(scene.recipe, "main [unknown]+0 200 blocked\n"
				   "brief [unknown]+0 30 runnable\n"
				   "brief [unknown]+0 20\n"
				   "sleeper [unknown]+0 900 blocked\n"
				   "main [unknown]+0 700\n");
}
