/* A program may copy its code into huge pages at the same address. It is still the file's code.
 *
 * Nothing records an unmapping, so in general memory that is mapped over a file's code is new code.
 * But a program never unloads itself, and a hole between two parts of a file's code is no place for
 * any other. analysis/live/moved_libraries.h settles the rest, while the process lives. */
#pragma once

#include "timeline/timeline.h"

/* As timeline_map(), but moved code stays the file's. */
MUST_USE struct error *map_keeping_moved_text(struct timeline *timeline, struct when when,
					      const struct mapping *mapping);
