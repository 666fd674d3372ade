/* Writes a recording as a run of pieces. Each record goes to just one, and each piece begins with
 * what it needs of the past, so that it stands alone. A folder that cannot be written costs a gap,
 * and never the recording. For the thread of the live stage, but where it says otherwise. */
#pragma once

#include "record/output/encoder.h"
#include "record/output/pieces/options.h"
#include "record/output/syncer.h"

struct piece_writer;

/* Takes hold of the folder, if the options ask for one. All that it is given must outlive it. */
MUST_USE struct error *piece_writer_create(const char *path, const struct piece_options *options,
					   struct piece_writer **writer);
/* Before the live stage is destroyed. The open piece stays as after a kill. */
void piece_writer_destroy(struct piece_writer *writer);

struct piece_source {
	struct live_stage *stage;
	struct record_encoder *encoder; /* is given where to append, and attached */
	struct syncer *syncer;
	const struct schema *schema; /* as the file has it */
	const struct recording_header *header; /* copied, but for its texts */
	int fd; /* the open file at the path, unless that is a folder */
	int compression;
	bool has_switches;
};

/* Begins the first piece. */
MUST_USE struct error *piece_writer_open(struct piece_writer *writer,
					 const struct piece_source *source);
/* Flushes the open piece, and begins the next if it is time. The stage has handed on all that is
 * older than `horizon`. A piece is closed also once that has passed `asked_at`, unless that is 0.
 */
MUST_USE struct error *piece_writer_flush(struct piece_writer *writer, uint64_t horizon,
					  uint64_t asked_at, bool syncs);
/* After live_stage_finish(): closes the last piece. `header` is the recording's, as it ends. */
MUST_USE struct error *piece_writer_finish(struct piece_writer *writer,
					   const struct recording_header *header,
					   struct notices *notices);

uint64_t piece_writer_written_bytes(const struct piece_writer *writer);
