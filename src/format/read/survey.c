#include "format/read/survey.h"

#include "format/fields.h"

struct surveyed_times {
	uint64_t first;
	uint64_t last;
};

#define NO_TIMES ((struct surveyed_times){ UINT64_MAX, 0 })

static inline void widen(struct surveyed_times *span, uint64_t time)
{
	span->first = MIN(span->first, time);
	span->last = MAX(span->last, time);
}

/* The map holds the complement of the time, so that a new entry's 0 is later than any. */
bool sightings_add(struct map *sightings, uint64_t task, uint64_t time)
{
	struct map_entry *entry = map_insert(sightings, task);

	if (entry)
		entry->value = MAX(entry->value, ~time);
	return entry;
}

static void add_loss(uint64_t *sum, uint64_t count)
{
	if (__builtin_add_overflow(*sum, count, sum))
		*sum = UINT64_MAX;
}

static struct error *keep(struct survey *survey, struct record *record)
{
	const char **text = record_text(record);

	if (text)
		TRY_ALLOC(*text = arena_string(&survey->texts, *text));
	TRY_ALLOC(vector_push(&survey->lifecycle, *record));
	return NULL;
}

static struct error *survey_record(struct survey *survey, struct record *record)
{
	switch (record->type) {
	case WIRE_RECORD_COMM:
	case WIRE_RECORD_MMAP:
	case WIRE_RECORD_MMAP2:
	case WIRE_RECORD_KSYMBOL:
	case WIRE_RECORD_FORK:
	case WIRE_RECORD_EXIT:
		return keep(survey, record);
	case WIRE_RECORD_LOST:
		add_loss(&survey->losses.from_rings, record->lost.count);
		return keep(survey, record);
	case WIRE_RECORD_LOST_SAMPLES:
		if (!(record->misc & WIRE_MISC_LOST_BY_FILTER))
			add_loss(record->origin.time ? &survey->losses.from_hardware
						     : &survey->losses.summed_up,
				 record->lost.count);
		return NULL;
	case WIRE_RECORD_THROTTLE:
		survey->totals.throttles++;
		return NULL;
	case WIRE_RECORD_SWITCH:
	case WIRE_RECORD_SWITCH_CPU_WIDE:
		survey->totals.context_switches++;
		return NULL;
	default:
		return NULL;
	}
}

static struct error *survey_other(struct survey *survey, const struct schema *schema,
				  struct raw_record raw, struct surveyed_times *times)
{
	struct record record;

	survey->record_counts[raw.type]++;
	if (raw.type == WIRE_RECORD_EVENT_TYPE)
		TRY_ALLOC(part_records_add(&survey->part_records,
					   raw.bytes + sizeof(struct wire_record_header),
					   raw.size - sizeof(struct wire_record_header)));
	if (raw.type >= WIRE_RECORD_FIRST_OF_TOOLS)
		return NULL;
	/* Readers order even a malformed record by its time. */
	if (origin_decode(schema, &raw, &record.origin))
		widen(times, record.origin.time);
	if (raw.type != WIRE_RECORD_SAMPLE && record_decode(schema, &raw, &record))
		return survey_record(survey, &record);
	survey->totals.malformed += record_type_name(raw.type) != NULL;
	return NULL;
}

void totals_add(struct recording_totals *sum, const struct recording_totals *more)
{
	if (more->samples && (!sum->samples || more->first_sample_time < sum->first_sample_time))
		sum->first_sample_time = more->first_sample_time;
	sum->last_sample_time = MAX(sum->last_sample_time, more->last_sample_time);
	sum->last_time = MAX(sum->last_time, more->last_time);
	sum->samples += more->samples;
	sum->throttles += more->throttles;
	sum->context_switches += more->context_switches;
	sum->malformed += more->malformed;
}

static struct error *add_chunk(struct survey *survey, uint64_t samples,
			       struct surveyed_times of_samples, struct surveyed_times of_others)
{
	struct chunk chunk = { MIN(of_samples.first, of_others.first),
			       MAX(of_samples.last, of_others.last), samples };

	survey->record_counts[WIRE_RECORD_SAMPLE] += samples;
	totals_add(&survey->totals, &(struct recording_totals){ samples, of_samples.first,
								of_samples.last, chunk.last_time });
	TRY_ALLOC(vector_push(&survey->chunks, chunk));
	return NULL;
}

static inline bool goes_on_well(const struct record_walk *walk, bool is_last)
{
	if (UNLIKELY((size_t)(walk->end - walk->at) < sizeof(struct wire_record_header)))
		return is_last;
	return type_is_common(load_u32(walk->at));
}

struct error *survey_chunk(struct survey *survey, const struct schema *schema,
			   struct record_walk *walk, const uint8_t *limit, bool is_last)
{
	struct surveyed_times of_samples = NO_TIMES, of_others = NO_TIMES;
	struct record_walk done = *walk, next = *walk;
	uint64_t samples = 0, sighted_task = 0, sighted_time = UINT64_MAX;
	struct head_packer *packer = survey->packer;
	struct raw_record raw;

	for (; done.at < limit && record_walk_next(&next, &raw) && goes_on_well(&next, is_last);
	     done = next) {
		struct origin origin;

		if (UNLIKELY(raw.type != WIRE_RECORD_SAMPLE || raw.size % 8 ||
			     !sample_origin(schema, &raw, &origin) ||
			     !sample_is_whole(origin.event, &raw))) {
			if (!record_is_regular(raw.type, raw.size))
				break;
			if (packer && raw.type == WIRE_RECORD_SAMPLE)
				packer->has_failed = true;
			TRY(survey_other(survey, schema, raw, &of_others));
			continue;
		}
		uint64_t task = map_pair((uint32_t)origin.pid, (uint32_t)origin.tid);

		samples++;
		if (packer)
			head_packer_add(packer, &raw, &origin);
		widen(&of_samples, origin.time);
		if (task != sighted_task || origin.time <= sighted_time) {
			TRY_ALLOC(sightings_add(&survey->sightings, task, origin.time));
			sighted_task = task;
			sighted_time = origin.time;
		}
	}
	if (done.at == walk->at)
		return NULL;
	*walk = done;
	return add_chunk(survey, samples, of_samples, of_others);
}

struct error *survey_merge(struct survey *survey, struct opening *opening, bool count_records)
{
	struct recording *recording = opening->recording;

	TRY_ALLOC(vector_append(&recording->chunks, survey->chunks.items, survey->chunks.count));
	TRY_ALLOC(vector_append(&recording->source->extents, survey->extents.items,
				survey->extents.count));
	TRY_ALLOC(vector_append(&recording->lifecycle, survey->lifecycle.items,
				survey->lifecycle.count));
	TRY_ALLOC(vector_append(&opening->part_records.bodies, survey->part_records.bodies.items,
				survey->part_records.bodies.count));
	arena_absorb(opening_arena(opening), &survey->texts);
	map_for_each(entry, &survey->sightings)
		TRY_ALLOC(sightings_add(&opening->sightings, entry->key, ~entry->value));
	totals_add(&recording->totals, &survey->totals);
	add_loss(&opening->losses.from_rings, survey->losses.from_rings);
	add_loss(&opening->losses.summed_up, survey->losses.summed_up);
	add_loss(&opening->losses.from_hardware, survey->losses.from_hardware);
	for (uint32_t type = 0; count_records && type < COMMON_TYPES; type++)
		if (survey->record_counts[type])
			TRY(opening_count(opening, type, survey->record_counts[type]));
	return NULL;
}

void survey_deinit(struct survey *survey)
{
	vector_deinit(&survey->chunks);
	vector_deinit(&survey->extents);
	vector_deinit(&survey->lifecycle);
	vector_deinit(&survey->part_records.bodies);
	arena_deinit(&survey->texts);
	map_deinit(&survey->sightings);
	memset(survey, 0, sizeof(*survey));
}

static int compare_records(const void *left, const void *right)
{
	const struct record *a = left, *b = right;

	return COMPARE(a->origin.time, b->origin.time) ?: COMPARE(a->position, b->position);
}

static int compare_sightings(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid);
}

static int compare_counts(const void *left, const void *right)
{
	const struct record_count *a = left, *b = right;

	return COMPARE(a->type, b->type);
}

struct error *surveys_conclude(struct opening *opening)
{
	struct recording *recording = opening->recording;

	vector_for_each(chunk, &recording->chunks)
		if (chunk->heads && chunk->heads->event_count != recording->schema.events.count)
			chunk->heads = NULL;
	vector_sort(&recording->lifecycle, compare_records);
	map_for_each(entry, &opening->sightings) {
		struct sighting sighting = { (int32_t)(entry->key >> 32), (int32_t)entry->key,
					     ~entry->value };

		TRY_ALLOC(vector_push(&recording->sightings, sighting));
	}
	vector_sort(&recording->sightings, compare_sightings);
	map_for_each(entry, &opening->record_counts) {
		struct record_count count = { (uint32_t)entry->key, entry->value };

		TRY_ALLOC(vector_push(&recording->form.records, count));
		if (!record_type_name(count.type))
			recording->totals.unknown += count.count;
		recording->form.compressed |= count.type == WIRE_RECORD_COMPRESSED ||
					      count.type == WIRE_RECORD_COMPRESSED2;
		recording->form.has_hardware_trace |= count.type == WIRE_RECORD_AUXTRACE;
	}
	vector_sort(&recording->form.records, compare_counts);
	recording->totals.lost = MAX(opening->losses.from_rings, opening->losses.summed_up);
	add_loss(&recording->totals.lost, opening->losses.from_hardware);
	recording->has_timestamps = !recording->schema.lacks_time;
	return NULL;
}
