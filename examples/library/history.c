/* Lists the execs and renames of each process in a recording, or of one: history FILE [PID] */
#include <inttypes.h>

#include "example.h"

static void print_names(const struct perfline_task *task)
{
	const struct perfline_name *name;

	for (size_t i = 0; (name = perfline_task_name_at(task, i)); i++) {
		const char *how =
			perfline_name_start(name) > perfline_task_start(task) ? "rename" : "start";

		printf("\t%" PRIu64 " %d %s ", perfline_name_start(name), perfline_task_tid(task),
		       perfline_name_is_from_exec(name) ? "exec" : how);
		print_text(stdout, perfline_name_text(name));
		putchar('\n');
	}
}

int main(int argc, char **argv)
{
	struct perfline_recording *recording;

	check(perfline_recording_open(argc > 1 ? argv[1] : "perf.data", NULL, &recording));
	const struct perfline_timeline *timeline = perfline_recording_timeline(recording);
	const struct perfline_process *process;

	for (size_t i = 0; (process = perfline_timeline_process_at(timeline, i)); i++) {
		const struct perfline_task *task = NULL;

		if (argc > 2 && perfline_process_pid(process) != strtol(argv[2], NULL, 10))
			continue;
		printf("process %d\n", perfline_process_pid(process));
		while ((task = perfline_process_next_task(process, task)))
			print_names(task);
	}
	perfline_recording_destroy(recording);
	return 0;
}
