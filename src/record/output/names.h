/* Gathers the sampled locations, for the names and the build ids that the file is to carry. It
 * points at every sampled object, so those must stay: see name_gatherer_keep_objects(). */
#pragma once

#include "analysis/resolve/resolver.h"
#include "base/output.h"
#include "format/recording.h"

struct name_gatherer;

MUST_USE struct error *name_gatherer_create(struct symbols *symbols, bool makes_checkpoints,
					    struct name_gatherer **gatherer);
void name_gatherer_destroy(struct name_gatherer *gatherer);

/* The sample's stack must have been resolved. */
MUST_USE struct error *name_gatherer_add(struct name_gatherer *gatherer,
					 const struct resolved_sample *resolved);
/* Call it before each retirement of the model. */
void name_gatherer_keep_objects(struct name_gatherer *gatherer);
/* From now on a thread loads the tables that the names will come from. Cheap to repeat. */
void name_gatherer_work_ahead(struct name_gatherer *gatherer);
/* Has the tables loaded without delay, since files wait for that to be closed. */
void name_gatherer_hurry(struct name_gatherer *gatherer);
/* Appends, as provisional records, the names that the thread has found since the last call. */
void name_gatherer_save_checkpoints(struct name_gatherer *gatherer, struct output *records);
/* Appends the names of the JIT code that has ended as records, and lets go of its objects. */
MUST_USE struct error *name_gatherer_save_ended(struct name_gatherer *gatherer,
						struct output *records);
/* Appends the build ids and PART_NAMES, which live as long as the gatherer. `is_last` says that the
 * recording is over. */
MUST_USE struct error *name_gatherer_finish(struct name_gatherer *gatherer, bool is_last,
					    struct recording_header *header);
