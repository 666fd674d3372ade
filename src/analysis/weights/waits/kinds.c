#include "analysis/weights/waits/kinds.h"

#include <fnmatch.h>

#include "base/text.h"
#include "profile/owner.h"

const char *const wait_kind_names[WAIT_KIND_COUNT] = {
	[WAIT_OTHER] = "other",
	[WAIT_LOCK] = "lock",
	[WAIT_SLEEP] = "sleep",
	[WAIT_PIPE_OR_SOCKET] = "pipe or socket",
	[WAIT_DISK] = "disk",
	[WAIT_READ_OR_WRITE] = "read or write",
	[WAIT_PAGE_FAULT] = "page fault",
	[WAIT_CHILD] = "child",
	[WAIT_CPU] = "cpu",
	[WAIT_STOPPED] = "stopped",
};

enum rule_scope {
	IN_KERNEL,
	IN_RUNTIME, /* any code in user space, at any depth */
	IN_LIBC, /* the frames of a system call's wrapper: a program may use such names too */
};

/* A stack's kind is that of the first rule that any of its frames meets. So a lock that a runtime
 * has built on poll() is a lock. The patterns are fnmatch()'s, with a space between each two. */
static const struct rule {
	enum rule_scope scope;
	enum wait_kind kind;
	enum idleness idleness;
	const char *patterns;
} table[] = {
	{ IN_KERNEL, WAIT_STOPPED, IDLE_NEVER, "do_signal_stop do_jobctl_trap ptrace_stop" },
	{ IN_KERNEL, WAIT_PAGE_FAULT, IDLE_NEVER, "handle_mm_fault *page_fault do_mem_abort" },
	{ IN_KERNEL, WAIT_DISK, IDLE_NEVER,
	  "io_schedule* folio_wait_* wait_on_page_* submit_bio_wait balance_dirty_pages* "
	  "jbd2_log_wait_commit vfs_fsync* do_fsync *_sync_file *_file_fsync ksys_sync" },
	{ IN_KERNEL, WAIT_LOCK, IDLE_NEVER,
	  "mutex_lock* rwsem_down_* *_lock_inode_wait fcntl_setlk *semtimedop futex_lock_pi" },

	/* HotSpot */
	{ IN_RUNTIME, WAIT_LOCK, IDLE_ALWAYS,
	  "*ThreadPoolExecutor.getTask* *ForkJoinPool.awaitWork* *ReferenceQueue.remove* "
	  "*Reference.waitForReferencePendingList* CompileQueue::get* Threads::destroy_vm* "
	  "os::signal_wait* check_pending_signals*" },
	{ IN_RUNTIME, WAIT_CHILD, IDLE_ALWAYS, "CallJavaMainInNewThread" },
	{ IN_RUNTIME, WAIT_CHILD, IDLE_NEVER, "java.lang.Thread.join* *ProcessImpl.waitFor*" },
	{ IN_RUNTIME, WAIT_SLEEP, IDLE_NEVER, "java.lang.Thread.sleep* JVM_Sleep*" },
	{ IN_RUNTIME, WAIT_LOCK, IDLE_NEVER,
	  "ObjectMonitor::?nter* *Runtime*::*monitorenter* SharedRuntime::*monitor_* "
	  "java.util.concurrent.locks.*Lock.lock* java.util.concurrent.locks.StampedLock.* "
	  "java.util.concurrent.*Future*.get* SafepointSynchronize::block* VMThread::execute*" },
	/* CPython */
	{ IN_RUNTIME, WAIT_CHILD, IDLE_NEVER, "Thread.join Thread._wait_for_tstate_lock" },
	{ IN_RUNTIME, WAIT_LOCK, IDLE_NEVER, "take_gil Future.result" },
	{ IN_RUNTIME, WAIT_LOCK, IDLE_IF_OUTERMOST, "Condition.wait Queue.get" },
	/* Go */
	{ IN_RUNTIME, WAIT_LOCK, IDLE_ALWAYS, "runtime.notesleep runtime.notetsleep*" },
	{ IN_RUNTIME, WAIT_SLEEP, IDLE_ALWAYS, "runtime.sysmon" },
	{ IN_RUNTIME, WAIT_PIPE_OR_SOCKET, IDLE_ALWAYS, "runtime.netpoll" },
	/* Rust, whose locks call syscall() */
	{ IN_RUNTIME, WAIT_LOCK, IDLE_NEVER,
	  "std::sys::*futex_wait* *std::sys::*::lock_contended*" },
	/* Node */
	{ IN_RUNTIME, WAIT_CHILD, IDLE_NEVER, "node::SyncProcessRunner::*" },
	{ IN_RUNTIME, WAIT_LOCK, IDLE_ALWAYS, "node::inspector::*StartIoThreadMain*" },
	/* PostgreSQL, which waits for everything on a latch */
	{ IN_RUNTIME, WAIT_LOCK, IDLE_NEVER, "ProcSleep LWLockAcquire*" },
	{ IN_RUNTIME, WAIT_SLEEP, IDLE_NEVER, "pg_sleep" },
	{ IN_RUNTIME, WAIT_PIPE_OR_SOCKET, IDLE_ALWAYS, "pq_getbyte" },

	{ IN_LIBC, WAIT_CHILD, IDLE_NEVER, "pthread_*join* wait wait[34] waitpid waitid vfork" },
	{ IN_LIBC, WAIT_LOCK, IDLE_NEVER,
	  "pthread_mutex_*lock* pthread_rwlock_* pthread_barrier_wait lll_lock_wait* flock" },
	{ IN_LIBC, WAIT_LOCK, IDLE_IF_OUTERMOST, "pthread_cond_*wait*" },
	{ IN_LIBC, WAIT_LOCK, IDLE_NEVER, "sem_*wait* semop semtimedop futex_*wait*" },

	{ IN_KERNEL, WAIT_LOCK, IDLE_NEVER, "futex_*wait* do_futex" },
	{ IN_KERNEL, WAIT_CHILD, IDLE_NEVER,
	  "do_wait kernel_wait* wait_for_vfork_done kernel_clone" },
	{ IN_KERNEL, WAIT_SLEEP, IDLE_NEVER, "*_nanosleep" },
	{ IN_KERNEL, WAIT_SLEEP, IDLE_ALWAYS, "*sys_pause *sigsuspend *sigtimedwait" },
	{ IN_KERNEL, WAIT_PIPE_OR_SOCKET, IDLE_IF_OUTERMOST,
	  "ep_poll do_epoll_wait do_sys_poll do_select core_sys_select io_cqring_wait" },
	{ IN_KERNEL, WAIT_PIPE_OR_SOCKET, IDLE_ALWAYS, "do_accept inet_csk_accept unix_accept" },
	{ IN_KERNEL, WAIT_PIPE_OR_SOCKET, IDLE_NEVER,
	  "*pipe_read *pipe_write pipe_wait* fifo_open sock_* sk_*wait* unix_* tcp_* inet_*" },
	{ IN_KERNEL, WAIT_OTHER, IDLE_ALWAYS,
	  "worker_thread rescuer_thread smpboot_thread_fn kthreadd rcu_*kthread "
	  "kthread_worker_fn irq_thread kcompactd kswapd khugepaged ksm_scan_thread "
	  "kauditd_thread oom_reaper watchdog" },

	{ IN_LIBC, WAIT_SLEEP, IDLE_NEVER, "*nanosleep* usleep sleep" },
	{ IN_LIBC, WAIT_SLEEP, IDLE_ALWAYS, "pause sigsuspend sigwait* sigtimedwait*" },
	{ IN_LIBC, WAIT_PIPE_OR_SOCKET, IDLE_IF_OUTERMOST,
	  "epoll_*wait* poll ppoll select pselect" },
	{ IN_LIBC, WAIT_PIPE_OR_SOCKET, IDLE_ALWAYS, "accept accept4" },
	{ IN_LIBC, WAIT_PIPE_OR_SOCKET, IDLE_NEVER,
	  "recv recvfrom recv*msg send sendto send*msg connect" },
	{ IN_LIBC, WAIT_DISK, IDLE_NEVER, "fsync fdatasync msync sync syncfs pread* pwrite*" },
	{ IN_LIBC, WAIT_READ_OR_WRITE, IDLE_NEVER, "read readv write writev *_nocancel" },
};

/* Code that waits or wakes only for its caller's sake. */
static const char system_objects[] =
	"libc.so* libc-* libpthread* ld-* libstdc++* libc++* libgomp* libjvm.so libjava.so "
	"libnio.so libpython* python[0-9]* \\[vdso\\]";
static const char system_functions[] =
	"java.* jdk.* sun.* call_stub std::* __gthread_* runtime.* WaitEventSetWait* WaitLatch* "
	"SetLatch <std::* _start v8::* Builtins_*";
static const char system_files[] = "threading.py queue.py selectors.py socket.py subprocess.py "
				   "condition_variable";

enum {
	NO_RULE = ARRAY_SIZE(table),
	/* With those that are inlined. */
	MOST_WRAPPER_FRAMES = 8,
};

struct function_traits {
	uint8_t rule;
	bool is_system;
};

static bool matches(const char *patterns, const char *name)
{
	char pattern[64];

	while (*patterns) {
		size_t length = strcspn(patterns, " ");

		assert(length < sizeof(pattern));
		*(char *)mempcpy(pattern, patterns, length) = '\0';
		if (!fnmatch(pattern, name, 0))
			return true;
		patterns += length + (patterns[length] == ' ');
	}
	return false;
}

/* As "___GI___libc_read@@GLIBC_2.2.5" for read, and "do_wait.isra.0" for do_wait. */
static void plain_c_name(const char *name, char *plain, size_t size)
{
	static const char *const prefixes[] = { "GI_", "libc_", "new_" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		name += strspn(name, "_");
		name += text_starts_with(name, prefixes[i]) ? strlen(prefixes[i]) : 0;
	}
	*(char *)mempcpy(plain, name, MIN(strcspn(name, "@."), size - 1)) = '\0';
}

static struct function_traits study(const struct profile *profile,
				    const struct profile_function *function)
{
	const struct profile_object *object = &profile->objects.items[function->object];
	const char *name = function->plain_name ?: function->name;
	bool in_kernel = object->kind == CODE_KERNEL;
	struct function_traits traits = { 0 };
	char plain[64];

	plain_c_name(name, plain, sizeof(plain));
	for (; traits.rule < NO_RULE; traits.rule++) {
		const struct rule *rule = &table[traits.rule];

		if (in_kernel == (rule->scope == IN_KERNEL) &&
		    (rule->scope != IN_LIBC || object->kind == CODE_USER) &&
		    matches(rule->patterns, rule->scope == IN_RUNTIME ? name : plain))
			break;
	}
	/* A static program has the C library's functions in its own file. */
	bool is_wrapper = (traits.rule < NO_RULE && table[traits.rule].scope == IN_LIBC) ||
			  matches("pthread_* lll_* futex_* sem_*", plain);

	traits.is_system =
		in_kernel || object->kind == CODE_JIT ||
		(object->kind == CODE_USER &&
		 (is_wrapper || matches(system_objects, object->name))) ||
		matches(system_functions, name) ||
		(function->file && text_starts_with(function->file, "node:")) ||
		(function->file && matches(system_files, text_base_name(function->file)));
	return traits;
}

struct error *wait_rules_init(struct wait_rules *rules, const struct profile *profile)
{
	*rules = (struct wait_rules){ profile };
	vector_for_each(function, &profile->functions)
		TRY_ALLOC(vector_push(&rules->functions, study(profile, function)));
	return NULL;
}

void wait_rules_deinit(struct wait_rules *rules)
{
	vector_deinit(&rules->functions);
}

static struct function_traits traits_at(const struct wait_rules *rules,
					const struct profile_row *row, uint32_t position)
{
	return rules->functions.items[rules->profile->frames.items[row->frames[position]].function];
}

/* Gives the index of the rule, and the position after the last frame that meets it. */
static size_t find_rule(const struct wait_rules *rules, const struct profile_row *row,
			uint32_t *caller)
{
	uint32_t own = profile_own_position(rules->profile, row);
	size_t best = NO_RULE;

	*caller = 0;
	for (uint32_t position = 0; position < row->depth; position++) {
		size_t rule = traits_at(rules, row, position).rule;

		if (rule == NO_RULE || rule > best ||
		    (table[rule].scope == IN_LIBC && position >= own + MOST_WRAPPER_FRAMES))
			continue;
		best = rule;
		*caller = position + 1;
	}
	return best;
}

/* Gives the row's depth if there is none. */
static uint32_t next_own_frame(const struct wait_rules *rules, const struct profile_row *row,
			       uint32_t position)
{
	while (position < row->depth && traits_at(rules, row, position).is_system)
		position++;
	return position;
}

uint32_t wait_rules_site(const struct wait_rules *rules, const struct profile_row *row)
{
	uint32_t caller = 0;

	if (profile_label_of(rules->profile, row)->activity == ACTIVITY_BLOCKED)
		find_rule(rules, row, &caller);
	uint32_t site = next_own_frame(rules, row, caller);

	if (site < row->depth)
		return site;
	return MAX(caller < row->depth ? caller : 0, profile_own_position(rules->profile, row));
}

/* One of the JVM's own threads, such as a collector. */
static bool is_jvm_at_rest(const struct wait_rules *rules, const struct profile_row *row,
			   uint32_t caller)
{
	if (row->end != STACK_END_ROOT || next_own_frame(rules, row, caller) < row->depth)
		return false;
	for (uint32_t position = caller; position < row->depth; position++)
		if (!strcmp(profile_object_of(rules->profile, row->frames[position])->name,
			    "libjvm.so"))
			return true;
	return false;
}

struct wait_verdict wait_rules_judge(const struct wait_rules *rules, const struct profile_row *row)
{
	const struct profile *profile = rules->profile;
	enum activity activity = profile_label_of(profile, row)->activity;
	uint32_t caller;

	if (activity != ACTIVITY_BLOCKED)
		return (struct wait_verdict){ WAIT_CPU };
	size_t index = find_rule(rules, row, &caller);

	if (index == NO_RULE)
		return (struct wait_verdict){ WAIT_OTHER };
	struct wait_verdict verdict = { table[index].kind, table[index].idleness,
					row->depth - wait_rules_site(rules, row) };

	if (table[index].scope != IN_LIBC || verdict.kind != WAIT_LOCK || caller == row->depth)
		return verdict;
	/* The only condition that Python's interpreter waits on itself is that of its lock. */
	if (profile_object_of(profile, row->frames[caller])->kind == CODE_PYTHON)
		verdict.idleness = IDLE_NEVER;
	else if (is_jvm_at_rest(rules, row, caller))
		verdict.idleness = IDLE_ALWAYS;
	return verdict;
}
