/* PART_MISSED: what the samples miss, and where records are missing. It is a run of entries that
 * each stand alone. docs/internals/formats.md has the bytes. */
#pragma once

#include "base/cursor.h"
#include "base/output.h"

enum {
	MISSED_PART_VERSION = 1
};

/* Files store the numbers of both: add only at the end. */
enum missed_kind {
	MISSED_TASK = 1,
	MISSED_EVENT = 2,
	MISSED_GAP = 3,
};

enum missed_cause {
	MISSED_UNPRIVILEGED,
	MISSED_WITHOUT_CGROUP,
	MISSED_OUTSIDE_CGROUP,
	MISSED_CAUSE_COUNT,
};

/* A task that has ended. Weights are in the event's unit. */
struct missed_task {
	uint64_t event;
	uint64_t pid;
	uint64_t tid;
	uint64_t time; /* its last moment */
	uint64_t used;
	uint64_t sampled;
};

struct missed_event {
	uint64_t event;
	uint64_t cause; /* enum missed_cause */
	uint64_t weight; /* all that the command used beyond its samples */
	uint64_t unassigned; /* the part of its use that no task's count has */
};

/* A ring had no room after `first`, until `last`. */
struct gap {
	uint64_t first;
	uint64_t last;
	uint64_t settled; /* when the tasks had been read again */
};

struct missed_entry {
	uint64_t kind; /* a reader skips those that it does not know */
	union {
		uint64_t numbers[6];
		struct missed_task task;
		struct missed_event event;
		struct gap gap;
	};
};

void missed_part_encode(const struct missed_entry *entry, struct output *output);
/* False at the end, and at damage, which also fails the cursor. */
MUST_USE bool missed_part_decode(struct cursor *cursor, struct missed_entry *entry);

struct missed_words {
	const char *cause;
	const char *remedy;
};

struct missed_words missed_cause_words(uint64_t cause);
