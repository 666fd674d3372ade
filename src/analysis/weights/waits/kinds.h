/* What a thread waited for, and where in its own code, as the names on its stack tell. The kernel's
 * frames tell most, but those of the C library or of a runtime will do. */
#pragma once

#include "profile/profile.h"

enum wait_kind {
	WAIT_OTHER,
	WAIT_LOCK, /* or a condition, a semaphore or a barrier */
	WAIT_SLEEP,
	WAIT_PIPE_OR_SOCKET, /* or several, as in poll() */
	WAIT_DISK,
	WAIT_READ_OR_WRITE, /* no kernel frame says of what */
	WAIT_PAGE_FAULT,
	WAIT_CHILD, /* the end of a process or of a thread */
	WAIT_CPU,
	WAIT_STOPPED, /* by a signal or a tracer */
	WAIT_KIND_COUNT,
};

/* By kind, for people and in JSON. */
extern const char *const wait_kind_names[WAIT_KIND_COUNT];

enum idleness {
	IDLE_NEVER,
	IDLE_IF_OUTERMOST, /* as in poll(), which waits for new work as well as for an answer */
	IDLE_ALWAYS,
};

struct wait_verdict {
	enum wait_kind kind;
	enum idleness idleness;
	uint32_t depth; /* of its call site, from the root */
};

/* All zeros is an empty one. */
struct wait_rules {
	const struct profile *profile;
	VECTOR(struct function_traits) functions;
};

/* Needs wait_rules_deinit() after a failure too. */
MUST_USE struct error *wait_rules_init(struct wait_rules *rules, const struct profile *profile);
void wait_rules_deinit(struct wait_rules *rules);

struct wait_verdict wait_rules_judge(const struct wait_rules *rules, const struct profile_row *row);
/* The position in any row's stack of its call site: the innermost frame that is neither the
 * kernel's, nor the system's libraries', nor a runtime's. Without one, it is the caller of
 * the function that waits, or else the row's owner. */
uint32_t wait_rules_site(const struct wait_rules *rules, const struct profile_row *row);
