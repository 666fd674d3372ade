/* Where a recording goes. A file is begun under another name, and takes the place of the previous
 * recording only once the new one has started. */
#pragma once

#include "base/error.h"
#include "base/notices.h"

struct destination {
	int fd; /* -1 if there is none */
	bool is_stream; /* it cannot seek: standard output, a FIFO or a device */
	const char *name; /* for messages */
	char *path; /* of a regular file, with links resolved */
	char *early_path; /* until the commit */
};

#define NO_DESTINATION ((struct destination){ .fd = -1 })

/* For "-", and for /dev/stdout, where the command's output would mix with the recording too. */
bool destination_is_standard_output(const char *path);

/* Under sudo, makes the user who called the owner. False if it did not. */
bool destination_give_to_sudo_user(int fd);

/* A file gets mode 0600 and, under sudo, the user who called. */
MUST_USE struct error *destination_open(struct destination *destination, const char *path);
/* Gives the file its name, and keeps the previous one as NAME.old. */
MUST_USE struct error *destination_commit(struct destination *destination);
/* Tells where the file is, if it has lost its name to another. False when short of memory. */
MUST_USE bool destination_add_notices(const struct destination *destination,
				      struct notices *notices);
/* Reports a file that has been deleted, and what a network file system says only now. */
MUST_USE struct error *destination_close(struct destination *destination);
/* Removes a file that was never committed. */
void destination_deinit(struct destination *destination);
