#include "record/count/counter_set.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "record/doctor/refusal.h"
#include "record/events/filter.h"

static struct event_choice *choice_at(const struct counter_set *counters, size_t index)
{
	return &counters->events->choices.list.items[index];
}

static void close_all(struct counter_set *counters)
{
	vector_for_each(counter, &counters->list)
		close(counter->fd);
	counters->list.count = 0;
}

void counter_set_deinit(struct counter_set *counters)
{
	close_all(counters);
	vector_deinit(&counters->list);
	vector_deinit(&counters->targets);
	vector_deinit(&counters->supported);
}

uint64_t counter_set_most_descriptors(const struct counter_set *counters)
{
	uint64_t count = 0;

	vector_for_each(target, &counters->targets)
		vector_for_each(choice, &counters->events->choices.list)
			count += target->cpu < 0 ? MAX(choice->cpus.count, 1) : 1;
	return count;
}

/* As perf: if there are as many cgroups as events, each event counts in its own. */
static bool counts_at(const struct counter_set *counters, uint32_t event,
		      const struct count_target *target)
{
	if (!target->cgroup)
		return true;
	const struct scope_cgroup *first = counters->targets.items->cgroup;
	size_t cgroups = (size_t)(vector_last(&counters->targets)->cgroup - first) + 1;

	return cgroups != counters->events->list.count || target->cgroup == first + event;
}

static struct event_attr attr_for(const struct counter_set *counters,
				  const struct event_choice *choice, bool leads, bool on_task)
{
	struct event_attr attr = choice->attr;

	attr.sample_period = attr.sample_type = attr.precise_ip = 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr_set(&attr, ATTR_FREQ, false);
	attr_set(&attr, ATTR_DISABLED, leads);
	attr_set(&attr, ATTR_ENABLE_ON_EXEC, leads && counters->starts_at_exec);
	if (!(choice->fixed & EVENT_FIXED_INHERIT))
		attr_set(&attr, ATTR_INHERIT, on_task && !counters->no_inherit);
	return attr;
}

/* Gives way on what the user did not ask for. Gives the descriptor, or -1 and errno. */
static int open_counter(const struct counter_set *counters, struct event_choice *choice,
			const struct event_target *where, struct event_attr *attr)
{
	for (;;) {
		*attr = attr_for(counters, choice, where->group_fd < 0,
				 where->task >= 0 && !(where->flags & OPEN_CGROUP));
		int fd = kernel_open_event(counters->kernel, attr, where);

		if (fd >= 0)
			return fd;
		if (errno == ENOENT && event_drop_extended_type(choice))
			continue;
		if ((errno != EINVAL && errno != EOPNOTSUPP) || choice->fixed & EVENT_FIXED_GUEST ||
		    !attr_has(attr, ATTR_EXCLUDE_GUEST))
			return -1;
		attr_set(&choice->attr, ATTR_EXCLUDE_GUEST, false);
	}
}

static bool means_unsupported(int errno_value, const struct event_attr *attr,
			      const struct event_target *where)
{
	/* Every kernel has these events, so it is the cgroup that was not found. */
	if (errno_value == ENOENT && where->flags & OPEN_CGROUP && attr->type == WIRE_TYPE_SOFTWARE)
		return false;
	return errno_value == ENOENT || errno_value == EOPNOTSUPP || errno_value == ENODEV ||
	       errno_value == ENXIO || errno_value == EINVAL;
}

static struct error *refuse_group(const struct event_choice *choice)
{
	return error_with_remedy(
		error_new(ERROR_UNSUPPORTED, "%s cannot be counted in one group with the others",
			  choice->name),
		"Make the group smaller, or add :W to it so that it may be split.");
}

/* `where` has the group's descriptor, which the first member that opens sets. */
static struct error *add_counter(struct counter_set *counters, uint32_t index, uint32_t target,
				 struct event_target *where)
{
	struct event_choice *choice = choice_at(counters, index);
	struct event_target alone = { where->task, where->cpu, -1, where->flags };
	struct open_counter counter = { .choice = index,
					.target = target,
					.leads = where->group_fd < 0 };
	struct event_attr attr;

	TRY_ALLOC(vector_reserve(&counters->list, 1));
	counter.fd = open_counter(counters, choice, where, &attr);
	bool is_split = counter.fd < 0 && errno == EINVAL && !counter.leads;

	if (is_split)
		counter.fd = open_counter(counters, choice, &alone, &attr);
	if (counter.fd < 0 && (errno == ESRCH || means_unsupported(errno, &attr, where)))
		return NULL;
	if (counter.fd < 0) {
		const struct count_target *of = &counters->targets.items[target];

		return explain_refused_open(&(struct refused_open){
			.errno_value = errno,
			.attr = &attr,
			.event_name = choice->name,
			.pid = counters->starts_at_exec ? 0 : of->tid,
			.cpu = where->cpu,
			.cgroup = of->cgroup ? of->cgroup->name : NULL,
			.descriptors = counter_set_most_descriptors(counters),
		});
	}
	counter.leads |= is_split;
	counters->list.items[counters->list.count++] = counter;
	counters->supported.items[counters->events->owners.items[index]] = true;
	if (where->group_fd < 0)
		where->group_fd = counter.fd;
	if (is_split && !choice->weak_group)
		return refuse_group(choice);
	if (choice->filter && !event_set_filter(counter.fd, choice->filter))
		return event_filter_refused(errno, choice);
	return NULL;
}

/* An event of one kind of core counts a task by one counter on each such core. A group goes by its
 * first member, and a member that counts on other CPUs than that starts a group of its own. */
static struct error *open_group(struct counter_set *counters, uint32_t first, uint32_t end,
				uint32_t index)
{
	const struct count_target *target = &counters->targets.items[index];
	const struct event_choice *leader = choice_at(counters, first);
	const struct cpu_list *cpus = &leader->cpus;
	bool each_cpu = target->cpu < 0 && cpus->count;

	if ((target->cpu >= 0 && cpus->count && !cpu_list_has(cpus, target->cpu)) ||
	    (leader->cpu_wide_only && (target->tid >= 0 || target->cgroup)))
		return NULL;
	for (size_t i = 0; i < (each_cpu ? cpus->count : 1); i++) {
		struct event_target where = {
			.task = target->cgroup ? target->cgroup->fd : target->tid,
			.cpu = each_cpu ? cpus->items[i] : target->cpu,
			.group_fd = -1,
			.flags = OPEN_CLOSE_ON_EXEC | (target->cgroup ? OPEN_CGROUP : 0),
		};

		for (uint32_t member = first; member < end; member++)
			if (counts_at(counters, counters->events->owners.items[member], target))
				TRY(add_counter(counters, member, index, &where));
	}
	return NULL;
}

static struct error *open_all(struct counter_set *counters)
{
	uint32_t count = (uint32_t)counters->events->choices.list.count;

	for (uint32_t target = 0; target < counters->targets.count; target++) {
		for (uint32_t first = 0, end = 0; first < count; first = end) {
			const struct event_choice *leader = choice_at(counters, first);

			while (end < count && choice_at(counters, end)->leader == leader->leader &&
			       !choice_at(counters, end)->cpus.count == !leader->cpus.count)
				end++;
			TRY(open_group(counters, first, end, target));
		}
	}
	return NULL;
}

struct error *counter_set_open(struct counter_set *counters)
{
	TRY_ALLOC(vector_extend(&counters->supported, counters->events->list.count + 1));
	struct error *error = open_all(counters);

	if (!error || error->kind != ERROR_PERMISSION)
		return error;
	error_destroy(error);
	close_all(counters);
	counters->kernel_denied = true;
	TRY(counted_events_restrict_to_user(counters->events));
	return open_all(counters);
}

bool counter_set_switch(const struct counter_set *counters, const char *name, bool on)
{
	const struct counted_events *events = counters->events;
	bool found = !name;

	vector_for_each(counter, &counters->list) {
		const char *own =
			events->list.items[events->owners.items[counter->choice]].count.event;

		if (name ? strcmp(name, own) != 0 : !counter->leads)
			continue;
		ioctl(counter->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
		found = true;
	}
	return found;
}

static bool share_a_row(const struct counter_set *counters, const struct count_target *a,
			const struct count_target *b)
{
	return a->cgroup == b->cgroup && counters->split == SPLIT_NONE;
}

static struct error *read_counter(struct open_counter *counter, struct counter_reading *change)
{
	struct counter_reading now;

	*change = (struct counter_reading){ 0 };
	ssize_t size = read(counter->fd, &now, sizeof(now));

	/* A pinned event that lost its place reads as empty. */
	if (size != sizeof(now))
		return size < 0 ? error_from_errno(errno, "cannot read a counter") : NULL;
	*change = (struct counter_reading){ now.value - counter->last.value,
					    now.enabled - counter->last.enabled,
					    now.running - counter->last.running };
	counter->last = now;
	return NULL;
}

/* Gives each event's reading at each target. A task's counters on several cores take turns: each is
 * enabled all of the time, and they run one at a time. */
static struct error *read_all(struct counter_set *counters, struct counter_reading *readings)
{
	const struct counted_events *events = counters->events;

	vector_for_each(counter, &counters->list) {
		const struct event_choice *choice = choice_at(counters, counter->choice);
		struct counter_reading *sum = &readings[counter->target * events->list.count +
							events->owners.items[counter->choice]];
		bool by_core = choice->cpus.count && counters->targets.items->tid >= 0;
		struct counter_reading change;

		TRY(read_counter(counter, &change));
		sum->value += change.value;
		sum->running += change.running;
		/* Time on cores that the user did not ask about is nothing to scale for. */
		if (by_core && !choice->spread_over)
			sum->enabled = sum->running;
		else
			sum->enabled = by_core ? MAX(sum->enabled, change.enabled)
					       : sum->enabled + change.enabled;
	}
	return NULL;
}

static void add_reading(const struct counter_set *counters, struct counter_reading reading,
			struct count *row)
{
	double value = (double)reading.value;

	row->enabled += MAX(reading.enabled, reading.running);
	row->running += reading.running;
	if (!reading.running)
		return;
	if (reading.running < reading.enabled && !counters->no_scaling)
		value *= (double)reading.enabled / (double)reading.running;
	row->value = (struct spread){ 1, row->value.mean + value };
}

static struct count tool_count(const struct stat_event *event, const struct counts *counts)
{
	struct count row = event->count;

	row.cpu = -1;
	row.supported = true;
	row.value = event->source == FROM_DURATION    ? counts->elapsed
		    : event->source == FROM_USER_TIME ? counts->user_time
						      : counts->system_time;
	row.enabled = row.running = (uint64_t)row.value.mean;
	return row;
}

static struct error *add_rows(const struct counter_set *counters, uint32_t event,
			      const struct counter_reading *readings, struct counts *counts)
{
	const struct count_target *last = NULL;

	vector_for_each(target, &counters->targets) {
		if (!counts_at(counters, event, target))
			continue;
		if (!last || !share_a_row(counters, last, target)) {
			struct count row = counters->events->list.items[event].count;

			row.supported = counters->supported.items[event];
			row.cgroup = target->cgroup ? target->cgroup->name : NULL;
			row.cpu = counters->split == SPLIT_BY_CPU ? target->cpu : -1;
			row.tid = counters->split == SPLIT_BY_THREAD ? target->tid : 0;
			row.comm = target->comm;
			TRY_ALLOC(vector_push(&counts->rows, row));
		}
		last = target;
		add_reading(counters,
			    readings[(size_t)(target - counters->targets.items) *
					     counters->events->list.count +
				     event],
			    vector_last(&counts->rows));
	}
	return NULL;
}

struct error *counter_set_read(struct counter_set *counters, struct counts *counts)
{
	const struct counted_events *events = counters->events;
	AUTO_FREE struct counter_reading *readings =
		calloc(counters->targets.count * events->list.count + 1, sizeof(*readings));

	TRY_ALLOC(readings);
	TRY(read_all(counters, readings));
	counts->rows.count = 0;
	for (uint32_t event = 0; event < events->list.count; event++) {
		if (events->list.items[event].source == FROM_KERNEL)
			TRY(add_rows(counters, event, readings, counts));
		else
			TRY_ALLOC(vector_push(&counts->rows,
					      tool_count(&events->list.items[event], counts)));
	}
	return NULL;
}
