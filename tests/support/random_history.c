#include "support/random_history.h"

#include "format/parts/recorder.h"
#include "support/dwarf_builder.h"
#include "support/test.h"

enum {
	TICK = 1000,
	START_TIME = 1000 * TICK,
	MAPPING_SIZE = 0x10000,
};

const struct known_function known_functions[KNOWN_CODES] = {
	[IN_OUTER] = { "one", "outer", "_ZL5outerv", BUILT_TEXT, IN_OUTER },
	[IN_INLINED_HELPER] = { "one", "helper", "_Z6helperv", BUILT_TEXT + 0x10, IN_OUTER },
	[IN_FIRST_WORK] = { "two", "work", "", BUILT_TEXT, IN_FIRST_WORK },
	[IN_SECOND_WORK] = { "two", "work", "", BUILT_TEXT + 0x10, IN_SECOND_WORK },
	[IN_REAL_HELPER] = { "two", "helper", "", BUILT_TEXT + 0x20, IN_REAL_HELPER },
	[IN_NAP] = { "two", "nap", "__doze", BUILT_TEXT + 0x30, IN_NAP },
	[IN_COPY] = { "[kernel.kallsyms]", "copy", "", 0x100, IN_COPY },
	[IN_SCHEDULE] = { "[kernel.kallsyms]", "schedule", "", 0x200, IN_SCHEDULE },
};

/* The first two are the programs. */
const char *const history_comms[HISTORY_COMMS] = { "one", "two", "pool", "io" };

struct acting_thread {
	struct true_sample now;
	uint64_t since; /* its time on the CPU from here on is in no sample yet */
	size_t last_sample;
};

struct history_writer {
	struct random_history *history;
	struct recipe *recipe;
	const struct event *clock, *switches;
	uint64_t *seed;
	uint64_t time;
	struct acting_thread threads[HISTORY_STEPS + 1];
	uint32_t thread_count;
	int32_t last_id;
	uint32_t images;
};

static uint32_t pick(struct history_writer *writer, uint32_t bound)
{
	return test_random_below(writer->seed, bound);
}

static uint64_t later(struct history_writer *writer)
{
	return writer->time += (uint64_t)TICK * (1 + pick(writer, 500));
}

static void write_code(struct random_history *history)
{
	static const char kallsyms[] = "ffff800000000000 T _text\nffff800000000100 T copy\n"
				       "ffff800000000200 T schedule\nffff800000000300 T _etext\n";
	struct elf_builder builder = { 0 };

	built_with_dwarf(builder, "one", 5, 0);
	built_begin(&builder, "0b0b");
	built_symbols(&builder, SHT_SYMTAB,
		      (struct built_symbol[]){
			      { "work", BUILT_TEXT, 0x10, STB_LOCAL, STT_FUNC },
			      { "work", BUILT_TEXT + 0x10, 0x10, STB_LOCAL, STT_FUNC },
			      { "helper", BUILT_TEXT + 0x20, 0x10, STB_GLOBAL, STT_FUNC },
			      { "nap", BUILT_TEXT + 0x30, 0x10, STB_GLOBAL, STT_FUNC },
			      { "__doze", BUILT_TEXT + 0x30, 0x10, STB_WEAK, STT_FUNC },
			      { 0 } });
	built_finish(&builder, "two");
	history->symfs = test_path(".");
	history->kallsyms = test_file("kallsyms", kallsyms, strlen(kallsyms));
}

/* Each program has its own file first, so an exec changes what an address means. */
static uint64_t address_of(struct history_writer *writer, uint32_t program, enum known_code code)
{
	bool is_own = !strcmp(known_functions[code].object, history_comms[program]);
	uint64_t base = is_own ? MAPPING_SIZE : 2 * MAPPING_SIZE;

	/* Past the first byte, so that it may also be a return address. */
	return (code < KNOWN_USER_CODES ? base : RECIPE_KERNEL_START) +
	       known_functions[code].offset + 1 + pick(writer, 7);
}

/* Writes a sample with `in_kernel` kernel frames, and gives its innermost user frame. */
static enum known_code write_stack(struct history_writer *writer, const struct true_sample *who,
				   size_t in_kernel)
{
	enum known_code user = pick(writer, KNOWN_USER_CODES);
	uint64_t stack[8];
	size_t depth = 0;

	for (; depth < in_kernel; depth++)
		stack[depth] = address_of(writer, 0, IN_COPY + in_kernel - 1 - depth);
	stack[depth++] = address_of(writer, who->program, user);
	for (uint32_t callers = pick(writer, 5); callers--;)
		stack[depth++] = address_of(writer, who->program, pick(writer, KNOWN_USER_CODES));
	recipe_sample(writer->recipe, who->time, who->pid, who->tid, stack, depth);
	return user;
}

static void take_sample(struct history_writer *writer, struct acting_thread *thread, bool in_kernel)
{
	struct true_sample sample = thread->now;

	sample.time = later(writer);
	writer->recipe->period = (uint64_t)TICK * (1 + pick(writer, 1000));
	sample.owner = write_stack(writer, &sample, in_kernel);
	if (in_kernel)
		sample.owner = IN_COPY;
	sample.weight =
		writer->history->has_waits ? sample.time - thread->since : writer->recipe->period;
	thread->since = sample.time;
	thread->last_sample = writer->history->samples.count;
	assert_true(vector_push(&writer->history->samples, sample));
}

static void take_wait(struct history_writer *writer, struct acting_thread *thread)
{
	struct true_sample wait = thread->now;

	wait.time = later(writer);
	wait.waits = true;
	wait.preempted = !pick(writer, 3);
	writer->recipe->event = writer->switches;
	wait.owner = write_stack(writer, &wait, 2);
	writer->recipe->event = writer->clock;
	uint64_t start = later(writer);

	recipe_switch_out(writer->recipe, start, wait.pid, wait.tid, wait.preempted);
	recipe_switch_in(writer->recipe, later(writer), wait.pid, wait.tid);
	wait.weight = writer->time - start;
	thread->since += wait.weight;
	assert_true(vector_push(&writer->history->samples, wait));
}

static void start_program(struct history_writer *writer, struct acting_thread *thread)
{
	struct true_sample *now = &thread->now;

	now->program = now->comm = pick(writer, 2);
	now->image = writer->images++;
	recipe_exec(writer->recipe, writer->time, now->pid, history_comms[now->program]);
	for (uint64_t i = 0; i < 2; i++)
		recipe_map(writer->recipe, later(writer), now->pid, (i + 1) * MAPPING_SIZE,
			   (i + 2) * MAPPING_SIZE, i == now->program ? "/one" : "/two");
	take_sample(writer, thread, false);
}

static void start_task(struct history_writer *writer, const struct acting_thread *parent,
		       bool is_process)
{
	struct acting_thread *child = &writer->threads[writer->thread_count++];

	*child = (struct acting_thread){ parent->now, later(writer) };
	child->now.tid = ++writer->last_id;
	if (is_process) {
		child->now.pid = child->now.tid;
		child->now.image = writer->images++;
		recipe_fork(writer->recipe, writer->time, parent->now.pid, child->now.pid);
	} else {
		recipe_thread(writer->recipe, writer->time, child->now.pid, child->now.tid);
	}
	take_sample(writer, child, false);
}

/* Its time since its last sample counts with that one. */
static void end_task(struct history_writer *writer, struct acting_thread *thread)
{
	if (writer->history->has_waits)
		writer->history->samples.items[thread->last_sample].weight +=
			writer->time - thread->since;
	*thread = writer->threads[--writer->thread_count];
}

static void take_step(struct history_writer *writer)
{
	struct acting_thread *thread = &writer->threads[pick(writer, writer->thread_count)];
	struct true_sample *now = &thread->now;
	uint32_t kind = pick(writer, 14), in_process = 0;
	bool leads = now->pid == now->tid;

	for (uint32_t i = 0; i < writer->thread_count; i++)
		in_process += writer->threads[i].now.pid == now->pid;
	if (kind < 2 && leads) {
		start_task(writer, thread, kind);
	} else if (kind == 2 && in_process == 1) {
		later(writer);
		start_program(writer, thread);
	} else if (kind == 3) {
		now->comm = pick(writer, HISTORY_COMMS);
		recipe_rename(writer->recipe, later(writer), now->pid, now->tid,
			      history_comms[now->comm]);
	} else if (kind == 4 && (!leads || (in_process == 1 && now->pid != HISTORY_FIRST_PID))) {
		recipe_exit(writer->recipe, later(writer), now->pid, now->tid);
		end_task(writer, thread);
	} else if (kind >= 10 && writer->history->has_waits) {
		take_wait(writer, thread);
	} else {
		take_sample(writer, thread, !pick(writer, 4));
	}
}

void random_history_init(struct random_history *history, uint64_t *seed, bool has_waits)
{
	AUTO(recipe) struct recipe *recipe = recipe_create();
	CLEANUP(output_deinit) struct output part = OUTPUT_TO_MEMORY;
	struct history_writer writer = { history,	    recipe,
					 .seed = seed,	    START_TIME,
					 .thread_count = 1, HISTORY_FIRST_PID };
	struct event_attr attr = recipe_default_attr();

	*history = (struct random_history){ .has_waits = has_waits };
	write_code(history);
	attr_set(&attr, ATTR_CONTEXT_SWITCH, has_waits);
	writer.clock = recipe_event(recipe, NULL, &attr);
	attr.config = WIRE_SOFTWARE_CONTEXT_SWITCHES;
	writer.switches = has_waits ? recipe_event(recipe, NULL, &attr) : NULL;
	recipe->event = writer.clock;
	recipe_map(recipe, AT(0), PID(-1), RECIPE_KERNEL_START, UINT64_MAX, "[kernel.kallsyms]");
	writer.threads[0] =
		(struct acting_thread){ { .pid = HISTORY_FIRST_PID, .tid = HISTORY_FIRST_PID },
					START_TIME };
	start_program(&writer, writer.threads);
	for (size_t step = 0; step < HISTORY_STEPS; step++) {
		history->edges[step] = later(&writer);
		take_step(&writer);
	}
	later(&writer);
	while (writer.thread_count)
		end_task(&writer, writer.threads);
	recorder_part_encode(&(struct recorder_part){ has_waits ? RECORDER_OFF_CPU : 0, 0,
						      START_TIME, writer.time },
			     &part);
	recipe_part(recipe, &(struct part){ PART_RECORDER, RECORDER_PART_VERSION,
					    (uint8_t *)part.bytes, part.size });
	history->path = recipe_write(recipe);
}

void random_history_deinit(struct random_history *history)
{
	vector_deinit(&history->samples);
}
