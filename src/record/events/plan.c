#include "record/events/plan.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "analysis/live/stage.h"
#include "base/clock.h"
#include "format/events/branch_filter.h"
#include "proc/kernel.h"
#include "record/doctor/permissions.h"
#include "record/events/filter.h"

#define FLAG(name) (UINT64_C(1) << (name))

enum {
	/* perf's own default, for a kernel that does not tell its limit. */
	ASSUMED_MAX_FREQUENCY = 4000,
	/* For an event that samples by period, whose rate nobody knows beforehand. */
	ASSUMED_RATE = 4000,
	ASSUMED_SAMPLE_SIZE = 512,
	/* A full copy would double the cost of a switch. The thread's earlier stacks mostly
	 * complete this one. */
	WAKER_STACK_COPY = 2048,
};

/* The attribute bits that go with a capability. */
static const uint64_t capability_flags[CAPABILITY_COUNT] = {
	[CAPABILITY_BUILD_ID] = FLAG(ATTR_BUILD_ID),
	[CAPABILITY_KSYMBOL] = FLAG(ATTR_KSYMBOL),
	[CAPABILITY_SWITCH_RECORDS] = FLAG(ATTR_CONTEXT_SWITCH),
	[CAPABILITY_COMM_EXEC] = FLAG(ATTR_COMM_EXEC),
	[CAPABILITY_MMAP2] = FLAG(ATTR_MMAP2) | FLAG(ATTR_BUILD_ID),
	[CAPABILITY_EXCLUDE_CALLCHAIN] =
		FLAG(ATTR_EXCLUDE_CALLCHAIN_KERNEL) | FLAG(ATTR_EXCLUDE_CALLCHAIN_USER),
	[CAPABILITY_EXCLUDE_GUEST] = FLAG(ATTR_EXCLUDE_GUEST) | FLAG(ATTR_EXCLUDE_HOST),
};

static void set_rate(const struct plan *plan, const struct event_choice *choice,
		     struct event_attr *attr)
{
	const struct recorder_options *options = plan->options;
	bool was_asked = options->period || options->frequency;

	if (!(choice->fixed & EVENT_FIXED_RATE) && (was_asked || !attr->sample_period)) {
		attr->sample_period = options->period ?: plan->frequency;
		attr_set(attr, ATTR_FREQ, !options->period);
	}
	/* With this field and a fixed period, a software event samples every occurrence. */
	if (attr_has(attr, ATTR_FREQ))
		attr->sample_type |= WIRE_SAMPLE_PERIOD;
	else if (attr->sample_period > 1)
		attr->sample_type &= ~(uint64_t)WIRE_SAMPLE_PERIOD;
}

static void set_stacks(const struct plan *plan, enum call_graph mode, uint32_t stack_copy,
		       struct event_attr *attr)
{
	if (mode == CALL_GRAPH_NONE)
		return;
	attr->sample_type |= WIRE_SAMPLE_CALLCHAIN;
	/* Newer kernels refuse an ordinary user's callchains without it. */
	attr_set(attr, ATTR_EXCLUDE_CALLCHAIN_KERNEL,
		 attr_has(attr, ATTR_EXCLUDE_KERNEL) || plan->options->user_callchains);
	if (plan->options->kernel_callchains) {
		attr_set(attr, ATTR_EXCLUDE_CALLCHAIN_USER, true);
		return;
	}
	if (mode == CALL_GRAPH_LBR) {
		attr->branch_sample_type = BRANCH_FILTER_USER | WIRE_BRANCH_CALL_STACK |
					   BRANCH_FILTER_NO_FLAGS | BRANCH_FILTER_NO_CYCLES;
		attr->sample_type |= WIRE_SAMPLE_BRANCH_STACK;
		return;
	}
	if (!plan_has(plan, CAPABILITY_STACK_COPY))
		return;
	if (mode == CALL_GRAPH_FRAME_POINTERS) {
		live_request_link_register(attr, architecture_of_host());
		return;
	}
	stack_copy = stack_copy ?: plan->options->stack_copy ?: RECORDER_DEFAULT_STACK_COPY;
	/* Without an unwinder for this machine, the kernel's own walk is what is left. */
	if (!live_request_stacks(attr, ALIGN_UP(stack_copy, 8)))
		return;
	/* The kernel's walk follows Go onto other stacks. But perf, when it unwinds a raw copy,
	 * would show those frames as well as its own. */
	attr_set(attr, ATTR_EXCLUDE_CALLCHAIN_USER, plan->options->call_graph == CALL_GRAPH_RAW);
	if (plan_has(plan, CAPABILITY_VECTOR_GRANULE))
		live_request_vector_granule(attr, architecture_of_host());
}

static void set_hardware_state(const struct recorder_options *options,
			       const struct event_choice *choice, struct event_attr *attr)
{
	if (!(choice->fixed & EVENT_FIXED_BRANCHES))
		attr->branch_sample_type = options->branch_filter;
	if (attr->branch_sample_type)
		attr->sample_type |= WIRE_SAMPLE_BRANCH_STACK;
	/* Otherwise the hypervisor's branches are meant too, and they take privilege. */
	if (attr->branch_sample_type && options->user_only && attr_has(attr, ATTR_EXCLUDE_KERNEL))
		attr_set(attr, ATTR_EXCLUDE_HV, true);
	attr->sample_regs_intr = options->interrupt_registers;
	if (attr->sample_regs_intr)
		attr->sample_type |= WIRE_SAMPLE_REGS_INTR;
}

static enum call_graph call_graph_of(const struct plan *plan, const struct event_choice *choice)
{
	enum call_graph common = plan->options->call_graph;

	switch (choice->call_graph) {
	case EVENT_CALL_GRAPH_NONE:
		return CALL_GRAPH_NONE;
	case EVENT_CALL_GRAPH_FP:
		return CALL_GRAPH_FRAME_POINTERS;
	case EVENT_CALL_GRAPH_LBR:
		return CALL_GRAPH_LBR;
	case EVENT_CALL_GRAPH_DWARF:
		return common == CALL_GRAPH_RAW ? common : CALL_GRAPH_UNWOUND;
	default:
		return common;
	}
}

static void set_group_reading(const struct event_choice *leader, bool is_leader,
			      struct event_attr *attr)
{
	if (!leader->reads_group)
		return;
	attr->sample_type |= WIRE_SAMPLE_READ;
	attr->read_format |= READ_FIELD_GROUP;
	/* Before Linux 6.12 the kernel cannot read the counts of an inherited event. */
	attr_set(attr, ATTR_INHERIT, false);
	if (!is_leader) {
		attr->sample_period = 0;
		attr_set(attr, ATTR_FREQ, false);
	}
}

/* Gives the new event, which holds until the next one is added. */
static struct planned_event *add_event(struct plan *plan, enum event_role role, const char *name,
				       const struct event_attr *attr)
{
	struct planned_event *event = vector_extend(&plan->events, 1);

	if (!event)
		return NULL;
	*event = (struct planned_event){
		.attr = *attr,
		.role = role,
		.name = name,
		.leader = (uint32_t)plan->events.count - 1,
		.cpus = &plan->scope->sampled,
	};
	attr_set(&event->attr, ATTR_INHERIT, !plan->options->no_inherit);
	return event;
}

static struct error *add_chosen(struct plan *plan, size_t index)
{
	const struct recorder_options *options = plan->options;
	const struct event_choice *choice = &plan->choices.list.items[index];
	struct planned_event *event = add_event(plan, ROLE_CHOSEN, choice->name, &choice->attr);

	TRY_ALLOC(event);
	event->format = choice->format;
	event->filter = choice->filter;
	event->leader = choice->leader;
	event->pmu_cpus = choice->cpus.count ? &choice->cpus : NULL;
	/* As in perf, as many cgroups as events are paired with them. */
	if (plan->scope->cgroups.count > 1 &&
	    plan->scope->cgroups.count == plan->choices.list.count)
		event->cgroup = &plan->scope->cgroups.items[choice->leader];

	struct event_attr *attr = &event->attr;

	if (choice->fixed & EVENT_FIXED_INHERIT)
		attr_set(attr, ATTR_INHERIT, attr_has(&choice->attr, ATTR_INHERIT));
	if (!(choice->fixed & EVENT_FIXED_LEVELS) && (options->user_only || options->kernel_only)) {
		attr_set(attr, ATTR_EXCLUDE_KERNEL, options->user_only);
		attr_set(attr, ATTR_EXCLUDE_USER, options->kernel_only);
	}
	attr->sample_type |= options->sample_fields;
	set_rate(plan, choice, attr);
	set_hardware_state(options, choice, attr);
	set_stacks(plan, call_graph_of(plan, choice), choice->stack_size, attr);
	set_group_reading(&plan->choices.list.items[choice->leader], choice->leader == index, attr);
	return NULL;
}

static struct error *add_waits(struct plan *plan)
{
	struct event_attr attr = {
		.type = WIRE_TYPE_SOFTWARE,
		.config = WIRE_SOFTWARE_CONTEXT_SWITCHES,
		.sample_period = 1,
		.sample_type = WIRE_SAMPLE_PERIOD | plan->options->sample_fields,
	};

	if (!plan->waits_denied) {
		set_stacks(plan, plan->options->call_graph, 0, &attr);
	} else {
		/* It then never fires, and only stands for what is read of sleeping threads. */
		attr.flags = FLAG(ATTR_EXCLUDE_KERNEL) | FLAG(ATTR_EXCLUDE_HV);
		set_stacks(plan, CALL_GRAPH_FRAME_POINTERS, 0, &attr);
	}
	TRY_ALLOC(add_event(plan, ROLE_WAITS, "context-switches", &attr));
	return NULL;
}

static struct planned_event *add_tracepoint(struct plan *plan, enum event_role role,
					    const char *name, uint64_t id, const char *filter)
{
	/* Any event may write a LOST record, which is then stored as one of the switches' event. */
	const uint64_t trailer =
		WIRE_SAMPLE_CPU | WIRE_SAMPLE_STREAM_ID | WIRE_SAMPLE_ID | WIRE_SAMPLE_IDENTIFIER;
	const struct event_attr attr = {
		.type = WIRE_TYPE_TRACEPOINT,
		.config = id,
		.sample_period = 1,
		.sample_type = WIRE_SAMPLE_RAW | (plan->options->sample_fields & trailer),
	};
	struct planned_event *event = add_event(plan, role, name, &attr);

	if (event)
		event->filter = filter;
	return event;
}

/* The kernel offers a wake-up to the events of the woken thread too, but Linux 7.3 takes no sample
 * there. An interrupt is then seen only if it hits a recorded thread, so timeouts are followed from
 * their start. */
static struct error *add_wakers(struct plan *plan)
{
	const struct recorder_options *options = plan->options;
	const struct waking_tracepoints *ids = &plan->waking;
	struct planned_event *event;

	TRY_ALLOC(event = add_tracepoint(plan, ROLE_WAKING_THREADS, "sched:sched_waking",
					 ids->waking_id, WAKING_IN_THREAD));
	set_stacks(plan,
		   options->call_graph == CALL_GRAPH_LBR ? CALL_GRAPH_FRAME_POINTERS
							 : options->call_graph,
		   options->stack_copy ?: WAKER_STACK_COPY, &event->attr);
	attr_set(&event->attr, ATTR_EXCLUDE_CALLCHAIN_KERNEL, true);
	/* In code without frame pointers, the kernel's walk costs more than the copy. */
	if (event->attr.sample_stack_user)
		attr_set(&event->attr, ATTR_EXCLUDE_CALLCHAIN_USER, true);
	/* Since Linux 6.2 that offer passes over a software event's group, which saves a copy. */
	event->leader = (uint32_t)plan->choices.list.count;

	TRY_ALLOC(event = add_tracepoint(plan, ROLE_WAKING_INTERRUPTS, "sched:sched_waking",
					 ids->waking_id, WAKING_IN_INTERRUPT));
	event->attr.sample_type |= WIRE_SAMPLE_CALLCHAIN;
	attr_set(&event->attr, ATTR_EXCLUDE_CALLCHAIN_USER, true);

	if (ids->switch_id)
		TRY_ALLOC(add_tracepoint(plan, ROLE_GLOBAL_TIDS, "sched:sched_switch",
					 ids->switch_id, NULL));
	if (ids->timer_id)
		TRY_ALLOC(add_tracepoint(plan, ROLE_TIMEOUTS, "timer:hrtimer_start", ids->timer_id,
					 WAKING_IS_TIMEOUT));
	return NULL;
}

static struct error *add_extra(struct plan *plan, const struct extra_event *extra)
{
	struct planned_event *event = add_event(plan, ROLE_EXTRA, extra->name, &extra->attr);

	TRY_ALLOC(event);
	event->format = extra->format;
	return NULL;
}

/* It needs no privilege, and with no period it never samples. */
static struct event_attr idle_attr(const struct plan *plan)
{
	return (struct event_attr){
		.type = WIRE_TYPE_SOFTWARE,
		.config = plan_has(plan, CAPABILITY_DUMMY) ? WIRE_SOFTWARE_DUMMY
							   : WIRE_SOFTWARE_TASK_CLOCK,
		.flags = FLAG(ATTR_EXCLUDE_KERNEL) | FLAG(ATTR_EXCLUDE_HV),
	};
}

/* Whether the event is on at every moment and place at which a target could exec or map. */
static bool sees_everything(const struct plan *plan, const struct planned_event *event)
{
	return !plan->options->delay && !plan->options->control && !event->pmu_cpus &&
	       !event->cgroup && event->cpus->count == plan->scope->online.count &&
	       (plan->options->no_inherit || attr_has(&event->attr, ATTR_INHERIT));
}

static void set_tracking(const struct plan *plan, struct event_attr *attr)
{
	attr->flags |= FLAG(ATTR_MMAP) | FLAG(ATTR_MMAP2) | FLAG(ATTR_BUILD_ID) | FLAG(ATTR_COMM) |
		       FLAG(ATTR_COMM_EXEC) | FLAG(ATTR_TASK);
	/* perf finds unwind tables, and names data addresses, through the mappings of data. */
	attr_set(attr, ATTR_MMAP_DATA,
		 plan->options->call_graph == CALL_GRAPH_RAW ||
			 plan->options->sample_fields & WIRE_SAMPLE_ADDR);
}

static struct error *add_tracking(struct plan *plan)
{
	const struct recorder_options *options = plan->options;
	struct planned_event *event = &plan->events.items[0];

	attr_set(&event->attr, ATTR_CONTEXT_SWITCH,
		 (options->off_cpu || options->switch_events) && !event->pmu_cpus);
	if (!sees_everything(plan, event)) {
		bool needs_switches =
			(options->off_cpu || options->switch_events) && event->pmu_cpus;
		struct event_attr attr = idle_attr(plan);

		attr_set(&attr, ATTR_CONTEXT_SWITCH, needs_switches);
		TRY_ALLOC(event = add_event(plan, ROLE_TRACKER, "dummy:u", &attr));
		event->cpus = &plan->scope->online;
	}
	set_tracking(plan, &event->attr);
	attr_set(&event->attr, ATTR_KSYMBOL, true);
	if (!plan->scope->tids.count)
		return NULL;

	struct event_attr attr = idle_attr(plan);

	set_tracking(plan, &attr);
	TRY_ALLOC(event = add_event(plan, ROLE_SIBLING_THREAD, "dummy:u", &attr));
	event->cpus = &plan->scope->online;
	attr_set(&event->attr, ATTR_INHERIT, true);
	return NULL;
}

/* JIT runtimes date their code by this clock, and events can share a ring only on one clock. */
static void set_clock(const struct plan *plan, struct event_attr *attr)
{
	attr_set(attr, ATTR_USE_CLOCKID, plan_has(plan, CAPABILITY_CLOCK_ID));
	attr->clockid = plan_has(plan, CAPABILITY_CLOCK_ID) ? CLOCK_MONOTONIC : 0;
}

static uint64_t common_fields(const struct plan *plan)
{
	const struct scope *scope = plan->scope;
	uint64_t fields = WIRE_SAMPLE_IP | WIRE_SAMPLE_TID | WIRE_SAMPLE_TIME;

	if (!scope_follows_tasks(scope) || plan->options->targets.cpus)
		fields |= WIRE_SAMPLE_CPU;
	/* Where a task may have an event twice, ids tell the two apart: see duplicates.h. */
	if (plan->events.count == 1 && scope->kind != SCOPE_TASKS && scope->cgroups.count < 2)
		return fields;
	if (plan_has(plan, CAPABILITY_IDENTIFIER))
		return fields | WIRE_SAMPLE_IDENTIFIER;
	/* The plain id can be found only if the fields around it are the same for all events. */
	vector_for_each(event, &plan->events)
		fields |= event->attr.sample_type & (WIRE_SAMPLE_ADDR | WIRE_SAMPLE_CPU);
	return fields | WIRE_SAMPLE_ID;
}

static void set_start(const struct plan *plan, struct planned_event *event)
{
	bool is_delayed = plan->options->delay && planned_samples(event);
	bool awaits_exec = plan->scope->kind == SCOPE_COMMAND;

	/* A member of a group starts with its leader. */
	if (event != &plan->events.items[event->leader])
		return;
	attr_set(&event->attr, ATTR_DISABLED, is_delayed || awaits_exec);
	attr_set(&event->attr, ATTR_ENABLE_ON_EXEC, !is_delayed && awaits_exec);
}

static void complete_events(struct plan *plan)
{
	uint64_t fields = common_fields(plan);

	vector_for_each(event, &plan->events) {
		struct event_attr *attr = &event->attr;

		attr->sample_type |= fields;
		attr->read_format |= READ_FIELD_ID;
		if (plan_has(plan, CAPABILITY_READ_LOST))
			attr->read_format |= READ_FIELD_LOST;
		attr_set(attr, ATTR_SAMPLE_ID_ALL, true);
		set_clock(plan, attr);
		set_start(plan, event);
		for (enum capability capability = 0; capability < CAPABILITY_COUNT; capability++)
			if (!plan_has(plan, capability))
				attr->flags &= ~capability_flags[capability];
	}
}

struct error *plan_update(struct plan *plan)
{
	const struct recorder_options *options = plan->options;

	plan->events.count = 0;
	for (size_t index = 0; index < plan->choices.list.count; index++)
		TRY(add_chosen(plan, index));
	if (options->off_cpu && (!plan->waits_denied || plan_reads_sleepers(plan)))
		TRY(add_waits(plan));
	for (size_t index = 0; index < options->extra_event_count; index++)
		TRY(add_extra(plan, &options->extra_events[index]));
	if (!plan->events.count)
		return error_new(ERROR_ARGUMENT, "there is no event to record");
	TRY(add_tracking(plan));
	if (plan_has_wakers(plan))
		TRY(add_wakers(plan));
	complete_events(plan);
	return NULL;
}

static struct error *choose_frequency(struct plan *plan, struct notices *notices)
{
	const struct recorder_options *options = plan->options;
	uint64_t wanted = options->frequency ?: options->default_frequency ?: RECORDER_DEFAULT_FREQUENCY;
	int64_t limit;

	if (!proc_kernel_setting(&plan->scope->proc, "perf_event_max_sample_rate", &limit)) {
		plan->frequency = wanted == RECORDER_MAX_FREQUENCY ? ASSUMED_MAX_FREQUENCY : wanted;
		return NULL;
	}
	plan->frequency = MIN(wanted, (uint64_t)limit);
	if (plan->frequency == wanted || wanted == RECORDER_MAX_FREQUENCY || options->period)
		return NULL;

	char remedy[128];

	snprintf(remedy, sizeof(remedy),
		 "To raise the limit: sudo sysctl kernel.perf_event_max_sample_rate=%" PRIu64,
		 wanted);
	if (options->strict_frequency)
		return error_with_remedy(error_new(ERROR_LIMIT,
						   "%" PRIu64 " Hz is above the kernel's limit "
						   "of %" PRId64 " Hz",
						   wanted, limit),
					 "%s", remedy);
	TRY_ALLOC(notices_add(notices, remedy,
			      "sampling at the kernel's limit of %" PRId64 " Hz, not at %" PRIu64,
			      limit, wanted));
	return NULL;
}

/* A precise sample has the registers of the event, and the stack of the later interrupt. */
static void keep_default_plain(struct plan *plan)
{
	vector_for_each(choice, &plan->choices.list) {
		enum call_graph mode = call_graph_of(plan, choice);

		if (choice->is_default && (mode == CALL_GRAPH_UNWOUND || mode == CALL_GRAPH_RAW)) {
			choice->most_precise = false;
			choice->attr.precise_ip = 0;
		}
	}
}

static struct error *choose_events(struct plan *plan, struct notices *notices)
{
	CLEANUP(event_sources_deinit) struct event_sources sources = EVENT_SOURCES(NULL);
	const struct recorder_options *options = plan->options;

	for (size_t index = 0; index < options->event_count; index++) {
		size_t first = plan->choices.list.count;

		TRY(events_parse(&plan->choices, &sources, options->events[index]));
		for (size_t i = 0; i < options->filter_count; i++)
			if (options->filters[i].event == index)
				TRY(events_add_filter(&plan->choices, first,
						      options->filters[i].condition));
	}
	if (!options->event_count && !options->no_default_event)
		TRY(events_add_default(&plan->choices, &sources));
	keep_default_plain(plan);
	if (!scope_follows_tasks(plan->scope))
		return NULL;
	vector_for_each(choice, &plan->choices.list) {
		if (choice->cpu_wide_only)
			return error_with_remedy(
				error_new(ERROR_ARGUMENT, "%s cannot follow a task", choice->name),
				"Record it with -a.");
		if (choice->reads_group && !options->no_inherit)
			TRY_ALLOC(notices_add(notices, "Leave out the modifier S to follow them.",
					      "a group that is read does not follow new threads "
					      "and children"));
	}
	return NULL;
}

struct error *plan_init(struct plan *plan, const struct recorder_options *options,
			const struct scope *scope, struct notices *notices)
{
	*plan = (struct plan){ .options = options,
			       .scope = scope,
			       .clock_offset = clock_namespace_offset(0) };
	plan->tracing_filtered = options->off_cpu && sandbox_forbids_ptrace();
	if (plan->tracing_filtered)
		TRY_ALLOC(
			notices_add(notices, SANDBOX_PTRACE_REMEDY,
				    "sleeping threads and their mutexes cannot be read: a seccomp "
				    "filter forbids ptrace"));
	TRY(choose_frequency(plan, notices));
	TRY(choose_events(plan, notices));
	/* The negotiation tells of a failure, unless the waits lack their stacks as well. */
	struct error *error =
		plan_wants_wakers(plan) ? waking_tracepoints_find(&plan->waking) : NULL;

	if (error && error->kind == ERROR_NO_MEMORY)
		return error;
	error_destroy(error);
	return plan_update(plan);
}

struct error *plan_init_idle(struct plan *plan, const struct recorder_options *options,
			     const struct scope *scope)
{
	*plan = (struct plan){ options, scope, .clock_offset = clock_namespace_offset(0) };
	struct event_attr attr = idle_attr(plan);

	set_tracking(plan, &attr);
	TRY_ALLOC(add_event(plan, ROLE_TRACKER, "dummy:u", &attr));
	return NULL;
}

void plan_deinit(struct plan *plan)
{
	vector_deinit(&plan->events);
	event_choices_deinit(&plan->choices);
}

bool planned_samples_by_time(const struct plan *plan, const struct planned_event *event)
{
	const struct event_attr *attr = &event->attr;

	if (plan->scope->kind != SCOPE_COMMAND || event->role != ROLE_CHOSEN ||
	    !attr_has(attr, ATTR_INHERIT))
		return false;
	/* The members of a group must be in one place. */
	vector_for_each(other, &plan->events)
		if (other != event && other->leader == event->leader)
			return false;
	return attr_counts_time(attr) || attr->type == WIRE_TYPE_HARDWARE ||
	       plan->choices.list.items[event - plan->events.items].is_default;
}

#define TRACKING_FLAGS                                                                     \
	(FLAG(ATTR_MMAP) | FLAG(ATTR_MMAP2) | FLAG(ATTR_MMAP_DATA) | FLAG(ATTR_BUILD_ID) | \
	 FLAG(ATTR_COMM) | FLAG(ATTR_COMM_EXEC) | FLAG(ATTR_TASK) | FLAG(ATTR_KSYMBOL) |   \
	 FLAG(ATTR_CONTEXT_SWITCH))

struct event_attr planned_on_cgroup(const struct planned_event *event)
{
	struct event_attr attr = event->attr;

	if (attr_has(&attr, ATTR_ENABLE_ON_EXEC))
		attr_set(&attr, ATTR_DISABLED, false);
	attr.flags &= ~(TRACKING_FLAGS | FLAG(ATTR_INHERIT) | FLAG(ATTR_ENABLE_ON_EXEC));
	return attr;
}

bool planned_tracking(const struct plan *plan, const struct planned_event *event,
		      struct event_attr *attr)
{
	*attr = idle_attr(plan);
	attr->flags |=
		event->attr.flags & (TRACKING_FLAGS | FLAG(ATTR_INHERIT) | FLAG(ATTR_DISABLED) |
				     FLAG(ATTR_ENABLE_ON_EXEC) | FLAG(ATTR_SAMPLE_ID_ALL));
	attr->sample_type = event->attr.sample_type &
			    (WIRE_SAMPLE_TID | WIRE_SAMPLE_TIME | WIRE_SAMPLE_ID |
			     WIRE_SAMPLE_STREAM_ID | WIRE_SAMPLE_CPU | WIRE_SAMPLE_IDENTIFIER);
	attr->read_format = event->attr.read_format;
	set_clock(plan, attr);
	return attr->flags & TRACKING_FLAGS;
}

struct event_attr plan_ring_holder(const struct plan *plan)
{
	struct event_attr attr = idle_attr(plan);

	attr.config = WIRE_SOFTWARE_TASK_CLOCK;
	attr_set(&attr, ATTR_DISABLED, true);
	set_clock(plan, &attr);
	return attr;
}

bool plan_can_read_tasks(const struct plan *plan)
{
	return !plan->tracing_filtered && plan_has(plan, CAPABILITY_CLOCK_ID) &&
	       plan->scope->proc.fd >= 0 && proc_is_our_namespace(&plan->scope->proc);
}

bool plan_sees_all_waits_begin(const struct plan *plan)
{
	return plan->scope->kind == SCOPE_COMMAND && !plan->options->delay;
}

bool plan_reads_sleepers(const struct plan *plan)
{
	const struct recorder_options *options = plan->options;

	return options->off_cpu && options->call_graph != CALL_GRAPH_NONE &&
	       !options->kernel_callchains &&
	       (plan->waits_denied || !plan_sees_all_waits_begin(plan)) &&
	       plan_can_read_tasks(plan);
}

bool plan_wants_wakers(const struct plan *plan)
{
	const struct recorder_options *options = plan->options;

	/* Only a file has a place for them, and a stand-in for the kernel has no tracefs. */
	return options->off_cpu && !options->no_wakers && options->path && !options->kernel;
}

/* Before Linux 4.19 a wake-up is written from the waker's CPU into the woken thread's rings on all
 * the others, which corrupts them. The next capability that a trial shows came with 5.1. */
bool plan_bears_wakers(const struct plan *plan)
{
	return !scope_follows_tasks(plan->scope) || plan_has(plan, CAPABILITY_KSYMBOL);
}

bool plan_has_wakers(const struct plan *plan)
{
	return plan->waking.waking_id && !plan->waits_denied && plan_bears_wakers(plan);
}

uint32_t plan_stored_events(const struct plan *plan)
{
	uint32_t count = 0;

	vector_for_each(event, &plan->events)
		count += planned_is_stored(event);
	return count;
}

uint32_t plan_stack_copy(const struct plan *plan)
{
	uint32_t largest = 0;

	vector_for_each(event, &plan->events)
		largest = MAX(largest, event->attr.sample_stack_user);
	return largest;
}

bool plan_samples_kernel(const struct plan *plan)
{
	vector_for_each(event, &plan->events)
		if (!attr_has(&event->attr, ATTR_EXCLUDE_KERNEL))
			return true;
	return false;
}

uint64_t plan_bytes_per_second(const struct plan *plan)
{
	uint64_t bytes = 0;

	vector_for_each(event, &plan->events) {
		const struct event_attr *attr = &event->attr;
		uint64_t rate = attr_has(attr, ATTR_FREQ) ? attr->sample_period : ASSUMED_RATE;

		/* A probe on a function can fire a million times a second. */
		if (event->role == ROLE_EXTRA)
			rate *= 64;
		if (attr->sample_period && !(event->role == ROLE_WAITS && plan->waits_denied))
			bytes += MIN(rate, UINT32_MAX) *
				 (ASSUMED_SAMPLE_SIZE + attr->sample_stack_user);
	}
	return bytes;
}
