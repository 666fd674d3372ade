/* What every thread of one process is doing, with equal stacks grouped. It owns all its texts. */
#pragma once

#include "analysis/resolve/resolver.h"
#include "base/containers/interner.h"
#include "format/parts/locks.h"

struct dumped_frame {
	const char *function; /* NULL if it has no name, as may the next two be */
	const char *file;
	const char *object;
	uint32_t line; /* 0 if unknown */
	uint64_t address; /* 0 for a frame of a runtime */
	bool is_inlined; /* into the next */
};

struct dumped_thread {
	int32_t tid;
	const char *name;
};

enum dumped_state {
	DUMPED_BLOCKED,
	DUMPED_RUNNING, /* or waiting for a CPU */
	DUMPED_STOPPED, /* by a signal or a tracer, before we came */
	DUMPED_STATE_COUNT,
};

/* For people and in JSON. */
extern const char *const dumped_state_names[DUMPED_STATE_COUNT];

struct dumped_group {
	enum dumped_state state;
	bool is_inferred;
	enum stack_end end;
	VECTOR(struct dumped_frame) frames; /* leaf first; none if they could not be read */
	VECTOR(struct dumped_thread) threads;
	bool has_deadlock; /* set by thread_dump_settle() */
};

/* All zeros is an empty one. */
struct thread_dump {
	int32_t pid;
	const char *name;
	VECTOR(struct dumped_group) groups;
	struct lock_waits locks;
	struct notices notices;
	struct map names; /* of the threads, by tid */
	struct map lock_indexes; /* by the waiter's tid */
	struct interner stacks; /* their ids are the groups' indexes, until it is settled */
	struct arena arena;
};

void thread_dump_deinit(struct thread_dump *dump);

/* `resolved` has its stack. */
MUST_USE struct error *thread_dump_add(struct thread_dump *dump,
				       const struct resolved_sample *resolved, bool is_running);
/* For a running thread whose stack could not be had. */
MUST_USE struct error *thread_dump_add_unread(struct thread_dump *dump, int32_t tid,
					      const char *name);
/* Takes what mutex_find_owner() gave, unless it has it already. */
MUST_USE struct error *thread_dump_add_locks(struct thread_dump *dump,
					     const struct lock_waits *waits);
/* After the last of those. Puts deadlocked groups first, and all else in the order of its tids. */
void thread_dump_settle(struct thread_dump *dump);

/* NULL unless the thread waits for a mutex whose owner is known. */
const struct lock_wait *thread_dump_lock_of(const struct thread_dump *dump, int32_t tid);

/* NULL if there is no such thread. */
static inline const char *thread_dump_name_of(const struct thread_dump *dump, int32_t tid)
{
	return map_pointer(&dump->names, (uint32_t)tid);
}
