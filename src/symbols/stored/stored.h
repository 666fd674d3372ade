/* Reads the names that a recording carries. docs/internals/stored-names.md gives the bytes. An
 * object's names are decoded at its first lookup, and if they are damaged it has none. Safe on any
 * thread. */
#pragma once

#include "symbols/jit/image.h"
#include "symbols/names/texts.h"
#include "symbols/symbols.h"

struct stored_names;
struct stored_object;

/* Makes `*names` if that is NULL. What several parts say of one object is added up. */
MUST_USE struct error *stored_names_add(struct stored_names **names, const struct names_part *part,
					struct texts *texts);
/* Accepts NULL. */
void stored_names_destroy(struct stored_names *names);

/* `key` holds the essentials alone. NULL if nothing is stored for it. */
struct stored_object *stored_names_find(const struct stored_names *names, enum object_kind kind,
					const struct object_key *key);

void stored_object_prepare(struct stored_object *object);
/* The name is NULL where only the bounds were known. */
MUST_USE bool stored_object_function(struct stored_object *object, uint64_t offset,
				     struct symbol *symbol);
/* A sampled offset in the function that starts at `start`, or else `start`. */
uint64_t stored_object_place_in(struct stored_object *object, uint64_t start);
/* As location_source(), but with mangled names, and at most `limit` frames. */
size_t stored_object_source(struct stored_object *object, uint64_t offset,
			    struct source_frame *frames, size_t limit);
/* Whether the recorder looked the offset up among the object's lines, so that no file has more. */
bool stored_object_had_lines(struct stored_object *object, uint64_t offset);
/* Why the recorder lacked names. The cause is NULL if it lacked none. */
struct object_doubt stored_object_doubt(struct stored_object *object);
/* As symbol_owns_range(). */
bool stored_object_owns_range(struct stored_object *object, const struct symbol *symbol,
			      uint64_t first, uint64_t last);
/* Gives the image its history, unless it has been loaded. */
void stored_object_restore_jit(struct stored_object *object, struct jit_image *image);
