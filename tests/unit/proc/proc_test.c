#include "proc/proc.h"

#include <stdio.h>

#include "proc/cpus.h"
#include "proc/kernel.h"
#include "support/test.h"
#include "support/tree.h"

#define PROC CLEANUP(proc_close) struct proc

static struct proc open_tree(void)
{
	struct proc proc;

	tree_file("", "proc/uptime");
	assert_ok(proc_open(&proc, test_path("proc")));
	return proc;
}

#define assert_numbers(list, ...)                                               \
	do {                                                                    \
		const int expected[] = { __VA_ARGS__ };                         \
		assert_int_equal((list)->count, ARRAY_SIZE(expected));          \
		assert_memory_equal((list)->items, expected, sizeof(expected)); \
	} while (0)

TEST(a_name_cannot_pass_for_a_user_or_a_process)
{
	PROC proc = open_tree();
	AUTO_VECTOR struct pid_list pids = { 0 };
	struct proc_skipped skipped = { 0 };
	pid_t pid;

	tree_task((struct made_up_task){ 5, 0, 1, "Uid:\t1000\t1000", .user = 33 });
	tree_task((struct made_up_task){ 6, 0, 1, "\nTgid:\t9", .user = 1000, .groups = 3000 });
	tree_task((struct made_up_task){ 100, 0, 1, "b", .user = 1000 });
	tree_file("", "proc/8/gone");
	assert_ok(proc_list_user(&proc, 1000, &pids, &skipped));
	assert_numbers(&pids, 6, 100);
	assert_int_equal(skipped.vanished, 1);
	assert_ok(proc_process_of(&proc, 6, &pid));
	assert_int_equal(pid, 6);
	tree_file("Name:\tTgid:\nState:\tS\nSleepAVG:\t98%\nTgid:\t6\nPid:\t7\n", "proc/7/status");
	assert_ok(proc_process_of(&proc, 7, &pid));
	assert_int_equal(pid, 6);
	assert_fails(proc_process_of(&proc, 77, &pid), ERROR_NOT_FOUND, "there is no process 77");
}

TEST(a_directory_of_another_pid_namespace_is_noticed)
{
	CLEANUP(output_deinit) struct output status = OUTPUT_TO_MEMORY;
	PROC proc = open_tree();

	assert_false(proc_is_our_namespace(&proc));
	output_printf(&status, "Name:\tx\nTgid:\t%d\nGroups:\t", getpid());
	output_repeat(&status, '1', 20000);
	output_char(&status, '\n');
	tree_file(output_text(&status), "proc/self/status");
	assert_true(proc_is_our_namespace(&proc));

	output_printf(&status, "NSpid:\t%d\n", getpid());
	tree_file(output_text(&status), "proc/self/status");
	assert_true(proc_is_our_namespace(&proc));

	status.size--;
	for (int level = 0; level < 32; level++)
		output_printf(&status, "\t%d", getpid());
	output_char(&status, '\n');
	tree_file(output_text(&status), "proc/self/status");
	assert_false(proc_is_our_namespace(&proc));
}

TEST(a_cgroup_holds_those_below_it)
{
	PROC proc = open_tree();
	AUTO_VECTOR struct pid_list pids = { 0 };
	CLEANUP(output_deinit) struct output mounts = OUTPUT_TO_MEMORY;
	AUTO_CLOSE int fd = -1, by_path = -1, old = -1;

	assert_fails(proc_open_cgroup(&proc, "web", &fd), ERROR_NOT_FOUND, "mount -t cgroup2");
	tree_file("30\n0\n10\n", "v 2/web/cgroup.procs");
	tree_file("20\n10\n", "v 2/web/a/cgroup.procs");
	tree_file("", "v 2/web/removed/other");
	tree_file("99\n", "v 2/db/cgroup.procs");
	tree_file("44\n", "v1/web/cgroup.procs");
	output_printf(&mounts, "1 0 0:30 / %s\\0402 rw shared:4 - cgroup2 none rw\n",
		      test_path("v"));
	output_printf(&mounts, "2 0 0:31 / /cpu rw - cgroup none rw,cpu,name=perf_event\n");
	tree_file(output_text(&mounts), "proc/self/mountinfo");

	assert_ok(proc_open_cgroup(&proc, "/web", &fd));
	assert_ok(proc_list_cgroup(&proc, fd, &pids));
	assert_numbers(&pids, 10, 20, 30);
	assert_ok(proc_open_cgroup(&proc, test_path("v 2/db"), &by_path));
	assert_ok(proc_list_cgroup(&proc, by_path, &pids));
	assert_numbers(&pids, 99);
	assert_fails(proc_open_cgroup(&proc, "mail", &old), ERROR_NOT_FOUND, "v 2");

	output_printf(&mounts, "3 0 0:32 / %s rw - cgroup none rw,perf_event\n", test_path("v1"));
	tree_file(output_text(&mounts), "proc/self/mountinfo");
	assert_ok(proc_open_cgroup(&proc, "web", &old));
	assert_ok(proc_list_cgroup(&proc, old, &pids));
	assert_numbers(&pids, 44);
}

TEST(lists_of_cpus)
{
	static const char *const wrong[] = { "1,", ",1", "3-1", "1-", "-1", "a", "1 2", "1--2" };
	AUTO_VECTOR struct cpu_list cpus = { 0 };

	assert_ok(cpu_list_parse("7,0,2-4,3", &cpus));
	assert_numbers(&cpus, 0, 2, 3, 4, 7);
	assert_true(cpu_list_has(&cpus, 4));
	assert_false(cpu_list_has(&cpus, 5));
	assert_ok(cpu_list_parse("\n", &cpus));
	assert_int_equal(cpus.count, 0);
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		assert_fails(cpu_list_parse(wrong[i], &cpus), ERROR_ARGUMENT, "0,2-3");
	assert_fails(cpu_list_parse("0-4000000000", &cpus), ERROR_LIMIT, "65535");
	tree_file("0-383,512-895\n", "sys/devices/system/cpu/online");
	assert_ok(cpu_list_online(test_path("sys"), &cpus));
	assert_int_equal(cpus.count, 768);
}

TEST(the_kernels_text_is_found_at_the_head_of_kallsyms)
{
	static const struct {
		const char *symbols, *name;
		uint64_t address;
	} cases[] = {
		{ "0000000000000000 A fixed_percpu_data\nffffffff81000000 T startup_64\n"
		  "ffffffff81000000 T _stext\nffffffff81000000 T _text\n",
		  "_text", 0xffffffff81000000 },
		{ "c0100000 T _stext\nc0100010 t a_text\nc0200000 t _text\n", "_stext",
		  0xc0100000 },
		{ "0000000000000000 T _stext\n0000000000000000 T _text\n", NULL, 0 },
		{ "", NULL, 0 },
	};
	PROC proc = open_tree();
	struct kernel_text text;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		tree_file(cases[i].symbols, "proc/kallsyms");
		assert_ok(proc_kernel_text(&proc, &text));
		assert_string_equal(text.symbol ?: "none", cases[i].name ?: "none");
		assert_int_equal(text.address, cases[i].address);
	}
}

TEST(modules_and_settings)
{
	CLEANUP(kernel_modules_deinit) struct kernel_modules modules = { 0 };
	PROC proc = open_tree();
	int64_t value;

	assert_ok(proc_kernel_modules(&proc, &modules));
	tree_file("hidden 4096 0 - Live 0x0000000000000000\n"
		  "xfs 1982464 2 a,b, Live 0xffffffffc0a00000 (OE)\n",
		  "proc/modules");
	assert_ok(proc_kernel_modules(&proc, &modules));
	assert_int_equal(modules.list.count, 1);
	assert_string_equal(modules.list.items[0].name, "xfs");
	assert_int_equal(modules.list.items[0].size, 1982464);
	assert_int_equal(modules.list.items[0].address, 0xffffffffc0a00000);

	assert_false(proc_kernel_setting(&proc, "perf_event_paranoid", &value));
	tree_file("-1\n", "proc/sys/kernel/perf_event_paranoid");
	assert_true(proc_kernel_setting(&proc, "perf_event_paranoid", &value));
	assert_true(value == -1);
}

TEST(each_module_ends_at_the_next)
{
	CLEANUP(kernel_modules_deinit) struct kernel_modules modules = { 0 };
	PROC proc = open_tree();

	tree_file("newer 36864 0 - Live 0xffffffffc0004000\n"
		  "older 36864 0 - Live 0xffffffffc0000000\n",
		  "proc/modules");
	assert_ok(proc_kernel_modules(&proc, &modules));
	assert_string_equal(modules.list.items[0].name, "older");
	assert_int_equal(modules.list.items[0].size, 0x4000);
	assert_int_equal(modules.list.items[1].size, 36864);
}
