/* Runs the user's command for each closed piece. Nothing here waits for one, but for a short while
 * at the end. Safe on any thread. */
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "base/containers/vector.h"
#include "base/error.h"
#include "record/output/pieces/options.h"

struct hook_run {
	char *path;
	pid_t pid; /* 0 while it waits its turn */
};

/* Start it as { options }. */
struct piece_hook {
	const struct piece_options *options;
	pthread_mutex_t mutex;
	VECTOR(struct hook_run) runs; /* oldest first */
};

/* Tells of a closed piece, and starts the command if it is its turn. */
MUST_USE struct error *piece_hook_add(struct piece_hook *hook, const char *path);
/* Reaps the commands that have ended, and starts those that wait. */
void piece_hook_poll(struct piece_hook *hook);
/* Starts all that wait, gives them a moment, and leaves running those that need longer. */
void piece_hook_finish(struct piece_hook *hook);
void piece_hook_deinit(struct piece_hook *hook);

/* Words a warning for `options->warn`. */
PRINTF(3, 4)
void pieces_warn(const struct piece_options *options, const char *remedy, const char *format, ...);
