/* What a profile does not know: the same notes end a report, a page and their JSON.
 * A note leads with its share of the weight, since one unnamed frame in a deep stack can hold all
 * of the time. The weights of two events are never added. */
#pragma once

#include "base/formats/json.h"
#include "profile/profile.h"

enum doubt_kind {
	DOUBT_UNNAMED,
	DOUBT_CUT,
	DOUBT_LOST,
	DOUBT_COMPLETED,
	DOUBT_THROTTLED,
	DOUBT_EXEC,
	DOUBT_NOT_SAMPLED,
	DOUBT_AFTER_LOSS,
	DOUBT_THINNED,
	DOUBT_KIND_COUNT,
};

/* Each is NaN where it makes no sense. */
struct doubt_shares {
	double of_weight;
	double of_count; /* of frames, stacks or samples */
};

struct doubt {
	enum doubt_kind kind;
	uint64_t count;
	uint64_t weight;
	struct doubt_shares percent;
	/* "3.1% of the time is in code with no symbol: libfoo.so is stripped (install ...)" */
	const char *line;
	const char *cause;
	const char *remedy;
};

struct doubts {
	VECTOR(struct doubt) list; /* by kind, largest first, and at most a few of each */
	struct doubt_shares percent[DOUBT_KIND_COUNT]; /* of all of a kind */
	const char *event; /* whose weight is shared: that with the most samples. NULL if none */
	const char *whole; /* "the time", "cycles", "the filtered time" */
	struct arena arena;
};

/* Call doubts_deinit() after a failure too. */
MUST_USE struct error *doubts_init(struct doubts *doubts, const struct profile *profile);
void doubts_deinit(struct doubts *doubts);
/* The main note of the first kind, of unnamed, cut and lost, that has a share above `percent`, and
 * that share in words. Both are NULL if there is none. */
MUST_USE struct error *doubts_above(struct doubts *doubts, double percent,
				    const struct doubt **note, const char **words);
void doubts_print(const struct doubts *doubts, const char *prefix, struct output *output);
/* Finds the profile's doubts, and adds each line as a notice. */
MUST_USE struct error *doubts_add_notices(const struct profile *profile, const char *prefix,
					  struct notices *notices);
/* As the member "doubt" of the open object. */
void doubts_to_json(const struct doubts *doubts, struct json *json);

/* Why a stack with that end is cut short. NULL if it is not. */
const char *doubt_cause_of_cut(enum stack_end end);
