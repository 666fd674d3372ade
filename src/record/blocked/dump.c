#include "record/blocked/dump.h"

#include <stdio.h>

#include "analysis/live/runtimes/runtimes.h"
#include "analysis/live/stage.h"
#include "base/text.h"
#include "record/blocked/mutex.h"
#include "record/blocked/still_reader.h"
#include "record/doctor/permissions.h"
#include "record/helper_thread.h"
#include "record/source/python/tracee.h"
#include "record/target/running.h"

#define STACK_LIMIT (2 * MIB)

enum {
	/* A thread that keeps waking may yet be caught asleep, which spares it the stop. */
	SLEEP_ATTEMPTS = 3,
	/* A thread stops only once it has a CPU, so many are asked at once. */
	STOPS_AT_ONCE = 32,
};

struct dumper {
	struct python_source source; /* first, for follow() */
	struct python_targets python;
	const struct dump_options *options;
	struct thread_dump *dump;
	struct recorder_options recording;
	struct scope scope;
	struct plan plan;
	struct schema schema;
	struct live_stage *stage;
	struct still_options reading;
	struct mutex_finder finder;
	struct pid_list awake;
	struct map stopped; /* tids */
	size_t unread;
	bool has_told_of_stop;
};

/* Each stop has a thread of ours to itself. An execve in the target waits until its tracers have
 * reaped the other threads, and meanwhile holds up whoever wants to trace one more. */
struct stop_job {
	struct helper_thread helper;
	struct proc_thread thread;
	struct still_reader *reader;
	const struct still *still;
	struct error *error;
};

static void dumper_destroy(struct dumper *dumper)
{
	if (dumper->stage)
		live_stage_destroy(dumper->stage);
	python_inbox_deinit(&dumper->source.inbox);
	pthread_mutex_destroy(&dumper->python.mutex);
	schema_deinit(&dumper->schema);
	plan_deinit(&dumper->plan);
	scope_deinit(&dumper->scope);
	mutex_finder_deinit(&dumper->finder);
	vector_deinit(&dumper->awake);
	map_deinit(&dumper->stopped);
	free(dumper);
}

DEFINE_AUTO(dumper);

static struct error *follow(struct python_source *source, const struct python_target *target)
{
	python_targets_add(&((struct dumper *)source)->python, target);
	return NULL;
}

/* Each still brings its own frames. */
static struct error *collect(UNUSED struct python_source *source)
{
	return NULL;
}

static struct error *on_sample(void *context, UNUSED const struct model *model,
			       const struct live_sample *live)
{
	struct dumper *dumper = context;

	return thread_dump_add(
		dumper->dump, &live->resolved,
		map_find(&dumper->stopped, (uint32_t)live->resolved.sample->origin.tid));
}

static struct proc_thread thread_of(const struct dumper *dumper, pid_t tid)
{
	return (struct proc_thread){ &dumper->scope.proc, dumper->dump->pid, tid };
}

static struct error *explain_denial(pid_t pid)
{
	return error_with_remedy(
		error_new(ERROR_PERMISSION, "you may not read the memory of process %d", pid),
		"Run with sudo, or grant CAP_SYS_PTRACE. Its own user may do it too where "
		"kernel.yama.ptrace_scope is 0.");
}

static struct error *check_process(struct dumper *dumper)
{
	CLEANUP(proc_process_close) struct proc_process process = { .task_fd = -1 };
	struct thread_dump *dump = dumper->dump;
	struct proc_facts facts;

	TRY(scope_find_process(&dumper->scope, dumper->options->pid, "process", &dump->pid));
	TRY(proc_process_open(&dumper->scope.proc, dump->pid, &process));
	TRY(proc_process_facts(&process, &facts));
	TRY_ALLOC(dump->name = arena_string(&dump->arena, facts.name));
	if (facts.is_kernel_thread)
		return error_with_remedy(
			error_new(ERROR_UNSUPPORTED, "process %d is a kernel thread", dump->pid),
			"Root can read its stack in /proc/%d/stack.", dump->pid);
	return NULL;
}

/* Gives the stage the process's threads and mappings, from which it learns of any runtime. */
static struct error *open_stage(struct dumper *dumper)
{
	CLEANUP(output_deinit) struct output records = OUTPUT_TO_MEMORY;
	struct event_attr attr = {
		.type = WIRE_TYPE_SOFTWARE,
		.config = WIRE_SOFTWARE_CONTEXT_SWITCHES,
		.sample_period = 1,
		.sample_type =
			WIRE_SAMPLE_IP | WIRE_SAMPLE_TID | WIRE_SAMPLE_TIME | WIRE_SAMPLE_CALLCHAIN,
	};
	const struct live_stage_options options = {
		.schema = &dumper->schema,
		.no_arguments = true,
		.runtimes = dumper->options->no_runtime_frames ? NULL : known_runtimes,
		.python_source = &dumper->source,
	};
	struct event *event;

	attr_set(&attr, ATTR_SAMPLE_ID_ALL, true);
	TRY(schema_add_event(&dumper->schema, &attr, NULL, &event));
	dumper->reading = (struct still_options){ event, &dumper->python, STACK_LIMIT,
						  dumper->plan.clock_offset };
	TRY(live_stage_create(&options, &dumper->stage));
	TRY(live_stage_add_consumer(dumper->stage,
				    &(struct live_consumer){ on_sample, .context = dumper }));
	TRY(running_encode_migrated(&dumper->plan, dumper->dump->pid, 0, event, &records));
	TRY(output_flush(&records));
	TRY(live_stage_push(dumper->stage, &(struct live_block){ records.bytes, records.size }));
	return live_stage_end_round(dumper->stage);
}

/* Once, for the first thread that someone else has stopped. */
static struct error *tell_of_stop(struct dumper *dumper, struct proc_thread thread)
{
	enum stop_cause cause = dumper->has_told_of_stop ? STOP_NONE : proc_stop_cause(thread);
	struct notices *notices = &dumper->dump->notices;
	char remedy[sizeof("`kill -CONT -2147483648` lets it go on.")];
	char tracer[sizeof(" (-2147483648)")] = "";

	if (cause == STOP_NONE)
		return NULL;
	dumper->has_told_of_stop = true;
	if (cause == STOP_BY_SIGNAL) {
		snprintf(remedy, sizeof(remedy), "`kill -CONT %d` lets it go on.", thread.pid);
		TRY_ALLOC(
			notices_add(notices, remedy,
				    "process %d is stopped by a signal, such as SIGSTOP or Ctrl-Z",
				    thread.pid));
		return NULL;
	}
	pid_t id = proc_tracer(thread);

	if (id)
		snprintf(tracer, sizeof(tracer), " (%d)", id);
	TRY_ALLOC(notices_add(notices, "Continue it in that debugger, or detach from it.",
			      "process %d is stopped by a tracer%s", thread.pid, tracer));
	return NULL;
}

static struct error *read_if_asleep(struct dumper *dumper, struct still_reader *reader, pid_t tid)
{
	AUTO_VECTOR struct lock_waits locks = { 0 };
	struct proc_thread thread = thread_of(dumper, tid);
	const struct still *still = NULL;
	struct proc_sleep sleep;

	for (unsigned attempt = 0; attempt < SLEEP_ATTEMPTS && !still; attempt++) {
		enum sleep_state state = proc_read_sleep(thread, &sleep);

		if (state == SLEEP_DENIED)
			return explain_denial(thread.pid);
		if (state == SLEEP_GONE)
			return NULL;
		if (state == SLEEP_ASLEEP)
			TRY(still_read_asleep(reader, thread, &sleep, &still));
	}
	if (!still) {
		TRY_ALLOC(vector_push(&dumper->awake, tid));
		return NULL;
	}
	if (still->misc & WIRE_MISC_STOPPED)
		TRY(tell_of_stop(dumper, thread));
	TRY(live_stage_push_still(dumper->stage, still));
	TRY(mutex_find_owner(&dumper->finder, thread, &sleep, still->origin.time, &locks));
	return thread_dump_add_locks(dumper->dump, &locks);
}

/* A runtime's memory changes, so each still is unwound as soon as may be. */
static struct error *read_sleepers(struct dumper *dumper)
{
	const struct timeline *timeline = live_stage_model(dumper->stage)->timeline;
	AUTO(still_reader) struct still_reader *reader = NULL;
	AUTO_VECTOR struct pid_list tids = { 0 };

	TRY(still_reader_create(&dumper->reading, &reader));
	for (size_t id = timeline_task_count(timeline); id--;)
		if (timeline_task(timeline, id)->process->pid == dumper->dump->pid)
			TRY_ALLOC(vector_push(&tids, timeline_task(timeline, id)->tid));
	vector_for_each(tid, &tids) {
		TRY(read_if_asleep(dumper, reader, *tid));
		TRY(live_stage_end_round(dumper->stage));
	}
	return NULL;
}

static struct error *add_unread(struct dumper *dumper, pid_t tid)
{
	struct proc_sleep sleep;
	struct moment moment;

	if (proc_read_sleep(thread_of(dumper, tid), &sleep) == SLEEP_GONE ||
	    !timeline_moment(live_stage_model(dumper->stage)->timeline,
			     (struct when){ 0, dumper->dump->pid, tid }, &moment))
		return NULL;
	dumper->unread++;
	return thread_dump_add_unread(dumper->dump, tid, moment.name);
}

static void run_stop(void *context)
{
	struct stop_job *job = context;

	helper_thread_ask_for_prompt_wakeups();
	job->error = still_read_stopped(job->reader, job->thread, &job->still);
}

static struct error *take_stop(struct dumper *dumper, struct stop_job *job)
{
	TRY(TAKE(job->error));
	if (!job->still)
		return add_unread(dumper, job->thread.tid);
	TRY_ALLOC(map_insert(&dumper->stopped, (uint32_t)job->thread.tid));
	return live_stage_push_still(dumper->stage, job->still);
}

static struct error *stop_some(struct dumper *dumper, const pid_t *tids, size_t count)
{
	struct stop_job jobs[STOPS_AT_ONCE] = { 0 };
	struct error *error = NULL;

	for (size_t i = 0; i < count && !error; i++) {
		jobs[i].thread = thread_of(dumper, tids[i]);
		error = still_reader_create(&dumper->reading, &jobs[i].reader);
		if (!error)
			error = helper_thread_start(&jobs[i].helper, "perfline-stop", run_stop,
						    &jobs[i]);
	}
	for (struct stop_job *job = jobs; job < jobs + count; job++) {
		helper_thread_join(&job->helper);
		if (!error)
			error = take_stop(dumper, job);
		error_destroy(job->error);
		if (job->reader)
			still_reader_destroy(job->reader);
	}
	return error ?: live_stage_end_round(dumper->stage);
}

static struct error *read_runners(struct dumper *dumper)
{
	const struct pid_list *awake = &dumper->awake;
	bool may_stop = !dumper->options->no_stops && CAN_STOP_THREADS;

	for (size_t at = 0; may_stop && at < awake->count; at += STOPS_AT_ONCE)
		TRY(stop_some(dumper, awake->items + at,
			      MIN(awake->count - at, (size_t)STOPS_AT_ONCE)));
	for (size_t at = 0; !may_stop && at < awake->count; at++)
		TRY(add_unread(dumper, awake->items[at]));
	if (dumper->unread && !dumper->options->no_stops)
		TRY_ALLOC(notices_add(&dumper->dump->notices,
				      "`perfline record -p` samples them without a stop.",
				      "%zu running thread%s could not be stopped: %s",
				      dumper->unread, text_plural(dumper->unread),
				      may_stop ? "a debugger is attached, or it got no CPU in 2 s"
					       : "that goes unnoticed only on x86-64"));
	return NULL;
}

struct error *dump_threads(const struct dump_options *options, struct thread_dump *dump)
{
	AUTO(dumper) struct dumper *dumper = calloc(1, sizeof(*dumper));
	char pid[sizeof("-2147483648")];

	TRY_ALLOC(dumper);
	snprintf(pid, sizeof(pid), "%d", options->pid);
	dumper->source = (struct python_source){ .follow = follow, .collect = collect };
	pthread_mutex_init(&dumper->python.mutex, NULL);
	dumper->options = options;
	dumper->dump = dump;
	dumper->recording = (struct recorder_options){ .targets.pids = pid };
	TRY(sandbox_check_ptrace());
	TRY(scope_init(&dumper->scope, &dumper->recording));
	TRY(plan_init_idle(&dumper->plan, &dumper->recording, &dumper->scope));
	TRY(check_process(dumper));
	/* It reads as empty once the address space that the mappings are of has gone. */
	AUTO_CLOSE int memory = proc_open_memory(&dumper->scope.proc, dump->pid);
	char byte;

	TRY(open_stage(dumper));
	TRY(read_sleepers(dumper));
	TRY(read_runners(dumper));
	TRY(live_stage_finish(dumper->stage));
	if (!dump->groups.count || (memory >= 0 && !pread(memory, &byte, 1, 0)))
		return error_with_remedy(
			error_new(ERROR_NOT_FOUND,
				  "process %d has exited, or has just started another program",
				  dump->pid),
			"Try again, or record it from its start: perfline record --off-cpu -- COMMAND");
	thread_dump_settle(dump);
	TRY_ALLOC(live_stage_add_notices(dumper->stage, &dump->notices));
	return NULL;
}
