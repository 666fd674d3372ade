/* Closes a piece: finds its names, completes its file, and tells the hook. That can take long, so
 * in a folder a thread does it while the next piece is written. */
#pragma once

#include "record/helper_thread.h"
#include "record/output/encoder.h"
#include "record/output/pieces/hook.h"
#include "record/output/pieces/piece_file.h"

/* The header of one piece. It owns its vectors of parts, anchors and build ids. */
struct piece_header {
	struct recording_header header;
	struct output recorder_bytes;
	struct output piece_bytes;
};

/* Makes it from that of the whole recording. `piece` gives the times, of which the end may be 0. */
MUST_USE struct error *piece_header_init(struct piece_header *made,
					 const struct recording_header *whole,
					 const struct piece *piece, struct clock_anchor anchor,
					 bool is_first);
void piece_header_deinit(struct piece_header *made);

/* All but `hook` starts as zeros. For one thread at a time, but for `written_bytes`. */
struct piece_closer {
	struct piece_hook *hook;
	struct helper_thread helper;
	atomic_bool is_done;
	struct piece_file *file;
	struct piece_header header;
	struct record_encoder encoder; /* as record_encoder_cut() left it */
	struct symbols *symbols; /* held until the names are written */
	struct error *error;
	VECTOR(char *)
	paths; /* of the closed files beside the path, while their number is limited */
	_Atomic uint64_t written_bytes;
};

/* Closes what the members hold: at once, or on the thread. */
void piece_closer_start(struct piece_closer *closer, bool in_background);
/* Waits for that, and gives its error once. */
MUST_USE struct error *piece_closer_wait(struct piece_closer *closer);
void piece_closer_deinit(struct piece_closer *closer);
