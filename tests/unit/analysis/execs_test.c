#include "support/story.h"
#include "support/test.h"

#define IN_KERNEL (RECIPE_KERNEL_START + 0x10)

/* Process 7 runs /bin/old, on a kernel that flags execs or on one before 3.16. */
static struct recipe *running_old(bool flags_execs)
{
	struct recipe *recipe = recipe_create();
	struct event_attr attr = recipe_default_attr();

	attr_set(&attr, ATTR_COMM_EXEC, flags_execs);
	recipe_event(recipe, NULL, &attr);
	recipe_map(recipe, AT(0), PID(7), 0x1000, 0x3000, "/bin/old");
	recipe_map(recipe, AT(0), PID(7), 0x9000, 0xa000, "[vdso]");
	recipe_rename(recipe, AT(0), PID(7), TID(7), "old");
	return recipe;
}

static void assert_execs(struct recipe *recipe, int flagged, int inferred, int doubtful)
{
	AUTO(analysis) struct analysis *analysis = story_analysis(recipe, 2);

	assert_int_equal(analysis->execs.flagged, flagged);
	assert_int_equal(analysis->execs.inferred, inferred);
	assert_int_equal(analysis->execs.doubtful, doubtful);
}

TEST(without_the_flag_a_comm_with_no_mappings_is_a_rename)
{
	AUTO(recipe) struct recipe *recipe = running_old(false);

	recipe_rename(recipe, AT(10), PID(7), TID(7), "renamed");
	recipe_sample(recipe, AT(11), PID(7), TID(7), STACK(0x2100));
	recipe_map(recipe, AT(12), PID(7), 0x5000, 0x6000, "/lib/renamed");
	assert_story(recipe, "renamed old+1100 1\n");
	assert_execs(recipe, 0, 0, 0);
}

TEST(without_the_flag_an_exec_is_known_by_what_it_maps)
{
	static const char *const evidence[][2] = {
		{ "/bin/dash", "/lib/ld-2.15.so" },
		{ "/bin/dash", "[vdso]" },
		{ "/bin/dash", "/system/bin/linker64" },
		{ "/bin/a-very-long-name-indeed", "//anon" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(evidence); i++) {
		AUTO(recipe) struct recipe *recipe = running_old(false);

		recipe_rename(recipe, AT(10), PID(7), TID(7), "a-very-long-nam");
		recipe_map(recipe, AT(11), PID(7), 0x1000, 0x2000, evidence[i][0]);
		recipe_map(recipe, AT(12), PID(7), 0x5000, 0x6000, evidence[i][1]);
		recipe_sample(recipe, AT(13), PID(7), TID(7), STACK(0x2100));
		assert_story(recipe, "a-very-long-nam [unknown]+2100 1\n");
		assert_execs(recipe, 0, 1, 0);
	}
}

TEST(a_rename_and_then_dlopen_is_in_doubt_and_keeps_its_mappings)
{
	AUTO(recipe) struct recipe *recipe = running_old(false);

	recipe_rename(recipe, AT(10), PID(7), TID(7), "plugin-host");
	recipe_map(recipe, AT(11), PID(7), 0x5000, 0x6000, "/lib/libplugin.so");
	recipe_sample(recipe, AT(12), PID(7), TID(7), STACK(0x2100));
	assert_story(recipe, "plugin-host old+1100 1\n");
	assert_execs(recipe, 0, 0, 1);
}

TEST(where_the_kernel_flags_execs_an_unflagged_comm_is_a_rename)
{
	AUTO(recipe) struct recipe *recipe = running_old(true);

	recipe_rename(recipe, AT(10), PID(7), TID(7), "plugin");
	recipe_map(recipe, AT(11), PID(7), 0x5000, 0x6000, "/lib/plugin");
	assert_execs(recipe, 0, 0, 0);
}

TEST(an_exec_whose_comm_was_lost_still_ends_the_image)
{
	AUTO(recipe) struct recipe *recipe = running_old(true);

	recipe_map(recipe, AT(5), PID(7), 0x7000, 0x8000, "/lib/libearlier.so");
	recipe_sample(recipe, AT(6), PID(7), TID(7), STACK(0x7100));
	recipe_lost(recipe, AT(10), 3);
	recipe_map(recipe, AT(11), PID(7), 0x1000, 0x2000, "/bin/new");
	recipe_map(recipe, AT(12), PID(7), 0x5000, 0x6000, "/lib/ld-linux.so.2");
	recipe_map(recipe, AT(13), PID(7), 0xb000, 0xc000, "[vdso]");
	recipe_sample(recipe, AT(14), PID(7), TID(7), STACK(0x1100, 0x2100));
	recipe_exec(recipe, AT(20), PID(7), "third");
	recipe_map(recipe, AT(21), PID(7), 0x1000, 0x2000, "/bin/third");
	recipe_map(recipe, AT(22), PID(7), 0xb000, 0xc000, "[vdso]");
	assert_story(recipe, "old libearlier.so+100 1\n"
			     "new new+100<[unknown]+2100 1\n");
	assert_execs(recipe, 1, 1, 0);
}

TEST(an_exec_that_two_events_tell_of_counts_once)
{
	AUTO(recipe) struct recipe *recipe = running_old(true);

	recipe_exec(recipe, AT(10), PID(7), "new");
	recipe_event(recipe, "second", NULL);
	recipe_exec(recipe, AT(11), PID(7), "new");
	assert_execs(recipe, 1, 0, 0);
}

TEST(samples_inside_execve_keep_their_caller_where_both_images_cover_it)
{
	AUTO(recipe) struct recipe *recipe = running_old(true);

	recipe_map(recipe, AT(0), PID(-1), RECIPE_KERNEL_START, UINT64_MAX,
		   "[kernel.kallsyms]_text");
	recipe_exec(recipe, AT(10), PID(7), "new");
	recipe_sample(recipe, AT(11), PID(7), TID(7), STACK(IN_KERNEL, 0x1100));
	recipe_map(recipe, AT(12), PID(7), 0x1000, 0x2000, "/bin/new");
	recipe_sample(recipe, AT(13), PID(7), TID(7), STACK(IN_KERNEL, 0x1100));
	recipe_map(recipe, AT(14), PID(7), 0xb000, 0xc000, "[vdso]");
	recipe_sample(recipe, AT(15), PID(7), TID(7), STACK(IN_KERNEL, 0x2100));
	recipe_map(recipe, AT(16), PID(7), 0x5000, 0x6000, "/lib/libc.so");
	recipe_sample(recipe, AT(17), PID(7), TID(7), STACK(IN_KERNEL, 0x1100, 0x2100));
	assert_story(recipe, "new [kernel.kallsyms]+ffff800000000010<old+100 2\n"
			     "new [kernel.kallsyms]+ffff800000000010<old+1100 1\n"
			     "new [kernel.kallsyms]+ffff800000000010<new+100<[unknown]+2100 1\n");
}
