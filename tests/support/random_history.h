/* A seeded recording of forks, threads, execs, renames, exits and samples, and perhaps of waits,
 * with the truth about it. Its programs have an inlined function, namesakes and an alias. */
#pragma once

#include "support/recipe.h"

enum known_code {
	IN_OUTER,
	IN_INLINED_HELPER, /* inside outer */
	IN_FIRST_WORK,
	IN_SECOND_WORK,
	IN_REAL_HELPER,
	IN_NAP,
	KNOWN_USER_CODES,
	IN_COPY = KNOWN_USER_CODES,
	IN_SCHEDULE,
	KNOWN_CODES,
};

struct known_function {
	const char *object;
	const char *name;
	const char *alias; /* or its linkage name; "" if it has neither */
	uint64_t offset;
	enum known_code real; /* the function that holds it */
};

extern const struct known_function known_functions[KNOWN_CODES];

/* What one sample stands for. */
struct true_sample {
	uint64_t time;
	uint64_t weight;
	int32_t pid; /* ids are not reused */
	int32_t tid;
	uint32_t image; /* numbered across all processes */
	uint32_t program;
	uint32_t comm; /* in `history_comms` */
	enum known_code owner;
	bool waits;
	bool preempted;
};

enum {
	HISTORY_STEPS = 80,
	HISTORY_COMMS = 4,
	HISTORY_FIRST_PID = 10,
};

extern const char *const history_comms[HISTORY_COMMS];

struct random_history {
	const char *path;
	const char *symfs;
	const char *kallsyms;
	bool has_waits;
	VECTOR(struct true_sample) samples;
	uint64_t edges[HISTORY_STEPS]; /* rising times at which no thread waits */
};

void random_history_init(struct random_history *history, uint64_t *seed, bool has_waits);
void random_history_deinit(struct random_history *history);
