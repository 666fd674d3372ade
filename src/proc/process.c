#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "proc/reading.h"

enum {
	TASK_FLAG_EXITING = 0x4,
	TASK_FLAG_KERNEL_THREAD = 0x200000,
	LISTING_ATTEMPTS = 3,
};

struct error *proc_process_open(const struct proc *proc, pid_t pid, struct proc_process *process)
{
	char path[32];

	snprintf(path, sizeof(path), "%d/task", pid);
	*process = (struct proc_process){
		.proc = proc,
		.pid = pid,
		.task_fd = openat(proc->fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
	};
	return process->task_fd < 0 ? unreachable_process(proc, pid, errno) : NULL;
}

void proc_process_close(struct proc_process *process)
{
	cleanup_close(&process->task_fd);
	process->task_fd = -1;
}

struct error *proc_list_threads(const struct proc_process *process, struct pid_list *tids)
{
	int fd = process->task_fd;

	tids->count = 0;
	/* If the thread on which the kernel's listing stands exits, the kernel goes on by position,
	 * and skips live threads. The directory's link count shows that something has changed. */
	for (int attempt = 0; attempt < LISTING_ATTEMPTS; attempt++) {
		size_t before = tids->count;
		int failure = lseek(fd, 0, SEEK_SET) ? errno : append_numbered_entries(fd, tids);
		struct stat status;

		if (failure)
			return error_from_errno(failure, "cannot list the threads of process %d",
						process->pid);
		if (fstat(fd, &status) || status.st_nlink == tids->count - before + 2)
			break;
	}
	pid_list_settle(tids);
	return tids->count ? NULL : error_new(ERROR_NOT_FOUND, "process %d is gone", process->pid);
}

struct error *proc_list_threads_of(const struct proc *proc, pid_t pid, struct pid_list *tids)
{
	CLEANUP(proc_process_close) struct proc_process process = { .task_fd = -1 };

	tids->count = 0;
	TRY(proc_process_open(proc, pid, &process));
	return proc_list_threads(&process, tids);
}

/* A live thread's file is never empty. */
static struct error *read_thread_file(const struct proc_process *process, pid_t tid,
				      const char *name, char *text, size_t size)
{
	char path[32];

	snprintf(path, sizeof(path), "%d/%s", tid, name);
	ssize_t length = read_head(process->task_fd, path, text, size);

	if (length > 0)
		return NULL;
	return error_from_errno(length ? errno : ESRCH, "cannot read /proc/%d/task/%s",
				process->pid, path);
}

static void copy_name(char name[PROC_NAME_SIZE], const char *bytes, size_t length)
{
	length = MIN(length, (size_t)PROC_NAME_SIZE - 1);
	memcpy(name, bytes, length);
	name[length] = '\0';
}

struct error *proc_thread_name(const struct proc_process *process, pid_t tid,
			       char name[PROC_NAME_SIZE])
{
	char text[PROC_NAME_SIZE + 1];

	TRY(read_thread_file(process, tid, "comm", text, sizeof(text)));
	size_t length = strlen(text);

	/* Only the last newline is the kernel's. */
	copy_name(name, text, length - (length && text[length - 1] == '\n'));
	return NULL;
}

/* "PID (NAME) STATE PARENT GROUP SESSION TERMINAL FOREGROUND FLAGS ...". The name is raw, but it
 * holds the last parenthesis of the file. Unlike `status`, this has looked the same since 2.6. */
static bool parse_stat(const char *text, struct proc_facts *facts)
{
	const char *name = strchr(text, '('), *at = strrchr(text, ')');
	uint64_t flags;

	if (!name || !at || at < name || at[1] != ' ' || !at[2])
		return false;
	copy_name(facts->name, name + 1, (size_t)(at - name - 1));
	char state = at[2];

	at += 3;
	if (!scan_character(&at, ' ') || !scan_pid(&at, &facts->parent))
		return false;
	for (int skipped = 0; skipped < 4 && scan_character(&at, ' '); skipped++)
		at += strcspn(at, " ");
	if (!scan_character(&at, ' ') || !scan_number(&at, 10, &flags))
		return false;
	facts->is_kernel_thread = flags & TASK_FLAG_KERNEL_THREAD;
	facts->leader_exited = state == 'Z' || state == 'X' || flags & TASK_FLAG_EXITING;
	return true;
}

struct error *proc_process_facts(const struct proc_process *process, struct proc_facts *facts)
{
	char text[512];

	*facts = (struct proc_facts){ 0 };
	TRY(read_thread_file(process, process->pid, "stat", text, sizeof(text)));
	if (parse_stat(text, facts))
		return NULL;
	return error_new(ERROR_FORMAT, "the file stat of process %d is not as Linux writes it",
			 process->pid);
}

struct error *read_through_live_thread(const struct proc_process *process, thread_reader *reader,
				       void *context)
{
	AUTO_VECTOR struct pid_list tids = { 0 };
	struct error *error = reader(process, process->pid, context);

	if (!error || error->kind != ERROR_NOT_FOUND)
		return error;
	error_destroy(error);
	TRY(proc_list_threads(process, &tids));
	/* The leader comes last again: a thread that execs meanwhile takes its place. */
	for (size_t i = 0; i < tids.count; i++) {
		if (tids.items[i] == process->pid)
			continue;
		error = reader(process, tids.items[i], context);
		if (!error || error->kind != ERROR_NOT_FOUND)
			return error;
		error_destroy(error);
	}
	return reader(process, process->pid, context);
}

bool proc_looks_like_title(const char *argument)
{
	return strchr(argument, ' ') && argument[0] != '/' && argument[0] != '.';
}

void proc_trim_title(char *text)
{
	size_t length = strlen(text);

	while (length && text[length - 1] == ' ')
		text[--length] = '\0';
}

/* A server that sets its title, as PostgreSQL and nginx do, writes words over its first argument
 * and fills the room of the others with NULs, which are no empty arguments. */
static void drop_title_padding(struct output *arguments)
{
	const char *title = (const char *)arguments->bytes;
	size_t size = strlen(title) + 1;

	if (!proc_looks_like_title(title))
		return;
	for (size_t i = size; i < arguments->size; i++)
		if (title[i])
			return;
	arguments->size = size;
}

static struct error *read_arguments(const struct proc_process *process, pid_t tid, void *context)
{
	struct output *arguments = context;
	char path[32];

	snprintf(path, sizeof(path), "%d/cmdline", tid);
	TRY(read_whole(process->task_fd, path, arguments));
	if (!arguments->size)
		return error_new(ERROR_NOT_FOUND, "thread %d has no arguments", tid);
	/* A program that writes over its arguments may leave no NUL at the end. */
	if (arguments->bytes[arguments->size - 1])
		output_char(arguments, '\0');
	TRY(output_flush(arguments));
	drop_title_padding(arguments);
	return NULL;
}

struct error *proc_command_line(const struct proc_process *process, struct output *arguments)
{
	struct error *error = read_through_live_thread(process, read_arguments, arguments);

	if (!error || error->kind != ERROR_NOT_FOUND)
		return error;
	error_destroy(error);
	arguments->size = 0;
	return NULL;
}

bool proc_first_argument(const struct proc *proc, pid_t pid, char text[PROC_TITLE_SIZE])
{
	char path[32];

	snprintf(path, sizeof(path), "%d/cmdline", pid);
	if (read_head(proc->fd, path, text, PROC_TITLE_SIZE) <= 0)
		return false;
	proc_trim_title(text);
	return *text;
}
