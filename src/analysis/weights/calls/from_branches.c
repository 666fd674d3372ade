/* A branch sample says only from where to where. The instruction that it came from says how. */
#include "analysis/weights/calls/sources.h"
#include "symbols/code.h"

enum {
	HARDWARE_BRANCH_INSTRUCTIONS = 4
};

bool event_is_branch_trace(const struct event *event)
{
	const struct event_attr *attr = &event->attr;

	return attr->type == WIRE_TYPE_HARDWARE &&
	       (uint32_t)attr->config == HARDWARE_BRANCH_INSTRUCTIONS &&
	       attr->sample_type & WIRE_SAMPLE_ADDR && !attr_has(attr, ATTR_FREQ) &&
	       attr->sample_period == 1;
}

static struct error *decode(struct call_source *source, struct code_point *point)
{
	struct instruction instruction;
	uint8_t bytes[INSTRUCTION_MAX];
	size_t size = sizeof(bytes);

	if (!source->disassembler)
		TRY(disassembler_create(object_architecture(point->location.object),
					&source->disassembler));
	point->is_decoded = true;
	/* The code may end before the longest instruction would. */
	for (; size; size--) {
		struct error *error = object_read_code(point->location.object,
						       point->location.offset, bytes, size);

		if (!error)
			break;
		error_destroy(error);
	}
	if (size && disassemble(source->disassembler, bytes, size, 0, &instruction)) {
		point->size = instruction.size;
		point->flow = instruction.flow;
		point->is_direct = instruction.has_target;
	}
	return NULL;
}

static struct error *take_jump(struct call_source *source, const struct code_point *from,
			       const struct code_point *to, const struct step *step)
{
	if (to->function == from->function)
		return NULL;
	if (to->starts_function)
		return pairing_tail_call(source->pairing, step);
	/* longjmp, or an exception on its way to a handler. */
	return from->is_direct ? NULL : pairing_land(source->pairing, step);
}

struct error *take_branch(struct call_source *source, const struct resolved_sample *resolved,
			  struct step step)
{
	const struct sample *sample = resolved->sample;
	struct code_point from = { 0 }, *point, *to;

	TRY(call_source_point(source, resolved, sample->ip, &point));
	if (point) {
		if (!point->is_decoded)
			TRY(decode(source, point));
		from = *point;
		source->summary->undecoded += !from.size;
	}
	TRY(call_source_point(source, resolved, sample->address, &to));
	/* Where the code is unknown, as after a lost mapping, a return still ends its call. */
	if (from.flow == FLOW_RETURN && !to)
		to = &from;
	if (!to)
		return NULL;

	struct map_entry *resume = map_insert(&source->resume_addresses, step.moment->task->id);

	TRY_ALLOC(resume);
	bool resumes = resume->value == sample->address;

	resume->value = sample->address;
	step.function = to->function;
	switch (from.flow) {
	case FLOW_CALL:
		step.return_address = sample->ip + from.size;
		return pairing_call(source->pairing, &step);
	case FLOW_RETURN:
		step.function = from.function;
		step.return_address = sample->address;
		return pairing_return(source->pairing, &step);
	case FLOW_JUMP:
	case FLOW_CONDITIONAL_JUMP:
		return take_jump(source, &from, to, &step);
	case FLOW_ONWARD:
		break;
	}
	/* The kernel sent it there: to a signal handler or a program's start, unless it only comes
	 * back from a fault on a function's first instruction. */
	bool by_kernel = !from.location.object || from.size;

	return by_kernel && to->starts_function && !resumes ? pairing_call(source->pairing, &step)
							    : NULL;
}
