#include "proc/snapshot.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "support/test.h"
#include "support/tree.h"

#define SNAPSHOT CLEANUP(snapshot_deinit) struct snapshot
#define KERNEL_THREAD 0x208040

static const char maps[] =
	"00400000-00401000 r--p 00000000 fd:01 77                     /bin/app\n"
	"00401000-00405000 r-xp 00001000 fd:01 77                     /bin/app\n"
	"7f0000000000-7f0000001000 rwxp 00000000 00:00 0 \n"
	"7f0000001000-7f0000002000 r-xs 1ffffff000 103:1a 18446744073709551615 /a  b  (deleted)\n"
	"7ffc00000000-7ffc00021000 rw-p 00000000 00:00 0              [stack]\n"
	"7ffc00100000-7ffc00102000 r-xp 00000000 00:00 0              [vdso]\n"
	"ffffffffff600000-ffffffffff601000 --xp 00000000 00:00 0      [vsyscall]\n";

static struct error *try_taking(struct snapshot *snapshot, unsigned flags)
{
	CLEANUP(proc_close) struct proc proc = { -1 };

	TRY(proc_open(&proc, test_path("proc")));
	return snapshot_take(snapshot, &proc, NULL, flags);
}

static struct snapshot take(unsigned flags)
{
	struct snapshot snapshot = { 0 };

	assert_ok(try_taking(&snapshot, flags));
	return snapshot;
}

TEST(a_process_has_its_threads_mappings_and_arguments)
{
	tree_task((struct made_up_task){ 20, 0, 1, "app", .maps = maps, .arguments = "app||-v|" });
	tree_task((struct made_up_task){ 20, 100, 1, "late" });
	tree_task((struct made_up_task){ 20, 3, 1, "wrapped" });
	tree_file("", "proc/uptime");
	SNAPSHOT snapshot = take(0);
	const struct snapshot_process *app = snapshot.processes.items;

	assert_int_equal(snapshot.processes.count, 1);
	assert_int_equal(app->facts.parent, 1);
	assert_int_equal(app->thread_count, 3);
	assert_string_equal(app->threads[0].name, "wrapped");
	assert_string_equal(app->threads[1].name, "app");
	assert_int_equal(app->threads[2].tid, 100);
	assert_non_null(app->arguments[2]);
	assert_null(app->arguments[3]);
	assert_string_equal(app->arguments[1], "");
	assert_string_equal(app->arguments[2], "-v");
	assert_null(app->arguments[3]);

	assert_int_equal(app->mapping_count, 4);
	assert_int_equal(app->mappings[0].start, 0x401000);
	assert_int_equal(app->mappings[0].protection, PROT_READ | PROT_EXEC);
	assert_string_equal(app->mappings[1].path, "//anon");
	assert_string_equal(app->mappings[2].path, "/a  b  (deleted)");
	assert_true(app->mappings[2].shared);
	assert_int_equal(app->mappings[2].offset, 0x1ffffff000);
	assert_int_equal(app->mappings[2].major, 0x103);
	assert_int_equal(app->mappings[2].minor, 0x1a);
	assert_int_equal(app->mappings[2].inode, UINT64_MAX);
	assert_string_equal(app->mappings[3].path, "[vdso]");

	SNAPSHOT with_data = take(PROC_MAPS_DATA);

	assert_int_equal(with_data.processes.items[0].mapping_count, 6);
}

TEST(the_padding_of_a_title_is_no_arguments)
{
	static const struct {
		const char *bytes;
		size_t count;
	} cases[] = {
		{ "postgres: walwriter ||||||", 1 },
		{ "grep||", 2 },
		{ "/opt/my app/run|||", 3 },
		{ "my app||-v|", 3 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		tree_task((struct made_up_task){ 20 + (pid_t)i, 0, 1, "app", .maps = maps,
						 .arguments = cases[i].bytes });
	SNAPSHOT snapshot = take(0);

	assert_int_equal(snapshot.processes.count, ARRAY_SIZE(cases));
	vector_for_each(process, &snapshot.processes) {
		size_t count = 0;

		while (process->arguments[count])
			count++;
		assert_int_equal(count, cases[process->pid - 20].count);
	}
}

TEST(names_arrive_byte_for_byte)
{
	static const char *const names[] = {
		"",	     "a b) (c",	    ") Z 1 1 1 1 1 2",
		"  leading", "back\\slash", "x\nTgid:\t9",
		"ends\n",    "cut\xe2\x82", "kworker/u16:3-events_unbound_with_a_long_description",
	};

	for (int i = 0; i < (int)ARRAY_SIZE(names); i++) {
		tree_task((struct made_up_task){ 10 + i, 0, 5, names[i] });
		tree_task((struct made_up_task){ 10 + i, 50 + i, 5, names[i] });
	}
	SNAPSHOT snapshot = take(0);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct snapshot_process *process = &snapshot.processes.items[i];

		assert_string_equal(process->threads[0].name, names[i]);
		assert_string_equal(process->threads[1].name, names[i]);
		assert_int_equal(process->facts.parent, 5);
		assert_false(process->facts.leader_exited);
	}
}

TEST(only_a_kernel_thread_is_taken_for_one)
{
	static const char *const layouts[][2] = {
		{ "Threads:\t1\n", "Threads:\t2\n" },
		{ "Kthread:\t1\nThreads:\t1\n", "Kthread:\t0\nThreads:\t2\n" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		/* Reading these mappings would be an error. */
		tree_task((struct made_up_task){ 2, 0, 0, "kthreadd", .flags = KERNEL_THREAD,
						 .status_tail = layouts[i][0], .maps = "poison" });
		tree_task((struct made_up_task){ 30, 0, 1, "left", 'Z',
						 .status_tail = layouts[i][1] });
		tree_task((struct made_up_task){ 30, 31, 1, "dying" });
		tree_task((struct made_up_task){ 30, 32, 1, "lives", .maps = maps,
						 .arguments = "x|" });
		tree_task((struct made_up_task){ 40, 0, 2, "grouped", .groups = 65536,
						 .maps = maps });
		SNAPSHOT snapshot = take(0);
		const struct snapshot_process *processes = snapshot.processes.items;

		assert_true(processes[0].facts.is_kernel_thread);
		assert_false(processes[1].facts.is_kernel_thread);
		assert_true(processes[1].facts.leader_exited);
		assert_int_equal(processes[1].mapping_count, 4);
		assert_string_equal(processes[1].arguments[0], "x");
		assert_false(processes[2].facts.is_kernel_thread);
		assert_int_equal(processes[2].mapping_count, 4);
	}
}

TEST(any_file_may_vanish)
{
	static const char *const files[] = { "7/stat", "7/maps", "7/cmdline", "8/comm" };

	for (unsigned gone = 0; gone < 2U << ARRAY_SIZE(files); gone++) {
		tree_task((struct made_up_task){ 7, 0, 1, "a", .maps = maps, .arguments = "a|" });
		tree_task((struct made_up_task){ 7, 8, 1, "b" });
		tree_file("", "proc/9/status");
		for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
			if (!(gone >> i & 1))
				continue;
			/* A file is empty if its task goes between the open and the read. */
			const char *path = tree_file("", "proc/7/task/%s", files[i]);

			if (gone >> ARRAY_SIZE(files))
				assert_int_equal(unlink(path), 0);
		}
		SNAPSHOT snapshot = take(0);

		assert_int_equal(snapshot.skipped.vanished, 1 + (gone & 1));
		assert_int_equal(snapshot.processes.count, !(gone & 1));
		vector_for_each(process, &snapshot.processes) {
			assert_int_equal(process->mapping_count, gone & 2 ? 0 : 4);
			assert_int_equal(!process->arguments[0], !!(gone & 4));
			assert_int_equal(process->thread_count, gone & 8 ? 1 : 2);
		}
	}
}

TEST(what_may_not_be_read_is_counted)
{
	tree_task((struct made_up_task){ 7, 0, 1, "secret", .maps = maps });
	tree_task((struct made_up_task){ 8, 0, 1, "hidden", .maps = maps });
	tree_task((struct made_up_task){ 9, 0, 1, "open", .maps = maps });
	assert_int_equal(chmod(test_path("proc/7/task/7/maps"), 0), 0);
	assert_int_equal(chmod(test_path("proc/8/task/8/stat"), 0), 0);
	if (!access(test_path("proc/7/task/7/maps"), R_OK))
		skip();
	SNAPSHOT snapshot = take(0);

	assert_int_equal(snapshot.skipped.denied, 2);
	assert_int_equal(snapshot.processes.count, 2);
	assert_true(snapshot.processes.items[0].maps_denied);
	assert_int_equal(snapshot.processes.items[1].mapping_count, 4);
}

TEST(the_text_of_maps_has_quirks)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	struct stat literal;

	assert_int_equal(stat(tree_file("", "proc/7/task/7/root/literal\\012"), &literal), 0);
	output_string(&text, "1000-2000 r-xp 00000000 08:01 5 /new\\012line\n"
			     "1000-2000 r-xp 00000000 08:01 5 /repeated\n");
	output_printf(&text, "2000-3000 r-xp 00000000 08:01 %ju /literal\\012\n",
		      (uintmax_t)literal.st_ino);
	output_string(&text, "3000-4000 r-xp 00000000 00:00 0 [anon:jit]\n"
			     "4000-5000 r-xp 00000000 00:00 0\n"
			     "5000-6000 r-xp 00000000 08:01 6 /");
	output_repeat(&text, 'x', 5000);
	tree_task((struct made_up_task){ 7, 0, 1, "a", .maps = output_text(&text),
					 .arguments = "title without an end" });
	SNAPSHOT snapshot = take(0);
	const struct snapshot_process *process = snapshot.processes.items;
	const char *paths[] = { "/new\nline", "/literal\\012", "//anon", "//anon", "//toolong" };

	assert_int_equal(process->mapping_count, ARRAY_SIZE(paths));
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		assert_string_equal(process->mappings[i].path, paths[i]);
	assert_string_equal(process->arguments[0], "title without an end");
}

TEST(a_foreign_file_is_an_error)
{
	SNAPSHOT snapshot = { 0 };

	assert_fails(try_taking(&snapshot, 0), ERROR_NOT_FOUND, "cannot open");
	tree_task((struct made_up_task){ 7, 0, 1, "a", .maps = "2000-1000 r-xp 0 0:0 0\n" });
	assert_fails(try_taking(&snapshot, 0), ERROR_FORMAT, "mappings of process 7");
	tree_file("7 (a) S 1", "proc/7/task/7/stat");
	assert_fails(try_taking(&snapshot, 0), ERROR_FORMAT, "stat of process 7");
}
