#include "support/test.h"
#include "timeline/timeline.h"

#define TIMELINE(name) AUTO(timeline) struct timeline *name = new_timeline()
#define WHEN(time, pid, tid) ((struct when){ time, pid, tid })

static struct timeline *new_timeline(void)
{
	struct timeline *timeline;

	assert_ok(timeline_create(&timeline));
	return timeline;
}

static void exec_at(struct timeline *timeline, uint64_t time, int32_t pid, const char *name)
{
	assert_ok(timeline_exec(timeline, WHEN(time, pid, pid), name, IMAGE_EXEC_FLAGGED));
}

static void map_at(struct timeline *timeline, uint64_t time, int32_t pid, uint64_t start,
		   uint64_t end, const char *path)
{
	struct mapping mapping = { start, end, .path = path, .executable = true };

	assert_ok(timeline_map(timeline, WHEN(time, pid, pid), &mapping));
}

static struct moment at(const struct timeline *timeline, uint64_t time, int32_t pid, int32_t tid)
{
	struct moment moment;

	assert_true(timeline_moment(timeline, WHEN(time, pid, tid), &moment));
	assert_true(moment.from <= time && time < moment.until);
	return moment;
}

static const char *path_at(struct moment moment, uint64_t address)
{
	const struct mapping *mapping = space_find(moment.space, address);

	return mapping ? mapping->path : "nothing";
}

TEST(rename_keeps_mappings)
{
	TIMELINE(timeline);

	exec_at(timeline, 10, 7, "chrome");
	map_at(timeline, 11, 7, 0x1000, 0x2000, "/opt/chrome");
	assert_ok(timeline_rename(timeline, WHEN(20, 7, 7), "CrBrowserMain", false));

	assert_string_equal(at(timeline, 19, 7, 7).name, "chrome");
	assert_int_equal(at(timeline, 19, 7, 7).until, 20);
	assert_string_equal(at(timeline, 20, 7, 7).name, "CrBrowserMain");
	assert_string_equal(path_at(at(timeline, 25, 7, 7), 0x1800), "/opt/chrome");
	assert_ptr_equal(at(timeline, 15, 7, 7).image, at(timeline, 25, 7, 7).image);
}

TEST(exec_starts_an_empty_space)
{
	TIMELINE(timeline);

	exec_at(timeline, 10, 7, "sh");
	map_at(timeline, 11, 7, 0x1000, 0x2000, "/bin/sh");
	exec_at(timeline, 20, 7, "ls");

	assert_string_equal(path_at(at(timeline, 19, 7, 7), 0x1800), "/bin/sh");
	assert_string_equal(path_at(at(timeline, 20, 7, 7), 0x1800), "nothing");
	assert_ptr_equal(at(timeline, 19, 7, 7).task, at(timeline, 20, 7, 7).task);
}

TEST(a_child_keeps_what_its_parent_maps_over_in_the_same_instant)
{
	TIMELINE(timeline);

	map_at(timeline, 10, 7, 0x1000, 0x4000, "/old");
	assert_ok(timeline_fork(timeline, WHEN(10, 8, 8), 7, 7, true));
	map_at(timeline, 10, 7, 0x2000, 0x3000, "/new");

	assert_string_equal(path_at(at(timeline, 11, 8, 8), 0x2800), "/old");
	assert_string_equal(path_at(at(timeline, 11, 7, 7), 0x2800), "/new");
	assert_int_equal(space_find(at(timeline, 11, 7, 7).space, 0x3800)->offset, 0x2000);
}

TEST(a_process_outlives_its_leader_and_a_worker_can_exec)
{
	TIMELINE(timeline);

	exec_at(timeline, 10, 7, "server");
	map_at(timeline, 11, 7, 0x1000, 0x2000, "/server");
	assert_ok(timeline_fork(timeline, WHEN(12, 7, 8), 7, 7, true));
	assert_ok(timeline_exit(timeline, WHEN(20, 7, 7)));
	exec_at(timeline, 30, 7, "next");

	struct moment worker = at(timeline, 25, 7, 8), after = at(timeline, 35, 7, 7);

	assert_string_equal(path_at(worker, 0x1800), "/server");
	assert_int_equal(worker.task->end, 30);
	assert_ptr_equal(after.task->process, worker.task->process);
	assert_ptr_equal(after.task->creator, worker.task);
	assert_true(after.task->process->end == TIME_NEVER);
	assert_string_equal(after.name, "next");
}

TEST(a_pid_is_reused_though_its_exit_was_lost)
{
	TIMELINE(timeline);

	exec_at(timeline, 5, 1, "init");
	exec_at(timeline, 10, 7, "first");
	map_at(timeline, 11, 7, 0x1000, 0x2000, "/first");
	assert_ok(timeline_fork(timeline, WHEN(20, 7, 7), 1, 1, true));
	assert_ok(timeline_fork(timeline, WHEN(30, 1, 7), 1, 1, true));

	assert_string_equal(at(timeline, 15, 7, 7).name, "first");
	assert_int_equal(at(timeline, 15, 7, 7).task->process->end, 20);
	assert_string_equal(at(timeline, 25, 7, 7).name, "init");
	assert_string_equal(path_at(at(timeline, 25, 7, 7), 0x1800), "nothing");
	assert_int_equal(at(timeline, 25, 7, 7).task->process->end, 30);
	assert_int_equal(at(timeline, 35, 1, 7).task->process->pid, 1);
}

TEST(a_dying_thread_without_a_tid_keeps_its_process)
{
	TIMELINE(timeline);

	map_at(timeline, 11, 7, 0x1000, 0x2000, "/program");
	assert_ok(timeline_exit(timeline, WHEN(20, 7, 7)));
	assert_ok(timeline_sight(timeline, WHEN(21, 7, -1)));

	assert_string_equal(at(timeline, 21, 7, -1).name, ":-1");
	assert_string_equal(path_at(at(timeline, 21, 7, -1), 0x1800), "/program");
	assert_int_equal(at(timeline, 21, 7, -1).task->process->end, 20);
}

TEST(a_thread_that_was_scanned_after_its_birth_is_one_task)
{
	TIMELINE(timeline);

	assert_ok(timeline_fork(timeline, WHEN(0, 7, 7), 9, 9, false));
	assert_ok(timeline_rename(timeline, WHEN(0, 7, 7), "main", false));
	assert_ok(timeline_fork(timeline, WHEN(0, 7, 8), 7, 7, false));
	assert_ok(timeline_rename(timeline, WHEN(0, 7, 8), "late", false));
	assert_ok(timeline_fork(timeline, WHEN(0, 9, 9), 1, 1, false));
	assert_ok(timeline_fork(timeline, WHEN(10, 7, 8), 7, 7, true));
	assert_ok(timeline_rename(timeline, WHEN(20, 7, 8), "late", false));
	timeline_settle(timeline);

	assert_int_equal(timeline_task_count(timeline), 3);
	assert_string_equal(at(timeline, 15, 7, 8).name, "main");
	assert_string_equal(at(timeline, 25, 7, 8).name, "late");
	assert_int_equal(at(timeline, 25, 7, 8).task->process->parent->pid, 9);
}

TEST(retiring_keeps_only_what_is_in_reach)
{
	TIMELINE(timeline);
	AUTO(timeline) struct timeline *remainder = NULL;

	exec_at(timeline, 1, 7, "make");
	map_at(timeline, 2, 7, 0x1000, 0x2000, "/make");
	for (int32_t pid = 100; pid < 200; pid++) {
		assert_ok(timeline_fork(timeline, WHEN((uint64_t)pid * 10, pid, pid), 7, 7, true));
		assert_ok(timeline_exit(timeline, WHEN((uint64_t)pid * 10 + 5, pid, pid)));
	}
	assert_ok(timeline_retire(timeline, 1992, &remainder));
	timeline_destroy(TAKE(timeline));
	map_at(remainder, 2000, 7, 0x1000, 0x2000, "/other");

	assert_int_equal(timeline_process_count(remainder), 2);
	assert_string_equal(at(remainder, 1993, 199, 199).name, "make");
	assert_string_equal(path_at(at(remainder, 2001, 199, 199), 0x1800), "/make");
	assert_string_equal(path_at(at(remainder, 2001, 7, 7), 0x1800), "/other");
}

TEST(every_version_of_a_space_agrees_with_a_table_of_pages)
{
	enum {
		PAGES = 64,
		VERSIONS = 300
	};
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	static uint64_t offsets[VERSIONS][PAGES];
	const struct space *versions[VERSIONS] = { NULL };
	uint64_t seed = 3;

	for (uint32_t version = 1; version < VERSIONS; version++) {
		uint32_t base = test_random_below(&seed, version);

		versions[version] = versions[base];
		memcpy(offsets[version], offsets[base], sizeof(offsets[0]));
		for (int change = 0; change < 3; change++) {
			uint64_t start = test_random_below(&seed, PAGES);
			uint64_t length = test_random_below(&seed, 12);
			struct mapping mapping = { start, MIN(start + length, PAGES),
						   1 + test_random_below(&seed, 1000000) };

			assert_true(space_map(&arena, &versions[version], &mapping, version));
			for (uint64_t page = start; page < mapping.end; page++)
				offsets[version][page] = mapping.offset + page - start;
		}
	}
	for (size_t version = 0; version < VERSIONS; version++)
		for (uint64_t page = 0; page < PAGES; page++) {
			const struct mapping *mapping = space_find(versions[version], page);

			assert_int_equal(mapping ? mapping->offset + page - mapping->start : 0,
					 offsets[version][page]);
		}
}
