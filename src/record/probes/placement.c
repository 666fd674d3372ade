#include "record/probes/placement.h"

#include <fnmatch.h>

#include "analysis/calls/probe_events.h"

#define FUNCTION_SIZE_MAX (4 * MIB)

/* What reading a function has shown. */
struct survey {
	const struct probed_function *function;
	struct probe_sites *sites;
	bool undecodable;
	bool jumps_away; /* or may: an indirect jump can be a switch or a tail call */
	bool loops;
};

/* These return twice, or look at their return address, or have none. */
static bool hook_would_break(const char *name)
{
	static const char *const patterns[] = { "*setjmp",   "*vfork",	   "*context",	 "dl*",
						"_dl_*",     "_start",	   "*clone",	 "*clone3",
						"_Unwind_*", "__restore*", "*backtrace", "*mcount",
						"__fentry__" };

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (!fnmatch(patterns[i], name, 0))
			return true;
	return false;
}

static bool lies_in(const struct object_function *part, uint64_t offset)
{
	return offset - part->start < part->size;
}

static struct error *note_instruction(struct survey *survey, const struct instruction *instruction)
{
	const struct probed_function *function = survey->function;
	bool leaves = instruction->flow == FLOW_RETURN;

	if (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_CONDITIONAL_JUMP) {
		uint64_t target = object_link_offset(function->object, instruction->target);
		bool stays = instruction->has_target &&
			     (lies_in(&function->body, target) || lies_in(&function->cold, target));

		survey->loops |= stays && target == function->body.start;
		survey->jumps_away |= !stays;
		leaves = !stays && instruction->flow == FLOW_JUMP &&
			 (instruction->has_target || instruction->has_data_address);
	}
	if (!leaves)
		return NULL;
	uint64_t offset = object_link_offset(function->object, instruction->address);

	if (offset == function->body.start)
		survey->sites->items[0].traits |= PROBE_LEAVES;
	else
		TRY_ALLOC(vector_push(survey->sites, (struct probe_site){ offset, PROBE_LEAVES }));
	return NULL;
}

static struct error *read_part(struct survey *survey, struct disassembler *disassembler,
			       const struct object_function *part)
{
	struct object *object = survey->function->object;

	survey->undecodable |= part->size > FUNCTION_SIZE_MAX;
	if (!part->size || survey->undecodable)
		return NULL;
	size_t size = (size_t)part->size;
	AUTO_FREE uint8_t *code = malloc(size);
	uint64_t address = object_link_address(object, part->start);
	struct instruction instruction;

	TRY_ALLOC(code);
	TRY(object_read_code(object, part->start, code, size));
	for (size_t at = 0; at < size; at += instruction.size) {
		survey->undecodable = !disassemble(disassembler, code + at, size - at, address + at,
						   &instruction);
		if (survey->undecodable)
			break;
		TRY(note_instruction(survey, &instruction));
	}
	return NULL;
}

struct error *place_probes(struct disassembler *disassembler,
			   const struct probed_function *function, struct probe_sites *sites)
{
	struct survey survey = { function, sites, .undecodable = !function->body.size };

	if (function->body.indirect)
		return error_new(ERROR_UNSUPPORTED,
				 "only chooses among variants, which have names of their own");
	sites->count = 0;
	TRY_ALLOC(vector_push(sites, (struct probe_site){ function->body.start, PROBE_ENTERS }));
	TRY(read_part(&survey, disassembler, &function->body));
	TRY(read_part(&survey, disassembler, &function->cold));

	bool may_hook = function->may_hook && !hook_would_break(function->body.linkage_name);

	/* Each turn of a loop through the entry would be hooked anew. */
	if (may_hook && (survey.undecodable || (survey.jumps_away && !survey.loops))) {
		sites->count = 1;
		sites->items[0].traits = PROBE_ENTERS | PROBE_HOOKED;
	} else if (survey.undecodable) {
		return error_new(ERROR_UNSUPPORTED,
				 "has instructions that cannot be decoded, and a "
				 "hook on its return could break the program");
	} else if (survey.loops) {
		sites->items[0].traits |= PROBE_LOOPS;
	}
	return NULL;
}
