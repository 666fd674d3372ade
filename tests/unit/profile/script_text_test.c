/* The text of perf script, in the widths that perf pads its fields to. */
#include "support/exchange.h"
#include "support/test.h"

#define CHAIN                                                        \
	"\n\t            1139 parse(int, char)+0x10 (/opt/my app)\n" \
	"\t            1050 main+0x9 (/opt/my app (deleted))\n\n"
#define LEAF "      55d0a0401139 parse(int, char)+0x10 (/opt/my app)\n"

static const struct head {
	const char *text;
	const char *comm;
	int32_t pid;
	int32_t tid;
	uint64_t weight;
	const char *event;
} heads[] = {
	{ "app  4242   100.001000:       2500 cpu-clock: ", "app", -1, 4242, 2500, "cpu-clock" },
	{ "Web Content 7 41/42 [003] 9.000000001: cycles:u: ", "Web Content 7", 41, 42, 1,
	  "cycles:u" },
	{ "db: K  41/42  [000] U      9.500000:          7 cycles: ", "db: K", 41, 42, 7,
	  "cycles" },
	{ "worker 2    3333333 cycles: ", "worker", -1, 2, 3333333, "cycles" },
	{ "#3 pool 17 1.000001: cycles: ", "#3 pool", -1, 17, 1, "cycles" },
	{ "a b cycles: ", "a b", -1, -1, 1, "cycles" },
	{ "              cc  7369 ", "cc", -1, 7369, 1, "samples" },
	{ ":-1    -1 [001] 5.000001: sched:sched_switch: prev_pid=0 ==> next_prio=120", ":-1", -1,
	  -1, 1, "sched:sched_switch" },
};

TEST(each_layout_of_perf_script_is_read_with_and_without_call_chains)
{
	for (size_t i = 0; i < 2 * ARRAY_SIZE(heads); i++) {
		const struct head *head = &heads[i / 2];
		CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

		for (int twice = 0; twice < 2; twice++)
			output_printf(&text, "%s%s", head->text, i % 2 ? LEAF : CHAIN);
		AUTO(profile) struct profile *profile = import_text(output_text(&text));
		const struct profile_row *row = profile->rows.items;
		const struct profile_label *label = profile_label_of(profile, row);

		assert_int_equal(profile->rows.count, 1);
		assert_int_equal(profile->notices.list.count, 0);
		assert_int_equal(row->weight, 2 * head->weight);
		assert_int_equal(row->depth, i % 2 ? 1 : 2);
		assert_string_equal(label->comm, head->comm);
		assert_int_equal(label->pid, head->pid);
		assert_int_equal(label->tid, head->tid);
		assert_string_equal(profile->events.items[label->event].name, head->event);
		assert_string_equal(profile_function_of(profile, *row->frames)->name,
				    "parse(int, char)");
		assert_string_equal(profile_object_of(profile, *row->frames)->name, "my app");
	}
}

TEST(pasted_text_of_perf_script_reads_as_clean_text)
{
	static const char *const texts[] = {
		"dd 1 2.000000: cycles:\n1139 read (/dd)\n1050 main (/dd)\n"
		"dd 1 2.000001: cycles:\n    1139 read (/dd)\n\n    1050 main (/dd)\n",
		"Results of run 3:\n# cmdline : perf record\r\n"
		"dd 1 2.000000: cycles:\n\t1139 read (/dd)\n  dd.c:3\n\t1050 main (/dd)\n  ??:0\n"
		"Failed to open /x, continuing without symbols\nLost 3 chunks, see:\n"
		"dd 1 2.000000: PERF_RECORD_COMM exec: dd:1/1\n"
		"dd 1 2.000001: cycles:\n\t1139 read (/dd)\n\t1050 main (/dd)",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		AUTO(profile) struct profile *profile = import_text(texts[i]);

		assert_folds_to(profile, "dd;main;read 2\n");
		assert_int_equal(profile->notices.list.count, i);
	}
}

TEST(the_frames_under_a_damaged_head_do_not_join_the_sample_before)
{
	static const char *const damaged[] = { "dd 1 2.00", "# dd 1 2.000001: cycles:" };

	for (size_t i = 0; i < ARRAY_SIZE(damaged); i++) {
		CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

		output_printf(&text,
			      "dd 1 2.000000: cycles:\n\t1139 read (/dd)\n\t1050 main (/dd)\n\n"
			      "%s\n\t1239 write (/dd)\n\t1050 main (/dd)\n\n",
			      damaged[i]);
		AUTO(profile) struct profile *profile = import_text(output_text(&text));

		assert_folds_to(profile, "dd;main;read 1\n");
		assert_int_equal(profile->notices.list.count, 1);
	}
}

TEST(frames_of_perf_script_keep_their_kind)
{
	AUTO(profile)
	struct profile *profile =
		import_text("a 1 2.000000: cycles:\n"
			    "\tffffffff81000010 sys_read+0x1 ([kernel.kallsyms])\n"
			    "\t            5e48 size+0x1 (inlined)\n"
			    "\t            5e48 main+0x899 (/a)\n"
			    "\t           27304 __libc_start_main_impl+0x84 (inlined)\n"
			    "\t            4410 [unknown] (/a)\n\n"
			    "a 1 2.000001: PERF_RECORD_LOST lost 12\n");
	const uint32_t *frames = profile->rows.items->frames;

	assert_int_equal(profile_object_of(profile, frames[0])->kind, CODE_KERNEL);
	assert_true(profile_function_of(profile, frames[1])->inlined);
	assert_string_equal(profile_object_of(profile, frames[1])->path, "/a");
	assert_false(profile_function_of(profile, frames[3])->inlined);
	assert_false(profile_function_of(profile, frames[4])->named);
	assert_int_equal(profile->lost_samples, 12);
}
