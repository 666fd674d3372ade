#include "record/source/sampler.h"
#include "record/events/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "analysis/live/stage.h"
#include "base/workers.h"
#include "format/events/logical_events.h"
#include "record/events/filter.h"
#include "record/events/negotiate.h"

enum {
	/* For the file, /proc, and the objects that are held open for their symbols. */
	SPARE_DESCRIPTORS = 64,
	FDS_PER_JOB = 256,
	MAX_CLOSERS = 8,
	COVER_ATTEMPTS = 3,
};

struct event_fd_list {
	struct event_fd *items;
	size_t count;
	size_t capacity;
};

void sampler_init(struct sampler *sampler, const struct plan *plan, const struct rings *rings)
{
	*sampler = (struct sampler){
		.plan = plan,
		.rings = rings,
		.command_cgroup = -1,
		.program_fd = -1,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
	};
}

static struct error *close_some(void *context, size_t job, UNUSED unsigned worker)
{
	struct sampler *sampler = context;
	size_t end = MIN((job + 1) * FDS_PER_JOB, sampler->event_fds.count);

	for (size_t index = job * FDS_PER_JOB; index < end; index++)
		close(take_fd(&sampler->event_fds.items[index].fd));
	return NULL;
}

void sampler_deinit(struct sampler *sampler)
{
	size_t jobs = ALIGN_UP(sampler->event_fds.count, FDS_PER_JOB) / FDS_PER_JOB;

	/* Closing an event costs nearly as much as opening it. */
	if (jobs > 1)
		error_destroy(workers_for_each(MIN(workers_count(0), (unsigned)MAX_CLOSERS), jobs,
					       close_some, sampler));
	vector_for_each(event_fd, &sampler->event_fds)
		cleanup_close(&event_fd->fd);
	vector_deinit(&sampler->event_fds);
}

/* It never fires, so one descriptor will do, which gives it an id. The first event also tracks. */
static bool is_needed_once(const struct plan *plan, const struct planned_event *event)
{
	return event->role == ROLE_WAITS && plan->waits_denied && event != plan->events.items;
}

static bool is_given_up(const struct sampler *sampler, const struct planned_event *event)
{
	return !planned_is_stored(event) && sampler->wakers_refused;
}

static bool has_wakers(const struct sampler *sampler)
{
	return plan_has_wakers(sampler->plan) && !sampler->wakers_refused;
}

/* The ids stay, since the rings may hold records of those events. */
static void close_given_up(struct sampler *sampler, size_t first)
{
	for (size_t index = first; index < sampler->event_fds.count; index++) {
		struct event_fd *event_fd = &sampler->event_fds.items[index];

		if (is_given_up(sampler, &sampler->plan->events.items[event_fd->event]))
			close(take_fd(&event_fd->fd));
	}
}

static void give_up_wakers(struct sampler *sampler, int cause)
{
	LOCKED(&sampler->mutex);
	if (sampler->wakers_refused)
		return;
	sampler->wakers_refused = cause;
	close_given_up(sampler, 0);
}

static uint64_t descriptors_for(const struct sampler *sampler, size_t targets)
{
	const struct plan *plan = sampler->plan;
	uint64_t cpus = plan->scope->online.count;
	uint64_t events = 0, open = 0;

	vector_for_each(event, &plan->events)
		events += event->role != ROLE_SIBLING_THREAD && !is_given_up(sampler, event) &&
			  !is_needed_once(plan, event);
	vector_for_each(event_fd, &sampler->event_fds)
		open += event_fd->fd >= 0;
	/* A command's event may have a counter, and a half that only tracks. */
	if (plan->scope->kind == SCOPE_COMMAND)
		events *= 3;
	return open + (uint64_t)targets * events * cpus + cpus + SPARE_DESCRIPTORS;
}

struct error *sampler_reserve(struct sampler *sampler, size_t targets)
{
	uint64_t limit;

	/* The wakers must leave the objects their quarter. */
	if (has_wakers(sampler) &&
	    !descriptors_are_allowed(descriptors_for(sampler, targets) * 4 / 3))
		give_up_wakers(sampler, EMFILE);
	uint64_t needed = descriptors_for(sampler, targets);

	TRY(descriptors_reserve(needed, &limit));
	AUTO_CLOSE UNUSED int highest = fcntl(sampler->plan->scope->proc.fd, F_DUPFD_CLOEXEC,
					      (int)MIN(needed + needed / 8, limit - 1));

	return NULL;
}

static bool read_id(struct event_fd *event_fd)
{
	struct {
		uint64_t count, id;
	} values;

	if (!ioctl(event_fd->fd, PERF_EVENT_IOC_ID, &event_fd->id))
		return true;
	/* Before Linux 3.12. */
	if (read(event_fd->fd, &values, sizeof(values)) != sizeof(values))
		return false;
	event_fd->id = values.id;
	return true;
}

static int leader_fd(const struct event_fd_list *event_fds, uint32_t leader)
{
	for (size_t index = event_fds->count; index-- > 0;)
		if (event_fds->items[index].event == leader)
			return event_fds->items[index].fd;
	return -1;
}

/* The event is joined to its ring as it is opened, so that no record falls in between. */
static bool open_fd(const struct sampler *sampler, const struct ring *ring, uint32_t index,
		    struct event_attr attr, struct event_target target,
		    struct event_fd_list *event_fds)
{
	const struct plan *plan = sampler->plan;
	const struct planned_event *event = &plan->events.items[index];
	bool leads = event->leader == index;

	target.cpu = ring->cpu;
	target.group_fd = leads ? ring->fd : leader_fd(event_fds, event->leader);
	target.flags |= leads ? OPEN_OUTPUT | OPEN_NO_GROUP : OPEN_OUTPUT;
	if (!vector_reserve(event_fds, 1)) {
		errno = ENOMEM;
		return false;
	}

	bool starts_now = !attr_has(&attr, ATTR_DISABLED);

	/* It must not sample before it has its filter. */
	if (event->filter)
		attr_set(&attr, ATTR_DISABLED, true);

	int fd = plan_open_event(plan, &attr, target);

	if (fd < 0)
		return false;
	event_fds->items[event_fds->count++] = (struct event_fd){ .fd = fd, .event = index };
	/* Tracepoints and probes refuse this type of program, and do without. */
	if (sampler->program_fd >= 0 && attr.sample_type & WIRE_SAMPLE_CALLCHAIN)
		ioctl(fd, PERF_EVENT_IOC_SET_BPF, sampler->program_fd);
	if (event->filter && (!event_set_filter(fd, event->filter) ||
			      (starts_now && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))))
		return false;
	return read_id(vector_last(event_fds));
}

/* An inherited event starts anew in each task, and one on a cgroup runs on from task to task. What
 * tells of tasks stays inherited, so that it follows them wherever they go. */
static bool open_event(const struct sampler *sampler, const struct ring *ring, uint32_t index,
		       struct event_target target, struct event_fd_list *event_fds)
{
	const struct plan *plan = sampler->plan;
	const struct planned_event *event = &plan->events.items[index];
	struct event_target cgroup = { .task = sampler->command_cgroup, .flags = OPEN_CGROUP };
	struct event_attr tracking;

	if (sampler->command_cgroup < 0 || !planned_samples_by_time(plan, event) || event->filter)
		return open_fd(sampler, ring, index, event->attr, target, event_fds);
	if (!open_fd(sampler, ring, index, planned_on_cgroup(event), cgroup, event_fds))
		return false;
	return !planned_tracking(plan, event, &tracking) ||
	       open_fd(sampler, ring, index, tracking, target, event_fds);
}

static bool is_left_out(const struct sampler *sampler, uint32_t index,
			const struct event_fd_list *event_fds)
{
	const struct planned_event *event = &sampler->plan->events.items[index];

	return is_given_up(sampler, event) ||
	       (is_needed_once(sampler->plan, event) &&
		(sampler->has_target || leader_fd(event_fds, index) >= 0));
}

static bool open_fds(const struct sampler *sampler, pid_t tid, const struct scope_cgroup *cgroup,
		     bool is_sibling_thread, struct event_fd_list *event_fds,
		     struct refused_open *refused)
{
	const struct plan *plan = sampler->plan;
	struct event_target target = { .task = cgroup ? cgroup->fd : tid,
				       .flags = cgroup ? OPEN_CGROUP : 0 };

	vector_for_each(ring, &sampler->rings->list) {
		for (uint32_t index = 0; index < plan->events.count; index++) {
			const struct planned_event *event = &plan->events.items[index];

			if ((event->role == ROLE_SIBLING_THREAD) != is_sibling_thread ||
			    !planned_on_cpu(event, ring->cpu) ||
			    !planned_on_cpu(&plan->events.items[event->leader], ring->cpu) ||
			    (event->cgroup && event->cgroup != cgroup) ||
			    is_left_out(sampler, index, event_fds) ||
			    open_event(sampler, ring, index, target, event_fds))
				continue;
			if (errno == ENODEV &&
			    event_fds->count) /* this CPU has just gone offline */
				break;
			*refused = (struct refused_open){
				.errno_value = errno,
				.attr = &event->attr,
				.event_name = event->name,
				.pid = tid,
				.cpu = ring->cpu,
				.cgroup = cgroup ? cgroup->name : NULL,
				.in_group = event->leader != index,
			};
			return false;
		}
	}
	return true;
}

static bool keep_fds(struct sampler *sampler, const struct event_fd_list *event_fds,
		     struct refused_open *refused)
{
	const struct planned_event *first = sampler->plan->events.items;

	LOCKED(&sampler->mutex);
	if (vector_append(&sampler->event_fds, event_fds->items, event_fds->count)) {
		close_given_up(sampler, sampler->event_fds.count - event_fds->count);
		sampler->has_target = true;
		return true;
	}
	*refused = (struct refused_open){ ENOMEM, &first->attr, first->name, .cpu = -1 };
	return false;
}

static bool open_on(struct sampler *sampler, pid_t tid, const struct scope_cgroup *cgroup,
		    bool is_sibling_thread, struct refused_open *refused)
{
	AUTO_VECTOR struct event_fd_list event_fds = { 0 };

	for (unsigned attempt = 0; attempt < COVER_ATTEMPTS; attempt++) {
		if (open_fds(sampler, tid, cgroup, is_sibling_thread, &event_fds, refused) &&
		    keep_fds(sampler, &event_fds, refused))
			return true;
		while (event_fds.count)
			close(event_fds.items[--event_fds.count].fd);
		/* The kernel swaps the events of a thread with those of its child when it switches
		 * between the two, and a member then finds its leader on another thread. */
		if (refused->errno_value != EINVAL || !refused->in_group)
			break;
	}
	return false;
}

static bool may_be_for_wakers(const struct plan *plan, const struct refused_open *refused)
{
	int cause = refused->errno_value;

	vector_for_each(event, &plan->events)
		if (refused->attr == &event->attr && !planned_is_stored(event))
			return cause != ESRCH;
	return cause == EMFILE || cause == ENFILE || cause == ENOMEM;
}

bool sampler_cover(struct sampler *sampler, pid_t tid, const struct scope_cgroup *cgroup,
		   struct refused_open *refused)
{
	bool had_wakers = has_wakers(sampler);

	if (open_on(sampler, tid, cgroup, false, refused))
		return true;
	if (!had_wakers || !may_be_for_wakers(sampler->plan, refused))
		return false;
	give_up_wakers(sampler, refused->errno_value ?: EINVAL);
	return open_on(sampler, tid, cgroup, false, refused);
}

bool sampler_watch(struct sampler *sampler, pid_t tid, struct refused_open *refused)
{
	return open_on(sampler, tid, NULL, true, refused);
}

bool sampler_switch(const struct sampler *sampler, const char *name, bool on)
{
	bool is_found = !name;

	vector_for_each(event_fd, &sampler->event_fds) {
		const struct planned_event *event = &sampler->plan->events.items[event_fd->event];

		if (!planned_samples(event) || (name && strcmp(name, event->name) != 0))
			continue;
		is_found = true;
		ioctl(event_fd->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	}
	return is_found;
}

bool sampler_targets_ended(struct sampler *sampler)
{
	for (; sampler->ended_fds < sampler->event_fds.count; sampler->ended_fds++) {
		const struct event_fd *event_fd = &sampler->event_fds.items[sampler->ended_fds];
		struct pollfd wait = { .fd = event_fd->fd };

		if (wait.fd < 0 ||
		    sampler->plan->events.items[event_fd->event].role == ROLE_SIBLING_THREAD)
			continue;
		if (poll(&wait, 1, 0) <= 0 || !(wait.revents & POLLHUP))
			return false;
	}
	return true;
}

uint64_t sampler_count_lost(const struct sampler *sampler)
{
	uint64_t lost = 0;

	vector_for_each(event_fd, &sampler->event_fds) {
		const struct event_attr *attr = &sampler->plan->events.items[event_fd->event].attr;
		struct {
			uint64_t count, id, lost;
		} values;

		if (attr->read_format == (READ_FIELD_ID | READ_FIELD_LOST) &&
		    read(event_fd->fd, &values, sizeof(values)) == sizeof(values))
			lost += values.lost;
	}
	return lost;
}

struct error *sampler_describe(const struct sampler *sampler, bool as_stored, struct schema *schema)
{
	const struct plan *plan = sampler->plan;

	vector_for_each(planned, &plan->events) {
		struct event_attr attr = planned->attr;
		struct event *event;

		if (as_stored && !planned_is_stored(planned))
			break;
		if (as_stored && plan->options->call_graph != CALL_GRAPH_RAW)
			live_describe_output(&attr);
		TRY(schema_add_event(schema, &attr, planned->name, &event));
		event->leader = planned->leader;
		if (planned->format)
			TRY_ALLOC(event->format = arena_string(&schema->arena, planned->format));
	}
	vector_for_each(event_fd, &sampler->event_fds) {
		/* An event that is not stored still writes LOST records. The switches' event, which
		 * follows the chosen ones, stands in for it. */
		size_t index = event_fd->event < schema->events.count ? event_fd->event
								      : plan->choices.list.count;

		TRY(schema_add_id(schema, schema->events.items[index], event_fd->id));
	}
	return schema_find_logical_events(schema);
}
