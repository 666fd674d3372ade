/* The files of one piece, from its first record to its name. For one thread at a time.
 *
 * The journal is the piece while it is open. It is flushed many times a second, so that a kill
 * costs little, and such small frames compress badly. So in a folder the same records also go in
 * large frames to a hidden file, which takes the journal's place when it is whole. */
#pragma once

#include "format/write/writer.h"
#include "record/output/destination.h"
#include "record/output/pieces/budget.h"

/* What all the pieces of a recording share. */
struct piece_place {
	const char *path;
	struct kept_folder *folder; /* NULL if the pieces lie beside the path */
	const struct schema *schema;
	int compression;
	/* Waits until the piece before is closed, and can be deleted. False if it was already. */
	bool (*await_closing)(void *context);
	void *context;
	uint64_t last_stamp; /* in the name of a file beside the path */
};

struct piece_copy {
	struct piece_file *piece;
	int fd;
	struct writer *writer; /* NULL once it has failed, if it is the compact one */
	uint64_t reserved;
};

/* It must not move. */
struct piece_file {
	struct piece_place *place;
	struct listed_piece listed; /* in a folder */
	struct destination destination; /* beside the path, but for the first */
	struct piece_copy journal;
	struct piece_copy compact;
	bool is_visible;
	bool is_closing; /* so it has no piece before it to wait for */
	char *closed_path;
};

/* `fd` is the file that the recorder has opened at the path, or -1. */
MUST_USE struct error *piece_file_create(struct piece_place *place, int fd,
					 const struct recording_header *header,
					 struct piece_file **piece);
/* A piece that is visible and not closed stays, as after a kill. */
void piece_file_destroy(struct piece_file *piece);
DEFINE_AUTO(piece_file);

/* Provisional records are of no use once the piece is whole. */
MUST_USE struct error *piece_file_append(struct piece_file *piece, const void *records, size_t size,
					 bool are_provisional);
/* Hands the journal to the kernel. */
MUST_USE struct error *piece_file_flush(struct piece_file *piece);
/* Completes it, and sets `closed_path`. In a folder that is so even after an error: the journal
 * then stays. */
MUST_USE struct error *piece_file_close(struct piece_file *piece,
					const struct recording_header *header);
/* Deletes a piece that holds nothing yet. */
void piece_file_withdraw(struct piece_file *piece);

uint64_t piece_file_size(const struct piece_file *piece);
