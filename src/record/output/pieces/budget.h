/* A folder of pieces, held to its budget. Room is reserved before each write, so the pieces and the
 * files that will become pieces never pass the size. No other file is counted or deleted. Safe on
 * any thread, once it is open. */
#pragma once

#include <pthread.h>

#include "format/pieces/listing.h"
#include "record/output/pieces/options.h"

struct closed_piece {
	struct listed_piece listed;
	uint64_t size;
	uint64_t end; /* the time of day */
};

struct kept_folder {
	const char *path;
	const struct piece_options *options;
	int fd;
	int lock_fd;
	uint64_t last_number; /* for the thread that opens pieces */
	pthread_mutex_t mutex; /* of the rest */
	VECTOR(struct closed_piece) closed; /* oldest first */
	uint64_t used;
};

#define NO_KEPT_FOLDER ((struct kept_folder){ .fd = -1, .lock_fd = -1 })

/* Makes the folder if need be, shuts out other recorders, and takes over the pieces in it. */
MUST_USE struct error *kept_folder_open(struct kept_folder *folder, const char *path,
					const struct piece_options *options);
void kept_folder_deinit(struct kept_folder *folder);

/* Creates the hidden file that is to take the name of `piece`. -1 sets errno. */
int kept_folder_create(struct kept_folder *folder, const struct listed_piece *piece);
/* Gives that file the name, in place of any that has it. False sets errno. */
MUST_USE bool kept_folder_publish(struct kept_folder *folder, const struct listed_piece *piece);
/* Deletes that file instead. */
void kept_folder_discard(struct kept_folder *folder, const struct listed_piece *piece);

/* Deletes the oldest closed pieces until `size` more bytes fit. False if they never will. */
MUST_USE bool kept_folder_reserve(struct kept_folder *folder, uint64_t size);
void kept_folder_release(struct kept_folder *folder, uint64_t size);
/* From now on the piece may be deleted. Its size has been reserved. */
MUST_USE struct error *kept_folder_add(struct kept_folder *folder, struct closed_piece piece);
/* False if no closed piece is left. */
bool kept_folder_delete_oldest(struct kept_folder *folder);
/* Deletes the pieces that ended longer ago than the time to keep. */
void kept_folder_expire(struct kept_folder *folder);
