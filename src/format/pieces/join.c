#include "format/pieces/join.h"

#include "format/parts/piece.h"
#include "format/parts/recorder.h"
#include "format/pieces/rebase.h"
#include "format/read/survey.h"

enum {
	/* A recorder may delete the oldest pieces while they are read, so those stay open. The rest
	 * are opened for each chunk, since a process may have only 1,024 descriptors. */
	OLDEST_KEPT_OPEN = 64
};

void joining_deinit(struct joining *joining)
{
	interner_deinit(&joining->paths);
}

static bool read_alike(const struct event *a, const struct event *b)
{
	const struct event_attr *x = &a->attr, *y = &b->attr;

	return !strcmp(a->name, b->name) && x->sample_type == y->sample_type &&
	       x->read_format == y->read_format && x->sample_regs_user == y->sample_regs_user &&
	       x->sample_regs_intr == y->sample_regs_intr &&
	       x->branch_sample_type == y->branch_sample_type &&
	       attr_has(x, ATTR_CONTEXT_SWITCH) == attr_has(y, ATTR_CONTEXT_SWITCH) &&
	       attr_has(x, ATTR_SAMPLE_ID_ALL) == attr_has(y, ATTR_SAMPLE_ID_ALL) &&
	       (a->layout.period || a->layout.default_period == b->layout.default_period);
}

bool pieces_have_same_events(const struct recording *a, const struct recording *b)
{
	if (a->schema.events.count != b->schema.events.count)
		return false;
	for (size_t i = 0; i < a->schema.events.count; i++)
		if (!read_alike(a->schema.events.items[i], b->schema.events.items[i]))
			return false;
	return true;
}

static struct error *join_ids(struct schema *joined, const struct schema *own, struct map *changed)
{
	vector_for_each(each, &own->events) {
		struct event *event = joined->events.items[(*each)->index];

		vector_for_each(id, &(*each)->ids) {
			TRY(schema_add_id(joined, event, *id));
			if (event->ids.count && map_pointer(&joined->by_id, *id) != event)
				TRY_ALLOC(map_set(changed, *id, event->ids.items[0]));
		}
	}
	return NULL;
}

/* The instant before the first record: events are open a little before the recording starts. */
static uint64_t time_of_preamble(const struct recording *own)
{
	uint64_t first = own->covered.first;

	if (own->totals.samples)
		first = MIN(first, own->totals.first_sample_time);
	vector_for_each(record, &own->lifecycle)
		if (record->origin.time)
			first = MIN(first, record->origin.time);
	return MAX(first, 2) - 1;
}

/* Decides where the piece lies on the joined clock, and whether a gap comes before it. */
static void place(struct joining *joining, const struct listed_piece *listed,
		  const struct recording *own, struct piece *piece)
{
	struct recording *joined = joining->opening->recording;
	struct piece *before = joined->pieces.count ? vector_last(&joined->pieces) : NULL;

	piece->continues &=
		before && before->boot == piece->boot && listed->number == joining->last_number + 1;
	joining->last_number = listed->number;
	if (before && !piece->continues) {
		piece->start_time = time_of_preamble(own);
		uint64_t earliest = saturating_add(before->end_time, 1);

		if (before->boot != piece->boot) {
			uint64_t day =
				wall_clock_time_of_day(&own->header.clock, piece->start_time);

			joining->time_shift = 0;
			earliest = MAX(earliest, wall_clock_last_time(&joined->header.clock, day));
		}
		joining->time_shift =
			MAX(joining->time_shift, earliest - MIN(earliest, piece->start_time));
	}
	piece->start_time = saturating_add(piece->start_time, joining->time_shift);
	piece->end_time = saturating_add(piece->end_time, joining->time_shift);
	/* A piece that was never finished does not know its own end. */
	if (before && piece->continues)
		before->end_time = piece->start_time;
}

static struct error *join_descriptors(struct joining *joining, struct recording *own, bool *is_open)
{
	/* An unfinished piece is about to be replaced, and a damaged one has a scratch file. */
	*is_open = joining->kept_open++ < OLDEST_KEPT_OPEN || own->form.unfinished ||
		   own->source->descriptors.count > 1;
	while (*is_open && own->source->descriptors.count)
		TRY(opening_keep_descriptor(
			joining->opening,
			own->source->descriptors.items[--own->source->descriptors.count]));
	return NULL;
}

static struct error *join_chunks(struct joining *joining, struct recording *own,
				 const struct rebasing *rebasing)
{
	struct opening *opening = joining->opening;
	struct recording *joined = opening->recording;
	bool is_open;

	TRY(join_descriptors(joining, own, &is_open));
	for (size_t i = 0; i < own->chunks.count; i++) {
		struct chunk chunk = own->chunks.items[i];
		struct extent extent = own->source->extents.items[i];

		extent.rebasing = rebasing;
		extent.is_rebased = rebasing->time_shift || rebasing->ids.count ||
				    (!chunk.first_time && rebasing->preamble_time);
		extent.position += opening->next_position;
		extent.fd = is_open ? extent.fd : -1;
		if (chunk.first_time <= chunk.last_time) {
			chunk.last_time = rebased_time(rebasing, chunk.last_time);
			/* A record that missed its round is a little older than its piece. */
			chunk.first_time =
				chunk.first_time
					? rebased_time(rebasing, chunk.first_time)
					: rebasing->preamble_time -
						  MIN(rebasing->preamble_time, NS_PER_SECOND);
		}
		TRY_ALLOC(vector_push(&joined->chunks, chunk) &&
			  vector_push(&joined->source->extents, extent));
	}
	return NULL;
}

static struct error *join_lifecycle(struct opening *opening, const struct recording *own,
				    const struct rebasing *rebasing)
{
	struct recording *joined = opening->recording;

	vector_for_each(each, &own->lifecycle) {
		struct record record = *each;
		const char **text = record_text(&record);

		if (!record.origin.time && rebasing->drops_preamble)
			continue;
		record.origin.time = rebased_time(rebasing, record.origin.time);
		record.origin.event = joined->schema.events.items[record.origin.event->index];
		record.position += opening->next_position;
		if (record.type == WIRE_RECORD_FORK || record.type == WIRE_RECORD_EXIT)
			record.task.time = rebased_time(rebasing, record.task.time);
		if (text)
			TRY_ALLOC(*text = arena_string(opening_arena(opening), *text));
		TRY_ALLOC(vector_push(&joined->lifecycle, record));
	}
	vector_for_each(each, &own->sightings)
		TRY_ALLOC(sightings_add(&opening->sightings,
					map_pair((uint32_t)each->pid, (uint32_t)each->tid),
					rebased_time(rebasing, each->time)));
	return NULL;
}

/* The table goes by path, so it cannot speak for a path that stood for several files. */
static struct error *join_build_id(struct joining *joining, struct recorded_build_id entry)
{
	struct recording_header *header = &joining->opening->recording->header;
	uint32_t index;

	TRY_ALLOC(interner_add(&joining->paths, entry.path, strlen(entry.path), &index));
	if (index < header->build_ids.count) {
		if (!build_id_equal(&header->build_ids.items[index].id, &entry.id))
			header->build_ids.items[index].id = (struct build_id){ 0 };
		return NULL;
	}
	TRY_ALLOC(entry.path = arena_string(opening_arena(joining->opening), entry.path));
	TRY_ALLOC(vector_push(&header->build_ids, entry));
	return NULL;
}

static struct error *join_header(struct joining *joining, const struct recording_header *own,
				 const struct piece *piece)
{
	struct recording_header *header = &joining->opening->recording->header;

	vector_for_each(entry, &own->build_ids)
		TRY(join_build_id(joining, *entry));
	vector_for_each(each, &own->parts) {
		struct part part = *each;

		/* A newer one has not been read, and stays to be told of. */
		if (part.kind == PART_PIECE && part.version <= PIECE_PART_VERSION)
			continue;
		part.time_shift = joining->time_shift;
		part.start_time = joining->opening->recording->pieces.count ? piece->start_time : 0;
		TRY_ALLOC(part.bytes = arena_copy(opening_arena(joining->opening), part.bytes,
						  part.size));
		TRY_ALLOC(vector_push(&header->parts, part));
	}
	for (size_t i = 0; i < own->clock.anchors.count; i++) {
		/* The first holds from the start of its piece. */
		uint64_t time = i ? own->clock.anchors.items[i].time
				  : piece->start_time - joining->time_shift;

		TRY_ALLOC(wall_clock_add(
			&header->clock,
			(struct clock_anchor){ saturating_add(time, joining->time_shift),
					       wall_clock_time_of_day(&own->clock, time) }));
	}
	return NULL;
}

static struct error *join_totals(struct opening *opening, const struct recording *own,
				 const struct rebasing *rebasing)
{
	struct recording *joined = opening->recording;
	struct recording_totals totals = own->totals;

	if (totals.samples) {
		totals.first_sample_time = rebased_time(rebasing, totals.first_sample_time);
		totals.last_sample_time = rebased_time(rebasing, totals.last_sample_time);
	}
	totals.last_time = rebased_time(rebasing, totals.last_time);
	totals_add(&joined->totals, &totals);
	opening->losses.from_rings = saturating_add(opening->losses.from_rings, totals.lost);
	joined->form.size += own->form.size;
	joined->form.cut |= own->form.cut && !own->form.unfinished;
	vector_for_each(count, &own->form.records)
		TRY(opening_count(opening, count->type, count->count));
	vector_for_each(each, &own->form.damage)
		TRY(opening_note_damage(
			opening, &(struct damage){ rebasing->name, each->offset, each->size }));
	TRY_ALLOC(vector_append(&joined->form.damaged_features, own->form.damaged_features.items,
				own->form.damaged_features.count));
	return NULL;
}

/* After a gap, the piece itself must say what the threads were doing. */
static struct error *join_carried(struct opening *opening, const struct rebasing *rebasing,
				  struct piece *piece)
{
	size_t size = piece->continues ? 0 : piece->carried_size;
	uint8_t *copy = size ? arena_copy(opening_arena(opening), piece->carried, size) : NULL;

	TRY_ALLOC(copy || !size);
	piece->carried = copy;
	piece->carried_size =
		copy ? rebase_records(rebasing, &opening->recording->schema, copy, size) : 0;
	return NULL;
}

struct error *joining_add(struct joining *joining, const struct listed_piece *listed,
			  struct recording *own)
{
	struct opening *opening = joining->opening;
	struct recording *joined = opening->recording;
	struct rebasing *rebasing = arena_new(opening_arena(opening), struct rebasing);
	struct piece piece = own->pieces.items[0];

	TRY_ALLOC(rebasing && vector_push(&joined->source->rebasings, rebasing));
	TRY_ALLOC(piece.name = rebasing->name = arena_string(opening_arena(opening), listed->name));
	place(joining, listed, own, &piece);
	rebasing->time_shift = joining->time_shift;
	rebasing->drops_preamble = piece.continues;
	rebasing->preamble_time = joined->pieces.count ? piece.start_time : 0;
	TRY(join_ids(&joined->schema, &own->schema, &rebasing->ids));
	TRY(join_chunks(joining, own, rebasing));
	TRY(join_lifecycle(opening, own, rebasing));
	TRY(join_header(joining, &own->header, &piece));
	TRY(join_totals(opening, own, rebasing));
	TRY(join_carried(opening, rebasing, &piece));
	TRY_ALLOC(vector_push(&joined->pieces, piece));
	if (own->chunks.count)
		opening->next_position += vector_last(&own->source->extents)->position + UINT32_MAX;
	return NULL;
}

/* The first piece's part speaks for all, once it has the last one's end. */
static struct error *join_recorder_parts(struct opening *opening)
{
	struct recording *joined = opening->recording;
	CLEANUP(output_deinit) struct output bytes = OUTPUT_TO_MEMORY;
	struct recorder_part recorder;

	vector_for_each(part, &joined->header.parts) {
		if (part->kind != PART_RECORDER || !recorder_part_decode(part, &recorder))
			continue;
		recorder.end_time = joined->covered.last;
		recorder_part_encode(&recorder, &bytes);
		TRY(output_flush(&bytes));
		TRY_ALLOC(part->bytes =
				  arena_copy(opening_arena(opening), bytes.bytes, bytes.size));
		part->size = bytes.size;
		break;
	}
	return NULL;
}

struct error *joining_finish(struct joining *joining)
{
	struct recording *joined = joining->opening->recording;
	size_t kept = 0;

	vector_for_each(entry, &joined->header.build_ids)
		if (entry->id.size)
			joined->header.build_ids.items[kept++] = *entry;
	joined->header.build_ids.count = kept;
	joined->covered = (struct time_span){ joined->pieces.items[0].start_time,
					      vector_last(&joined->pieces)->end_time };
	TRY(join_recorder_parts(joining->opening));
	return surveys_conclude(joining->opening);
}
