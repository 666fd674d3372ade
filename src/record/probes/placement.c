#include "record/probes/placement.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/text.h"
#include "types/probe_events.h"

/* What reading a function has shown. */
struct function_survey {
	const struct probed_function *function;
	struct probe_sites *sites;
	bool may_hook;
	bool undecodable;
	bool jumps_away; /* or may: an indirect jump can be a switch or a tail call */
	bool jumps_unseen; /* one of those jumps has no probe */
	bool loops;
	char sum[8]; /* the register in which two others were last added, or "" */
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

/* A switch adds an entry of its table to the table's address, and jumps to the sum. */
static bool is_switch(struct function_survey *survey, const struct instruction *instruction)
{
	const char *operands = instruction->operands, *comma = strrchr(operands, ',');
	bool is_x86 = strchr(operands, '%');
	char written[sizeof(survey->sum)];

	if (instruction->flow != FLOW_ONWARD) {
		bool takes_sum =
			*survey->sum && !strcmp(operands + (*operands == '*'), survey->sum);

		*survey->sum = '\0';
		return takes_sum && instruction->flow == FLOW_JUMP;
	}
	if (is_x86 && comma)
		operands = comma + 1 + strspn(comma + 1, " ");
	snprintf(written, sizeof(written), "%.*s", (int)strcspn(operands, ","), operands);
	if (text_starts_with(instruction->mnemonic, "add") &&
	    (is_x86 ? *instruction->operands == '%' : strstr(operands, "xt") != NULL))
		memcpy(survey->sum, written, sizeof(written));
	else if (!strcmp(written, survey->sum))
		*survey->sum = '\0';
	return false;
}

/* The traits of the probe that a jump needs, or 0. */
static unsigned note_jump(struct function_survey *survey, const struct instruction *instruction)
{
	const struct probed_function *function = survey->function;
	uint64_t target = object_link_offset(function->object, instruction->target);

	if (instruction->has_target &&
	    (lies_in(&function->body, target) || lies_in(&function->cold, target))) {
		survey->loops |= target == function->body.start;
		return 0;
	}
	/* A computed jump may be the heart of a hot loop, so it is left to the hook if there can be
	 * one. That through a table at a fixed address is nearly always a switch. */
	bool is_fixed = instruction->has_target || instruction->has_data_address;
	bool gets_probe = instruction->flow == FLOW_JUMP &&
			  (is_fixed || (!survey->may_hook && !strstr(instruction->operands, "(,")));

	survey->jumps_away = true;
	survey->jumps_unseen |= !gets_probe;
	return gets_probe ? PROBE_LEAVES | PROBE_JUMPS : 0;
}

static struct error *note_instruction(struct function_survey *survey,
				      const struct instruction *instruction)
{
	const struct probed_function *function = survey->function;
	unsigned traits = instruction->flow == FLOW_RETURN ? PROBE_LEAVES : 0;

	if (!is_switch(survey, instruction) &&
	    (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_CONDITIONAL_JUMP))
		traits = note_jump(survey, instruction);
	if (!traits)
		return NULL;
	uint64_t offset = object_link_offset(function->object, instruction->address);

	if (offset == function->body.start)
		survey->sites->items[0].traits |= traits;
	else
		TRY_ALLOC(vector_push(survey->sites, (struct probe_site){ offset, traits }));
	return NULL;
}

static struct error *read_part(struct function_survey *survey, struct disassembler *disassembler,
			       const struct object_function *part)
{
	struct object *object = survey->function->object;

	survey->undecodable |= part->size > PROBED_FUNCTION_SIZE_MAX;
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
			   const struct probed_function *function, struct probe_sites *sites,
			   bool *outlives_probes)
{
	bool may_hook = function->may_hook && !hook_would_break(function->body.linkage_name);
	struct function_survey survey = { function, sites, may_hook,
					  .undecodable = !function->body.size };

	if (function->body.indirect)
		return error_new(ERROR_UNSUPPORTED,
				 "only chooses among variants, which have names of their own");
	sites->count = 0;
	TRY_ALLOC(vector_push(sites, (struct probe_site){ function->body.start, PROBE_ENTERS }));
	TRY(read_part(&survey, disassembler, &function->body));
	TRY(read_part(&survey, disassembler, &function->cold));

	if (may_hook && survey.undecodable) {
		sites->count = 1;
		sites->items[0].traits = PROBE_ENTERS | PROBE_HOOKED;
	} else if (survey.undecodable) {
		return error_new(ERROR_UNSUPPORTED,
				 "has instructions that cannot be decoded, and a hook on its "
				 "return could break the program");
	} else if (survey.loops) {
		/* Each turn of a loop through the entry would be hooked anew. */
		sites->items[0].traits |= PROBE_LOOPS;
	} else if (may_hook && survey.jumps_away) {
		sites->items[0].traits |= PROBE_HOOKED;
	}
	if (survey.jumps_away && !survey.jumps_unseen && !survey.undecodable)
		sites->items[0].traits |= PROBE_WATCHED;
	*outlives_probes = survey.jumps_away && !(sites->items[0].traits & PROBE_HOOKED);
	return NULL;
}
