#include "format/index/apply.h"

#include "base/formats/checksum.h"
#include "base/workers.h"
#include "format/index/part.h"
#include "format/limits.h"
#include "format/read/scan.h"
#include "format/read/survey.h"

enum {
	CHUNKS_PER_JOB = 16,
	/* Of the header, all from the size of the records on is 0 at first. */
	HEADER_LASTING_SIZE = 48,
};

/* A chunk that has records for the survey. */
struct chunk_to_survey {
	size_t index;
	struct cursor entry;
};

struct index_reading {
	struct opening *opening;
	struct segment *segment;
	struct index_summary summary;
	atomic_bool is_stale;
	struct survey whole; /* what the index itself says */
	uint64_t end_position;
	VECTOR(struct chunk_to_survey) to_survey;
	VECTOR(struct survey) surveys; /* by job */
	struct chunk_buffer buffers[WORKERS_MAX];
};

static void index_reading_deinit(struct index_reading *reading)
{
	survey_deinit(&reading->whole);
	vector_deinit(&reading->to_survey);
	vector_for_each(survey, &reading->surveys)
		survey_deinit(survey);
	vector_deinit(&reading->surveys);
	for (size_t i = 0; i < ARRAY_SIZE(reading->buffers); i++)
		chunk_buffer_deinit(&reading->buffers[i]);
}

/* The events say how records are read, so the index holds only under the same ones. */
static struct error *check_head(struct index_reading *reading)
{
	uint64_t size = reading->segment->start;

	if (size < CONTAINER_HEADER_SIZE || size > LIMIT_SECTION_SIZE) {
		reading->is_stale = true;
		return NULL;
	}
	AUTO_FREE uint8_t *head = malloc((size_t)size);

	TRY_ALLOC(head);
	TRY(read_known_bytes(reading->segment->fd, head, (size_t)size, 0));
	memset(head + HEADER_LASTING_SIZE, 0, CONTAINER_HEADER_SIZE - HEADER_LASTING_SIZE);
	if (checksum_of(head, (size_t)size) != reading->summary.head_checksum)
		reading->is_stale = true;
	return NULL;
}

static struct error *list_chunks(struct index_reading *reading, struct cursor entries)
{
	const struct segment *segment = reading->segment;
	bool packed = reading->summary.is_compressed;
	struct survey *whole = &reading->whole;
	uint64_t offset = segment->start;
	struct index_entry entry;

	while (cursor_left(&entries)) {
		struct chunk_to_survey place = { whole->chunks.count, entries };

		if (!index_entry_decode(&entries, packed, &entry) ||
		    entry.size > segment->end - offset) {
			reading->is_stale = true;
			return NULL;
		}
		struct extent extent = {
			.fd = segment->fd,
			.size = entry.size,
			.unpacked_size = entry.unpacked_size,
			.offset = offset,
			.position =
				segment->start + scan_positions(offset - segment->start, packed),
			.checksum = entry.checksum,
			.is_from_index = true,
		};

		TRY_ALLOC(vector_push(&whole->chunks, entry.chunk) &&
			  vector_push(&whole->extents, extent));
		if (entry.needs_survey || entry.run_count)
			TRY_ALLOC(vector_push(&reading->to_survey, place));
		whole->totals.samples += entry.chunk.sample_count;
		whole->totals.last_time = MAX(whole->totals.last_time, entry.chunk.last_time);
		offset += entry.size;
	}
	if (offset != segment->end ||
	    whole->totals.samples != reading->summary.record_counts[WIRE_RECORD_SAMPLE])
		reading->is_stale = true;
	reading->end_position = segment->start + scan_positions(offset - segment->start, packed);
	return NULL;
}

static struct error *survey_walk(struct index_reading *reading, struct survey *survey,
				 struct record_walk walk)
{
	TRY(survey_chunk(survey, &reading->opening->recording->schema, &walk, walk.end, true));
	if (walk.at != walk.end)
		reading->is_stale = true;
	return NULL;
}

static struct error *survey_runs(struct index_reading *reading, const struct extent *extent,
				 const struct index_entry *entry, struct chunk_buffer *buffer,
				 struct survey *survey)
{
	const struct record_run *end = entry->runs + entry->run_count;
	size_t size = 0;

	TRY(chunk_buffer_reserve(buffer, entry->size));
	for (const struct record_run *run = entry->runs; run < end; size += run++->size)
		TRY(read_known_bytes(extent->fd, buffer->bytes + size, run->size,
				     extent->offset + run->offset));
	if (checksum_of(buffer->bytes, size) != entry->runs_checksum) {
		reading->is_stale = true;
		return NULL;
	}
	const uint8_t *at = buffer->bytes;

	for (const struct record_run *run = entry->runs; run < end; at += run++->size)
		TRY(survey_walk(reading, survey,
				(struct record_walk){ at, at + run->size,
						      extent->position + run->offset }));
	return NULL;
}

static struct error *survey_entry(struct index_reading *reading, struct chunk_to_survey place,
				  struct chunk_buffer *buffer, struct survey *survey)
{
	const struct extent *extent = &reading->whole.extents.items[place.index];
	struct index_entry entry;
	bool is_sound = index_entry_decode(&place.entry, reading->summary.is_compressed, &entry);

	if (is_sound && !entry.needs_survey)
		return survey_runs(reading, extent, &entry, buffer, survey);
	TRY(extent_read(extent, buffer, &is_sound));
	if (!is_sound) {
		reading->is_stale = true;
		return NULL;
	}
	return survey_walk(reading, survey,
			   (struct record_walk){ buffer->bytes,
						 buffer->bytes + extent_plain_size(extent),
						 extent->position });
}

static struct error *survey_some(void *context, size_t job, unsigned worker)
{
	struct index_reading *reading = context;
	struct survey *survey = &reading->surveys.items[job];
	size_t first = job * CHUNKS_PER_JOB, count = reading->to_survey.count;

	TRY(progress_report(&reading->opening->options->progress, "opening", first, count));
	for (size_t i = first; i < MIN(first + CHUNKS_PER_JOB, count) && !reading->is_stale; i++)
		TRY(survey_entry(reading, reading->to_survey.items[i], &reading->buffers[worker],
				 survey));
	/* The index has counted these records with all the others. */
	survey->chunks.count = 0;
	survey->totals = (struct recording_totals){ 0 };
	return NULL;
}

static struct error *merge_all(struct index_reading *reading)
{
	const uint64_t *counts = reading->summary.record_counts;
	struct survey *whole = &reading->whole;

	memcpy(whole->record_counts, counts, sizeof(whole->record_counts));
	whole->totals.first_sample_time = reading->summary.samples.first;
	whole->totals.last_sample_time = reading->summary.samples.last;
	whole->totals.throttles = counts[WIRE_RECORD_THROTTLE];
	whole->totals.context_switches =
		counts[WIRE_RECORD_SWITCH] + counts[WIRE_RECORD_SWITCH_CPU_WIDE];
	TRY(survey_merge(whole, reading->opening, true));
	vector_for_each(survey, &reading->surveys) {
		TRY(survey_merge(survey, reading->opening, false));
		survey_deinit(survey);
	}
	reading->opening->next_position = reading->end_position;
	reading->segment->start = reading->segment->end;
	return NULL;
}

struct error *index_apply(struct opening *opening)
{
	CLEANUP(index_reading_deinit)
	struct index_reading reading = { opening, opening->segments.items };
	struct cursor entries;
	struct part part;

	if (opening->recording->form.kind != RECORDING_FILE ||
	    !features_find_part(opening, PART_INDEX, &part) ||
	    !index_part_decode(&part, &reading.summary, &entries) ||
	    reading.summary.is_compressed != opening->sections[FEATURE_COMPRESSED].present)
		return NULL;
	/* Provisional parts stand in for the names. */
	if (reading.summary.has_provisional && !features_find_part(opening, PART_NAMES, &part))
		return NULL;
	TRY(check_head(&reading));
	TRY(list_chunks(&reading, entries));
	size_t jobs = ALIGN_UP(reading.to_survey.count, CHUNKS_PER_JOB) / CHUNKS_PER_JOB;

	if (jobs && !reading.is_stale) {
		TRY_ALLOC(vector_extend(&reading.surveys, jobs));
		TRY(workers_for_each(workers_count(opening->options->threads), jobs, survey_some,
				     &reading));
	}
	return reading.is_stale ? NULL : merge_all(&reading);
}
