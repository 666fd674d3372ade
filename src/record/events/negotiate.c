#include "record/events/negotiate.h"

#include <errno.h>
#include <fcntl.h>

#include "base/text.h"
#include "record/doctor/refusal.h"
#include "record/events/filter.h"

enum {
	HARDWARE_CYCLES = 0
};

struct refusal {
	int errno_value; /* 0 if all events were opened */
	size_t event;
	struct event_target target;
};

int plan_open_event(const struct plan *plan, const struct event_attr *attr,
		    struct event_target target)
{
	bool is_atomic = plan_has(plan, CAPABILITY_CLOSE_ON_EXEC);

	if (is_atomic)
		target.flags |= OPEN_CLOSE_ON_EXEC;

	int fd = kernel_open_event(plan->options->kernel, attr, &target);

	if (fd >= 0 && !is_atomic)
		fcntl(fd, F_SETFD, FD_CLOEXEC);
	return fd;
}

void trials_deinit(struct trials *trials)
{
	vector_for_each(fd, &trials->fds)
		cleanup_close(fd);
	vector_deinit(&trials->fds);
}

static const struct scope_cgroup *trial_cgroup(const struct plan *plan,
					       const struct planned_event *event)
{
	return event->cgroup ?: plan->scope->cgroups.items;
}

/* Our own thread stands in for any task: a target's own refusal is another matter. */
static struct event_target trial_place(const struct plan *plan, const struct planned_event *event)
{
	struct event_target target = { .task = -1, .cpu = event->cpus->items[0], .group_fd = -1 };

	if (event->pmu_cpus)
		target.cpu = event->pmu_cpus->items[0];
	if (scope_follows_tasks(plan->scope))
		target.task = 0;
	if (plan->scope->kind == SCOPE_CGROUPS) {
		target.task = trial_cgroup(plan, event)->fd;
		target.flags = OPEN_CGROUP;
	}
	return target;
}

static struct error *try_plan(struct plan *plan, struct trials *trials, struct refusal *refusal)
{
	trials_deinit(trials);
	TRY(plan_update(plan));
	*refusal = (struct refusal){ 0 };
	for (size_t index = 0; index < plan->events.count; index++) {
		const struct planned_event *event = &plan->events.items[index];
		struct event_target target = trial_place(plan, event);
		struct event_attr attr = event->attr;

		attr_set(&attr, ATTR_DISABLED, true);
		attr_set(&attr, ATTR_ENABLE_ON_EXEC, false);
		if (event->leader < trials->fds.count)
			target.group_fd = trials->fds.items[event->leader];
		TRY_ALLOC(vector_push(&trials->fds, -1));
		*vector_last(&trials->fds) = plan_open_event(plan, &attr, target);
		if (*vector_last(&trials->fds) < 0) {
			*refusal = (struct refusal){ errno, index, target };
			break;
		}
	}
	return NULL;
}

static struct error *explain(const struct plan *plan, const struct refusal *refusal)
{
	const struct planned_event *event = &plan->events.items[refusal->event];
	bool in_cgroup = refusal->target.flags & OPEN_CGROUP;

	return explain_refused_open(&(struct refused_open){
		.errno_value = refusal->errno_value,
		.attr = &event->attr,
		.event_name = event->name,
		.pid = in_cgroup ? -1 : refusal->target.task,
		.cpu = refusal->target.cpu,
		.cgroup = in_cgroup ? trial_cgroup(plan, event)->name : NULL,
		.in_group = event->leader != refusal->event,
	});
}

static struct event_choice *refused_choice(const struct plan *plan, const struct refusal *refusal)
{
	if (refusal->event >= plan->choices.list.count)
		return NULL;
	return &plan->choices.list.items[refusal->event];
}

static struct error *do_without_privilege(struct plan *plan, const struct refusal *refusal)
{
	const struct planned_event *event = &plan->events.items[refusal->event];
	const struct event_choice *choice = refused_choice(plan, refusal);

	if (event->role == ROLE_WAITS && !plan->waits_denied) {
		plan->waits_denied = true;
		return NULL;
	}
	/* A tracepoint that is kept out of the kernel would open, and never fire. */
	if (!choice || choice->fixed & EVENT_FIXED_LEVELS || plan->options->kernel_only ||
	    attr_has(&event->attr, ATTR_EXCLUDE_KERNEL) ||
	    event->attr.type == WIRE_TYPE_TRACEPOINT || !scope_follows_tasks(plan->scope))
		return explain(plan, refusal);
	plan->kernel_denied = true;
	return events_restrict_to_user(&plan->choices, refusal->event);
}

static bool drop_newest_capability(struct plan *plan, enum capability first_kept)
{
	for (enum capability capability = 0; capability < first_kept; capability++) {
		if (plan_has(plan, capability)) {
			plan->lacking |= 1U << capability;
			return true;
		}
	}
	return false;
}

static void break_group(struct plan *plan, uint32_t leader)
{
	for (uint32_t index = leader; index < plan->choices.list.count; index++) {
		struct event_choice *choice = &plan->choices.list.items[index];

		if (choice->leader == leader) {
			choice->leader = index;
			choice->reads_group = false;
		}
	}
}

/* Changes the plan so that another try may succeed, or gives the error. */
static struct error *give_way(struct plan *plan, const struct refusal *refusal,
			      struct notices *notices)
{
	struct event_choice *choice = refused_choice(plan, refusal);
	int cause = refusal->errno_value;
	bool is_invalid = cause == EINVAL || cause == E2BIG || cause == EOPNOTSUPP;
	bool lacks_dummy = cause == ENOENT && !planned_samples(&plan->events.items[refusal->event]);

	bool may_be_too_precise =
		is_invalid && choice && choice->most_precise && choice->attr.precise_ip;
	/* Precision goes before the filter on guests. On AMD a precise event is IBS, which has no
	 * filters, and would be all that is left. */
	enum capability first_kept =
		may_be_too_precise ? CAPABILITY_EXCLUDE_GUEST : CAPABILITY_COUNT;

	if (!planned_is_stored(&plan->events.items[refusal->event])) {
		plan->waking = (struct waking_tracepoints){ 0 };
		return NULL;
	}
	if (cause == EACCES || cause == EPERM)
		return do_without_privilege(plan, refusal);
	if ((is_invalid || lacks_dummy) && !(may_be_too_precise && cause == EOPNOTSUPP) &&
	    drop_newest_capability(plan, first_kept))
		return NULL;

	/* So it is the event itself. */
	plan->lacking = 0;
	TRY(plan_update(plan));
	if (cause == ENOENT && choice && event_drop_extended_type(choice))
		return NULL;
	if (may_be_too_precise) {
		choice->attr.precise_ip--;
		return NULL;
	}
	if (choice && choice->leader != refusal->event &&
	    (choice->weak_group || plan->choices.list.items[choice->leader].weak_group)) {
		break_group(plan, choice->leader);
		return NULL;
	}
	if (choice && choice->is_default && choice->attr.type != WIRE_TYPE_SOFTWARE)
		return events_use_cpu_clock(&plan->choices);
	if (choice && plan->options->clock_for_cycles && choice->attr.type == WIRE_TYPE_HARDWARE &&
	    (uint32_t)choice->attr.config == HARDWARE_CYCLES &&
	    (cause == ENOENT || cause == ENODEV || cause == ENXIO || cause == EOPNOTSUPP)) {
		TRY_ALLOC(notices_add(notices, NULL,
				      "%s cannot be sampled here, so cpu-clock stands in for it",
				      choice->name));
		return events_replace_by_clock(&plan->choices, refusal->event);
	}
	return explain(plan, refusal);
}

/* One refusal does not say which part was meant, and a PMU or a kernel with backports may lack an
 * old capability while it has the newer ones. */
static struct error *win_back_capabilities(struct plan *plan, struct trials *trials)
{
	struct refusal refusal = { 0 };

	for (unsigned capability = CAPABILITY_COUNT; capability-- > 0;) {
		if (plan_has(plan, capability))
			continue;
		plan->lacking &= ~(1U << capability);
		TRY(try_plan(plan, trials, &refusal));
		if (refusal.errno_value)
			plan->lacking |= 1U << capability;
	}
	return plan_update(plan);
}

static struct error *tell_of_skid(const struct plan *plan, struct notices *notices)
{
	vector_for_each(event, &plan->events) {
		if (!event->attr.sample_stack_user ||
		    !(event->attr.precise_ip || text_starts_with(event->name, "ibs_")))
			continue;
		TRY_ALLOC(notices_add(
			notices, "Use an event without p or P, such as cycles, or --call-graph fp.",
			"stacks may be wrong: %s is precise, so its registers are older than its "
			"copy of the stack",
			event->name));
		break;
	}
	return NULL;
}

static bool tell_of_wakers(const struct plan *plan, struct notices *notices)
{
	if (!plan_wants_wakers(plan) || plan_has_wakers(plan) || plan->waits_denied)
		return true;
	if (!plan_bears_wakers(plan))
		return notices_add(notices, "Record with -a or -G, or say --no-wakers.",
				   WAKING_IS_MISSING "that takes Linux 5.1 or later");
	return notices_add(notices, "Run with sudo, or say --no-wakers.",
			   WAKING_IS_MISSING "the tracepoint sched:sched_waking cannot be opened");
}

static struct error *tell_losses(const struct plan *plan, struct notices *notices)
{
	static const char privilege[] =
		"Run with sudo, or allow it: sudo sysctl kernel.perf_event_paranoid=1";
	const struct recorder_options *options = plan->options;
	bool wants_copies =
		options->call_graph == CALL_GRAPH_UNWOUND || options->call_graph == CALL_GRAPH_RAW;

	if ((options->off_cpu || options->switch_events) &&
	    !plan_has(plan, CAPABILITY_SWITCH_RECORDS))
		return error_with_remedy(error_new(ERROR_UNSUPPORTED,
						   "this kernel does not record context switches"),
					 "That takes Linux 4.3 or later.");
	if (plan->kernel_denied)
		TRY_ALLOC(notices_add(notices, privilege,
				      "only user space is sampled: you may not sample the kernel"));
	if (plan->waits_denied && plan_reads_sleepers(plan))
		TRY_ALLOC(notices_add(notices, privilege,
				      "waits shorter than about 10 ms have no stacks: a context "
				      "switch happens in the kernel, which you may not sample"));
	else if (plan->waits_denied)
		TRY_ALLOC(
			notices_add(notices, privilege,
				    "waits have durations but no stacks: a context switch happens "
				    "in the kernel, which you may not sample"));
	TRY_ALLOC(tell_of_wakers(plan, notices));
	if (wants_copies && !plan_has(plan, CAPABILITY_STACK_COPY))
		TRY_ALLOC(notices_add(notices, "Build the program with -fno-omit-frame-pointer.",
				      "stacks are walked by frame pointers: this kernel cannot "
				      "copy them"));
	return NULL;
}

static struct error *try_filters(const struct plan *plan, const struct trials *trials)
{
	for (size_t index = 0; index < MIN(plan->choices.list.count, trials->fds.count); index++) {
		const struct event_choice *choice = &plan->choices.list.items[index];

		if (choice->filter && !event_set_filter(trials->fds.items[index], choice->filter))
			return event_filter_refused(errno, choice);
	}
	return NULL;
}

/* A kernel that is too old for the filter on timeouts shows every interrupt that ends a wait. */
static void try_own_filters(struct plan *plan, const struct trials *trials)
{
	for (size_t index = 0; index < MIN(plan->events.count, trials->fds.count); index++) {
		const struct planned_event *event = &plan->events.items[index];

		if (planned_is_stored(event) || !event->filter ||
		    event_set_filter(trials->fds.items[index], event->filter))
			continue;
		if (event->role == ROLE_TIMEOUTS)
			plan->waking.timer_id = 0;
		else
			plan->waking = (struct waking_tracepoints){ 0 };
	}
}

/* Other kinds of event may hold something scarce, as a breakpoint holds a debug register. */
static void keep_tracepoints_only(const struct plan *plan, struct trials *trials)
{
	for (size_t index = 0; index < MIN(plan->events.count, trials->fds.count); index++) {
		int *fd = &trials->fds.items[index];

		if (*fd >= 0 && plan->events.items[index].attr.type != WIRE_TYPE_TRACEPOINT)
			close(take_fd(fd));
	}
}

/* Newer kernels deny an ordinary user callchains that do not exclude the kernel. So giving that up
 * brings a denial of our own making, behind which the earlier cause still stands. */
static bool is_own_denial(const struct plan *plan, const struct refusal *refusal)
{
	const struct event_attr *attr = &plan->events.items[refusal->event].attr;

	return refusal->errno_value == EACCES && !plan_has(plan, CAPABILITY_EXCLUDE_CALLCHAIN) &&
	       attr_has(attr, ATTR_EXCLUDE_KERNEL) && attr->sample_type & WIRE_SAMPLE_CALLCHAIN;
}

struct error *plan_negotiate(struct plan *plan, struct trials *trials, struct notices *notices)
{
	struct refusal refusal;

	for (int cause = 0;; cause = refusal.errno_value) {
		TRY(try_plan(plan, trials, &refusal));
		if (!refusal.errno_value)
			break;
		if (is_own_denial(plan, &refusal))
			refusal.errno_value = cause;
		TRY(give_way(plan, &refusal, notices));
	}
	TRY(try_filters(plan, trials));
	try_own_filters(plan, trials);
	TRY(win_back_capabilities(plan, trials));
	keep_tracepoints_only(plan, trials);
	TRY(tell_of_skid(plan, notices));
	return tell_losses(plan, notices);
}
