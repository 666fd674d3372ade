#include "record/source/python/stopper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "analysis/live/clock.h"
#include "base/workers.h"
#include "record/helper_thread.h"
#include "record/source/python/remote.h"
#include "record/source/python/targets.h"
#include "record/source/python/tracee.h"

/* A thread on another CPU stops sooner than we could sleep and wake. */
#define SPIN_TIME (50 * NS_PER_US)
#define LONGEST_INTERVAL (50 * NS_PER_MS)
#define LAST_WAIT (200 * NS_PER_MS)
/* What a thread may have been stopped for beyond its share, before it is left alone for a while. */
#define MOST_DEBT (2 * NS_PER_MS)

enum {
	COST_DIVISOR = 10,
	WITHDRAWAL_WAIT_MS = 5000,
	THREAD_SLOTS = 1021,
};

struct watched_thread {
	pid_t tid;
	uint64_t known_state;
	uint64_t last_sample;
	uint64_t debt;
};

struct pending_stop {
	struct tracee tracee;
	struct python_process process;
	uint64_t asked;
	uint64_t seen_running;
	bool shares_cpu;
};

struct latest_sample {
	struct origin origin;
	int cpu;
	bool is_wait;
};

struct stopper {
	const struct sampler *sampler;
	const struct schema *schema;
	struct python_capture *capture;
	struct stop_permit *permit;
	struct helper_thread helper;
	atomic_bool must_end;
	struct python_targets targets;

	/* The rest is the thread's own. */
	struct watched_thread threads[THREAD_SLOTS];
	VECTOR(struct latest_sample) samples;
	VECTOR(struct pending_stop) pending;
	uint8_t stack[RECORDER_MAX_STACK_COPY];
	int state_fd; /* of /proc/PID/task/TID/syscall */
	pid_t state_tid;
	uint64_t stops;
	uint64_t refusals;
	struct error *error;
	uint64_t positions[]; /* in each ring */
};

static uint64_t time_now(const struct stopper *stopper)
{
	return record_clock_now(stopper->sampler->plan->clock_offset);
}

static struct watched_thread *thread_of(struct stopper *stopper, pid_t tid)
{
	struct watched_thread *thread = &stopper->threads[(uint32_t)tid % THREAD_SLOTS];

	if (thread->tid != tid)
		*thread = (struct watched_thread){ .tid = tid };
	return thread;
}

/* "running", or else the system call that it sleeps in. Empty if that cannot be read. */
struct system_call {
	char text[192];
};

static struct system_call state_of(struct stopper *stopper, const struct origin *origin)
{
	struct system_call state = { 0 };
	char path[48];

	if (stopper->state_tid != origin->tid) {
		cleanup_close(&stopper->state_fd);
		snprintf(path, sizeof(path), "%d/task/%d/syscall", origin->pid, origin->tid);
		stopper->state_fd =
			openat(stopper->sampler->plan->scope->proc.fd, path, O_RDONLY | O_CLOEXEC);
	}
	stopper->state_tid = pread(stopper->state_fd, state.text, sizeof(state.text) - 1, 0) > 0
				     ? origin->tid
				     : 0;
	return state;
}

static bool is_asleep(const struct system_call *state)
{
	return state->text[0] && state->text[0] != 'r';
}

static struct error *read_sleeper(struct stopper *stopper, const struct python_process *process,
				  const struct origin *origin)
{
	struct system_call before = state_of(stopper, origin);
	struct python_thread thread;

	if (!is_asleep(&before) || !remote_find_thread(origin->tid, &thread))
		return NULL;
	TRY(python_capture_begin(
		stopper->capture,
		&(struct capture_request){ origin->pid, origin->tid, process, thread,
					   &thread_of(stopper, origin->tid)->known_state,
					   origin->time }));
	if (strcmp(before.text, state_of(stopper, origin).text) != 0)
		return NULL;
	return python_capture_finish(stopper->capture, NULL);
}

static bool find_process(struct stopper *stopper, const struct origin *origin,
			 struct python_process *process)
{
	return python_targets_guess(&stopper->targets, origin->pid, process) &&
	       python_capture_recognises(stopper->capture, origin->tid, process);
}

/* An exec waits for the other threads to be reaped, and holds a lock meanwhile that tracing needs.
 * So nothing of a process may be touched while one of those is still ours to reap. */
static bool is_busy(const struct stopper *stopper, const struct origin *origin)
{
	vector_for_each(stop, &stopper->pending)
		if (stop->tracee.tid == origin->tid ||
		    (stop->tracee.pid == origin->pid && stop->tracee.tid != origin->pid))
			return true;
	return false;
}

static bool may_stop(struct stopper *stopper, const struct origin *origin)
{
	struct watched_thread *thread = thread_of(stopper, origin->tid);
	uint64_t period = NS_PER_SECOND / MAX(stopper->sampler->plan->frequency, 1);
	uint64_t earned = MIN(origin->time - thread->last_sample, 2 * period) / COST_DIVISOR;

	thread->debt -= MIN(thread->debt, earned);
	thread->last_sample = origin->time;
	return thread->debt <= MOST_DEBT;
}

static struct error *take_sample(struct stopper *stopper, const struct latest_sample *sample)
{
	const struct origin *origin = &sample->origin;
	struct pending_stop stop = { { origin->pid, origin->tid } };

	if ((!sample->is_wait && !may_stop(stopper, origin)) || is_busy(stopper, origin) ||
	    !find_process(stopper, origin, &stop.process))
		return NULL;
	if (sample->is_wait)
		return read_sleeper(stopper, &stop.process, origin);
	TRY_ALLOC(vector_reserve(&stopper->pending, 1));

	struct system_call state = state_of(stopper, origin);

	if (!CAN_STOP_THREADS || is_asleep(&state))
		return NULL;
	stop.shares_cpu = sched_getcpu() == sample->cpu;
	stop.asked = stop.seen_running = time_now(stopper);
	if (tracee_interrupt(&stop.tracee)) {
		stopper->pending.items[stopper->pending.count++] = stop;
		stopper->stops++;
	} else if (errno != ESRCH) {
		stopper->refusals++;
	}
	return NULL;
}

/* False if it is still ours. */
static bool finish_stop(struct stopper *stopper, struct pending_stop *pending)
{
	const struct tracee *tracee = &pending->tracee;
	struct python_stop stop = { .stack = stopper->stack };
	struct watched_thread *thread = thread_of(stopper, tracee->tid);

	if (tracee->is_in_user_code && !stopper->error) {
		stopper->error = python_capture_begin(
			stopper->capture, &(struct capture_request){ tracee->pid,
								     tracee->tid,
								     &pending->process,
								     { tracee->thread_pointer },
								     &thread->known_state,
								     time_now(stopper) });
		stop.stack_size = remote_read(tracee->tid, tracee->stack_pointer, stopper->stack,
					      plan_stack_copy(stopper->sampler->plan));
	}
	if (!tracee_release(tracee))
		return false;
	thread->debt += time_now(stopper) - pending->seen_running;
	memcpy(stop.registers, tracee->registers, sizeof(stop.registers));
	if (tracee->is_in_user_code && !stopper->error)
		stopper->error = python_capture_finish(stopper->capture, &stop);
	return true;
}

/* Gives how long it may be until the next call, or UINT64_MAX if no stop is pending. */
static uint64_t poll_stops(struct stopper *stopper)
{
	uint64_t interval = UINT64_MAX;
	size_t kept = 0;

	vector_for_each(stop, &stopper->pending) {
		uint64_t now = time_now(stopper), age = now - stop->asked;
		enum tracee_state state = tracee_poll(&stop->tracee, age);

		if (state == TRACEE_GONE || (state == TRACEE_STOPPED && finish_stop(stopper, stop)))
			continue;
		stop->seen_running = now;
		stopper->pending.items[kept++] = *stop;
		if (age < SPIN_TIME && !stop->shares_cpu)
			interval = 0;
		interval = MIN(interval, MIN(tracee_poll_interval(age), LONGEST_INTERVAL));
	}
	stopper->pending.count = kept;
	return interval;
}

static bool is_wait(const struct event_attr *attr)
{
	return attr->type == WIRE_TYPE_SOFTWARE && attr->config == WIRE_SOFTWARE_CONTEXT_SWITCHES;
}

/* A stop a little after a sample is as good as it only for time, and for a wait. */
static bool is_wanted(const struct event_attr *attr)
{
	return attr->sample_type & WIRE_SAMPLE_CALLCHAIN &&
	       (is_wait(attr) || attr_measures_time(attr));
}

static struct error *note_sample(struct stopper *stopper, const struct raw_record *raw, int cpu)
{
	struct latest_sample sample = { .cpu = cpu };
	const struct origin *origin = &sample.origin;

	if (!origin_decode(stopper->schema, raw, &sample.origin) || origin->tid <= 0 ||
	    !is_wanted(&origin->event->attr))
		return NULL;
	sample.is_wait = is_wait(&origin->event->attr);
	/* A stop in a system call may cut it short, as a signal would. */
	if (!sample.is_wait && (raw->misc & WIRE_MISC_CPUMODE_MASK) != WIRE_MISC_USER)
		return NULL;
	vector_for_each(other, &stopper->samples) {
		if (other->origin.tid != origin->tid)
			continue;
		if (other->origin.time < origin->time)
			*other = sample;
		return NULL;
	}
	TRY_ALLOC(vector_push(&stopper->samples, sample));
	return NULL;
}

static struct error *take_samples(struct stopper *stopper)
{
	uint64_t *position = stopper->positions;
	struct peeked_record peeked;

	stopper->samples.count = 0;
	vector_for_each(ring, &stopper->sampler->rings->list) {
		while (ring_peek(ring, position, &peeked))
			if (peeked.raw.type == WIRE_RECORD_SAMPLE)
				TRY(note_sample(stopper, &peeked.raw, ring->cpu));
		position++;
	}
	vector_for_each(sample, &stopper->samples)
		TRY(take_sample(stopper, sample));
	return NULL;
}

static void run_stopper(void *context)
{
	struct stopper *stopper = context;
	uint64_t deadline = UINT64_MAX;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGIO);
	helper_thread_ask_for_prompt_wakeups();
	prctl(PR_SET_TIMERSLACK, NS_PER_US);
	/* When this thread ends, the kernel lets go of any that has still not stopped. */
	while (time_now(stopper) < deadline) {
		bool is_ending = stopper->must_end || stopper->error;

		/* Set before the look at the other flag, so that one side sees the other. */
		stopper->permit->is_in_use = true;
		if (is_ending)
			deadline = MIN(deadline, time_now(stopper) + LAST_WAIT);
		else if (!stopper->permit->is_withdrawn)
			stopper->error = take_samples(stopper);

		uint64_t interval = poll_stops(stopper);

		stopper->permit->is_in_use = stopper->pending.count;
		if (is_ending && !stopper->pending.count)
			break;
		if (interval)
			sigtimedwait(&signals, NULL,
				     interval == UINT64_MAX
					     ? NULL
					     : &(struct timespec){ 0, (long)interval });
	}
}

void stop_permit_withdraw(struct stop_permit *permit)
{
	permit->is_withdrawn = true;
	for (unsigned waited = 0; permit->is_in_use && waited < WITHDRAWAL_WAIT_MS; waited++)
		poll(NULL, 0, 1);
}

struct error *stopper_start(struct sampler *sampler, const struct schema *schema,
			    struct python_capture *capture, struct stop_permit *permit,
			    struct stopper **result)
{
	AUTO_FREE struct stopper *stopper =
		calloc(1, sizeof(*stopper) + sampler->rings->list.count * sizeof(uint64_t));

	TRY_ALLOC(stopper);
	stopper->sampler = sampler;
	stopper->schema = schema;
	stopper->capture = capture;
	stopper->permit = permit;
	stopper->state_fd = -1;
	pthread_mutex_init(&stopper->targets.mutex, NULL);
	for (size_t index = 0; index < sampler->rings->list.count; index++)
		stopper->positions[index] = ring_written(&sampler->rings->list.items[index]);
	TRY(helper_thread_start(&stopper->helper, "perfline-python", run_stopper, stopper));

	const struct f_owner_ex owner = { F_OWNER_TID, helper_thread_tid(&stopper->helper) };

	/* The signal goes to that thread alone, which blocks it, and to nobody once it has ended.
	 * The events that children have inherited send it too. */
	LOCKED(&sampler->mutex);
	vector_for_each(event_fd, &sampler->event_fds)
		if (is_wanted(&sampler->plan->events.items[event_fd->event].attr) &&
		    !fcntl(event_fd->fd, F_SETOWN_EX, &owner))
			fcntl(event_fd->fd, F_SETFL, O_ASYNC);
	*result = TAKE(stopper);
	return NULL;
}

struct error *stopper_destroy(struct stopper *ended)
{
	AUTO_FREE struct stopper *stopper = ended;

	stopper->must_end = true;
	pthread_kill(stopper->helper.thread, SIGIO);
	helper_thread_join(&stopper->helper);
	stopper->permit->is_in_use = false;
	cleanup_close(&stopper->state_fd);
	vector_deinit(&stopper->samples);
	vector_deinit(&stopper->pending);
	pthread_mutex_destroy(&stopper->targets.mutex);
	/* A thread that is exiting refuses too. */
	if (stopper->error || stopper->refusals <= 2 + stopper->stops / 100)
		return stopper->error;
	return error_with_remedy(error_new(ERROR_PERMISSION,
					   "the kernel refused to stop a thread %ju times",
					   (uintmax_t)stopper->refusals),
				 "Detach any debugger, or run with sudo.");
}

void stopper_follow(struct stopper *stopper, const struct python_target *target)
{
	python_targets_add(&stopper->targets, target);
}
