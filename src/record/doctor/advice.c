#include "record/doctor/advice.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "format/wire.h"

#define DOCKER_FLAGS "--cap-add PERFMON --cap-add SYS_PTRACE"

enum {
	/* Debian, Ubuntu and Android refuse ordinary users everything above this level. */
	HIGHEST_UPSTREAM_LEVEL = 2,
	DEFAULT_NR_OPEN = 1 << 20,
};

struct error *with_privilege_remedy(struct error *error, const char *before,
				    const struct permissions *permissions)
{
	const char *lead = *before ? "Or" : "To allow it,";
	bool needs_root =
		!permissions->knows_perfmon || permissions->paranoid > HIGHEST_UPSTREAM_LEVEL;

	if (permissions->in_user_namespace)
		return error_with_remedy(error,
					 "%s%s record as root from outside this user namespace, "
					 "with -p or -G: privileges inside it do not count.",
					 before, lead);
	if (permissions->in_container || !permissions->user)
		return error_with_remedy(error,
					 "%s%s run as root, and give the container or service the "
					 "capability: docker run %s",
					 before, lead,
					 needs_root ? "--cap-add SYS_ADMIN" : DOCKER_FLAGS);
	if (needs_root)
		return error_with_remedy(error, "%s%s run with sudo.", before, lead);
	return error_with_remedy(error,
				 "%s%s run with sudo, or grant CAP_PERFMON to all who can run this "
				 "file: sudo setcap cap_perfmon,cap_sys_ptrace,cap_syslog=ep %s",
				 before, lead, permissions->program);
}

bool level_allows(const struct permissions *permissions, int highest)
{
	if (permissions->paranoid > HIGHEST_UPSTREAM_LEVEL)
		return permissions->may_administer;
	return permissions->may_monitor || permissions->paranoid <= highest;
}

struct paranoid_level {
	int highest;
	const char *what;
};

static struct paranoid_level level_needed(const struct refused_open *refused)
{
	const struct event_attr *attr = refused->attr;

	if (attr->type == WIRE_TYPE_TRACEPOINT && attr->sample_type & WIRE_SAMPLE_RAW &&
	    refused->errno_value == EPERM)
		return (struct paranoid_level){ -1, "a tracepoint's fields" };
	if (refused->cgroup)
		return (struct paranoid_level){ 0, "a cgroup" };
	if (refused->pid < 0)
		return (struct paranoid_level){ 0, "whole CPUs" };
	if (!attr_has(attr, ATTR_EXCLUDE_KERNEL))
		return (struct paranoid_level){ 1, "the kernel" };
	return (struct paranoid_level){ HIGHEST_UPSTREAM_LEVEL, "your own programs" };
}

static struct error *too_paranoid(const struct permissions *permissions,
				  struct paranoid_level level)
{
	char lower[256];

	snprintf(lower, sizeof(lower),
		 "Lower it until the next boot%s: sudo sysctl kernel.perf_event_paranoid=%d\n",
		 permissions->in_container ? ", on the host" : "", level.highest);
	return with_privilege_remedy(error_new(ERROR_PERMISSION,
					       "kernel.perf_event_paranoid is %" PRId64
					       ", and sampling %s needs %d or less",
					       permissions->paranoid, level.what, level.highest),
				     lower, permissions);
}

static struct error *sandboxed(void)
{
	return error_with_remedy(
		error_new(ERROR_PERMISSION,
			  "a sandbox (a seccomp filter) blocks the system call perf_event_open"),
		"For a container: docker run " DOCKER_FLAGS
		" (Kubernetes: add PERFMON to securityContext.capabilities).\n"
		"For a systemd service: add SystemCallFilter=perf_event_open to the unit.\n"
		"Or record from outside the sandbox, with -p or -G.");
}

static struct error *not_permitted(const struct permissions *permissions,
				   const struct task_owner *owner,
				   const struct refused_open *refused)
{
	struct paranoid_level level = level_needed(refused);
	bool exempt = permissions->paranoid > HIGHEST_UPSTREAM_LEVEL ? permissions->may_administer
								     : permissions->may_monitor;
	bool level_in_the_way = !exempt && permissions->paranoid > level.highest;
	bool target_in_the_way =
		owner->known && !permissions->may_trace && !permissions->may_monitor;

	if (target_in_the_way && owner->user != permissions->user)
		return with_privilege_remedy(
			error_new(ERROR_PERMISSION, "it belongs to user \"%s\"", owner->name),
			level_in_the_way ? "" : "Run as that user.\n", permissions);
	if (level_in_the_way)
		return too_paranoid(permissions, level);
	if (target_in_the_way)
		return with_privilege_remedy(error_new(ERROR_PERMISSION,
						       "it has changed its credentials, or forbids "
						       "inspection (it is not dumpable)"),
					     "", permissions);
	if (!permissions->may_monitor && refused->attr->type >= WIRE_TYPE_TRACEPOINT)
		return with_privilege_remedy(
			error_new(ERROR_PERMISSION, "this event is for privileged users alone"), "",
			permissions);
	return error_with_remedy(
		error_new(ERROR_PERMISSION,
			  "the kernel refuses, though perf_event_paranoid allows it"),
		"A security module (SELinux, AppArmor, lockdown) may be in the way. "
		"See what it logged: sudo dmesg | grep -iE 'denied|lockdown'");
}

static bool is_hardware(const struct event_attr *attr)
{
	return attr->type == WIRE_TYPE_HARDWARE || attr->type == WIRE_TYPE_HW_CACHE ||
	       attr->type == WIRE_TYPE_RAW;
}

static struct error *unsupported(const char *cause, const char *remedy)
{
	return error_with_remedy(error_new(ERROR_UNSUPPORTED, "%s", cause), "%s", remedy);
}

#define SEE_LIST "Run `perfline list` to see the events that can be sampled here."

static struct error *no_such_event(const struct permissions *permissions,
				   const struct refused_open *refused)
{
	if (is_hardware(refused->attr) && !permissions->has_core_pmu)
		return unsupported("this machine has no hardware counters (virtual machines often "
				   "hide them)",
				   "Use -e cpu-clock. " SEE_LIST);
	if (refused->cgroup && !is_hardware(refused->attr))
		return unsupported(
			"it is gone, or lacks the perf_event controller",
			"A new cgroup2 hands that out only with another: sudo sh -c 'echo +pids "
			">/sys/fs/cgroup/cgroup.subtree_control'");
	return unsupported("this machine does not have that event", SEE_LIST);
}

static struct error *invalid(const struct permissions *permissions,
			     const struct refused_open *refused)
{
	const struct event_attr *attr = refused->attr;

	if (attr_has(attr, ATTR_FREQ) && permissions->max_sample_rate > 0 &&
	    attr->sample_period > (uint64_t)permissions->max_sample_rate)
		return error_with_remedy(
			error_new(ERROR_LIMIT,
				  "%" PRIu64 " Hz is above kernel.perf_event_max_sample_rate, "
				  "which is %" PRId64,
				  attr->sample_period, permissions->max_sample_rate),
			"Use -F %" PRId64
			", or raise it: sudo sysctl kernel.perf_event_max_sample_rate=%" PRIu64,
			permissions->max_sample_rate, attr->sample_period);
	if (attr->type == WIRE_TYPE_BREAKPOINT)
		return unsupported("the processor cannot set that breakpoint",
				   "Use a length of 1, 2, 4 or 8 and an address that is a multiple "
				   "of it. x86 has w, rw and x, but no r alone.");
	if (attr->branch_sample_type)
		return unsupported("this event or this processor records no such branches",
				   "That takes a hardware event and LBR, BRS or BRBE, which most "
				   "virtual machines hide. Leave out -b, -j and --call-graph lbr; "
				   "BOLT then needs `perf2bolt -nl`.");
	if (attr->precise_ip)
		return unsupported("the event cannot be sampled that precisely",
				   "Leave out the modifier p, or use P for the most that works.");
	if (refused->in_group)
		return unsupported("it does not fit in its group",
				   "Use fewer events in the braces, all of one PMU, or no braces.");
	if (refused->errno_value == EOPNOTSUPP || attr->type > WIRE_TYPE_BREAKPOINT)
		return unsupported("its PMU can count it but not sample it, or not in this way",
				   "Use -e cpu-clock. " SEE_LIST);
	return unsupported("the kernel finds the request invalid",
			   "Try it without modifiers and terms. " SEE_LIST);
}

static struct error *too_deep(const struct permissions *permissions, const struct event_attr *attr)
{
	return error_with_remedy(
		error_new(ERROR_LIMIT,
			  "%u frames are more than kernel.perf_event_max_stack, which is %" PRId64,
			  attr->sample_max_stack, permissions->max_stack),
		"Ask for fewer, or raise it: sudo sysctl kernel.perf_event_max_stack=%u",
		attr->sample_max_stack);
}

/* Causes that take no looking into. */
static const struct plain_cause {
	int errno_value;
	enum error_kind kind;
	const char *cause;
	const char *remedy;
} plain_causes[] = {
	{ ESRCH, ERROR_NOT_FOUND, "it does not exist, or has exited",
	  "See what is running: ps -eLo pid,tid,comm" },
	{ ENOSYS, ERROR_UNSUPPORTED, "this kernel or sandbox has no perf events",
	  "Use a kernel built with CONFIG_PERF_EVENTS. gVisor, WSL 1 and qemu-user have none." },
	{ ENODEV, ERROR_UNSUPPORTED, "the CPU is offline, or lacks what the event needs",
	  "See which are online: cat /sys/devices/system/cpu/online" },
	{ ENOSPC, ERROR_LIMIT, "no debug register or counter is free",
	  "Use fewer breakpoints (x86 has four), and end any debugger that holds some." },
	{ EBUSY, ERROR_SYSTEM, "another program has the PMU to itself",
	  "End the other profiler, or use -e cpu-clock." },
	{ E2BIG, ERROR_UNSUPPORTED, "the kernel is too old for the request, or the group too large",
	  "Try it without terms and modifiers, and with fewer events in a group." },
	{ EBADF, ERROR_ARGUMENT, "its cgroup or group leader is not one",
	  "For -G, name a folder of the cgroup hierarchy." },
	{ ENFILE, ERROR_LIMIT, "the machine has run out of open files",
	  "Raise the limit: sudo sysctl fs.file-max=$((2 * $(cat /proc/sys/fs/file-max)))" },
	{ ENOMEM, ERROR_NO_MEMORY, "the kernel is short of memory",
	  "Record fewer events or threads, or raise the memory limit of this cgroup." },
};

struct error *cause_of_refusal(const struct permissions *permissions,
			       const struct task_owner *owner, const struct refused_open *refused)
{
	int number = refused->errno_value;

	if (permissions->sandbox != SANDBOX_NONE)
		return sandboxed();
	if (number == EACCES || number == EPERM)
		return not_permitted(permissions, owner, refused);
	if (number == ENOENT)
		return no_such_event(permissions, refused);
	if (number == EINVAL || number == EOPNOTSUPP)
		return invalid(permissions, refused);
	if (number == EOVERFLOW)
		return too_deep(permissions, refused->attr);
	if (number == EMFILE)
		return advise_on_descriptors(permissions, refused->descriptors);
	for (size_t i = 0; i < ARRAY_SIZE(plain_causes); i++) {
		const struct plain_cause *plain = &plain_causes[i];

		if (plain->errno_value == number)
			return error_with_remedy(error_new(plain->kind, "%s", plain->cause), "%s",
						 plain->remedy);
	}
	return error_with_remedy(error_from_errno(number, "perf_event_open failed"),
				 "Run `perfline doctor` to see what can be recorded here.");
}

struct error *advise_on_open(const struct permissions *permissions, const struct task_owner *owner,
			     const struct refused_open *refused)
{
	struct error *error = cause_of_refusal(permissions, owner, refused);
	const char *event = refused->event_name ?: "the event";

	if (error == error_no_memory())
		return error;
	error->errno_value = refused->errno_value;
	if (refused->cgroup)
		return error_with_context(error, "cannot sample %s in the cgroup %s", event,
					  refused->cgroup);
	if (refused->pid > 0 && (error->kind == ERROR_PERMISSION || error->kind == ERROR_NOT_FOUND))
		return error_with_context(error, "cannot sample process %d", refused->pid);
	if (refused->cpu >= 0 && refused->errno_value == ENODEV)
		return error_with_context(error, "cannot sample %s on CPU %d", event, refused->cpu);
	return error_with_context(error, "cannot sample %s", event);
}

uint64_t lockable_bytes(const struct permissions *permissions)
{
	uint64_t own = permissions->locked_memory.rlim_cur;

	if (permissions->may_lock || permissions->paranoid == -1 || own >= INT64_MAX)
		return UINT64_MAX;
	return own + (uint64_t)MAX(permissions->mlock_kb, 0) * KIB * permissions->online_cpus;
}

struct error *advise_on_ring(const struct permissions *permissions, int errno_value,
			     size_t ring_bytes, size_t rings)
{
	uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), allowed = lockable_bytes(permissions);
	uint64_t needed_kb = (ring_bytes + page) * rings / KIB, pages = ring_bytes / page / 2;

	if (errno_value != EPERM || allowed == UINT64_MAX)
		return error_with_remedy(error_from_errno(errno_value,
							  "cannot map %zu buffers of %zu KiB",
							  rings, ring_bytes / KIB),
					 "Use smaller ones: -m %" PRIu64, MAX(pages, 1));
	while (pages > 1 && (pages + 1) * page * rings > allowed)
		pages /= 2;
	/* The kernel's allowance is for all of a user's recordings together. */
	bool shared = needed_kb * KIB <= allowed;
	uint64_t per_cpu_kb =
		ALIGN_UP(needed_kb, permissions->online_cpus) / permissions->online_cpus;

	return error_with_remedy(
		error_new(ERROR_LIMIT,
			  "the buffers need %" PRIu64
			  " KiB of locked memory, and this user may lock %" PRIu64 " KiB%s",
			  needed_kb, allowed / KIB, shared ? ", of which others hold a part" : ""),
		"Use smaller ones: -m %" PRIu64 "\n"
		"Or raise this shell's limit: sudo prlimit --pid $$ --memlock=%" PRIu64 "\n"
		"Or everyone's: sudo sysctl kernel.perf_event_mlock_kb=%" PRIu64,
		MAX(pages, 1), needed_kb * KIB,
		per_cpu_kb + (shared ? (uint64_t)MAX(permissions->mlock_kb, 0) : 0));
}

struct error *advise_on_descriptors(const struct permissions *permissions, uint64_t needed)
{
	uint64_t limit = permissions->descriptors.rlim_max;
	/* Room for threads that are born meanwhile. */
	uint64_t wanted = needed > limit ? ALIGN_UP(needed + needed / 4, 1024) : 2 * limit;
	char count[32] = "more", ceiling[64] = "";

	if (needed > limit)
		snprintf(count, sizeof(count), "%" PRIu64, needed);
	if (wanted > DEFAULT_NR_OPEN)
		snprintf(ceiling, sizeof(ceiling), "sudo sysctl fs.nr_open=%" PRIu64 " && ",
			 wanted);
	return error_with_remedy(
		error_new(ERROR_LIMIT,
			  "it takes %s file descriptors (one for each thread, CPU and event), and "
			  "the hard limit (ulimit -Hn) is %" PRIu64,
			  count, limit),
		"Raise it for this shell: %ssudo prlimit --pid $$ --nofile=%" PRIu64 "\n"
		"Or record fewer threads with -t, or their cgroup with -G, which takes one a CPU.",
		ceiling, wanted);
}
