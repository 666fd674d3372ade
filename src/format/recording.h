/* An open perf.data of any form. Opening makes one pass over it, and cuts it into chunks that can
 * then be read in any order and on any thread.
 *
 * A chunk hides the form. Its records are whole, uncompressed, aligned and in the host's byte
 * order, and each sample stands alone: a deferred callchain has been joined to it, and a group read
 * has become one sample a member, with the delta as its period. */
#pragma once

#include "base/cleanup.h"
#include "base/notices.h"
#include "base/progress.h"
#include "format/record.h"
#include "format/wall_clock.h"
#include "types/architecture.h"

/* A pipe of which the caller has read the first bytes. */
struct opened_input {
	int fd; /* not owned */
	const void *bytes;
	size_t size; /* at most 8 */
};

struct recording_options {
	const char *path; /* a file, a FIFO or a directory; "-" for standard input */
	unsigned threads; /* 0 for all */
	struct progress progress;
	const struct opened_input *opened; /* if not NULL, `path` only names it */
	/* The span to choose, as users write it: a date and time, "+1.5s" or "-5m". May be NULL. */
	const char *since;
	const char *until;
	bool keeps_heads; /* for a flat profile: see format/heads.h */
	/* For a folder's own reading of its pieces. */
	bool is_piece; /* only a regular file will do */
	bool head_only; /* no record is read */
	/* Leave the samples unread, if the file has an index. Damage among them then comes to light
	 * only when their chunk is read: see recording_index_is_stale(). */
	bool uses_index;
};

/* Both ends are inside. */
struct time_span {
	uint64_t first;
	uint64_t last;
};

struct chunk {
	/* The span of the times of its records from the kernel. first_time > last_time if none. */
	uint64_t first_time;
	uint64_t last_time;
	uint64_t sample_count;
	const struct kept_heads *heads; /* of all its samples, or NULL */
};

/* The earliest sample of one pair of pid and tid. */
struct sighting {
	int32_t pid;
	int32_t tid;
	uint64_t time;
};

struct recorded_build_id {
	const char *path;
	struct build_id id;
	int32_t pid;
	uint16_t cpumode;
};

/* The parts of our own feature section. Files store these numbers: add only at the end. */
enum part_kind {
	PART_NAMES = 1, /* symbols, lines and inline frames of the sampled addresses */
	PART_TASKS = 2, /* images' arguments, and which tasks are kernel threads */
	PART_ASKED_NAMES = 3, /* of the functions that were probed */
	PART_RECORDER = 4, /* how it was recorded, and what the recorder could not do */
	PART_MISSED = 5, /* what the samples miss, and where records are missing */
	PART_PIECE = 6, /* steps of the time of day, and what joins a piece to the one before */
	PART_WAKEUPS = 8, /* who ended each wait */
	PART_LOCKS = 9, /* who held the mutexes that threads waited for */
	PART_NAME_GAPS = 11, /* why the stored names may lack something */
	PART_INDEX = 12, /* of the chunks. It holds for one file only, so no header lists it. */
	PART_THINNED = 13, /* how many samples the recorder left out, to keep up */
};

struct part {
	uint32_t kind;
	uint32_t version;
	const uint8_t *bytes; /* little-endian on every host */
	size_t size;
	/* In a folder: what to add to the times in it, and when its piece began (0 for the first).
	 */
	uint64_t time_shift;
	uint64_t start_time;
};

/* A section of the header, in the host's byte order. */
struct feature {
	uint32_t id;
	const uint8_t *bytes;
	size_t size;
};

/* What the file says of itself. A text that it lacks is NULL. */
struct recording_header {
	const char *hostname;
	const char *kernel_release;
	const char *tool_version;
	const char *machine; /* as `uname -m` */
	const char *cpu_description;
	enum architecture architecture;
	uint32_t cpus_online;
	uint32_t cpus_available;
	VECTOR(const char *) command_line;
	VECTOR(struct recorded_build_id) build_ids;
	VECTOR(struct part) parts;
	struct wall_clock clock;
	bool from_simpleperf;
	struct feature simpleperf_files; /* the symbols of its sampled files */
	/* The formats of tracepoints, as perf stores them. The writer makes it if it is NULL. */
	const uint8_t *tracing_data;
	size_t tracing_data_size;
	VECTOR(struct feature) other_features; /* perf's, of no use to us, but kept in a copy */
};

/* Frees the vectors, and nothing that their items point at. */
void recording_header_deinit(struct recording_header *header);

enum recording_kind {
	RECORDING_FILE,
	RECORDING_PIPE,
	RECORDING_DIRECTORY,
	RECORDING_PIECES,
};

struct record_count {
	uint32_t type;
	uint64_t count;
};

/* Bytes that were skipped because they hold no records. */
struct damage {
	const char *file; /* its name within a directory, or NULL */
	uint64_t offset;
	uint64_t size;
};

/* How the input was stored, and in what state. */
struct recording_form {
	enum recording_kind kind;
	unsigned version;
	bool big_endian;
	bool compressed;
	bool unfinished; /* its recorder never completed the header */
	bool cut; /* it ends before the header says, or inside a record */
	bool has_hardware_trace;
	uint64_t size;
	VECTOR(struct record_count) records; /* as stored, by type */
	VECTOR(uint32_t) unknown_features;
	VECTOR(uint32_t) damaged_features;
	VECTOR(struct damage) damage; /* the first places */
	uint64_t damaged_places;
	uint64_t damaged_bytes;
};

struct recording_totals {
	uint64_t samples;
	uint64_t first_sample_time;
	uint64_t last_sample_time;
	uint64_t last_time; /* of any record */
	uint64_t lost; /* each lost record once, though perf may report it twice */
	uint64_t throttles;
	uint64_t context_switches;
	uint64_t malformed;
	uint64_t unknown;
};

/* One file of a recording that is made in several. */
struct piece {
	const char *name; /* within its folder; NULL if it was opened alone */
	uint64_t start_time;
	uint64_t end_time;
	uint64_t boot; /* differs with each start of a machine */
	uint64_t samples;
	bool continues; /* the one before, with no gap */
	bool unfinished;
	/* Raw records that say what each thread was doing at the start: its last context switch,
	 * after the sample of that. They are none of this piece's own. */
	const uint8_t *carried;
	size_t carried_size;
};

/* Constant once open. */
struct recording {
	struct schema schema;
	struct recording_header header;
	struct recording_form form;
	struct recording_totals totals;
	bool has_timestamps;
	struct time_span covered; /* from the start of the sampling to its end */
	bool has_chosen_span;
	struct time_span chosen; /* by the options' `since` and `until`; every selection obeys it */
	VECTOR(struct piece) pieces; /* in time order; none unless it was recorded in pieces */
	VECTOR(struct chunk) chunks; /* in the order of the input */
	/* Each COMM, FORK, EXIT, MMAP, MMAP2, KSYMBOL and LOST record, by time, then position. */
	VECTOR(struct record) lifecycle;
	VECTOR(struct sighting) sightings; /* by time, then pid and tid */
	struct notices notices; /* damage, and what was skipped */
	struct recording_source *source;
};

MUST_USE struct error *recording_open(const struct recording_options *options,
				      struct recording **recording);
void recording_destroy(struct recording *recording);
DEFINE_AUTO(recording);

/* Holds one chunk at a time, and can be used again for the next. All zeros is an empty one. */
struct chunk_buffer {
	uint8_t *bytes;
	size_t capacity;
	struct chunk_scratch *scratch;
};

/* `walk` holds until `buffer` is used again. Threads may read at once, each into its own buffer. */
MUST_USE struct error *recording_read_chunk(const struct recording *recording, size_t index,
					    struct chunk_buffer *buffer, struct record_walk *walk);
void chunk_buffer_deinit(struct chunk_buffer *buffer);

/* Whether the reading of a chunk has failed because the index does not fit it. Opened again without
 * its index, the recording gives all that is left of it. */
bool recording_index_is_stale(const struct recording *recording);

struct chunk_loop {
	unsigned threads; /* with one, the chunks come in order */
	bool without_samples; /* also visit the chunks that have none */
	struct progress progress;
	const char *stage;
	/* If there are any, only the chunks whose times reach into one of them are visited. */
	const struct time_span *spans;
	size_t span_count;
	bool takes_heads; /* a chunk that has kept those is not read, and its walk is empty */
};

/* `worker` is below the loop's `threads`, and is given its chunks in rising order. */
typedef struct error *chunk_visitor(void *context, size_t chunk, unsigned worker,
				    struct record_walk walk);

/* Spreads the chunks over workers. Every pass that needs no order in time goes through this. */
MUST_USE struct error *recording_for_each_chunk(const struct recording *recording,
						struct chunk_loop loop, chunk_visitor *visit,
						void *context);

/* Steps to the next sample that can be decoded. False at the end. */
static inline bool record_walk_next_sample(struct record_walk *walk, const struct schema *schema,
					   struct sample *sample)
{
	struct raw_record raw;

	while (record_walk_next(walk, &raw))
		if (raw.type == WIRE_RECORD_SAMPLE && sample_decode(schema, &raw, sample))
			return true;
	return false;
}

/* The first part of that kind, or NULL. */
const struct part *recording_part(const struct recording *recording, enum part_kind kind);
