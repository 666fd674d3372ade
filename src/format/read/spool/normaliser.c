#include "format/read/spool/normaliser.h"

#include "base/file.h"
#include "format/write/appending.h"
#include "format/write/encode.h"

static bool any_defers(const struct schema *schema)
{
	vector_for_each(event, &schema->events)
		if (attr_has(&(*event)->attr, ATTR_DEFER_CALLCHAIN) ||
		    attr_has(&(*event)->attr, ATTR_DEFER_OUTPUT))
			return true;
	return false;
}

/* The dummy event never samples, whatever its attr asks for. */
static bool any_reads(const struct schema *schema)
{
	vector_for_each(event, &schema->events) {
		const struct event_attr *attr = &(*event)->attr;

		if (attr->sample_type & WIRE_SAMPLE_READ &&
		    (attr->type != WIRE_TYPE_SOFTWARE || attr->config != WIRE_SOFTWARE_DUMMY))
			return true;
	}
	return false;
}

bool schema_needs_normalising(const struct schema *schema)
{
	return any_defers(schema) || any_reads(schema) || stamping_is_needed(schema);
}

void normaliser_init(struct normaliser *normaliser, struct opening *opening)
{
	*normaliser = (struct normaliser){
		.opening = opening,
		.scratch.fd = -1,
		.batch = OUTPUT_TO_MEMORY,
		.next_batch = OUTPUT_TO_MEMORY,
		.stamping.untimed = OUTPUT_TO_MEMORY,
	};
}

void normaliser_deinit(struct normaliser *normaliser)
{
	output_deinit(&normaliser->batch);
	output_deinit(&normaliser->next_batch);
	output_deinit(&normaliser->stamping.untimed);
	deferred_deinit(&normaliser->deferred);
	map_deinit(&normaliser->counter_values);
}

/* What one stage has made is the next one's batch. */
static struct error *next_stage(struct normaliser *normaliser)
{
	struct output used = normaliser->batch;

	TRY(output_flush(&normaliser->next_batch));
	normaliser->batch = normaliser->next_batch;
	normaliser->next_batch = used;
	normaliser->next_batch.size = 0;
	return NULL;
}

static struct error *write_batch(struct normaliser *normaliser)
{
	struct output *batch = &normaliser->batch;

	if (!batch->size)
		return NULL;
	if (normaliser->scratch.fd < 0) {
		TRY(file_create_scratch(&normaliser->scratch.fd));
		TRY(opening_keep_descriptor(normaliser->opening, normaliser->scratch.fd));
	}
	TRY(write_scratch(normaliser->scratch.fd, batch->bytes, batch->size));
	normaliser->scratch.end += batch->size;
	batch->size = 0;
	return NULL;
}

static struct error *run_stages(struct normaliser *normaliser, bool is_last)
{
	const struct schema *schema = &normaliser->opening->recording->schema;
	struct output *next = &normaliser->next_batch;

	TRY(output_flush(&normaliser->batch));
	if (any_defers(schema)) {
		TRY(deferred_join(&normaliser->deferred, schema, walk_output(&normaliser->batch),
				  next));
		if (is_last)
			deferred_finish(&normaliser->deferred, schema, next);
		TRY(next_stage(normaliser));
	}
	if (stamping_is_needed(schema)) {
		stamping_add_times(&normaliser->stamping, schema, walk_output(&normaliser->batch),
				   next);
		if (is_last)
			stamping_finish(&normaliser->stamping, schema, next);
		TRY(output_flush(&normaliser->stamping.untimed));
		TRY(next_stage(normaliser));
	}
	if (any_reads(schema)) {
		TRY(group_reads_expand(&normaliser->counter_values, schema,
				       walk_output(&normaliser->batch), next));
		TRY(next_stage(normaliser));
	}
	return write_batch(normaliser);
}

/* Damage may hide an exec as a lost record may, so it is marked by a loss of no known size. */
static struct error *mark_damage(struct normaliser *normaliser, size_t last_record)
{
	struct record_walk walk = walk_output(&normaliser->batch);
	struct record lost = { .type = WIRE_RECORD_LOST };
	struct raw_record raw;

	walk.at += last_record;
	if (!record_walk_next(&walk, &raw) ||
	    !origin_decode(&normaliser->opening->recording->schema, &raw, &lost.origin))
		return NULL;
	normaliser->after_damage = false;
	TRY_ALLOC(record_encode(&normaliser->batch, &lost));
	return NULL;
}

/* A trailer is found from the end, so the padding of an unaligned record goes before it. */
static void put_body(struct output *batch, const struct schema *schema, const struct framed *frame,
		     size_t start)
{
	size_t size = frame->size - sizeof(struct wire_record_header);
	size_t trailer = 0;

	if (size % 8 && frame->type != WIRE_RECORD_SAMPLE && schema->events.count)
		trailer = MIN(schema->events.items[0]->layout.trailer.size, size);
	output_bytes(batch, frame->bytes + sizeof(struct wire_record_header), size - trailer);
	if (trailer) {
		put_padding(batch, start, 8);
		output_bytes(batch, frame->bytes + frame->size - trailer, trailer);
	}
}

struct error *normaliser_add(struct normaliser *normaliser, const struct framed *frame)
{
	struct recording *recording = normaliser->opening->recording;
	struct output *batch = &normaliser->batch;

	if (frame->type == WIRE_RECORD_CALLCHAIN_DEFERRED && !any_defers(&recording->schema))
		return NULL;
	size_t start = record_begin(batch, frame->type, frame->misc);

	put_body(batch, &recording->schema, frame, start);
	if (!record_end(batch, start)) {
		recording->totals.malformed++;
		return NULL;
	}
	TRY_ALLOC(!batch->errno_value);
	if (normaliser->opening->swap && frame->type < WIRE_RECORD_FIRST_OF_TOOLS)
		record_swap(&recording->schema, (uint8_t *)batch->bytes + start,
			    (uint32_t)(batch->size - start));
	if (normaliser->after_damage)
		TRY(mark_damage(normaliser, start));
	return batch->size >= CHUNK_SIZE ? run_stages(normaliser, false) : NULL;
}

struct error *normaliser_finish(struct normaliser *normaliser)
{
	struct schema *schema = &normaliser->opening->recording->schema;
	bool stamped = stamping_is_needed(schema);
	bool expanded = any_reads(schema);

	TRY(run_stages(normaliser, true));
	normaliser->opening->unjoined_samples = normaliser->deferred.unjoined;
	vector_for_each(event, &schema->events) {
		struct event_attr *attr = &(*event)->attr;

		if (expanded)
			*attr = group_reads_attr(attr);
		attr_set(attr, ATTR_DEFER_CALLCHAIN, false);
		attr_set(attr, ATTR_DEFER_OUTPUT, false);
		if (stamped)
			attr_set(attr, ATTR_SAMPLE_ID_ALL, true);
	}
	schema_refresh(schema);
	return NULL;
}
