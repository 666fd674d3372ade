#include "analysis/weights/calls/sources.h"
#include "base/cursor.h"
#include "base/text.h"
#include "types/probe_events.h"

enum {
	COMMON_FIELDS_SIZE = 8
};

bool event_is_probe(const struct event *event)
{
	return event->attr.type == WIRE_TYPE_TRACEPOINT && is_probe_event_name(event->name);
}

/* One instruction can be several things, in this order. */
static struct error *take_step(struct pairing *pairing, struct step step, uint64_t stack,
			       uint64_t traits, uint64_t pushed)
{
	struct step of_callee = step;

	of_callee.stack = stack - pushed;
	step.stack = stack;
	step.outlasts_tail_calls = traits & PROBE_HOOKED;
	step.shows_its_jumps = traits & PROBE_WATCHED;
	step.may_be_loop = traits & PROBE_LOOPS;
	if (traits & PROBE_RESUMES)
		TRY(pairing_resume(pairing, &of_callee));
	if (traits & PROBE_ENTERS)
		TRY(pairing_call(pairing, &step));
	if (traits & PROBE_CALLS)
		TRY(pairing_announce(pairing, &of_callee));
	if (traits & PROBE_JUMPS)
		return pairing_jump_away(pairing, &step);
	return traits & PROBE_LEAVES ? pairing_return(pairing, &step) : NULL;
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
	/* On x86 a call puts its return address on the stack, and the return takes it off. */
	uint64_t pushed = source->architecture == ARCHITECTURE_X86_64 ? 8 : 0;

	step.function = point->function;
	if (!is_hook)
		return take_step(source->pairing, step, words[1], words[2], pushed);
	step.stack = words[2] - pushed;
	step.may_repeat = true;
	return pairing_return(source->pairing, &step);
}
