#include "record/source/counters.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "base/cursor.h"
#include "format/record.h"
#include "record/events/negotiate.h"

/* The counts of 8,192 tasks. */
#define COUNTER_RING (256 * KIB)
#define ALL_COUNTER_RINGS (4 * MIB)

static bool is_counted(const struct plan *plan, const struct planned_event *event)
{
	const struct event_attr *attr = &event->attr;
	bool is_whole = !attr_has(attr, ATTR_EXCLUDE_USER) &&
			(!attr_has(attr, ATTR_EXCLUDE_KERNEL) || plan->kernel_denied);

	/* A clock counts in the kernel and in user space, whatever it is told. */
	return planned_samples_by_time(plan, event) && (is_whole || !attr_counts_time(attr));
}

static struct event_attr counting_attr(const struct plan *plan, const struct event_attr *like)
{
	struct event_attr attr = plan_ring_holder(plan);

	attr_set(&attr, ATTR_ENABLE_ON_EXEC, true);
	if (!like)
		return attr;
	if (!attr_counts_time(like)) {
		attr.type = like->type;
		attr.config = like->config;
		for (enum attr_flag flag = ATTR_EXCLUDE_USER; flag <= ATTR_EXCLUDE_HV; flag++)
			attr_set(&attr, flag, attr_has(like, flag));
		attr_set(&attr, ATTR_EXCLUDE_GUEST, attr_has(like, ATTR_EXCLUDE_GUEST));
	}
	attr.sample_type = WIRE_SAMPLE_TIME;
	attr_set(&attr, ATTR_SAMPLE_ID_ALL, true);
	attr_set(&attr, ATTR_INHERIT, true);
	attr_set(&attr, ATTR_INHERIT_STAT, true);
	return attr;
}

static void counter_deinit(struct counter *counter)
{
	cleanup_close(&counter->first_task_fd);
	rings_deinit(&counter->rings);
}

static bool open_rings(struct counter *counter, const struct plan *plan, pid_t pid)
{
	const struct planned_event *event = &plan->events.items[counter->event];
	struct event_attr attr = counting_attr(plan, &event->attr);
	struct rings *rings = &counter->rings;

	vector_for_each(cpu, event->cpus) {
		struct ring ring = { .cpu = *cpu, .size = rings->size };

		if (!planned_on_cpu(event, *cpu))
			continue;
		ring.fd = plan_open_event(plan, &attr, (struct event_target){ pid, *cpu, -1 });
		if (ring.fd < 0 || ring_map(&ring)) {
			ring_deinit(&ring);
			while (rings->list.count)
				ring_deinit(&rings->list.items[--rings->list.count]);
			return false;
		}
		rings->list.items[rings->list.count++] = ring;
	}
	return true;
}

static bool open_counter(struct counter *counter, const struct plan *plan, pid_t pid)
{
	struct event_attr attr = counting_attr(plan, NULL);
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	size_t *size = &counter->rings.size;

	counter->first_task_fd = plan_open_event(plan, &attr, (struct event_target){ pid, -1, -1 });
	*size = COUNTER_RING;
	while (*size > page && *size * plan->scope->sampled.count > ALL_COUNTER_RINGS)
		*size /= 2;
	/* The sampling rings may have taken nearly all of the locked memory. */
	for (; counter->first_task_fd >= 0 && *size >= page; *size /= 2)
		if (open_rings(counter, plan, pid))
			return true;
	return false;
}

struct error *counters_open(struct counters *counters, const struct plan *plan, pid_t pid,
			    struct notices *notices)
{
	const struct recorder_options *options = plan->options;

	/* Switches tell each task's time themselves. The others sample a part on purpose. */
	if (!options->path || options->off_cpu || options->delay || options->control)
		return NULL;
	for (uint32_t index = 0; index < plan->events.count; index++) {
		const struct planned_event *event = &plan->events.items[index];
		struct counter counter = { index, attr_counts_time(&event->attr), -1 };

		if (!is_counted(plan, event) || !attr_has(&event->attr, ATTR_ENABLE_ON_EXEC))
			continue;
		/* A second counter for each of many hardware events would crowd the PMU. */
		if (!counter.counts_time && !plan->choices.list.items[index].is_default)
			continue;
		TRY_ALLOC(vector_reserve(&counters->list, 1) &&
			  vector_reserve(&counter.rings.list, event->cpus->count));
		if (open_counter(&counter, plan, pid)) {
			counters->list.items[counters->list.count++] = counter;
			continue;
		}
		counter_deinit(&counter);
		TRY_ALLOC(
			notices_add(notices, "If locked memory is short, record with a smaller -m.",
				    "%s cannot also be counted, so what its samples miss of brief "
				    "tasks will not be shown",
				    event->name));
	}
	return NULL;
}

void counters_stop(const struct counters *counters)
{
	vector_for_each(counter, &counters->list) {
		vector_for_each(ring, &counter->rings.list)
			ioctl(ring->fd, PERF_EVENT_IOC_DISABLE, 0);
		ioctl(counter->first_task_fd, PERF_EVENT_IOC_DISABLE, 0);
	}
}

void counters_deinit(struct counters *counters)
{
	vector_for_each(counter, &counters->list)
		counter_deinit(counter);
	vector_deinit(&counters->list);
}

static struct error *take_counts(struct ring *ring, struct task_counts *counts)
{
	AUTO_FREE struct batch *batch = ring_take(ring);
	struct raw_record raw;

	if (!batch)
		return NULL;
	struct record_walk walk = { batch->bytes, batch->bytes + batch->size, 1 };

	while (record_walk_next(&walk, &raw)) {
		struct cursor body = cursor_over(raw.bytes, raw.size, false);
		struct task_count count;

		cursor_seek(&body, sizeof(struct wire_record_header));
		count.pid = (int32_t)cursor_u32(&body);
		count.tid = (int32_t)cursor_u32(&body);
		count.value = cursor_u64(&body);
		count.time = cursor_u64(&body);
		if (raw.type == WIRE_RECORD_READ && !body.failed)
			TRY_ALLOC(vector_push(counts, count));
	}
	return NULL;
}

static int compare_counts(const void *a, const void *b)
{
	return COMPARE(((const struct task_count *)a)->time, ((const struct task_count *)b)->time);
}

struct error *counter_take(struct counter *counter, struct task_counts *counts)
{
	size_t before = counts->count;

	vector_for_each(ring, &counter->rings.list)
		TRY(take_counts(ring, counts));
	if (counts->count > before)
		vector_sort(counts, compare_counts);
	return NULL;
}

static uint64_t value_of(int fd)
{
	uint64_t value;

	return read(fd, &value, sizeof(value)) == sizeof(value) ? value : 0;
}

uint64_t counter_total(const struct counter *counter)
{
	uint64_t total = 0;

	vector_for_each(ring, &counter->rings.list)
		total += value_of(ring->fd);
	return total;
}

uint64_t counter_first_task_time(const struct counter *counter)
{
	return value_of(counter->first_task_fd);
}
