#include "record/blocked/sleepers.h"

#include <poll.h>
#include <sys/syscall.h>

#include "analysis/live/clock.h"
#include "base/workers.h"
#include "record/blocked/still_reader.h"
#include "record/helper_thread.h"
#include "record/wakeup.h"

/* A thread is read once it has slept this long. With the tick, that is before 10 ms are over. */
#define LEAST_SLEEP (5 * NS_PER_MS)
#define STACK_LIMIT (256 * KIB)

enum {
	TICK_MS = 4,
	/* The reading of new waits takes at most about a quarter of one CPU. */
	REST_PER_READING = 3,
	LONGEST_READING_MS = 2,
};

struct begun_wait {
	uint64_t time;
	int32_t pid;
	int32_t tid;
};

struct sleepers {
	const struct plan *plan;
	const struct rings *rings;
	struct queue *queue;
	struct helper_thread helper;
	int wakeup_fd;
	atomic_bool must_end;
	struct python_targets python;
	pthread_mutex_t mutex; /* of the next two */
	const struct schema *schema;
	struct thread_list asked;

	/* The rest is the thread's own. */
	struct still_reader *reader;
	struct map switched; /* from the tid of each that may be due to its latest switch's time */
	VECTOR(struct begun_wait) waits; /* oldest first, from `next_wait` on */
	size_t next_wait;
	struct map denied; /* pids */
	struct error *error;
	uint64_t positions[]; /* in each ring */
};

static size_t index_of_waits(const struct plan *plan)
{
	size_t index = 0;

	while (index < plan->events.count && plan->events.items[index].role != ROLE_WAITS)
		index++;
	return index;
}

/* Its registers may then be those of one program, and its memory that of the next. */
static bool is_in_execve(const struct proc_sleep *sleep)
{
	return sleep->call == SYS_execve || sleep->call == SYS_execveat;
}

static struct error *read_sleeper(struct sleepers *sleepers, struct proc_thread thread)
{
	const struct still *still;
	struct proc_sleep sleep;
	enum sleep_state state = proc_read_sleep(thread, &sleep);

	if (state == SLEEP_DENIED)
		TRY_ALLOC(map_insert(&sleepers->denied, (uint32_t)thread.pid));
	if (state != SLEEP_ASLEEP || is_in_execve(&sleep) || !queue_has_room(sleepers->queue))
		return NULL;
	TRY(still_read_asleep(sleepers->reader, thread, &sleep, &still));
	if (!still)
		return NULL;
	struct batch *batch = batch_create(still_size(still));

	TRY_ALLOC(batch);
	memcpy(batch->bytes, still, batch->size);
	*batch = (struct batch){ .still_size = batch->size };
	queue_push(sleepers->queue, batch);
	return NULL;
}

/* Each ring is in time order, but one thread's switches lie in several. */
static struct error *note_switch(struct sleepers *sleepers, const struct schema *schema,
				 const struct raw_record *raw)
{
	const uint16_t kind = WIRE_MISC_SWITCH_OUT | WIRE_MISC_SWITCH_PREEMPTED;
	struct origin origin;

	if (raw->type != WIRE_RECORD_SWITCH || !origin_decode(schema, raw, &origin) ||
	    origin.tid <= 0)
		return NULL;
	struct map_entry *latest = map_insert(&sleepers->switched, (uint32_t)origin.tid);

	TRY_ALLOC(latest);
	latest->value = MAX(latest->value, origin.time);
	if ((raw->misc & kind) == WIRE_MISC_SWITCH_OUT)
		TRY_ALLOC(vector_push(&sleepers->waits,
				      (struct begun_wait){ origin.time, origin.pid, origin.tid }));
	return NULL;
}

static bool goes_on(const struct sleepers *sleepers, const struct begun_wait *wait)
{
	const struct map_entry *latest = map_find(&sleepers->switched, (uint32_t)wait->tid);

	return !latest || latest->value <= wait->time;
}

static int compare_waits(const void *left, const void *right)
{
	const struct begun_wait *a = left, *b = right;

	return COMPARE(a->time, b->time);
}

/* Leaves the waits that are still open and have not been read. */
static struct error *follow_switches(struct sleepers *sleepers, const struct schema *schema)
{
	uint64_t *position = sleepers->positions;
	struct peeked_record peeked;
	size_t kept = 0;

	map_clear(&sleepers->switched);
	vector_for_each(ring, &sleepers->rings->list) {
		while (!sleepers->must_end && ring_peek(ring, position, &peeked))
			TRY(note_switch(sleepers, schema, &peeked.raw));
		position++;
	}
	for (size_t at = sleepers->next_wait; at < sleepers->waits.count; at++)
		if (goes_on(sleepers, &sleepers->waits.items[at]))
			sleepers->waits.items[kept++] = sleepers->waits.items[at];
	sleepers->waits.count = kept;
	sleepers->next_wait = 0;
	vector_sort(&sleepers->waits, compare_waits);
	return NULL;
}

/* The oldest go first, so where there are too many, it is the shortest that get no stack. */
static struct error *read_due(struct sleepers *sleepers, int *rest_ms)
{
	const struct plan *plan = sleepers->plan;
	uint64_t start = record_clock_now(plan->clock_offset), now = start;
	uint64_t used = clock_read(CLOCK_THREAD_CPUTIME_ID);

	for (; sleepers->next_wait < sleepers->waits.count; sleepers->next_wait++) {
		const struct begun_wait *wait = &sleepers->waits.items[sleepers->next_wait];

		if (wait->time + LEAST_SLEEP > now || now > start + LONGEST_READING_MS * NS_PER_MS)
			break;
		TRY(read_sleeper(sleepers,
				 (struct proc_thread){ &plan->scope->proc, wait->pid, wait->tid }));
		now = record_clock_now(plan->clock_offset);
	}
	used = clock_read(CLOCK_THREAD_CPUTIME_ID) - used;
	*rest_ms = (int)MAX(REST_PER_READING * used / NS_PER_MS, (uint64_t)TICK_MS);
	return NULL;
}

/* `*rest_ms` stays -1 where only a wake-up can bring more work. */
static struct error *take_turn(struct sleepers *sleepers, int *rest_ms)
{
	AUTO_VECTOR struct thread_list asked = { 0 };
	const struct plan *plan = sleepers->plan;
	const struct schema *schema;

	{
		LOCKED(&sleepers->mutex);
		schema = sleepers->schema;
		asked = sleepers->asked;
		sleepers->asked = (struct thread_list){ 0 };
	}
	if (!schema)
		return NULL;
	if (!sleepers->reader)
		TRY(still_reader_create(
			&(struct still_options){ schema->events.items[index_of_waits(plan)],
						 &sleepers->python, STACK_LIMIT,
						 plan->clock_offset },
			&sleepers->reader));
	while (asked.count && !sleepers->must_end)
		TRY(read_sleeper(sleepers, asked.items[--asked.count]));
	if (!plan->waits_denied)
		return NULL;
	TRY(follow_switches(sleepers, schema));
	return read_due(sleepers, rest_ms);
}

static void run_sleepers(void *context)
{
	struct sleepers *sleepers = context;
	struct pollfd wakeup = { .fd = sleepers->wakeup_fd, .events = POLLIN };

	if (sleepers->plan->waits_denied)
		helper_thread_ask_for_prompt_wakeups();
	while (!sleepers->must_end && !sleepers->error) {
		int rest_ms = -1;

		sleepers->error = take_turn(sleepers, &rest_ms);
		if (!sleepers->error && poll(&wakeup, 1, rest_ms) > 0)
			wakeup_clear(wakeup.fd);
	}
}

struct error *sleepers_start(const struct plan *plan, const struct rings *rings,
			     struct queue *queue, struct sleepers **result)
{
	struct sleepers *sleepers =
		calloc(1, sizeof(*sleepers) + rings->list.count * sizeof(uint64_t));

	TRY_ALLOC(*result = sleepers);
	sleepers->plan = plan;
	sleepers->rings = rings;
	sleepers->queue = queue;
	sleepers->wakeup_fd = -1;
	pthread_mutex_init(&sleepers->mutex, NULL);
	pthread_mutex_init(&sleepers->python.mutex, NULL);
	TRY(wakeup_create(&sleepers->wakeup_fd));
	return helper_thread_start(&sleepers->helper, "perfline-sleep", run_sleepers, sleepers);
}

void sleepers_stop(struct sleepers *sleepers)
{
	if (!sleepers->helper.is_running)
		return;
	sleepers->must_end = true;
	wakeup_send(sleepers->wakeup_fd);
	helper_thread_join(&sleepers->helper);
}

void sleepers_destroy(struct sleepers *sleepers)
{
	sleepers_stop(sleepers);
	if (sleepers->reader)
		still_reader_destroy(sleepers->reader);
	vector_deinit(&sleepers->asked);
	vector_deinit(&sleepers->waits);
	map_deinit(&sleepers->switched);
	map_deinit(&sleepers->denied);
	error_destroy(sleepers->error);
	pthread_mutex_destroy(&sleepers->mutex);
	pthread_mutex_destroy(&sleepers->python.mutex);
	cleanup_close(&sleepers->wakeup_fd);
	free(sleepers);
}

pid_t sleepers_tid(const struct sleepers *sleepers)
{
	return helper_thread_tid(&sleepers->helper);
}

struct python_targets *sleepers_python(struct sleepers *sleepers)
{
	return &sleepers->python;
}

void sleepers_begin(struct sleepers *sleepers, const struct schema *schema)
{
	LOCKED(&sleepers->mutex);
	sleepers->schema = schema;
	wakeup_send(sleepers->wakeup_fd);
}

void sleepers_read(struct sleepers *sleepers, struct thread_list *threads)
{
	LOCKED(&sleepers->mutex);
	assert(!sleepers->asked.items);
	sleepers->asked = *threads;
	*threads = (struct thread_list){ 0 };
	wakeup_send(sleepers->wakeup_fd);
}

struct error *sleepers_finish(struct sleepers *sleepers, struct notices *notices)
{
	size_t denied = sleepers->denied.count;

	TRY(TAKE(sleepers->error));
	if (denied)
		TRY_ALLOC(notices_add(notices, PROC_SLEEP_REMEDY,
				      "the sleeping threads of %zu process%s have no stacks: you "
				      "may not read their memory",
				      denied, denied == 1 ? "" : "es"));
	return NULL;
}
