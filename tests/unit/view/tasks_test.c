#include "view/tasks/tasks.h"

#include "support/story.h"
#include "support/test.h"

#define MS(milliseconds) (NS_PER_SECOND + (milliseconds)*NS_PER_MS)

/* A shell starts a compiler, which names a second thread. The pid then goes to another child. */
static struct recipe *small_build(void)
{
	struct recipe *recipe = recipe_create();

	recipe_exec(recipe, MS(0), PID(7), "sh");
	recipe_map(recipe, MS(0), PID(7), 0x1000, 0x2000, "/bin/sh");
	recipe_fork(recipe, MS(1), PID(7), PID(8));
	recipe_sample(recipe, MS(2), PID(8), TID(8), STACK(0x1100));
	recipe_exec(recipe, MS(3), PID(8), "cc");
	recipe_map(recipe, MS(3), PID(8), 0x1000, 0x2000, "/bin/cc");
	recipe_thread(recipe, MS(4), PID(8), TID(9));
	recipe_sample(recipe, MS(5), PID(8), TID(9), STACK(0x1100));
	recipe_rename(recipe, MS(6), PID(8), TID(9), "back\tend");
	recipe_sample(recipe, MS(7), PID(8), TID(9), STACK(0x1100));
	recipe_sample(recipe, MS(8), PID(8), TID(9), STACK(0x1100));
	recipe_exit(recipe, MS(9), PID(8), TID(9));
	recipe_exit(recipe, MS(10), PID(8), TID(8));
	recipe_fork(recipe, MS(11), PID(7), PID(8));
	recipe_sample(recipe, MS(12), PID(7), TID(7), STACK(0x1100));
	return recipe;
}

static char *tasks_of(struct recipe *recipe, struct filter filter,
		      void (*print)(const struct task_tree *, struct output *))
{
	AUTO(analysis) struct analysis *analysis = story_analysis(recipe, 2);
	CLEANUP(task_tree_deinit) struct task_tree tree = { 0 };
	struct output text = OUTPUT_TO_MEMORY;

	assert_ok(task_tree_init(&tree, analysis, &filter));
	print(&tree, &text);
	assert_non_null(output_text(&text));
	return text.bytes;
}

TEST(tasks_shows_images_and_names_with_their_samples)
{
	AUTO(recipe) struct recipe *recipe = small_build();
	AUTO_FREE char *text = tasks_of(recipe, (struct filter){ 0 }, task_tree_print);

	assert_contains(text,
			"   0.000000   >12.0 ms         1    image /bin/sh (exec, flagged)\n"
			"   0.001000    9.00 ms         4    process 8 cc\n"
			"   0.001000    2.00 ms         1      image /bin/sh (forked)\n"
			"   0.003000    7.00 ms         3      image /bin/cc (exec, flagged)\n"
			"   0.001000    9.00 ms         1      thread 8 cc\n"
			"   0.001000    2.00 ms         1        name sh\n"
			"   0.003000    7.00 ms         0        name cc (by exec)\n"
			"   0.004000    5.00 ms         3      thread 9 back\\tend\n"
			"   0.004000    2.00 ms         1        name cc\n"
			"   0.006000    3.00 ms         2        name back\\tend (renamed)\n"
			"   0.011000   >1.00 ms         0    process 8 sh\n");
	assert_contains(text, "3 processes, 4 threads, 5 samples.\n");
}

TEST(a_filter_leaves_out_processes_without_samples)
{
	AUTO(recipe) struct recipe *recipe = small_build();
	AUTO_FREE char *text = tasks_of(recipe, (struct filter){ .comms = "cc" }, task_tree_print);

	assert_contains(text, "Task\n   0.001000    9.00 ms         1  process 8 cc\n");
	assert_contains(text, "1 process, 2 threads, 1 sample.\n");
}

TEST(tasks_marks_an_inferred_exec)
{
	AUTO(recipe) struct recipe *recipe = recipe_create();
	struct event_attr attr = recipe_default_attr();

	attr_set(&attr, ATTR_COMM_EXEC, false);
	recipe_event(recipe, NULL, &attr);
	recipe_rename(recipe, 0, PID(7), TID(7), "sh");
	recipe_rename(recipe, MS(1), PID(7), TID(7), "ls");
	recipe_map(recipe, MS(2), PID(7), 0x1000, 0x2000, "/bin/ls");
	recipe_map(recipe, MS(3), PID(7), 0x3000, 0x4000, "/lib/ld-linux.so.2");
	recipe_sample(recipe, MS(4), PID(7), TID(7), STACK(0x1100));
	AUTO_FREE char *text = tasks_of(recipe, (struct filter){ 0 }, task_tree_print);
	AUTO_FREE char *json = tasks_of(recipe, (struct filter){ 0 }, task_tree_print_json);

	assert_contains(text, "image /bin/ls (exec, inferred)\n");
	assert_contains(text, "0 flagged, 1 inferred; 0 renames in doubt.\n");
	assert_contains(json,
			"\"origin\":\"exec_inferred\",\"start_time\":1001000000,\"end_time\":null,"
			"\"samples\":1");
}

TEST(a_long_chain_of_forks_needs_no_deep_stack)
{
	AUTO(recipe) struct recipe *recipe = recipe_create();

	for (int32_t pid = 1; pid < 20000; pid++)
		recipe_fork(recipe, AT(pid), pid, pid + 1);
	AUTO(analysis) struct analysis *analysis = story_analysis(recipe, 1);
	CLEANUP(task_tree_deinit) struct task_tree tree = { 0 };

	assert_ok(task_tree_init(&tree, analysis, &(struct filter){ 0 }));
	assert_int_equal(task_tree_process(&tree, vector_last(&tree.entries))->pid, 20000);
	assert_int_equal(vector_last(&tree.entries)->depth, tree.entries.count - 1);
}

TEST(a_process_tree_passes_over_hidden_nodes_and_lists_a_ring_once)
{
	/* 0 started 1, which is hidden, and 3. 1 started 2. 4 and 5 started each other. */
	const struct process_node nodes[] = {
		{ PROCESS_TREE_NONE }, { 0, .hidden = true }, { 1 }, { 0 }, { 5 }, { 4 },
	};
	const uint32_t order[] = { 3, 0, 1, 2, 4, 5 };
	const struct process_line expected[] = { { 0, 0 }, { 3, 1 }, { 2, 1 }, { 4, 0 }, { 5, 1 } };
	AUTO_VECTOR struct process_lines lines = { 0 };

	assert_ok(process_tree_list(nodes, ARRAY_SIZE(nodes), order, &lines));
	assert_int_equal(lines.count, ARRAY_SIZE(expected));
	assert_memory_equal(lines.items, expected, sizeof(expected));
}
