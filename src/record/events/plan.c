#include "record/events/plan.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "proc/kernel.h"
#include "record/doctor/permissions.h"
#include "record/events/filter.h"

enum {
	/* perf's own default, for a kernel that does not tell its limit. */
	ASSUMED_MAX_FREQUENCY = 4000,
	/* For an event that samples by period, whose rate nobody knows beforehand. */
	ASSUMED_RATE = 4000,
	ASSUMED_SAMPLE_SIZE = 512,
};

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
		enum call_graph mode = plan_call_graph(plan, choice);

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
