/* The build ids of a recording's programs and libraries, each once. The paths in a list belong to
 * the recording. */
#pragma once

#include "analysis/file/analysis.h"

struct build_id_list {
	struct recorded_build_id *items;
	size_t count;
	size_t capacity;
};

enum build_id_scope {
	BUILD_IDS_LISTED, /* those of the header or, if it has none, of the mappings */
	BUILD_IDS_SAMPLED, /* of all that are recorded, those of code in a sample's stack */
	/* All that are recorded, and those that can be read from the very files that were mapped.
	 */
	BUILD_IDS_COMPLETED,
};

MUST_USE struct error *build_ids_list(const struct analysis *analysis, enum build_id_scope scope,
				      struct build_id_list *list);

/* That of an ELF file on this machine. Its size is 0 if it has none. */
MUST_USE struct error *build_id_of_file(const char *path, struct build_id *id);
