/* The timeline and the objects, and how records change them. Files and live rings both feed one,
 * in time order. Every mapping in the timeline points at an object of the same model. */
#pragma once

#include "base/containers/interner.h"
#include "format/record.h"
#include "symbols/symbols.h"
#include "timeline/timeline.h"

struct model {
	struct timeline *timeline;
	struct symbols *symbols;
	bool interpreter_frames; /* as in the options */
	/* Build ids by path, for mappings whose records have none. */
	struct interner paths;
	VECTOR(struct build_id) build_ids;
};

MUST_USE struct error *model_init(struct model *model, const struct symbols_options *options);
void model_deinit(struct model *model);

MUST_USE struct error *model_know_build_id(struct model *model, const char *path,
					   const struct build_id *id);

/* Takes records in time order, ignores those that change nothing, and trusts the exec flag.
 * `mapped` may be NULL; else it gets the object of a mapping, and NULL for any other record. */
MUST_USE struct error *model_apply(struct model *model, const struct record *record,
				   struct object **mapped);

/* The thread that a COMM, FORK, EXIT or MMAP record is about, which need not be its writer. */
struct when record_subject(const struct record *record);
/* Whether the record maps code into a process. */
bool record_maps_user_code(const struct record *record);

/* What an MMAP record tells of its object. It points into the record. */
struct object_key model_object_key(const struct model *model, const struct record *record);

/* Forgets what no sample from `time` on can reach. No resolver may outlive it. */
MUST_USE struct error *model_retire(struct model *model, uint64_t time);
