/* One object's names from one part, as they are decoded. For this folder only. */
#pragma once

#include "base/cursor.h"
#include "symbols/stored/stored.h"

struct stored_function {
	uint64_t start;
	uint64_t size;
	const char *linkage_name;
	const char *aliases;
	lazy_text name;
};

struct stored_frame {
	struct source_frame source;
	uint32_t caller; /* 1 + an earlier index, or 0 */
};

struct stored_location {
	uint64_t start;
	uint32_t function; /* 1 + an index, or 0 */
	uint32_t frame; /* likewise */
	bool had_lines; /* the recorder had those of the object, be there none for this location */
};

struct stored_object {
	struct texts *texts;
	uint64_t image_start;
	struct stored_object *twin; /* another with the same identity, from an earlier part */
	struct stored_object *latest; /* of the twins; set in the one that is found */
	uint64_t time_shift; /* as in its part, as is the next */
	uint64_t start_time;
	enum object_kind kind;
	bool keeps_names_mangled;
	uint32_t version;

	struct cursor stored; /* its whole body */

	struct once decoded;
	struct cursor body; /* once decoded, what follows the doubt */
	struct cursor strings;
	struct object_doubt doubt;
	VECTOR(struct stored_function) functions;
	VECTOR(struct stored_frame) frames;
	VECTOR(struct stored_location) locations;
	bool functions_suffice; /* each location is in the function that a search of those gives */
};

/* Moves the tables of `other` behind those of `object`. Each gives false when short of memory. */
MUST_USE bool stored_tables_absorb(struct stored_object *object, struct stored_object *other);
/* Sorts them again after that, and keeps one of each function and location. */
MUST_USE bool stored_tables_settle(struct stored_object *object);
