#include "format/read/tally.h"

#include "format/fields.h"

struct time_span {
	uint64_t first;
	uint64_t last;
};

#define NO_TIMES ((struct time_span){ UINT64_MAX, 0 })

static inline void widen(struct time_span *span, uint64_t time)
{
	span->first = MIN(span->first, time);
	span->last = MAX(span->last, time);
}

/* The map holds the complement of the time, so that a new entry's 0 is later than any. */
static bool sight(struct map *sightings, uint64_t task, uint64_t time)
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

static struct error *keep(struct tally *tally, struct record *record, const char **text)
{
	if (text)
		TRY_ALLOC(*text = arena_string(&tally->texts, *text));
	TRY_ALLOC(vector_push(&tally->lifecycle, *record));
	return NULL;
}

static struct error *tally_record(struct tally *tally, struct record *record)
{
	switch (record->type) {
	case WIRE_RECORD_COMM:
		return keep(tally, record, &record->comm.name);
	case WIRE_RECORD_MMAP:
	case WIRE_RECORD_MMAP2:
		return keep(tally, record, &record->mmap.path);
	case WIRE_RECORD_KSYMBOL:
		return keep(tally, record, &record->ksymbol.name);
	case WIRE_RECORD_FORK:
	case WIRE_RECORD_EXIT:
		return keep(tally, record, NULL);
	case WIRE_RECORD_LOST:
		add_loss(&tally->losses.from_rings, record->lost.count);
		return keep(tally, record, NULL);
	case WIRE_RECORD_LOST_SAMPLES:
		if (!(record->misc & WIRE_MISC_LOST_BY_FILTER))
			add_loss(record->origin.time ? &tally->losses.from_hardware : &tally->losses.summed_up, record->lost.count);
		return NULL;
	case WIRE_RECORD_THROTTLE:
		tally->totals.throttles++;
		return NULL;
	case WIRE_RECORD_SWITCH:
	case WIRE_RECORD_SWITCH_CPU_WIDE:
		tally->totals.context_switches++;
		return NULL;
	default:
		return NULL;
	}
}

static struct error *tally_other(struct tally *tally, const struct schema *schema, struct raw_record raw, struct time_span *times)
{
	struct record record;

	tally->record_counts[raw.type]++;
	if (raw.type >= WIRE_RECORD_FIRST_OF_TOOLS)
		return NULL;
	/* Readers order even a malformed record by its time. */
	if (origin_decode(schema, &raw, &record.origin))
		widen(times, record.origin.time);
	if (raw.type != WIRE_RECORD_SAMPLE && record_decode(schema, &raw, &record))
		return tally_record(tally, &record);
	tally->totals.malformed += record_type_name(raw.type) != NULL;
	return NULL;
}

static void add_totals(struct recording_totals *sum, const struct recording_totals *more)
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

static struct error *add_chunk(struct tally *tally, uint64_t samples, struct time_span of_samples, struct time_span of_others)
{
	struct chunk chunk = { MIN(of_samples.first, of_others.first), MAX(of_samples.last, of_others.last), samples };

	tally->record_counts[WIRE_RECORD_SAMPLE] += samples;
	add_totals(&tally->totals, &(struct recording_totals){ samples, of_samples.first, of_samples.last, chunk.last_time });
	TRY_ALLOC(vector_push(&tally->chunks, chunk));
	return NULL;
}

struct error *tally_chunk(struct tally *tally, const struct schema *schema, struct record_walk *walk, const uint8_t *limit)
{
	struct time_span of_samples = NO_TIMES, of_others = NO_TIMES;
	struct record_walk done = *walk, next = *walk;
	uint64_t samples = 0, sighted_task = 0, sighted_time = UINT64_MAX;
	struct raw_record raw;

	for (; done.at < limit && record_walk_next(&next, &raw); done = next) {
		struct origin origin;

		if (UNLIKELY(raw.type != WIRE_RECORD_SAMPLE || raw.size % 8 || !sample_origin(schema, &raw, &origin) || !sample_is_whole(origin.event, &raw))) {
			if (!record_is_regular(raw.type, raw.size))
				break;
			TRY(tally_other(tally, schema, raw, &of_others));
			continue;
		}
		uint64_t task = map_pair((uint32_t)origin.pid, (uint32_t)origin.tid);

		samples++;
		widen(&of_samples, origin.time);
		if (task != sighted_task || origin.time <= sighted_time) {
			TRY_ALLOC(sight(&tally->sightings, task, origin.time));
			sighted_task = task;
			sighted_time = origin.time;
		}
	}
	if (done.at == walk->at)
		return NULL;
	*walk = done;
	return add_chunk(tally, samples, of_samples, of_others);
}

struct error *tally_merge(struct tally *tally, struct opening *opening, bool count_records)
{
	struct recording *recording = opening->recording;

	TRY_ALLOC(vector_append(&recording->chunks, tally->chunks.items, tally->chunks.count));
	TRY_ALLOC(vector_append(&recording->source->extents, tally->extents.items, tally->extents.count));
	TRY_ALLOC(vector_append(&recording->lifecycle, tally->lifecycle.items, tally->lifecycle.count));
	arena_absorb(opening_arena(opening), &tally->texts);
	map_for_each(entry, &tally->sightings)
		TRY_ALLOC(sight(&opening->sightings, entry->key, ~entry->value));
	add_totals(&recording->totals, &tally->totals);
	add_loss(&opening->losses.from_rings, tally->losses.from_rings);
	add_loss(&opening->losses.summed_up, tally->losses.summed_up);
	add_loss(&opening->losses.from_hardware, tally->losses.from_hardware);
	for (uint32_t type = 0; count_records && type < COMMON_TYPES; type++)
		if (tally->record_counts[type])
			TRY(opening_count(opening, type, tally->record_counts[type]));
	return NULL;
}

void tally_deinit(struct tally *tally)
{
	vector_deinit(&tally->chunks);
	vector_deinit(&tally->extents);
	vector_deinit(&tally->lifecycle);
	arena_deinit(&tally->texts);
	map_deinit(&tally->sightings);
	memset(tally, 0, sizeof(*tally));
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

struct error *tallies_conclude(struct opening *opening)
{
	struct recording *recording = opening->recording;

	vector_sort(&recording->lifecycle, compare_records);
	map_for_each(entry, &opening->sightings) {
		struct sighting sighting = { (int32_t)(entry->key >> 32), (int32_t)entry->key, ~entry->value };

		TRY_ALLOC(vector_push(&recording->sightings, sighting));
	}
	vector_sort(&recording->sightings, compare_sightings);
	map_for_each(entry, &opening->record_counts) {
		struct record_count count = { (uint32_t)entry->key, entry->value };

		TRY_ALLOC(vector_push(&recording->form.records, count));
		if (!record_type_name(count.type))
			recording->totals.unknown += count.count;
		recording->form.compressed |= count.type == WIRE_RECORD_COMPRESSED || count.type == WIRE_RECORD_COMPRESSED2;
		recording->form.has_hardware_trace |= count.type == WIRE_RECORD_AUXTRACE;
	}
	vector_sort(&recording->form.records, compare_counts);
	recording->totals.lost = MAX(opening->losses.from_rings, opening->losses.summed_up);
	add_loss(&recording->totals.lost, opening->losses.from_hardware);
	recording->has_timestamps = !recording->schema.lacks_time;
	return NULL;
}
