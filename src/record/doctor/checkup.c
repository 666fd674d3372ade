#include "record/doctor/checkup.h"

#include <errno.h>

#include "format/wire.h"
#include "proc/kernel.h"
#include "record/doctor/advice.h"
#include "record/doctor/probe.h"
#include "record/source/python/reader.h"

struct examination {
	const struct permissions *permissions;
	struct proc proc;
	struct event_sources sources;
};

/* The obstacle, if `event` has less than the `wanted` access. */
static struct error *check_event(struct examination *examination, const char *event,
				 enum event_access wanted)
{
	struct probe probe = probe_event(examination->permissions, &examination->sources, event);

	if (probe.access < wanted)
		return probe.obstacle;
	error_destroy(probe.obstacle);
	return NULL;
}

static struct error *check_own_programs(struct examination *examination)
{
	return check_event(examination, "cpu-clock", ACCESS_USER);
}

static struct error *check_kernel(struct examination *examination)
{
	return check_event(examination, "cpu-clock", ACCESS_FULL);
}

static struct error *check_hardware(struct examination *examination)
{
	return check_event(examination, "cycles", ACCESS_USER);
}

static struct error *check_tracepoints(struct examination *examination)
{
	int tracefs;

	TRY(event_sources_tracefs(&examination->sources, &tracefs));
	return check_event(examination, "sched:sched_switch", ACCESS_FULL);
}

static struct error *check_kernel_symbols(struct examination *examination)
{
	const struct permissions *permissions = examination->permissions;
	struct kernel_text text;

	TRY(proc_kernel_text(&examination->proc, &text));
	if (text.symbol)
		return NULL;
	struct error *error = error_new(ERROR_PERMISSION, "/proc/kallsyms hides the addresses");

	if (permissions->kptr_restrict > 1 && permissions->may_monitor)
		return error_with_remedy(error,
					 "Show them to root: sudo sysctl kernel.kptr_restrict=1");
	return error_with_remedy(error, "%s them to everyone: sudo sysctl kernel.kptr_restrict=0%s",
				 permissions->kptr_restrict > 1 ? "Show" : "Run with sudo, or show",
				 permissions->paranoid > 1 ? " kernel.perf_event_paranoid=1" : "");
}

static struct error *check_attaching(struct examination *examination)
{
	TRY(check_own_programs(examination));
	if (proc_is_our_namespace(&examination->proc))
		return NULL;
	return error_with_remedy(
		error_new(ERROR_UNSUPPORTED, "/proc is missing, or of another pid namespace"),
		"Mount this namespace's own: sudo unshare --mount --mount-proc perfline record "
		"...");
}

static struct error *check_other_users(struct examination *examination)
{
	const struct permissions *permissions = examination->permissions;

	TRY(check_attaching(examination));
	if (permissions->may_trace && !permissions->in_user_namespace)
		return NULL;
	return with_privilege_remedy(
		error_new(ERROR_PERMISSION, "%s",
			  proc_hides_processes(&examination->proc)
				  ? "/proc is mounted with hidepid, which hides them"
				  : "reading their mappings takes CAP_SYS_PTRACE"),
		"", permissions);
}

/* From the rules, since trying would mean opening an event on other people's tasks. */
static struct error *check_machine(struct examination *examination)
{
	const struct permissions *permissions = examination->permissions;
	struct event_attr attr = { .type = WIRE_TYPE_SOFTWARE };
	struct refused_open refused = { EACCES, &attr, "cpu-clock", -1, -1 };

	if (!level_allows(permissions, 0))
		return cause_of_refusal(permissions, &(struct task_owner){ 0 }, &refused);
	return check_attaching(examination);
}

static struct error *check_cgroups(struct examination *examination)
{
	AUTO_CLOSE int root = -1;

	TRY(check_machine(examination));
	return proc_open_cgroup(&examination->proc, "/", &root);
}

static struct error *check_python_bpf(struct examination *examination)
{
	TRY(check_own_programs(examination));
	return python_check_bpf();
}

static struct error *check_python_stops(struct examination *examination)
{
	TRY(check_own_programs(examination));
	return python_check_stops(&examination->proc, examination->permissions->may_trace);
}

static const struct {
	const char *key;
	const char *title;
	struct error *(*run)(struct examination *examination);
} checks[CHECK_COUNT] = {
	{ "own_programs", "commands that you start", check_own_programs },
	{ "own_processes", "your running processes (-p, -t)", check_attaching },
	{ "other_users", "other users' processes (-p, -u)", check_other_users },
	{ "whole_machine", "the whole machine (-a, -C)", check_machine },
	{ "cgroups", "cgroups (-G)", check_cgroups },
	{ "kernel", "time in the kernel, and the stacks of waiting threads", check_kernel },
	{ "kernel_symbols", "the names of kernel functions", check_kernel_symbols },
	{ "tracepoints", "tracepoints", check_tracepoints },
	{ "hardware_events", "hardware events, such as cycles", check_hardware },
	{ "python_bpf", "Python's frames, read by BPF", check_python_bpf },
	{ "python_stops", "Python's frames without BPF, by brief stops", check_python_stops },
};

void checkup_run(struct checkup *checkup)
{
	struct examination examination = { &checkup->permissions, { -1 }, EVENT_SOURCES(NULL) };

	permissions_read(&checkup->permissions);
	error_destroy(proc_open(&examination.proc, NULL));
	for (size_t i = 0; i < CHECK_COUNT; i++)
		checkup->checks[i] = (struct check){ checks[i].key, checks[i].title,
						     checks[i].run(&examination) };
	event_sources_deinit(&examination.sources);
	proc_close(&examination.proc);
}

void checkup_deinit(struct checkup *checkup)
{
	for (size_t i = 0; i < CHECK_COUNT; i++)
		error_destroy(TAKE(checkup->checks[i].obstacle));
}
