/* Builds a small perf.data that reads as a story. Any failure fails the running test.
 *
 *	AUTO(recipe) struct recipe *recipe = recipe_create();
 *
 *	recipe_exec(recipe, AT(10), PID(7), "chrome");
 *	recipe_map(recipe, AT(11), PID(7), 0x1000, 0x2000, "/opt/chrome");
 *	recipe_sample(recipe, AT(12), PID(7), TID(7), STACK(0x1100, 0x1200));
 *	assert_ok(recording_open(&(struct recording_options){ recipe_write(recipe) }, &recording));
 *
 * Records stand in the file in the order of the calls, whatever their times. */
#pragma once

#include "format/write/encode.h"
#include "format/write/writer.h"

#ifndef AT
#define AT(nanoseconds) ((uint64_t)(nanoseconds))
#define PID(pid) (pid)
#define TID(tid) (tid)
#endif

/* Leaf first. Addresses from RECIPE_KERNEL_START up are the kernel's. */
#define STACK(...) \
	(const uint64_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((const uint64_t[]){ __VA_ARGS__ }))
#define RECIPE_KERNEL_START UINT64_C(0xffff800000000000)

/* A test may set any field directly. */
struct recipe {
	struct schema schema;
	struct recording_header header; /* an x86-64 machine; its texts are not copied */
	struct output records;
	bool pipe;
	int compression;
	/* For the records that follow. */
	const struct event *event;
	uint64_t period; /* 1 at first */
	uint32_t cpu;
};

struct recipe *recipe_create(void);
void recipe_destroy(struct recipe *recipe);
DEFINE_AUTO(recipe);

/* cpu-clock, with IDENTIFIER, IP, TID, TIME, CPU, PERIOD and CALLCHAIN, and flagged execs. */
struct event_attr recipe_default_attr(void);
/* Adds an event with one id, and uses it from now on. NULL for the default attr or name. A recipe
 * that has no event by its first record gets the default one. */
struct event *recipe_event(struct recipe *recipe, const char *name, const struct event_attr *attr);

void recipe_exec(struct recipe *recipe, uint64_t time, int32_t pid, const char *name);
/* A COMM without the flag: a rename, an old kernel's exec, or at time 0 a name from /proc. */
void recipe_rename(struct recipe *recipe, uint64_t time, int32_t pid, int32_t tid,
		   const char *name);
void recipe_fork(struct recipe *recipe, uint64_t time, int32_t parent_pid, int32_t child_pid);
void recipe_thread(struct recipe *recipe, uint64_t time, int32_t pid, int32_t new_tid);
void recipe_exit(struct recipe *recipe, uint64_t time, int32_t pid, int32_t tid);
/* Executable, from offset 0 of the file. With pid -1 it is the kernel's or a module's. */
void recipe_map(struct recipe *recipe, uint64_t time, int32_t pid, uint64_t start, uint64_t end,
		const char *path);
void recipe_lost(struct recipe *recipe, uint64_t time, uint64_t count);
void recipe_switch_out(struct recipe *recipe, uint64_t time, int32_t pid, int32_t tid,
		       bool preempted);
void recipe_switch_in(struct recipe *recipe, uint64_t time, int32_t pid, int32_t tid);
/* Sets the ip, the cpumode and the callchain's context marks from the addresses. */
void recipe_sample(struct recipe *recipe, uint64_t time, int32_t pid, int32_t tid,
		   const uint64_t *stack, size_t depth);
void recipe_end_round(struct recipe *recipe);

/* For all else: fill in a record or a sample around recipe_origin(), or give the raw body. */
struct origin recipe_origin(struct recipe *recipe, uint64_t time, int32_t pid, int32_t tid);
void recipe_add_record(struct recipe *recipe, const struct record *record);
void recipe_add_sample(struct recipe *recipe, const struct sample *sample);
void recipe_add_raw(struct recipe *recipe, uint32_t type, uint16_t misc, const void *body,
		    size_t size);

/* Neither copies what its pointers point at. */
void recipe_build_id(struct recipe *recipe, const char *path, const struct build_id *id);
void recipe_part(struct recipe *recipe, const struct part *part);

/* Writes "perf.data", or `name`, into the test's folder and gives its path. */
const char *recipe_write(struct recipe *recipe);
const char *recipe_write_as(struct recipe *recipe, const char *name);
/* Writes and opens it. The caller destroys the recording. */
struct recording *recipe_open(struct recipe *recipe);
