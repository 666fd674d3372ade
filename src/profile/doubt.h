/* What a profile does not know: the same notes end a report, a page and their JSON. */
#pragma once

#include "base/json.h"
#include "profile/profile.h"

enum doubt_kind {
	DOUBT_UNNAMED,
	DOUBT_CUT,
	DOUBT_LOST,
	DOUBT_COMPLETED,
	DOUBT_THROTTLED,
	DOUBT_EXEC,
	DOUBT_KIND_COUNT,
};

struct doubt {
	enum doubt_kind kind;
	uint64_t count;
	double percent; /* negative where only the count makes sense */
	/* "3.1% of samples have no symbol: libfoo.so is stripped (install its debug package)" */
	const char *line;
	const char *cause;
	const char *remedy;
};

struct doubts {
	VECTOR(struct doubt) list; /* by kind, largest first, and at most a few of each */
	double percent[DOUBT_KIND_COUNT]; /* of all of a kind */
	struct arena arena;
};

/* Call doubts_deinit() after a failure too. */
MUST_USE struct error *doubts_init(struct doubts *doubts, const struct profile *profile);
void doubts_deinit(struct doubts *doubts);
/* As the member "doubt" of the open object. */
void doubts_to_json(const struct doubts *doubts, struct json *json);
