/* Makes the index of a file while that is written. It keeps some 30 bytes for each chunk, and at
 * most 200. It never fails the writing: what it cannot speak for leaves the file without an index.
 */
#pragma once

#include "base/output.h"
#include "format/recording.h"

struct indexer;

/* `head` is all that stands before the first record. NULL when short of memory. */
struct indexer *indexer_create(const struct schema *schema, const struct output *head,
			       bool is_compressed);
/* Accepts NULL. */
void indexer_destroy(struct indexer *indexer);

/* Between them, these two are given all the records of the file, in order. */
void indexer_add_records(struct indexer *indexer, const void *records, size_t size);
/* `frame` is the compressed record that holds `records`. */
void indexer_add_frame(struct indexer *indexer, const void *frame, size_t frame_size,
		       const void *records, size_t size);

/* False if the file is to have none. The part's bytes last as long as the indexer. */
MUST_USE bool indexer_finish(struct indexer *indexer, struct part *part);
