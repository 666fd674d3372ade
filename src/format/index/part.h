/* The index of a file's chunks, as a part. It says what the survey would find among the samples,
 * and where the other records lie that the survey needs. docs/internals/formats.md has the bytes.
 */
#pragma once

#include "base/cursor.h"
#include "format/read/framing.h"
#include "format/recording.h"

enum {
	INDEX_PART_VERSION = 1,
	/* With more runs than this, it costs no more to read all of a chunk. */
	INDEX_RUNS_MAX = 32,
};

struct index_summary {
	uint64_t head_checksum; /* of all before the first record, as it was first written */
	bool is_compressed;
	struct time_span samples; /* first > last if there are none */
	bool has_provisional; /* parts among the records, which no run holds */
	uint64_t record_counts[COMMON_TYPES];
};

/* Whole records that lie back to back. */
struct record_run {
	uint32_t offset; /* in the chunk, once that is uncompressed */
	uint32_t size;
};

struct index_entry {
	struct chunk chunk;
	uint32_t size;
	uint32_t unpacked_size; /* 0 unless the file is compressed */
	uint64_t checksum; /* of its bytes in the file */
	/* The records that the survey must see: all of the chunk, or else the runs. */
	bool needs_survey;
	uint32_t run_count;
	struct record_run runs[INDEX_RUNS_MAX];
	uint64_t runs_checksum;
};

/* The entries of the chunks lie back to back, in the order of the file. */
void index_entry_encode(const struct index_entry *entry, struct output *entries);
void index_part_encode(const struct index_summary *summary, const struct output *entries,
		       struct output *output);

/* Each gives false if the bytes are damaged, or of a newer version. */
MUST_USE bool index_part_decode(const struct part *part, struct index_summary *summary,
				struct cursor *entries);
MUST_USE bool index_entry_decode(struct cursor *entries, bool is_compressed,
				 struct index_entry *entry);
