#include "perfline/snapshot.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "support/test.h"
#include "support/tree.h"

TEST(the_public_snapshot_shows_a_made_up_tree)
{
	const pid_t pids[] = { 21, 99, 2, 20 };
	struct perfline_snapshot_options options = { sizeof(options), test_path("proc"), pids, 4,
						     PERFLINE_SNAPSHOT_DATA_MAPPINGS };
	struct perfline_snapshot *snapshot;
	size_t id_size;

	tree_task((struct made_up_task){ 2, 0, 0, "kthreadd", .flags = 0x200000 });
	tree_task((struct made_up_task){ 5, 0, 1, "unasked" });
	tree_task((struct made_up_task){ 20, 0, 5, "app", 'Z' });
	tree_task((struct made_up_task){ 20, 21, 5, "worker", .arguments = "app|-v|",
					 .maps = "1000-3000 rw-s 4000 08:02 77 /data\n" });
	tree_file("Name:\tworker\nTgid:\t20\n", "proc/21/status");
	assert_null(perfline_snapshot_take(&options, &snapshot));
	assert_int_equal(perfline_snapshot_process_count(snapshot), 2);
	assert_int_equal(perfline_snapshot_vanished_count(snapshot), 1);
	assert_int_equal(perfline_snapshot_denied_count(snapshot), 0);
	assert_true(perfline_snapshot_process_is_kernel_thread(
		perfline_snapshot_process_at(snapshot, 0)));
	assert_null(perfline_snapshot_process_at(snapshot, 2));

	const struct perfline_snapshot_process *app = perfline_snapshot_process_at(snapshot, 1);
	const struct perfline_snapshot_thread *worker = perfline_snapshot_process_thread_at(app, 1);
	const struct perfline_snapshot_mapping *data = perfline_snapshot_process_mapping_at(app, 0);

	assert_int_equal(perfline_snapshot_process_pid(app), 20);
	assert_int_equal(perfline_snapshot_process_parent(app), 5);
	assert_string_equal(perfline_snapshot_process_name(app), "app");
	assert_true(perfline_snapshot_process_leader_exited(app));
	assert_false(perfline_snapshot_process_mappings_denied(app));
	assert_string_equal(perfline_snapshot_process_arguments(app)[1], "-v");
	assert_int_equal(perfline_snapshot_process_thread_count(app), 2);
	assert_null(perfline_snapshot_process_thread_at(app, 2));
	assert_int_equal(perfline_snapshot_thread_tid(worker), 21);
	assert_string_equal(perfline_snapshot_thread_name(worker), "worker");
	assert_int_equal(perfline_snapshot_process_mapping_count(app), 1);
	assert_null(perfline_snapshot_process_mapping_at(app, 1));
	assert_int_equal(perfline_snapshot_mapping_start(data), 0x1000);
	assert_int_equal(perfline_snapshot_mapping_end(data), 0x3000);
	assert_int_equal(perfline_snapshot_mapping_offset(data), 0x4000);
	assert_int_equal(perfline_snapshot_mapping_protection(data), PROT_READ | PROT_WRITE);
	assert_true(perfline_snapshot_mapping_is_shared(data));
	assert_int_equal(perfline_snapshot_mapping_device(data), makedev(8, 2));
	assert_int_equal(perfline_snapshot_mapping_inode(data), 77);
	assert_string_equal(perfline_snapshot_mapping_path(data), "/data");
	assert_null(perfline_snapshot_mapping_build_id(data, &id_size));
	perfline_snapshot_destroy(snapshot);
}

static void assert_refused(const struct perfline_snapshot_options *options,
			   enum perfline_error_kind kind, int errno_value, const char *words)
{
	struct perfline_snapshot *snapshot;
	struct perfline_error *error = perfline_snapshot_take(options, &snapshot);

	assert_non_null(error);
	assert_null(snapshot);
	assert_int_equal(perfline_error_get_kind(error), kind);
	assert_int_equal(perfline_error_errno(error), errno_value);
	assert_contains(perfline_error_message(error), words);
	perfline_error_destroy(error);
}

TEST(options_of_other_versions_are_understood_or_refused)
{
	struct {
		struct perfline_snapshot_options known;
		uint64_t newer;
	} options = { { 0, test_path("missing") } };

	assert_refused(&options.known, PERFLINE_ERROR_ARGUMENT, 0, "size is 0");
	options.known.size = sizeof(options);
	assert_refused(&options.known, PERFLINE_ERROR_NOT_FOUND, ENOENT, "missing");
	options.newer = 1;
	assert_refused(&options.known, PERFLINE_ERROR_UNSUPPORTED, 0, "does not know");
	options.known.size = sizeof(options.known);
	options.known.flags = 1 << 20;
	assert_refused(&options.known, PERFLINE_ERROR_UNSUPPORTED, 0, "flag");
	options.known.size = offsetof(struct perfline_snapshot_options, flags);
	assert_refused(&options.known, PERFLINE_ERROR_NOT_FOUND, ENOENT, "missing");
}
