/* How a recording is cut into pieces, and how many of them are kept. */
#pragma once

#include "base/error.h"

/* All zeros gives one file. */
struct piece_options {
	/* With either, the path is a folder, and its oldest pieces are deleted. */
	uint64_t keep_size;
	uint64_t keep_time;
	/* Without those, the pieces are files beside the path, named as perf names them. */
	bool switches;
	uint64_t max_files; /* of those; 0 for all */
	/* What closes a piece, beside recorder_switch_output(). A folder without `switches` chooses
	 * both by its budget. */
	uint64_t switch_size;
	uint64_t switch_time;
	const char *command; /* for the shell, which gets each closed piece as "$1"; may be NULL */
	/* Hears at once of what went wrong while recording went on. `remedy` may be NULL. Called on
	 * threads of the recorder's, and may be NULL. */
	void (*warn)(const char *message, const char *remedy);
	void (*closed)(const char *path); /* likewise */
};

MUST_USE struct error *piece_options_check(const struct piece_options *options, const char *path);

static inline bool pieces_are_kept(const struct piece_options *options)
{
	return options->keep_size || options->keep_time;
}

static inline bool pieces_are_wanted(const struct piece_options *options)
{
	return pieces_are_kept(options) || options->switches;
}
