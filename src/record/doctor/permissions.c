#include "record/doctor/permissions.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "proc/kernel.h"
#include "proc/reading.h"
#include "record/events/pmu.h"

enum process_capability {
	CAPABILITY_IPC_LOCK = 14,
	CAPABILITY_SYS_PTRACE = 19,
	CAPABILITY_SYS_ADMIN = 21,
	CAPABILITY_PERFMON = 38,
};

static int64_t setting(const struct proc *proc, const char *name)
{
	int64_t value;

	return proc_kernel_setting(proc, name, &value) ? value : SETTING_UNKNOWN;
}

static uint64_t status_number(const char *status, const char *key, unsigned base)
{
	const char *at = status_field(status, key);
	uint64_t number;

	return at && scan_number(&at, base, &number) ? number : 0;
}

/* The kernel's first check is for unknown flags, so any other answer is not the kernel's. */
static bool call_reaches_kernel(void)
{
	return syscall(SYS_perf_event_open, NULL, 0, -1, -1, ULONG_MAX) < 0 && errno == EINVAL;
}

static bool bpf_reaches_kernel(void)
{
	return syscall(SYS_bpf, -1, NULL, 0) < 0 && errno == EINVAL;
}

static enum sandbox probe_filter(bool (*reaches_kernel)(void))
{
	int status = 0;
	pid_t child = fork();

	if (!child) {
		prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
		_exit(!reaches_kernel());
	}
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return reaches_kernel() ? SANDBOX_NONE : SANDBOX_BLOCKS;
	if (WIFSIGNALED(status))
		return WTERMSIG(status) == SIGSYS ? SANDBOX_KILLS : SANDBOX_NONE;
	return WEXITSTATUS(status) ? SANDBOX_BLOCKS : SANDBOX_NONE;
}

static bool ptrace_reaches_kernel(void)
{
	return syscall(SYS_process_vm_readv, 0, NULL, 0, NULL, 0, 0) == 0 &&
	       syscall(SYS_get_robust_list, -1, NULL, NULL) < 0 &&
	       syscall(SYS_ptrace, -1, 0, 0, 0) < 0 && errno == ESRCH;
}

bool sandbox_kills_bpf(void)
{
	return prctl(PR_GET_SECCOMP) > 0 && probe_filter(bpf_reaches_kernel) == SANDBOX_KILLS;
}

bool sandbox_forbids_ptrace(void)
{
	return prctl(PR_GET_SECCOMP) > 0 && probe_filter(ptrace_reaches_kernel) != SANDBOX_NONE;
}

struct error *sandbox_check_ptrace(void)
{
	if (!sandbox_forbids_ptrace())
		return NULL;
	return error_with_remedy(error_new(ERROR_PERMISSION, "a seccomp filter forbids ptrace"),
				 SANDBOX_PTRACE_REMEDY);
}

static void read_status(struct permissions *permissions, const struct proc *proc)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	struct error *error = read_whole(proc->fd, "self/status", &text);
	const char *status = error ? "" : text.bytes;
	uint64_t held = status_number(status, "CapEff", 16);

	error_destroy(error);
	permissions->may_trace = held >> CAPABILITY_SYS_PTRACE & 1;
	/* These are checked in the first user namespace, so a container's root lacks them. */
	if (permissions->in_user_namespace)
		held = 0;
	permissions->may_administer = held >> CAPABILITY_SYS_ADMIN & 1;
	permissions->may_monitor = permissions->may_administer || held >> CAPABILITY_PERFMON & 1;
	permissions->may_lock = held >> CAPABILITY_IPC_LOCK & 1;
	if (status_number(status, "Seccomp", 10))
		permissions->sandbox = probe_filter(call_reaches_kernel);
}

static bool is_in_user_namespace(const struct proc *proc)
{
	char map[128];

	return read_head(proc->fd, "self/uid_map", map, sizeof(map)) >= 0 &&
	       !strstr(map, " 4294967295\n");
}

static bool is_in_container(void)
{
	return !access("/.dockerenv", F_OK) || !access("/run/.containerenv", F_OK) ||
	       secure_getenv("container") || secure_getenv("KUBERNETES_SERVICE_HOST");
}

static void read_program(struct permissions *permissions, const struct proc *proc)
{
	char path[PATH_MAX] = "";
	bool usable =
		readlinkat(proc->fd, "self/exe", path, sizeof(path) - 1) > 0 && !strchr(path, '\'');
	const char *quote = strpbrk(path, " \t\n!\"#$&()*;<>?[\\]`{|}") ? "'" : "";

	if (usable)
		snprintf(permissions->program, sizeof(permissions->program), "%s%s%s", quote, path,
			 quote);
	else
		snprintf(permissions->program, sizeof(permissions->program),
			 "\"$(command -v perfline)\"");
}

void permissions_read(struct permissions *permissions)
{
	CLEANUP(proc_close) struct proc proc = { -1 };
	CLEANUP(pmus_deinit) struct pmus pmus = { 0 };
	AUTO_VECTOR struct cpu_list cpus = { 0 };

	error_destroy(proc_open(&proc, NULL));
	error_destroy(pmus_read(&pmus, NULL));
	error_destroy(cpu_list_online(NULL, &cpus));
	*permissions = (struct permissions){
		.paranoid = setting(&proc, "perf_event_paranoid"),
		.max_sample_rate = setting(&proc, "perf_event_max_sample_rate"),
		.max_stack = setting(&proc, "perf_event_max_stack"),
		.mlock_kb = setting(&proc, "perf_event_mlock_kb"),
		.kptr_restrict = setting(&proc, "kptr_restrict"),
		.user = getuid(),
		.knows_perfmon = setting(&proc, "cap_last_cap") >= CAPABILITY_PERFMON,
		.in_container = is_in_container(),
		.in_user_namespace = is_in_user_namespace(&proc),
		.has_core_pmu = pmus.core_count,
		.online_cpus = MAX(cpus.count, 1),
	};
	getrlimit(RLIMIT_NOFILE, &permissions->descriptors);
	getrlimit(RLIMIT_MEMLOCK, &permissions->locked_memory);
	read_status(permissions, &proc);
	read_program(permissions, &proc);
}

struct task_owner task_owner(pid_t tid)
{
	struct task_owner owner = { 0 };
	struct passwd entry, *found = NULL;
	char path[32], text[4096];

	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	const char *at = read_head(AT_FDCWD, path, text, sizeof(text)) > 0
				 ? status_field(text, "Uid")
				 : NULL;

	/* Real, effective and saved: the first that is not ours is the one in the way. */
	for (uint64_t user, i = 0; at && i < 3 && scan_number(&at, 10, &user); i++) {
		owner = (struct task_owner){ true, (uid_t)user };
		if (user != getuid())
			break;
		scan_character(&at, '\t');
	}
	if (!getpwuid_r(owner.user, &entry, text, sizeof(text), &found) && found)
		snprintf(owner.name, sizeof(owner.name), "%s", found->pw_name);
	else
		snprintf(owner.name, sizeof(owner.name), "%u", (unsigned)owner.user);
	return owner;
}
