#include "analysis/calls/probe_events.h"
#include "analysis/calls/sources.h"
#include "base/cursor.h"
#include "base/text.h"

enum {
	COMMON_FIELDS_SIZE = 8
};

bool event_is_probe(const struct event *event)
{
	return event->attr.type == WIRE_TYPE_TRACEPOINT &&
	       text_starts_with(event->name, PROBE_GROUP_PREFIX) &&
	       (text_ends_with(event->name, ":" PROBE_STEP_EVENT) ||
		text_ends_with(event->name, ":" PROBE_RETURN_EVENT));
}

struct error *take_probe(struct call_source *source, const struct resolved_sample *resolved,
			 struct step step)
{
	const struct sample *sample = resolved->sample;
	struct cursor raw = cursor_over(sample->raw, sample->raw_size, source->swaps_raw_data);
	bool is_hook = text_ends_with(sample->origin.event->name, PROBE_RETURN_EVENT);
	struct code_point *point;
	uint64_t words[3];

	cursor_bytes(&raw, COMMON_FIELDS_SIZE);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = cursor_u64(&raw);
	TRY(call_source_point(source, resolved, words[0], &point));
	if (raw.failed || !point) {
		source->summary->undecoded++;
		return NULL;
	}
	step.function = point->function;
	if (is_hook) {
		/* On x86 the return has taken its address off the stack. */
		step.stack = words[2] - (source->architecture == ARCHITECTURE_X86_64 ? 8 : 0);
		step.may_repeat = true;
		return pairing_return(source->pairing, &step);
	}
	step.stack = words[1];
	step.outlasts_tail_calls = words[2] & PROBE_HOOKED;
	step.shows_its_jumps = words[2] & PROBE_WATCHED;
	step.may_be_loop = words[2] & PROBE_LOOPS;
	if (words[2] & PROBE_ENTERS)
		TRY(pairing_call(source->pairing, &step));
	if (words[2] & PROBE_JUMPS)
		return pairing_jump_away(source->pairing, &step);
	return words[2] & PROBE_LEAVES ? pairing_return(source->pairing, &step) : NULL;
}
