#include "proc/sleep.h"

#include <errno.h>
#include <stdio.h>

#include "proc/reading.h"

enum {
	STATUS_SIZE = 32768, /* enough for a user with thousands of groups */
	STAT_CPU_FIELD = 39,
};

struct thread_path {
	char text[sizeof("-2147483648/task/-2147483648/schedstat")];
};

static struct thread_path path_of(struct proc_thread thread, const char *name)
{
	struct thread_path path;

	snprintf(path.text, sizeof(path.text), "%d/task/%d/%s", thread.pid, thread.tid, name);
	return path;
}

static bool read_file(struct proc_thread thread, const char *name, char *text, size_t size)
{
	errno = 0;
	return read_head(thread.proc->fd, path_of(thread, name).text, text, size) > 0;
}

/* How often it has got a CPU. 0 in a kernel that does not count that. */
static uint64_t count_arrivals(struct proc_thread thread)
{
	char text[80];
	const char *at =
		read_file(thread, "schedstat", text, sizeof(text)) ? strrchr(text, ' ') : NULL;
	uint64_t count;

	return at && scan_character(&at, ' ') && scan_number(&at, 10, &count) ? count : 0;
}

/* How often it has left one, plus 1. Every kernel has that, at several times the cost. */
static uint64_t count_departures(struct proc_thread thread)
{
	char status[STATUS_SIZE];
	uint64_t freely, by_force;

	if (!read_file(thread, "status", status, sizeof(status)))
		return 0;
	const char *first = status_field(status, "voluntary_ctxt_switches");
	const char *second = status_field(status, "nonvoluntary_ctxt_switches");

	return first && second && scan_number(&first, 10, &freely) &&
			       scan_number(&second, 10, &by_force)
		       ? freely + by_force + 1
		       : 0;
}

/* The files of a thread that has none belong to root, which is no refusal to tell of. */
static bool has_memory(struct proc_thread thread)
{
	char status[STATUS_SIZE];

	return read_file(thread, "status", status, sizeof(status)) &&
	       status_field(status, "VmSize");
}

static bool scan_word(const char **at, uint64_t *word)
{
	return scan_character(at, ' ') && scan_character(at, '0') && scan_character(at, 'x') &&
	       scan_number(at, 16, word);
}

/* "running", "-1 SP IP", or "CALL ARGUMENT... SP IP". */
static enum sleep_state read_call(struct proc_thread thread, struct proc_sleep *sleep)
{
	char text[192];
	const char *at = text;
	uint64_t number;

	if (!read_file(thread, "syscall", text, sizeof(text)))
		return (errno == EACCES || errno == EPERM) && has_memory(thread) ? SLEEP_DENIED
										 : SLEEP_GONE;
	bool is_outside = scan_character(&at, '-');

	if (!scan_number(&at, 10, &number))
		return SLEEP_AWAKE;
	sleep->call = is_outside ? -1 : (int64_t)number;
	for (size_t i = 0; !is_outside && i < ARRAY_SIZE(sleep->arguments); i++)
		if (!scan_word(&at, &sleep->arguments[i]))
			return SLEEP_GONE;
	return scan_word(&at, &sleep->sp) && scan_word(&at, &sleep->ip) && sleep->ip ? SLEEP_ASLEEP
										     : SLEEP_GONE;
}

enum sleep_state proc_read_sleep(struct proc_thread thread, struct proc_sleep *sleep)
{
	*sleep = (struct proc_sleep){ .turns = count_arrivals(thread) ?: count_departures(thread) };
	return read_call(thread, sleep);
}

bool proc_has_slept_on(struct proc_thread thread, uint64_t turns)
{
	uint64_t arrivals = count_arrivals(thread);
	struct proc_sleep sleep;

	if (arrivals)
		return arrivals == turns;
	/* One that runs now has not left its CPU yet. */
	return turns && read_call(thread, &sleep) == SLEEP_ASLEEP &&
	       count_departures(thread) == turns;
}

enum stop_cause proc_stop_cause(struct proc_thread thread)
{
	char text[128];
	const char *at = read_file(thread, "stat", text, sizeof(text)) ? strrchr(text, ')') : NULL;

	if (!at || at[1] != ' ')
		return STOP_NONE;
	return at[2] == 'T' ? STOP_BY_SIGNAL : at[2] == 't' ? STOP_BY_TRACER : STOP_NONE;
}

pid_t proc_tracer(struct proc_thread thread)
{
	char status[STATUS_SIZE];
	const char *at = read_file(thread, "status", status, sizeof(status))
				 ? status_field(status, "TracerPid")
				 : NULL;
	pid_t tracer;

	return at && scan_pid(&at, &tracer) ? tracer : 0;
}

uint32_t proc_last_cpu(struct proc_thread thread)
{
	char text[1024];
	uint64_t cpu;

	if (!read_file(thread, "stat", text, sizeof(text)))
		return 0;
	return stat_number(text, STAT_CPU_FIELD, &cpu) ? (uint32_t)cpu : 0;
}

pid_t proc_inner_tid(struct proc_thread thread)
{
	char status[STATUS_SIZE];
	pid_t tid = thread.tid;

	if (!read_file(thread, "status", status, sizeof(status)))
		return 0;
	/* It lists one for each namespace, the innermost last, from Linux 4.1. */
	const char *at = status_field(status, "NSpid");

	while (at && scan_pid(&at, &tid) && scan_character(&at, '\t'))
		continue;
	return tid;
}

bool proc_has_nested_pid_namespace(struct proc_thread thread)
{
	return is_nested_pid_namespace(thread.proc->fd, path_of(thread, "ns/pid").text);
}
