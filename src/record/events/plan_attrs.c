/* Derives the attributes of each event of a plan from the options and from what the kernel can do.
 */
#include "record/events/plan.h"

#include <time.h>

#include "analysis/live/stage.h"
#include "base/clock.h"
#include "format/events/branch_filter.h"

#define FLAG(name) (UINT64_C(1) << (name))

#define TRACKING_FLAGS                                                                     \
	(FLAG(ATTR_MMAP) | FLAG(ATTR_MMAP2) | FLAG(ATTR_MMAP_DATA) | FLAG(ATTR_BUILD_ID) | \
	 FLAG(ATTR_COMM) | FLAG(ATTR_COMM_EXEC) | FLAG(ATTR_TASK) | FLAG(ATTR_KSYMBOL) |   \
	 FLAG(ATTR_CONTEXT_SWITCH))

enum {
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

enum call_graph plan_call_graph(const struct plan *plan, const struct event_choice *choice)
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
	set_stacks(plan, plan_call_graph(plan, choice), choice->stack_size, attr);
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

struct error *plan_init_idle(struct plan *plan, const struct recorder_options *options,
			     const struct scope *scope)
{
	*plan = (struct plan){ options, scope, .clock_offset = clock_namespace_offset(0) };
	struct event_attr attr = idle_attr(plan);

	set_tracking(plan, &attr);
	TRY_ALLOC(add_event(plan, ROLE_TRACKER, "dummy:u", &attr));
	return NULL;
}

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
