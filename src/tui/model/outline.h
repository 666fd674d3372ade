/* The table of functions, in which each row unfolds into its callers and its callees. What is
 * unfolded, and where the cursor is, carries over to the next profile. */
#pragma once

#include "base/containers/map.h"
#include "profile/tree/tree.h"
#include "tui/model/scroll.h"

enum outline_order {
	ORDER_BY_OWN,
	ORDER_BY_INCLUSIVE,
	ORDER_BY_NAME,
	ORDER_COUNT,
};

enum line_kind {
	LINE_ROW,
	LINE_HEADING, /* "callers" or "callees" */
	LINE_NODE,
};

struct outline_line {
	enum line_kind kind;
	enum tree_direction direction;
	uint64_t identity;
	uint32_t row; /* of the table */
	uint32_t frame;
	uint32_t depth;
	struct amount amount; /* of a node */
	bool can_unfold;
	bool unfolded;
};

/* Set `keys` and `order`, and leave the rest zero. */
struct outline {
	struct sort_keys keys;
	enum outline_order order;
	const char *search; /* which a row must hold; may be NULL */
	struct table table;
	VECTOR(struct outline_line) lines;
	struct scroll scroll;

	struct map unfolded; /* a set of identities */
	struct map trees; /* by the identity of their heading */
};

void outline_deinit(struct outline *outline);

/* The profile must last until the next call. */
MUST_USE struct error *outline_load(struct outline *outline, const struct profile *profile,
				    uint32_t event);
/* After a change of `order` or `search`. */
MUST_USE struct error *outline_arrange(struct outline *outline);

/* NULL if there are no lines. */
const struct outline_line *outline_current(const struct outline *outline);

/* These act at the cursor. */
MUST_USE struct error *outline_set_unfolded(struct outline *outline, bool unfolded);
/* Unfolds the heaviest way on, to its end. From a row it does so in both directions. */
MUST_USE struct error *outline_unfold_hot_path(struct outline *outline);
void outline_go_to_parent(struct outline *outline);
MUST_USE struct error *outline_fold_all(struct outline *outline);
