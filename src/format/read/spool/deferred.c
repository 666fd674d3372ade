#include "format/fields.h"
#include "format/read/spool/stages.h"
#include "format/write/appending.h"

/* What has not met its other half within one to two generations never will. */
#define GENERATION_SIZE (16 * MIB)

struct waiting_sample {
	struct waiting_sample *next; /* in its generation */
	struct waiting_sample *same_cookie;
	struct raw_record raw;
	bool done;
};

struct rendezvous {
	struct waiting_sample *samples; /* the latest first */
	const uint64_t *frames; /* NULL until they have come */
	size_t frame_count;
};

/* 0 if the sample is whole as it is. */
static uint64_t cookie_of(const struct sample *sample)
{
	uint32_t length = sample->callchain_length;

	if (length < 2 || sample->callchain[length - 2] != WIRE_CONTEXT_USER_DEFERRED)
		return 0;
	return sample->callchain[length - 1];
}

/* `raw` is a whole sample with a cookie. Frames that its size has no room for are left out. */
static void put_joined(const struct schema *schema, const struct raw_record *raw,
		       const struct rendezvous *found, struct output *output)
{
	struct sample_pieces pieces;

	if (!sample_split(event_of(schema, raw), raw, false, &pieces))
		return;
	const uint8_t *chain = raw->bytes + pieces.start[PIECE_CALLCHAIN];
	size_t own = (size_t)load_u64(chain) - 2;
	size_t added = found ? MIN(found->frame_count, (WIRE_RECORD_MAX - raw->size) / 8 + 1) : 0;
	size_t start = record_begin(output, raw->type, raw->misc);

	output_bytes(output, raw->bytes + 8, pieces.start[PIECE_CALLCHAIN] - 8);
	put_u64(output, own + (added ? 1 + added : 0));
	output_bytes(output, chain + 8, 8 * own);
	if (added) {
		put_u64(output, WIRE_CONTEXT_USER);
		output_bytes(output, found->frames, 8 * added);
	}
	output_bytes(output, raw->bytes + pieces.start[PIECE_RAW],
		     raw->size - pieces.start[PIECE_RAW]);
	record_end_or_drop(output, start);
}

static struct rendezvous *rendezvous_for(struct deferred_generation *generation, uint64_t cookie)
{
	struct map_entry *entry = map_insert(&generation->by_cookie, cookie);

	if (entry && !entry->pointer)
		entry->pointer = arena_new(&generation->arena, struct rendezvous);
	return entry ? entry->pointer : NULL;
}

static struct error *take_sample(struct deferred *deferred, const struct schema *schema,
				 const struct raw_record *raw, uint64_t cookie,
				 struct output *output)
{
	struct deferred_generation *young = &deferred->young;
	const struct rendezvous *earlier = map_pointer(&deferred->old.by_cookie, cookie);
	struct rendezvous *own = rendezvous_for(young, cookie);

	TRY_ALLOC(own);
	if (own->frames || (earlier && earlier->frames)) {
		put_joined(schema, raw, own->frames ? own : earlier, output);
		return NULL;
	}
	struct waiting_sample *sample = arena_new(&young->arena, struct waiting_sample);

	TRY_ALLOC(sample);
	sample->raw = *raw;
	TRY_ALLOC(sample->raw.bytes = arena_copy(&young->arena, raw->bytes, raw->size));
	sample->same_cookie = own->samples;
	own->samples = sample;
	*(young->last ? &young->last->next : &young->first) = sample;
	young->last = sample;
	return NULL;
}

/* In the order in which they came, which counter values depend on. */
static void release(const struct schema *schema, struct rendezvous *waiting,
		    const struct rendezvous *found, struct output *output)
{
	struct waiting_sample *earliest = NULL;

	while (waiting && waiting->samples) {
		struct waiting_sample *sample = waiting->samples;

		waiting->samples = sample->same_cookie;
		sample->same_cookie = earliest;
		earliest = sample;
	}
	for (; earliest; earliest = earliest->same_cookie) {
		put_joined(schema, &earliest->raw, found, output);
		earliest->done = true;
	}
}

static struct error *take_frames(struct deferred *deferred, const struct schema *schema,
				 const struct raw_record *raw, struct output *output)
{
	struct cursor body = cursor_over(raw->bytes + 8, raw->size - 8, false);
	uint64_t cookie = cursor_u64(&body);
	uint64_t count = cursor_u64(&body);
	const uint64_t *frames = cursor_array(&body, count, 8);

	if (!frames || body.failed)
		return NULL;
	if (count && frames[0] == WIRE_CONTEXT_USER) {
		frames++;
		count--;
	}
	struct rendezvous *own = rendezvous_for(&deferred->young, cookie);

	TRY_ALLOC(own);
	TRY_ALLOC(own->frames = arena_copy(&deferred->young.arena, frames, 8 * (size_t)count));
	own->frame_count = (size_t)count;
	release(schema, map_pointer(&deferred->old.by_cookie, cookie), own, output);
	release(schema, own, own, output);
	return NULL;
}

static void generation_deinit(struct deferred_generation *generation)
{
	map_deinit(&generation->by_cookie);
	arena_deinit(&generation->arena);
}

static void age(struct deferred *deferred, const struct schema *schema, struct output *output)
{
	for (const struct waiting_sample *sample = deferred->old.first; sample;
	     sample = sample->next) {
		if (!sample->done) {
			put_joined(schema, &sample->raw, NULL, output);
			deferred->unjoined++;
		}
	}
	generation_deinit(&deferred->old);
	deferred->old = deferred->young;
	deferred->young = (struct deferred_generation){ 0 };
}

struct error *deferred_join(struct deferred *deferred, const struct schema *schema,
			    struct record_walk batch, struct output *output)
{
	struct raw_record raw;
	struct sample sample;

	while (record_walk_next(&batch, &raw)) {
		if (raw.type == WIRE_RECORD_CALLCHAIN_DEFERRED)
			TRY(take_frames(deferred, schema, &raw, output));
		else if (sample_decode(schema, &raw, &sample) && cookie_of(&sample))
			TRY(take_sample(deferred, schema, &raw, cookie_of(&sample), output));
		else
			output_bytes(output, raw.bytes, raw.size);
	}
	if (deferred->young.arena.total > GENERATION_SIZE)
		age(deferred, schema, output);
	return NULL;
}

void deferred_finish(struct deferred *deferred, const struct schema *schema, struct output *output)
{
	age(deferred, schema, output);
	age(deferred, schema, output);
}

void deferred_deinit(struct deferred *deferred)
{
	generation_deinit(&deferred->young);
	generation_deinit(&deferred->old);
}
