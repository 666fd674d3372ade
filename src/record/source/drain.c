#include "record/source/drain.h"

#include <poll.h>

#include "analysis/live/clock.h"
#include "base/workers.h"
#include "record/helper_thread.h"
#include "record/wakeup.h"

enum {
	/* Eight busy CPUs write 260 MB of stack copies a second. */
	RINGS_PER_THREAD = 8,
	ROUND_MS = 10,
	/* A program's files and arguments can be read only while it lives. One exec is mostly
	 * followed by more, so for a while after each the rings are looked at more often. */
	ALERT_TICK_MS = 2,
	ALERT_MS = 100,
	/* While only samples come, waking costs more than they do. So this long after the last task
	 * or mapping came or went, rounds get longer. A ring that fills still wakes its thread. */
	CALM_AFTER_MS = 3000,
	CALM_ROUND_MS = 64,
	/* Waking the reader, and its cold caches, cost more than a round of samples does. So it
	 * sleeps this long, unless there was a name or a mapping within as long a time. */
	LEISURE_MS = 50,
	/* Among a thousand runnable threads a drainer gets a thousandth of a CPU, and waits for a
	 * third of a second after each turn. So with that many tasks, standby threads take turns
	 * with it. */
	CROWD_PER_RING = 64,
	STANDBYS = 12,
	STANDBY_MS = 8, /* from one's turn to the next one's */
};

struct standby {
	struct drainer *drainer;
	struct helper_thread helper;
};

struct drainer {
	struct drain *drain;
	struct helper_thread helper;
	pthread_mutex_t mutex; /* of its rings */
	struct ring *rings;
	size_t ring_count;
	uint64_t counted_round; /* the last in which it has drained */
	struct standby standbys[STANDBYS];
	size_t standby_count;
};

struct drain {
	struct queue *queue;
	bool chases_execs;
	int stop_fd;
	const struct schema *_Atomic thinned_schema; /* NULL while that is not allowed */
	_Atomic uint64_t last_stir; /* when any ring last told of a task or a mapping */
	atomic_long room; /* for more tasks, before they are a crowd */
	pthread_mutex_t mutex; /* of the round */
	_Atomic uint64_t round;
	uint64_t round_start;
	size_t drained_in_round;
	size_t drainer_count;
	struct drainer drainers[];
};

struct drained {
	bool has_records;
	bool has_exec;
	bool has_sideband;
	bool has_stirred;
	bool is_whole; /* no ring was left as it was for want of room */
};

static struct drained empty_rings(struct drainer *drainer, bool is_last)
{
	struct queue *queue = drainer->drain->queue;
	struct drained drained = { .is_whole = is_last || queue_has_room(queue) };

	const struct schema *schema = drainer->drain->thinned_schema;
	uint32_t factor = schema ? thinning_factor_for(queue_bytes(queue), queue->limit) : 1;

	LOCKED(&drainer->mutex);
	for (size_t index = 0; drained.is_whole && index < drainer->ring_count; index++) {
		struct ring *ring = &drainer->rings[index];

		ring->thinning.schema = schema ?: ring->thinning.schema;
		ring->thinning.wanted = factor;
		struct batch *batch = ring_take(ring);

		if (!batch)
			continue;
		drained.has_records = true;
		drained.has_exec |= batch->has_exec;
		drained.has_sideband |= batch->has_sideband;
		drained.has_stirred |= batch->has_sideband || batch->has_exit || batch->more_tasks;
		drainer->drain->room -= batch->more_tasks;
		queue_push(queue, batch);
	}
	return drained;
}

/* A pass counts for the round in which it began. True if it ends that round. */
static bool count_pass(struct drainer *drainer, uint64_t round, uint64_t now)
{
	struct drain *drain = drainer->drain;

	LOCKED(&drain->mutex);
	if (round == drain->round && drainer->counted_round != round) {
		drainer->counted_round = round;
		drain->drained_in_round++;
	}
	if (drain->drained_in_round < drain->drainer_count ||
	    now < drain->round_start + ROUND_MS * NS_PER_MS)
		return false;
	queue_end_round(drain->queue, drain->round_start);
	drain->drained_in_round = 0;
	drain->round_start = now;
	drain->round++;
	return true;
}

/* False once it is time to stop. The last of `waits` is the stop. */
static bool await_records(struct pollfd *waits, size_t ring_count, int timeout_ms)
{
	if (poll(waits, ring_count + 1, timeout_ms) <= 0)
		return true;
	/* The thread that opened a ring has exited. The clock is then all that is left to go by. */
	for (size_t index = 0; index < ring_count; index++)
		if (waits[index].revents & (POLLHUP | POLLERR))
			waits[index].fd = -1;
	return !waits[ring_count].revents;
}

static void run_standby(void *context)
{
	struct standby *standby = context;
	struct drainer *drainer = standby->drainer;
	struct pollfd stop = { .fd = drainer->drain->stop_fd, .events = POLLIN };
	uint64_t offset = (uint64_t)(standby - drainer->standbys) * STANDBY_MS;
	const int cycle = STANDBYS * STANDBY_MS;

	helper_thread_ask_for_prompt_wakeups();
	while (poll(&stop, 1,
		    cycle - (int)((clock_read(CLOCK_MONOTONIC) / NS_PER_MS + offset) % cycle)) <= 0)
		if (drainer->drain->room < 0)
			empty_rings(drainer, false);
}

/* Those that cannot be had are done without. */
static void start_standbys(struct drainer *drainer)
{
	while (drainer->standby_count < STANDBYS) {
		struct standby *standby = &drainer->standbys[drainer->standby_count++];

		standby->drainer = drainer;
		error_destroy(helper_thread_start(&standby->helper, "perfline-drain", run_standby,
						  standby));
	}
}

static bool has_filled(const struct drainer *drainer, const struct pollfd *waits)
{
	for (size_t index = 0; index < drainer->ring_count; index++)
		if (waits[index].revents & POLLIN)
			return true;
	return false;
}

static int pause_ms(const struct drainer *drainer, const struct pollfd *waits, uint64_t now,
		    uint64_t last_exec)
{
	const struct drain *drain = drainer->drain;

	if (drain->chases_execs && now < last_exec + ALERT_MS * NS_PER_MS)
		return ALERT_TICK_MS;
	if (now < drain->last_stir + CALM_AFTER_MS * NS_PER_MS || drain->queue->wants_each_round ||
	    drain->room < 0)
		return ROUND_MS;
	for (size_t index = 0; index < drainer->ring_count; index++)
		if (waits[index].fd < 0)
			return ROUND_MS;
	return CALM_ROUND_MS;
}

static void run_drainer(void *context)
{
	struct drainer *drainer = context;
	struct drain *drain = drainer->drain;
	struct pollfd waits[RINGS_PER_THREAD + 1];
	uint64_t now = record_clock_now(drainer->rings->clock_offset);
	uint64_t last_exec = now, last_sideband = now, last_call = now;

	helper_thread_ask_for_prompt_wakeups();
	for (size_t index = 0; index < drainer->ring_count; index++)
		waits[index] = (struct pollfd){ .fd = drainer->rings[index].fd, .events = POLLIN };
	waits[drainer->ring_count] = (struct pollfd){ .fd = drain->stop_fd, .events = POLLIN };
	drain->last_stir = now;
	while (await_records(waits, drainer->ring_count,
			     pause_ms(drainer, waits, now, last_exec))) {
		uint64_t round = drain->round;
		struct drained drained = empty_rings(drainer, false);

		if (drain->room < 0)
			start_standbys(drainer);
		now = record_clock_now(drainer->rings->clock_offset);
		if (drained.has_exec)
			last_exec = now;
		/* A round lasts until the calmest thread has woken, and all that the others have
		 * drained waits in memory meanwhile. */
		if (drained.has_stirred || (drain->drainer_count > 1 && has_filled(drainer, waits)))
			drain->last_stir = now;
		if (drained.has_sideband)
			last_sideband = now;
		bool has_more = (drained.is_whole && count_pass(drainer, round, now)) ||
				drained.has_records;

		if (has_more &&
		    (now < last_sideband + LEISURE_MS * NS_PER_MS ||
		     now >= last_call + LEISURE_MS * NS_PER_MS || queue_is_urgent(drain->queue))) {
			queue_announce(drain->queue);
			last_call = now;
		}
	}
	for (size_t index = 0; index < drainer->standby_count; index++)
		helper_thread_join(&drainer->standbys[index].helper);
}

struct error *drain_start(struct rings *rings, struct queue *queue, bool chases_execs,
			  struct drain **result)
{
	size_t count = ALIGN_UP(rings->list.count, RINGS_PER_THREAD) / RINGS_PER_THREAD;
	struct drain *drain = calloc(1, sizeof(*drain) + count * sizeof(struct drainer));

	TRY_ALLOC(drain);
	drain->queue = queue;
	drain->chases_execs = chases_execs;
	drain->round = 1;
	drain->room = (long)rings->list.count * CROWD_PER_RING;
	drain->drainer_count = count;
	pthread_mutex_init(&drain->mutex, NULL);
	for (size_t index = 0; index < count; index++) {
		struct drainer *drainer = &drain->drainers[index];
		size_t first = index * RINGS_PER_THREAD;

		drainer->drain = drain;
		drainer->rings = &rings->list.items[first];
		drainer->ring_count = MIN(rings->list.count - first, (size_t)RINGS_PER_THREAD);
		pthread_mutex_init(&drainer->mutex, NULL);
	}

	struct error *error = wakeup_create(&drain->stop_fd);

	for (size_t index = 0; index < count && !error; index++)
		error = helper_thread_start(&drain->drainers[index].helper, "perfline-drain",
					    run_drainer, &drain->drainers[index]);
	if (error)
		drain_destroy(drain);
	else
		*result = drain;
	return error;
}

void drain_destroy(struct drain *drain)
{
	wakeup_send(drain->stop_fd);
	for (size_t index = 0; index < drain->drainer_count; index++)
		helper_thread_join(&drain->drainers[index].helper);
	for (size_t index = 0; index < drain->drainer_count; index++) {
		empty_rings(&drain->drainers[index], true);
		pthread_mutex_destroy(&drain->drainers[index].mutex);
	}
	pthread_mutex_destroy(&drain->mutex);
	cleanup_close(&drain->stop_fd);
	free(drain);
}

void drain_allow_thinning(struct drain *drain, const struct schema *schema)
{
	drain->thinned_schema = schema;
}

void drain_expect_tasks(struct drain *drain, size_t count)
{
	drain->room -= (long)count;
}

void drain_now(struct drain *drain)
{
	for (size_t index = 0; index < drain->drainer_count; index++)
		empty_rings(&drain->drainers[index], false);
}

bool drain_list_threads(const struct drain *drain, struct pid_list *tids)
{
	for (size_t index = 0; index < drain->drainer_count; index++)
		if (!vector_push(tids, helper_thread_tid(&drain->drainers[index].helper)))
			return false;
	return true;
}
