/* What the readers of the two formats share. */
#pragma once

#include "profile/formats/source.h"

#define IMPORT_NAME_MAX MIB
#define IMPORT_UNKNOWN "[unknown]"

struct importer {
	const struct import_options *options;
	struct import_source source;
	struct profile *profile;
	VECTOR(uint32_t) stack; /* of the row being read, leaf first */
	VECTOR(uint32_t) kept; /* room for those of its frames that were asked for */
	uint64_t total_weight;
	bool recognised; /* else an error means: this is another kind of file */
};

/* Adds `importer->stack`, filtered and cut as the options say. `row` gives all else. */
MUST_USE struct error *importer_add_row(struct importer *importer, struct profile_row row);

/* Whether a file that starts with these bytes is a pprof file, if not a whole one. */
bool pprof_recognise(const void *head, size_t size);
MUST_USE struct error *pprof_read(struct importer *importer);
MUST_USE struct error *folded_read(struct importer *importer);
