/* What the readers of /proc and /sys share. */
#pragma once

#include "proc/proc.h"

/* Never blocks. Gives -1 and errno. */
int open_for_reading(int directory, const char *path);

/* Fills `text` from the start of a file, in three system calls, and ends it with a NUL.
 * Gives the length, or -1 and errno. */
ssize_t read_head(int directory, const char *path, char *text, size_t size);

/* Both replace what an output to memory holds, and leave a NUL after its bytes. */
MUST_USE struct error *read_rest(int fd, struct output *text);
MUST_USE struct error *read_whole(int directory, const char *path, struct output *text);

/* Cuts the next line off `*rest`, in place. NULL at the end. */
char *next_line(char **rest);

/* Steps over a number in base 10 or 16, with no sign, space or prefix. False on overflow. */
MUST_USE bool scan_number(const char **at, unsigned base, uint64_t *number);
MUST_USE bool scan_pid(const char **at, pid_t *pid);
/* Steps over `character` if it is next. */
bool scan_character(const char **at, char character);

/* What follows "KEY:\t" in a file `status`, or NULL. A thread's name cannot imitate a key. */
const char *status_field(const char *status, const char *key);
/* A number in a file `stat`, by its place in proc(5). `field` is one after the name. */
MUST_USE bool stat_number(const char *stat, int field, uint64_t *number);

/* As getdents64(2) gives it. */
struct directory_entry {
	uint64_t inode;
	int64_t offset;
	uint16_t size;
	uint8_t type;
	char name[];
};

/* Appends the entries of a directory that are named by a number. Gives 0, or the errno. */
MUST_USE int append_numbered_entries(int directory, struct pid_list *pids);
/* Sorts, and drops repeats. */
void pid_list_settle(struct pid_list *pids);

/* The error for a process whose directory would not open. */
MUST_USE struct error *unreachable_process(const struct proc *proc, pid_t pid, int errno_value);

typedef struct error *thread_reader(const struct proc_process *process, pid_t tid, void *context);

/* Calls `reader` with the leader, and then with one thread after another for as long as it gives
 * ERROR_NOT_FOUND. */
MUST_USE struct error *read_through_live_thread(const struct proc_process *process,
						thread_reader *reader, void *context);

/* Whether that ns/pid file stands for another namespace than the first. False if unreadable. */
bool is_nested_pid_namespace(int directory_fd, const char *path);
