#include "record/output/pieces/switches.h"

#include "analysis/weights/waiting.h"
#include "format/bytes.h"
#include "format/write/encode.h"

struct last_switch {
	struct record record; /* its type is 0 before the first */
	VECTOR(uint8_t) sample; /* where it last left the CPU; empty once it runs again */
	bool is_still; /* that sample was read during the wait, and so comes after the record */
};

static void forget(struct last_switches *switches, uint32_t tid)
{
	struct last_switch *thread = map_pointer(&switches->threads, tid);

	if (!thread)
		return;
	vector_deinit(&thread->sample);
	free(thread);
	map_remove(&switches->threads, tid);
}

static struct last_switch *thread_for(struct last_switches *switches, int32_t tid)
{
	struct last_switch *thread = map_pointer(&switches->threads, (uint32_t)tid);

	if (thread)
		return thread;
	thread = calloc(1, sizeof(*thread));
	if (thread && !map_set_pointer(&switches->threads, (uint32_t)tid, thread))
		free(TAKE(thread));
	return thread;
}

static struct error *note_record(struct last_switches *switches, const struct schema *schema,
				 const struct raw_record *raw)
{
	struct last_switch *thread;
	struct record record;

	if (!record_decode(schema, raw, &record))
		return NULL;
	if (record.type == WIRE_RECORD_EXIT || record.type == WIRE_RECORD_FORK) {
		forget(switches, (uint32_t)record.task.tid);
	} else if (record.origin.tid > 0) {
		TRY_ALLOC(thread = thread_for(switches, record.origin.tid));
		thread->record = record;
		if (!record.context_switch.out)
			thread->sample.count = 0;
	}
	return NULL;
}

/* A still may come late, when the wait that it was read in is over. */
static bool awaits_still(const struct last_switch *thread, uint64_t time)
{
	const struct record *last = &thread->record;

	return !thread->sample.count &&
	       (!last->type || (last->context_switch.out && last->origin.time <= time));
}

struct error *last_switches_note(struct last_switches *switches, const struct schema *schema,
				 const void *records, size_t size)
{
	struct record_walk walk = { records, (const uint8_t *)records + size, 1 };
	struct last_switch *thread;
	struct raw_record raw;
	struct origin origin;

	while (record_walk_next(&walk, &raw)) {
		if (raw.type == WIRE_RECORD_SWITCH || raw.type == WIRE_RECORD_SWITCH_CPU_WIDE ||
		    raw.type == WIRE_RECORD_EXIT || raw.type == WIRE_RECORD_FORK)
			TRY(note_record(switches, schema, &raw));
		if (raw.type != WIRE_RECORD_SAMPLE || !origin_decode(schema, &raw, &origin) ||
		    !event_samples_switches(origin.event) || origin.tid <= 0)
			continue;
		TRY_ALLOC(thread = thread_for(switches, origin.tid));
		if (raw.misc & WIRE_MISC_STILL && !awaits_still(thread, origin.time))
			continue;
		if (!thread->record.type)
			thread->record.origin = origin;
		thread->is_still = raw.misc & WIRE_MISC_STILL;
		thread->sample.count = 0;
		TRY_ALLOC(vector_append(&thread->sample, raw.bytes, raw.size));
	}
	return NULL;
}

static struct error *carry_sample(struct last_switch *thread, const struct schema *schema,
				  struct resolver *resolver, uint64_t time,
				  struct name_gatherer *names, struct output *output)
{
	struct record_walk walk = { thread->sample.items,
				    thread->sample.items + thread->sample.count, 1 };
	struct resolved_sample resolved;
	struct raw_record raw;
	struct sample sample;

	if (!record_walk_next(&walk, &raw) || !sample_decode(schema, &raw, &sample) ||
	    !sample.origin.event->layout.sample.time)
		return NULL;
	store_u64(thread->sample.items + sample.origin.event->layout.sample.time, time);
	sample.origin.time = time;
	output_bytes(output, raw.bytes, raw.size);
	resolver_sample(resolver, &sample, &resolved);
	TRY(resolver_stack(resolver, &resolved, 0));
	return name_gatherer_add(names, &resolved);
}

static bool is_alive(const struct model *model, const struct origin *origin)
{
	struct moment moment;

	return origin->event &&
	       timeline_moment(model->timeline,
			       (struct when){ origin->time, origin->pid, origin->tid }, &moment) &&
	       moment.task->end == TIME_NEVER;
}

struct error *last_switches_carry(struct last_switches *switches, const struct schema *schema,
				  const struct model *model, uint64_t time,
				  struct name_gatherer *names, struct output *output)
{
	AUTO(resolver) struct resolver *resolver = NULL;
	/* A thread is switched out once more after its exit record. */
	AUTO_VECTOR VECTOR(uint32_t) dead = { 0 };

	if (switches->threads.count)
		TRY(resolver_create(model, architecture_of_host(), &resolver));
	map_for_each(entry, &switches->threads) {
		struct last_switch *thread = entry->pointer;

		thread->record.origin.time = time;
		if (!is_alive(model, &thread->record.origin)) {
			TRY_ALLOC(vector_push(&dead, (uint32_t)entry->key));
			continue;
		}
		if (thread->sample.count && !thread->is_still)
			TRY(carry_sample(thread, schema, resolver, time, names, output));
		if (thread->record.type)
			TRY_ALLOC(record_encode(output, &thread->record));
		if (thread->sample.count && thread->is_still)
			TRY(carry_sample(thread, schema, resolver, time, names, output));
	}
	vector_for_each(tid, &dead)
		forget(switches, *tid);
	return output_flush(output);
}

void last_switches_deinit(struct last_switches *switches)
{
	map_for_each(entry, &switches->threads) {
		vector_deinit(&((struct last_switch *)entry->pointer)->sample);
		free(entry->pointer);
	}
	map_deinit(&switches->threads);
}
