#include "support/recipe.h"

#include <fcntl.h>

#include "support/test.h"

enum {
	FIRST_ID = 100
};

struct recipe *recipe_create(void)
{
	struct recipe *recipe = calloc(1, sizeof(*recipe));

	assert_non_null(recipe);
	recipe->records = OUTPUT_TO_MEMORY;
	recipe->period = 1;
	recipe->header.machine = "x86_64";
	recipe->header.architecture = ARCHITECTURE_X86_64;
	return recipe;
}

void recipe_destroy(struct recipe *recipe)
{
	schema_deinit(&recipe->schema);
	recording_header_deinit(&recipe->header);
	output_deinit(&recipe->records);
	free(recipe);
}

struct event_attr recipe_default_attr(void)
{
	static const enum attr_flag flags[] = { ATTR_MMAP,	    ATTR_COMM,	ATTR_TASK,
						ATTR_SAMPLE_ID_ALL, ATTR_MMAP2, ATTR_COMM_EXEC,
						ATTR_EXCLUDE_GUEST };
	struct event_attr attr = {
		.type = WIRE_TYPE_SOFTWARE,
		.config = WIRE_SOFTWARE_CPU_CLOCK,
		.sample_period = 1,
		.sample_type = WIRE_SAMPLE_IDENTIFIER | WIRE_SAMPLE_IP | WIRE_SAMPLE_TID |
			       WIRE_SAMPLE_TIME | WIRE_SAMPLE_CPU | WIRE_SAMPLE_PERIOD |
			       WIRE_SAMPLE_CALLCHAIN,
	};

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		attr_set(&attr, flags[i], true);
	return attr;
}

struct event *recipe_event(struct recipe *recipe, const char *name, const struct event_attr *attr)
{
	struct event_attr usual = recipe_default_attr();
	struct event *event = NULL;

	assert_ok(schema_add_event(&recipe->schema, attr ? attr : &usual, name, &event));
	assert_ok(schema_add_id(&recipe->schema, event, FIRST_ID + event->index));
	recipe->event = event;
	return event;
}

struct origin recipe_origin(struct recipe *recipe, uint64_t time, int32_t pid, int32_t tid)
{
	if (!recipe->event)
		recipe_event(recipe, NULL, NULL);
	return (struct origin){ recipe->event, time, 0, pid, tid, recipe->cpu };
}

void recipe_add_record(struct recipe *recipe, const struct record *record)
{
	assert_true(record_encode(&recipe->records, record));
}

void recipe_add_sample(struct recipe *recipe, const struct sample *sample)
{
	assert_true(sample_encode(&recipe->records, sample));
}

void recipe_add_raw(struct recipe *recipe, uint32_t type, uint16_t misc, const void *body,
		    size_t size)
{
	struct wire_record_header header = { type, misc, (uint16_t)(sizeof(header) + size) };

	output_bytes(&recipe->records, &header, sizeof(header));
	output_bytes(&recipe->records, body, size);
}

static struct record record_of(struct recipe *recipe, uint32_t type, uint64_t time, int32_t pid,
			       int32_t tid)
{
	struct record record;

	memset(&record, 0, sizeof(record));
	record.type = type;
	record.origin = recipe_origin(recipe, time, pid, tid);
	return record;
}

static void add_comm(struct recipe *recipe, uint64_t time, int32_t pid, int32_t tid,
		     const char *name, uint16_t misc)
{
	struct record record = record_of(recipe, WIRE_RECORD_COMM, time, pid, tid);

	record.misc = misc;
	record.comm.pid = pid;
	record.comm.tid = tid;
	record.comm.name = name;
	recipe_add_record(recipe, &record);
}

void recipe_exec(struct recipe *recipe, uint64_t time, int32_t pid, const char *name)
{
	add_comm(recipe, time, pid, pid, name, WIRE_MISC_COMM_EXEC);
}

void recipe_rename(struct recipe *recipe, uint64_t time, int32_t pid, int32_t tid, const char *name)
{
	add_comm(recipe, time, pid, tid, name, 0);
}

static void add_task(struct recipe *recipe, struct record record, int32_t pid, int32_t tid)
{
	record.task.pid = pid;
	record.task.tid = tid;
	record.task.parent_pid = record.task.parent_tid = record.origin.pid;
	record.task.time = record.origin.time;
	recipe_add_record(recipe, &record);
}

void recipe_fork(struct recipe *recipe, uint64_t time, int32_t parent_pid, int32_t child_pid)
{
	add_task(recipe, record_of(recipe, WIRE_RECORD_FORK, time, parent_pid, parent_pid),
		 child_pid, child_pid);
}

void recipe_thread(struct recipe *recipe, uint64_t time, int32_t pid, int32_t new_tid)
{
	add_task(recipe, record_of(recipe, WIRE_RECORD_FORK, time, pid, pid), pid, new_tid);
}

void recipe_exit(struct recipe *recipe, uint64_t time, int32_t pid, int32_t tid)
{
	add_task(recipe, record_of(recipe, WIRE_RECORD_EXIT, time, pid, tid), pid, tid);
}

void recipe_map(struct recipe *recipe, uint64_t time, int32_t pid, uint64_t start, uint64_t end,
		const char *path)
{
	bool kernel = pid == -1;
	int32_t tid = kernel ? 0 : pid;
	struct record record =
		record_of(recipe, kernel ? WIRE_RECORD_MMAP : WIRE_RECORD_MMAP2, time, tid, tid);

	record.misc = kernel ? WIRE_MISC_KERNEL : WIRE_MISC_USER;
	record.mmap.pid = pid;
	record.mmap.tid = tid;
	record.mmap.start = start;
	record.mmap.length = end - start;
	record.mmap.prot = 1 | WIRE_PROT_EXEC;
	record.mmap.flags = 2; /* private */
	record.mmap.executable = true;
	record.mmap.path = path;
	recipe_add_record(recipe, &record);
}

void recipe_lost(struct recipe *recipe, uint64_t time, uint64_t count)
{
	struct record record = record_of(recipe, WIRE_RECORD_LOST, time, 0, 0);

	record.lost.count = count;
	recipe_add_record(recipe, &record);
}

void recipe_switch_out(struct recipe *recipe, uint64_t time, int32_t pid, int32_t tid,
		       bool preempted)
{
	struct record record = record_of(recipe, WIRE_RECORD_SWITCH, time, pid, tid);

	record.context_switch.out = true;
	record.context_switch.preempted = preempted;
	recipe_add_record(recipe, &record);
}

void recipe_switch_in(struct recipe *recipe, uint64_t time, int32_t pid, int32_t tid)
{
	struct record record = record_of(recipe, WIRE_RECORD_SWITCH, time, pid, tid);

	recipe_add_record(recipe, &record);
}

void recipe_sample(struct recipe *recipe, uint64_t time, int32_t pid, int32_t tid,
		   const uint64_t *stack, size_t depth)
{
	AUTO_VECTOR VECTOR(uint64_t) chain = { 0 };
	uint64_t context = 0;

	for (size_t i = 0; i < depth; i++) {
		uint64_t own =
			stack[i] >= RECIPE_KERNEL_START ? WIRE_CONTEXT_KERNEL : WIRE_CONTEXT_USER;

		if (own != context)
			assert_true(vector_push(&chain, own));
		assert_true(vector_push(&chain, stack[i]));
		context = own;
	}
	struct sample sample = {
		.origin = recipe_origin(recipe, time, pid, tid),
		.misc = depth && stack[0] >= RECIPE_KERNEL_START ? WIRE_MISC_KERNEL
								 : WIRE_MISC_USER,
		.ip = depth ? stack[0] : 0,
		.period = recipe->period,
		.callchain = chain.items,
		.callchain_length = (uint32_t)chain.count,
	};

	recipe_add_sample(recipe, &sample);
}

void recipe_end_round(struct recipe *recipe)
{
	recipe_add_raw(recipe, WIRE_RECORD_FINISHED_ROUND, 0, NULL, 0);
}

void recipe_build_id(struct recipe *recipe, const char *path, const struct build_id *id)
{
	struct recorded_build_id entry = { path, *id, -1,
					   strncmp(path, "[kernel", 7) ? WIRE_MISC_USER
								       : WIRE_MISC_KERNEL };

	assert_true(vector_push(&recipe->header.build_ids, entry));
}

void recipe_part(struct recipe *recipe, const struct part *part)
{
	assert_true(vector_push(&recipe->header.parts, *part));
}

const char *recipe_write_as(struct recipe *recipe, const char *name)
{
	const char *path = test_file(name, "", 0);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
	AUTO(writer) struct writer *writer = NULL;
	struct writer_options options = {
		.fd = fd,
		.name = path,
		.pipe = recipe->pipe,
		.compression = recipe->compression,
		.schema = &recipe->schema,
		.header = &recipe->header,
	};

	if (!recipe->schema.events.count)
		recipe_event(recipe, NULL, NULL);
	assert_ok(output_flush(&recipe->records));
	assert_ok(writer_create(&options, &writer));
	assert_ok(writer_append(writer, recipe->records.bytes, recipe->records.size));
	assert_ok(writer_finish(writer, NULL));
	return path;
}

const char *recipe_write(struct recipe *recipe)
{
	return recipe_write_as(recipe, "perf.data");
}

struct recording *recipe_open(struct recipe *recipe)
{
	struct recording *recording = NULL;

	assert_ok(recording_open(&(struct recording_options){ .path = recipe_write(recipe) },
				 &recording));
	return recording;
}
