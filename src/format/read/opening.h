/* What the steps of recording_open() share. Private to src/format.
 *
 * The head gives segments of records. A segment is scanned where it lies, in parallel, for as long
 * as its records are regular: whole, aligned, in the host's byte order and each of use alone. From
 * the first that is not, the spool makes regular ones in a scratch file, which is scanned last. */
#pragma once

#include <stdatomic.h>

#include "base/cursor.h"
#include "format/container.h"
#include "format/heads.h"
#include "format/parts/in_stream.h"
#include "format/read/marks.h"
#include "format/recording.h"

#define CHUNK_SIZE (256 * KIB)
#define SEGMENT_ENDLESS UINT64_MAX

/* Where a chunk is kept. */
struct extent {
	int fd;
	uint32_t size;
	uint32_t unpacked_size; /* 0 unless it may hold compressed records */
	uint64_t offset;
	uint64_t position;
	const struct rebasing *rebasing; /* of its piece, in a folder. `fd` may be -1 then. */
	bool is_rebased;
	bool is_from_index;
	uint64_t checksum; /* that the index has for it */
};

static inline size_t extent_plain_size(const struct extent *extent)
{
	return extent->unpacked_size ?: extent->size;
}

/* Its bytes are lost if it must grow. */
MUST_USE struct error *chunk_buffer_reserve(struct chunk_buffer *buffer, size_t size);
/* `is_sound` says whether the bytes are those that the extent was made for, as far as it tells. */
MUST_USE struct error *extent_read(const struct extent *extent, struct chunk_buffer *buffer,
				   bool *is_sound);

struct recording_source {
	struct head_store heads;
	const char *name; /* for messages */
	VECTOR(int) descriptors;
	VECTOR(struct input_mark) marks; /* one for each file that is no pipe */
	VECTOR(struct extent) extents; /* one for each chunk */
	int directory; /* of pieces; among the descriptors */
	VECTOR(struct rebasing *) rebasings;
	atomic_bool index_is_stale;
	struct arena arena; /* all that the recording points at */
};

/* Records that lie back to back. */
struct segment {
	int fd;
	const char *file; /* its name within a directory, or NULL */
	uint64_t start;
	uint64_t end; /* SEGMENT_ENDLESS for what cannot seek */
};

struct stored_section {
	const uint8_t *bytes; /* NULL if it is absent, or of no use */
	size_t size;
	bool present;
};

/* One loss may be reported by two kinds of record. */
struct losses {
	uint64_t from_rings; /* LOST */
	uint64_t summed_up; /* LOST_SAMPLES in which a tool repeats those */
	uint64_t from_hardware; /* LOST_SAMPLES of the kernel's own */
};

struct opening {
	const struct recording_options *options;
	struct recording *recording;
	bool swap;
	VECTOR(struct segment) segments;
	struct stored_section sections[FEATURE_COUNT];
	uint64_t next_position;
	struct map record_counts; /* by type */
	struct map sightings; /* the earliest time, by pid and tid */
	struct losses losses;
	struct part_records part_records;
	uint64_t unjoined_samples;
	uint64_t unknown_parts_version;
};

static inline struct arena *opening_arena(const struct opening *opening)
{
	return &opening->recording->source->arena;
}

/* Closes `fd` with the recording, or at once on failure. */
MUST_USE struct error *opening_keep_descriptor(struct opening *opening, int fd);
MUST_USE struct error *opening_count(struct opening *opening, uint32_t type, uint64_t count);
MUST_USE struct error *opening_note_damage(struct opening *opening, const struct damage *damage);

/* file_read_at() for bytes that are known to have been there. */
MUST_USE struct error *read_known_bytes(int fd, void *bytes, size_t size, uint64_t offset);
/* Reads until `size` bytes have come or the input ends. */
MUST_USE struct error *read_from_pipe(int fd, void *bytes, size_t size, size_t *got);
MUST_USE struct error *write_scratch(int fd, const void *bytes, size_t size);

/* Finds out what the input is, reads its head and lists its segments. */
MUST_USE struct error *opening_find_segments(struct opening *opening);
/* Reads the events and stores the sections of the file form, and adds its segment. */
MUST_USE struct error *head_read(struct opening *opening, const struct segment *file);
/* Turns the stored sections into the header, and into the names and groups of the events. */
MUST_USE struct error *features_apply(struct opening *opening);
/* The first part of that kind in the stored section, before that is applied. */
MUST_USE bool features_find_part(const struct opening *opening, enum part_kind kind,
				 struct part *part);
/* Adds to the header a run of BUILD_ID records, as in a pipe or in their section. */
MUST_USE struct error *features_add_build_ids(struct opening *opening, struct cursor *records);
/* Words the notices for all that the form and the totals hold. */
MUST_USE struct error *opening_warn(const struct opening *opening);
MUST_USE struct error *changed_while_read(void);
