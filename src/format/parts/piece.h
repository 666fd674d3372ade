/* PART_PIECE: steps of the time of day, and what joins a piece to the one before it. It is a run of
 * entries, and a file may have several such parts. docs/internals/formats.md has the bytes. */
#pragma once

#include "base/output.h"
#include "format/recording.h"

enum {
	PIECE_PART_VERSION = 1
};

void piece_part_encode_anchor(struct clock_anchor anchor, struct output *output);
/* Takes `start_time`, `boot` and `continues`. */
void piece_part_encode_start(const struct piece *piece, struct output *output);
/* Whole raw records, for `carried`. */
void piece_part_encode_carried(const void *records, size_t size, struct output *output);

/* Adds the part's anchors to `clock`, and fills in what it says of `piece`. Carried records point
 * into the part, and are not aligned. What follows damage is ignored. */
MUST_USE struct error *piece_part_decode(const struct part *part, struct wall_clock *clock,
					 struct piece *piece);
