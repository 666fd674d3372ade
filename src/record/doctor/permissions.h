/* How the machine is set and what this process is allowed: all that the advice depends on. */
#pragma once

#include <limits.h>
#include <sys/resource.h>

#include "proc/proc.h"

enum sandbox {
	SANDBOX_NONE,
	SANDBOX_BLOCKS, /* perf_event_open fails before the kernel looks at its arguments */
	SANDBOX_KILLS, /* the call ends the process */
};

/* A setting that the kernel does not show. */
#define SETTING_UNKNOWN INT64_MIN

struct permissions {
	int64_t paranoid;
	int64_t max_sample_rate;
	int64_t max_stack;
	int64_t mlock_kb;
	int64_t kptr_restrict;
	uid_t user;
	bool may_monitor; /* CAP_PERFMON or CAP_SYS_ADMIN, where it counts */
	bool may_administer; /* CAP_SYS_ADMIN, which Debian and Ubuntu want above level 2 */
	bool may_trace; /* CAP_SYS_PTRACE */
	bool may_lock; /* CAP_IPC_LOCK */
	bool knows_perfmon; /* Linux 5.8 */
	bool in_container;
	bool in_user_namespace;
	bool has_core_pmu;
	enum sandbox sandbox;
	struct rlimit descriptors;
	struct rlimit locked_memory;
	size_t online_cpus;
	char program[PATH_MAX + 2]; /* our own path, as one word for a shell */
};

/* What cannot be read is unknown or false. Under a seccomp filter it briefly starts a child. */
void permissions_read(struct permissions *permissions);

/* Of a seccomp filter, under which each briefly starts a child. */
bool sandbox_kills_bpf(void);
bool sandbox_forbids_ptrace(void);
/* The same as an error. */
MUST_USE struct error *sandbox_check_ptrace(void);

#define SANDBOX_PTRACE_REMEDY \
	"Allow ptrace, process_vm_readv and get_robust_list, or record from outside with sudo."

struct task_owner {
	bool known;
	uid_t user;
	char name[64]; /* or the number */
};

struct task_owner task_owner(pid_t tid);
