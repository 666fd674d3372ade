#include "format/fields.h"
#include "format/limits.h"
#include "format/read/spool/stages.h"
#include "format/write/encode.h"

struct event_attr group_reads_attr(const struct event_attr *attr)
{
	struct event_attr result = *attr;

	if (result.sample_type & WIRE_SAMPLE_READ)
		result.sample_type =
			(result.sample_type & ~(uint64_t)WIRE_SAMPLE_READ) | WIRE_SAMPLE_PERIOD;
	return result;
}

struct group_counter {
	const struct event *event; /* NULL if the schema lacks it */
	uint64_t id;
	uint64_t value;
};

static struct error *put_member(struct map *last_values, struct sample sample,
				const struct group_counter *counter, struct output *output)
{
	const struct event_attr *leader = &sample.origin.event->attr;
	/* An inherited event has one id, and counts for each thread apart. */
	uint32_t thread = attr_has(leader, ATTR_INHERIT) ? (uint32_t)sample.origin.tid : 0;
	struct map_entry *last = map_insert(
		last_values, hash_number(counter->id) ^ map_pair(counter->event->index, thread));
	struct event member = *counter->event;

	TRY_ALLOC(last);
	/* A counter starts again when its tid has been given to another thread. */
	sample.period =
		counter->value >= last->value ? counter->value - last->value : counter->value;
	last->value = counter->value;
	if (!sample.period)
		return NULL;
	member.attr = group_reads_attr(&member.attr);
	if (member.attr.sample_regs_user != leader->sample_regs_user)
		sample.regs_abi = 0;
	sample.origin.event = &member;
	sample.origin.id = counter->id;
	/* The fields that only a member has must not cost the sample. */
	if (sample_encode(output, &sample))
		return NULL;
	sample.callchain_length = sample.raw_size = sample.branch_count = 0;
	sample.stack_size = 0;
	TRY_ALLOC(sample_encode(output, &sample));
	return NULL;
}

static struct error *expand(struct map *last_values, const struct schema *schema,
			    const struct raw_record *raw, const struct sample *sample,
			    struct output *output)
{
	const struct event *leader = sample->origin.event;
	uint64_t format = leader->attr.read_format;
	unsigned times = count_bits(format & (WIRE_READ_TIME_ENABLED | WIRE_READ_TIME_RUNNING));
	bool is_group = format & WIRE_READ_GROUP;
	struct cursor values = cursor_over(raw->bytes, raw->size, false);

	cursor_bytes(&values, leader->layout.sample.size);
	uint64_t count = is_group ? cursor_u64(&values) : 1;

	cursor_array(&values, is_group ? times : 0, 8);
	for (size_t i = 0; i < count; i++) {
		struct group_counter counter = { .value = cursor_u64(&values),
						 .id = i ? 0 : sample->origin.id };

		cursor_array(&values, is_group ? 0 : times, 8);
		if (format & WIRE_READ_ID)
			counter.id = cursor_u64(&values);
		if (format & WIRE_READ_LOST)
			cursor_u64(&values);
		if (format & WIRE_READ_ID && schema->by_id.count)
			counter.event = map_pointer(&schema->by_id, counter.id);
		else if (leader->index + i < schema->events.count)
			counter.event = schema->events.items[leader->index + i];
		if (counter.event)
			TRY(put_member(last_values, *sample, &counter, output));
	}
	return NULL;
}

struct error *group_reads_expand(struct map *last_values, const struct schema *schema,
				 struct record_walk batch, struct output *output)
{
	struct raw_record raw;
	struct sample sample;

	while (record_walk_next(&batch, &raw)) {
		if (sample_decode(schema, &raw, &sample) &&
		    sample.origin.event->attr.sample_type & WIRE_SAMPLE_READ)
			TRY(expand(last_values, schema, &raw, &sample, output));
		else
			output_bytes(output, raw.bytes, raw.size);
		TRY(limit_check("the size of the samples that a run of group reads stands for",
				output->size, LIMIT_SECTION_SIZE));
	}
	return NULL;
}
