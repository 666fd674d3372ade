/* A flame graph in text cells, with its root at the top. The cursor and the zoom carry over to the
 * next profile. All zeros is an empty one. */
#pragma once

#include "profile/tree/tree.h"

struct flame_box {
	uint32_t node;
	uint32_t depth;
	int x;
	int width;
};

struct flame {
	struct tree tree;
	VECTOR(struct flame_box) boxes; /* by depth, and then from left to right */
	uint32_t cursor; /* a node */
	uint32_t zoom; /* the cursor or one of its ancestors: it takes the whole width */
	uint32_t top; /* the first depth on the screen */

	VECTOR(uint64_t) path; /* the identities from below the root down to the cursor */
	size_t zoom_depth;
};

void flame_deinit(struct flame *flame);

/* The profile must last until the next call. All its rows count. */
MUST_USE struct error *flame_load(struct flame *flame, const struct profile *profile);
/* Fills `boxes` with the nodes that get at least one column. */
MUST_USE struct error *flame_lay_out(struct flame *flame, int width);

/* Takes an arrow key or INPUT_HOME. */
MUST_USE struct error *flame_move(struct flame *flame, int key);
void flame_zoom_in(struct flame *flame);
/* False if it was not zoomed. */
bool flame_zoom_out(struct flame *flame);

bool flame_node_matches(const struct flame *flame, uint32_t node, const char *search);
/* Moves to the next box that matches, and says whether there is one. */
MUST_USE struct error *flame_find_next(struct flame *flame, const char *search, bool *found);
