#include "record/target/attach.h"

#include <errno.h>

#include "analysis/live/clock.h"
#include "base/workers.h"
#include "proc/children.h"

/* Values of `attach.covered` besides times. */
#define NOT_COVERED UINT64_C(0)
#define PASSES_ALL_ON UINT64_C(1)

/* No fork takes this long from copying the events to telling of the birth. */
#define LONGEST_FORK (NS_PER_SECOND / 2)

enum {
	MAX_PASSES = 16,
	THREADS_PER_JOB = 64,
	MAX_OPENERS = 8,
};

static const struct plan *plan_of(const struct attach *attach)
{
	return attach->sampler->plan;
}

static struct error *add_pending(struct attach *attach, pid_t pid, pid_t tid)
{
	if (map_find(&attach->covered, (uint64_t)tid))
		return NULL;
	TRY_ALLOC(map_set(&attach->covered, (uint64_t)tid, NOT_COVERED));
	TRY_ALLOC(vector_push(&attach->pending, (struct pending_thread){ pid, tid }));
	return NULL;
}

static struct error *want_whole(struct attach *attach, pid_t pid)
{
	if (!pid_list_has(&attach->whole, pid))
		TRY_ALLOC(vector_push(&attach->whole, pid));
	return NULL;
}

static struct error *list_users_processes(struct attach *attach)
{
	const struct scope *scope = plan_of(attach)->scope;
	struct proc_skipped skipped = { 0 };
	size_t kept = 0;
	pid_t self = getpid();

	TRY(proc_list_user(&scope->proc, scope->user, &attach->whole, &skipped));
	vector_for_each(pid, &attach->whole)
		if (*pid != self)
			attach->whole.items[kept++] = *pid;
	attach->whole.count = kept;
	return NULL;
}

/* Makes every thread that has not been dealt with pending. */
static struct error *find_threads(struct attach *attach)
{
	const struct scope *scope = plan_of(attach)->scope;
	AUTO_VECTOR struct pid_list tids = { 0 };
	struct proc_skipped skipped = { 0 };

	if (scope->by_user)
		TRY(list_users_processes(attach));
	if (plan_of(attach)->options->targets.tree)
		TRY(proc_add_children(&scope->proc, &attach->whole, getpid(), true));
	vector_for_each(pid, &attach->whole) {
		TRY(proc_skip(&skipped, proc_list_threads_of(&scope->proc, *pid, &tids)));
		vector_for_each(tid, &tids)
			TRY(add_pending(attach, *pid, *tid));
	}
	return NULL;
}

struct error *attach_prepare(struct attach *attach)
{
	const struct scope *scope = plan_of(attach)->scope;
	pid_t pid;

	vector_for_each(id, &scope->pids) {
		TRY(scope_find_process(scope, *id, "process", &pid));
		TRY(want_whole(attach, pid));
	}
	attach->named_count = attach->whole.count;
	vector_for_each(tid, &scope->tids) {
		TRY(scope_find_process(scope, *tid, "thread", &pid));
		TRY(add_pending(attach, pid, *tid));
		if (!pid_list_has(&attach->partial, pid))
			TRY_ALLOC(vector_push(&attach->partial, pid));
	}
	TRY(find_threads(attach));
	return sampler_reserve(attach->sampler, attach->pending.count);
}

static bool was_named(const struct attach *attach, pid_t pid)
{
	const struct pid_list named = { attach->whole.items, attach->named_count };

	return !attach->pass && (pid_list_has(&named, pid) || pid_list_has(&attach->partial, pid));
}

static struct error *cover_some(void *context, size_t job, UNUSED unsigned worker)
{
	struct attach *attach = context;
	size_t end = MIN((job + 1) * THREADS_PER_JOB, attach->pending.count);

	for (size_t index = job * THREADS_PER_JOB; index < end; index++) {
		struct pending_thread *thread = &attach->pending.items[index];
		struct refused_open refused;

		if (sampler_cover(attach->sampler, thread->tid, NULL, &refused)) {
			thread->covered_at = record_clock_now(attach->sampler->plan->clock_offset);
			continue;
		}
		thread->was_denied = refused.errno_value == EACCES || refused.errno_value == EPERM;
		if (refused.errno_value != ESRCH &&
		    (!thread->was_denied || was_named(attach, thread->pid)))
			return explain_refused_open(&refused);
	}
	return NULL;
}

static struct error *cover_pending(struct attach *attach)
{
	size_t jobs = ALIGN_UP(attach->pending.count, THREADS_PER_JOB) / THREADS_PER_JOB;
	unsigned cpus = workers_count(0);

	TRY(workers_for_each(MIN(cpus, (unsigned)MAX_OPENERS), jobs, cover_some, attach));
	vector_for_each(thread, &attach->pending) {
		if (!thread->covered_at && !thread->was_denied)
			continue;

		struct running_process *process = running_process(attach->running, thread->pid);

		TRY_ALLOC(process);
		if (thread->was_denied) {
			process->was_denied = !process->tids.count;
			continue;
		}
		process->was_denied = false;
		attach->may_duplicate |= attach->pass > 0;
		TRY_ALLOC(vector_push(&process->tids, thread->tid));
		TRY_ALLOC(map_set(&attach->covered, (uint64_t)thread->tid, thread->covered_at));
	}
	attach->pending.count = 0;
	return NULL;
}

/* The kernel copies the events early in a fork, and tells of the birth at its end. A thread forks
 * once at a time, so only the first birth after it was covered can have begun before that. */
static bool inherited_all(struct attach *attach, const struct birth *birth)
{
	struct map_entry *creator = map_find(&attach->covered, (uint64_t)birth->creator);
	uint64_t covered_at = creator ? creator->value : NOT_COVERED;

	if (covered_at == PASSES_ALL_ON)
		return true;
	if (covered_at == NOT_COVERED || birth->time < covered_at ||
	    !plan_has(plan_of(attach), CAPABILITY_CLOCK_ID))
		return false;
	creator->value = PASSES_ALL_ON;
	return birth->time > covered_at + LONGEST_FORK;
}

/* The listing goes first, so that the birth of nearly every thread in it is among the side-band
 * records. */
static struct error *find_doubtful_threads(struct attach *attach, struct sideband *sideband)
{
	size_t kept = 0;

	TRY(find_threads(attach));
	TRY(sideband_gather(sideband));
	vector_for_each(birth, &sideband->births) {
		if (inherited_all(attach, birth)) {
			TRY_ALLOC(map_set(&attach->covered, (uint64_t)birth->tid, PASSES_ALL_ON));
			continue;
		}
		TRY(add_pending(attach, birth->pid, birth->tid));
		if (birth->pid == birth->tid)
			TRY(want_whole(attach, birth->pid));
	}
	vector_for_each(thread, &attach->pending)
		if (map_find(&attach->covered, (uint64_t)thread->tid)->value == NOT_COVERED)
			attach->pending.items[kept++] = *thread;
	attach->pending.count = kept;
	return NULL;
}

static struct error *leave_out(struct attach *attach, const struct pid_list *tids)
{
	size_t kept = 0;

	vector_for_each(thread, &attach->pending)
		if (!pid_list_has(tids, thread->tid))
			attach->pending.items[kept++] = *thread;
	attach->pending.count = kept;
	vector_for_each(tid, tids)
		TRY_ALLOC(map_set(&attach->covered, (uint64_t)*tid, NOT_COVERED));
	return NULL;
}

static struct error *explain_nothing_covered(const struct attach *attach)
{
	const struct plan *plan = plan_of(attach);
	const char *user = plan->options->targets.user;

	if (running_count_denied(attach->running))
		return error_with_remedy(
			error_new(ERROR_PERMISSION, "cannot sample any process of user %s", user),
			"Run as that user, or with sudo, or grant CAP_PERFMON.");
	if (plan->scope->by_user)
		return error_with_remedy(error_new(ERROR_NOT_FOUND, "user %s has no process", user),
					 "Start the work first, or record it as a command.");
	return error_with_remedy(error_new(ERROR_NOT_FOUND, "the target has already exited"),
				 "Record it from its start: perfline record -- COMMAND");
}

struct error *attach_cover(struct attach *attach, struct sideband *sideband,
			   const struct pid_list *left_out, struct notices *notices)
{
	TRY(leave_out(attach, left_out));
	TRY(cover_pending(attach));
	if (!attach->sampler->event_fds.count)
		return explain_nothing_covered(attach);
	if (plan_of(attach)->options->no_inherit)
		return NULL;
	while (++attach->pass < MAX_PASSES) {
		TRY(find_doubtful_threads(attach, sideband));
		if (!attach->pending.count)
			return NULL;
		TRY(sampler_reserve(attach->sampler, attach->pending.count));
		TRY(cover_pending(attach));
	}
	TRY_ALLOC(notices_add(notices, "Record its cgroup with -G, or the program from its start.",
			      "some threads may be missing: new ones kept starting newer ones "
			      "while they were being attached to"));
	return NULL;
}

struct error *attach_tell_children(const struct attach *attach, struct sideband *sideband,
				   struct notices *notices)
{
	AUTO_VECTOR struct pid_list family = { 0 };
	size_t left_out = 0;

	if (plan_of(attach)->options->targets.tree)
		return NULL;
	TRY_ALLOC(vector_append(&family, attach->whole.items, attach->named_count));
	TRY(proc_add_children(&plan_of(attach)->scope->proc, &family, getpid(), false));
	if (family.count == attach->named_count)
		return NULL;
	/* After the listing, so that the birth of each child that has the events is known. */
	TRY(sideband_gather(sideband));
	for (size_t i = attach->named_count; i < family.count; i++)
		left_out += !map_find(&attach->covered, (uint64_t)family.items[i]) &&
			    !map_find(&sideband->born, (uint64_t)family.items[i]);
	if (left_out)
		TRY_ALLOC(notices_add(notices, "Add --tree to record the whole process tree.",
				      "%zu child process%s that ran already %s left out", left_out,
				      left_out == 1 ? "" : "es", left_out == 1 ? "is" : "are"));
	return NULL;
}

void attach_deinit(struct attach *attach)
{
	vector_deinit(&attach->whole);
	vector_deinit(&attach->partial);
	vector_deinit(&attach->pending);
	map_deinit(&attach->covered);
}
