/* Lists the threads and the code of all running processes, or of one: running [PID] */
#include <inttypes.h>

#include "example.h"

static void print_process(const struct perfline_snapshot_process *process)
{
	const struct perfline_snapshot_thread *thread;
	const struct perfline_snapshot_mapping *mapping;

	printf("process %d\n", perfline_snapshot_process_pid(process));
	for (size_t i = 0; (thread = perfline_snapshot_process_thread_at(process, i)); i++) {
		printf("\tthread %d ", perfline_snapshot_thread_tid(thread));
		print_text(stdout, perfline_snapshot_thread_name(thread));
		putchar('\n');
	}
	for (size_t i = 0; (mapping = perfline_snapshot_process_mapping_at(process, i)); i++) {
		printf("\tcode %" PRIx64 " ", perfline_snapshot_mapping_start(mapping));
		print_text(stdout, perfline_snapshot_mapping_path(mapping));
		putchar('\n');
	}
}

int main(int argc, char **argv)
{
	struct perfline_snapshot_options options = { .size = sizeof(options) };
	struct perfline_snapshot *snapshot;
	pid_t pid;

	if (argc > 1) {
		pid = (pid_t)strtol(argv[1], NULL, 10);
		options.pids = &pid;
		options.pid_count = 1;
	}
	check(perfline_snapshot_take(&options, &snapshot));
	for (size_t i = 0; i < perfline_snapshot_process_count(snapshot); i++)
		print_process(perfline_snapshot_process_at(snapshot, i));
	printf("%zu gone, %zu not readable\n", perfline_snapshot_vanished_count(snapshot),
	       perfline_snapshot_denied_count(snapshot));
	perfline_snapshot_destroy(snapshot);
	return 0;
}
