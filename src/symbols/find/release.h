/* Letting go of captured files once no process maps them, so that their file systems can be
 * unmounted and their blocks freed. An object keeps the tables that it has loaded, reads anything
 * else by its path if that still leads to the file, and is held again by the next object_capture().
 * Times are those of the records. All of it is safe on any thread. */
#pragma once

#include "symbols/symbols.h"

/* Some process maps it at `time`. */
void object_needed_at(struct object *object, uint64_t time);

/* Whether a file is held that was last needed before `time`. */
bool symbols_hold_unneeded(struct symbols *symbols, uint64_t time);
/* Lets go of those files. One with locations that a name store has yet to look up stays, and so
 * does a copy in memory for a second, in case its program is run again. False if any has stayed. */
bool symbols_let_go(struct symbols *symbols, uint64_t time);

/* Nothing tells when a process unmaps a file. So this copies the deleted ones to memory, where
 * they fit, and closes them. */
void symbols_close_deleted(struct symbols *symbols);
