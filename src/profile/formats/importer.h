/* What the readers of the formats share. */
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

MUST_USE struct error *importer_sum_too_large(void);
/* These refuse a name of that size, and one more frame on a stack of that depth. */
MUST_USE struct error *importer_check_name(size_t size);
MUST_USE struct error *importer_check_depth(size_t depth);
/* For a file that tells nothing of an object but its path. */
const char *importer_object_name(const char *path);
enum code_kind importer_kind_of(const char *path);

/* Whether a file that starts with these bytes is a pprof file, if not a whole one. */
bool pprof_recognise(const void *head, size_t size);
MUST_USE struct error *pprof_read(struct importer *importer);
/* These go by the first lines of a source, which is UTF-8. */
bool script_recognise(const struct import_source *source);
bool folded_has_two_counts(const struct import_source *source);
MUST_USE struct error *script_read(struct importer *importer);
MUST_USE struct error *folded_read(struct importer *importer);
