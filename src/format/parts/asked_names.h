/* PART_ASKED_NAMES: the names by which `record --calls` was asked for its functions. A function
 * can have many, and a symbol table's first choice for `free` is `cfree`.
 * docs/internals/formats.md has the bytes. */
#pragma once

#include "base/output.h"
#include "format/recording.h"

enum {
	ASKED_NAMES_VERSION = 1
};

void asked_name_write(struct output *part, const struct build_id *file, uint64_t start,
		      const char *name);
/* NULL if there is none. `part` may be NULL. */
const char *asked_name_find(const struct part *part, const struct build_id *file, uint64_t start);
