#include "format/index/indexer.h"

#include "base/formats/checksum.h"
#include "format/fields.h"
#include "format/index/part.h"
#include "format/read/opening.h"
#include "format/read/spool/normaliser.h"
#include "format/read/unpack.h"

enum {
	/* Then all are forgotten, which only adds the next sample of each to the runs. */
	TASKS_REMEMBERED = 4096
};

#define NO_CHUNK ((struct index_entry){ .chunk.first_time = UINT64_MAX })

struct indexer {
	const struct schema *schema;
	bool has_given_up;
	struct index_summary summary;
	struct output entries;
	size_t entry_count;
	struct map sightings; /* the earliest time, by pid and tid */
	struct index_entry open;
	struct checksum *of_chunk;
	struct checksum *of_runs;
	struct output part;
};

struct indexer *indexer_create(const struct schema *schema, const struct output *head,
			       bool is_compressed)
{
	struct indexer *indexer = malloc(sizeof(*indexer));

	if (!indexer)
		return NULL;
	*indexer = (struct indexer){
		.schema = schema,
		.has_given_up = schema->lacks_time || schema_needs_normalising(schema),
		.summary = { checksum_of(head->bytes, head->size), is_compressed, { UINT64_MAX } },
		.entries = OUTPUT_TO_MEMORY,
		.open = NO_CHUNK,
		.of_chunk = checksum_create(),
		.of_runs = checksum_create(),
		.part = OUTPUT_TO_MEMORY,
	};
	if (indexer->of_chunk && indexer->of_runs)
		return indexer;
	indexer_destroy(indexer);
	return NULL;
}

void indexer_destroy(struct indexer *indexer)
{
	if (!indexer)
		return;
	output_deinit(&indexer->entries);
	output_deinit(&indexer->part);
	map_deinit(&indexer->sightings);
	free(indexer->of_chunk);
	free(indexer->of_runs);
	free(indexer);
}

static void close_chunk(struct indexer *indexer)
{
	if (!indexer->open.size)
		return;
	indexer->open.checksum = checksum_take(indexer->of_chunk);
	indexer->open.runs_checksum = checksum_take(indexer->of_runs);
	index_entry_encode(&indexer->open, &indexer->entries);
	indexer->entry_count++;
	indexer->open = NO_CHUNK;
}

static void note_time(struct indexer *indexer, uint64_t time)
{
	struct chunk *chunk = &indexer->open.chunk;

	chunk->first_time = MIN(chunk->first_time, time);
	chunk->last_time = MAX(chunk->last_time, time);
}

/* Each of these gives whether the survey must see the record. */
static bool count_sample(struct indexer *indexer, const struct raw_record *raw)
{
	struct time_span *samples = &indexer->summary.samples;
	struct origin origin;

	if (!sample_origin(indexer->schema, raw, &origin) || !sample_is_whole(origin.event, raw)) {
		indexer->has_given_up = true;
		return false;
	}
	uint64_t task = map_pair((uint32_t)origin.pid, (uint32_t)origin.tid);
	const struct map_entry *sighting = map_find(&indexer->sightings, task);

	indexer->open.chunk.sample_count++;
	note_time(indexer, origin.time);
	samples->first = MIN(samples->first, origin.time);
	samples->last = MAX(samples->last, origin.time);
	if (LIKELY(sighting && sighting->value <= origin.time))
		return false;
	if (indexer->sightings.count == TASKS_REMEMBERED)
		map_clear(&indexer->sightings);
	indexer->has_given_up |= !map_set(&indexer->sightings, task, origin.time);
	return true;
}

static bool count_other(struct indexer *indexer, const struct raw_record *raw)
{
	struct record record;

	if (raw->type == WIRE_RECORD_EVENT_TYPE &&
	    part_record_is_provisional(raw->bytes + sizeof(struct wire_record_header),
				       raw->size - sizeof(struct wire_record_header))) {
		indexer->summary.has_provisional = true;
		return false;
	}
	if (raw->type >= WIRE_RECORD_FIRST_OF_TOOLS)
		return raw->type != WIRE_RECORD_FINISHED_ROUND;
	if (!record_decode(indexer->schema, raw, &record)) {
		indexer->has_given_up = true;
		return false;
	}
	note_time(indexer, record.origin.time);
	switch (raw->type) {
	case WIRE_RECORD_THROTTLE:
	case WIRE_RECORD_UNTHROTTLE:
	case WIRE_RECORD_SWITCH:
	case WIRE_RECORD_SWITCH_CPU_WIDE:
		return false;
	case WIRE_RECORD_LOST_SAMPLES:
		return record.lost.count;
	default:
		return true;
	}
}

static bool count_record(struct indexer *indexer, const struct raw_record *raw)
{
	if (UNLIKELY(!record_is_regular(raw->type, raw->size))) {
		indexer->has_given_up = true;
		return false;
	}
	indexer->summary.record_counts[raw->type]++;
	return raw->type == WIRE_RECORD_SAMPLE ? count_sample(indexer, raw)
					       : count_other(indexer, raw);
}

/* For the record that is about to be added to the chunk. */
static void add_to_runs(struct indexer *indexer, const struct raw_record *raw)
{
	struct index_entry *entry = &indexer->open;
	struct record_run *last = entry->run_count ? &entry->runs[entry->run_count - 1] : NULL;

	if (last && last->offset + last->size == entry->size)
		last->size += raw->size;
	else if (entry->run_count < INDEX_RUNS_MAX)
		entry->runs[entry->run_count++] = (struct record_run){ entry->size, raw->size };
	else
		entry->needs_survey = true;
	checksum_add(indexer->of_runs, raw->bytes, raw->size);
}

static struct record_walk walk_over(const void *records, size_t size)
{
	return (struct record_walk){ records, (const uint8_t *)records + size };
}

/* As unpack() does, it ends a chunk once that is half full. */
static void add_packed(struct indexer *indexer, const void *stored, size_t stored_size,
		       struct record_walk walk)
{
	struct index_entry *entry = &indexer->open;
	struct raw_record raw;

	if (MAX(entry->size, entry->unpacked_size) >= CHUNK_SIZE / 2)
		close_chunk(indexer);
	checksum_add(indexer->of_chunk, stored, stored_size);
	entry->size += (uint32_t)stored_size;
	entry->unpacked_size += (uint32_t)(walk.end - walk.at);
	while (record_walk_next(&walk, &raw))
		entry->needs_survey |= count_record(indexer, &raw);
	indexer->has_given_up |= walk.at != walk.end;
}

static void add_plain(struct indexer *indexer, struct record_walk walk)
{
	const uint8_t *unsummed = walk.at;
	struct raw_record raw;

	while (record_walk_next(&walk, &raw)) {
		if (indexer->open.size + raw.size > CHUNK_SIZE) {
			checksum_add(indexer->of_chunk, unsummed, (size_t)(raw.bytes - unsummed));
			unsummed = raw.bytes;
			close_chunk(indexer);
		}
		if (count_record(indexer, &raw))
			add_to_runs(indexer, &raw);
		indexer->open.size += raw.size;
	}
	checksum_add(indexer->of_chunk, unsummed, (size_t)(walk.at - unsummed));
	indexer->has_given_up |= walk.at != walk.end;
}

void indexer_add_records(struct indexer *indexer, const void *records, size_t size)
{
	if (indexer->has_given_up || !size)
		return;
	if (indexer->summary.is_compressed)
		add_packed(indexer, records, size, walk_over(records, size));
	else
		add_plain(indexer, walk_over(records, size));
}

void indexer_add_frame(struct indexer *indexer, const void *frame, size_t frame_size,
		       const void *records, size_t size)
{
	indexer->has_given_up |= frame_is_too_dense(frame_size, size);
	if (indexer->has_given_up)
		return;
	indexer->summary.record_counts[WIRE_RECORD_COMPRESSED]++;
	add_packed(indexer, frame, frame_size, walk_over(records, size));
}

bool indexer_finish(struct indexer *indexer, struct part *part)
{
	close_chunk(indexer);
	/* A lone chunk is read whole in any case. */
	if (indexer->has_given_up || indexer->entry_count < 2 || indexer->entries.errno_value)
		return false;
	index_part_encode(&indexer->summary, &indexer->entries, &indexer->part);
	*part = (struct part){ PART_INDEX, INDEX_PART_VERSION, (const uint8_t *)indexer->part.bytes,
			       indexer->part.size };
	return !indexer->part.errno_value;
}
