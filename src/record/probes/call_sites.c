#include "record/probes/call_sites.h"

#include "types/probe_events.h"

enum {
	X86_CALL = 0xe8,
	AARCH64_CALL = 0x94,
	AARCH64_CALL_MASK = 0xfc,
};

struct hunt {
	struct disassembler *disassembler;
	struct object *object;
	const struct map *callees;
	size_t limit;
	struct probe_sites *sites;
	struct map callers; /* by offset: those that have been read */
	VECTOR(uint8_t) code;
};

static void hunt_deinit(struct hunt *hunt)
{
	map_deinit(&hunt->callers);
	vector_deinit(&hunt->code);
}

static bool is_callee(const struct hunt *hunt, uint64_t address)
{
	return map_find(hunt->callees, object_link_offset(hunt->object, address));
}

static uint32_t little_endian_word(const uint8_t *bytes)
{
	return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* By the bytes alone, since decoding all of a large program would take many seconds. */
static bool may_call(const struct hunt *hunt, uint64_t address)
{
	const uint8_t *code = hunt->code.items;
	bool is_arm = object_architecture(hunt->object) == ARCHITECTURE_AARCH64;
	size_t length = is_arm ? 4 : 5;

	for (size_t at = 0; at + length <= hunt->code.count; at += is_arm ? length : 1) {
		if (is_arm ? (code[at + 3] & AARCH64_CALL_MASK) != AARCH64_CALL
			   : code[at] != X86_CALL)
			continue;
		int64_t distance =
			is_arm ? (int32_t)(little_endian_word(code + at) << 6) / 16
			       : (int32_t)little_endian_word(code + at + 1) + (int64_t)length;

		if (is_callee(hunt, address + at + (uint64_t)distance))
			return true;
	}
	return false;
}

static struct error *read_calls(struct hunt *hunt, uint64_t start, uint64_t address)
{
	struct probe_sites *sites = hunt->sites;
	size_t size = hunt->code.count, before = sites->count;
	struct instruction instruction;

	for (size_t at = 0; at < size; at += instruction.size) {
		/* A probe in the middle of an instruction would break the program. */
		if (!disassemble(hunt->disassembler, hunt->code.items + at, size - at, address + at,
				 &instruction)) {
			sites->count = before;
			break;
		}
		if (instruction.flow != FLOW_CALL || !instruction.has_target ||
		    !is_callee(hunt, instruction.target) || at + instruction.size == size ||
		    sites->count >= hunt->limit)
			continue;
		TRY_ALLOC(vector_push(sites, (struct probe_site){ start + at, PROBE_CALLS }));
		TRY_ALLOC(vector_push(sites, (struct probe_site){ start + at + instruction.size,
								  PROBE_RESUMES }));
	}
	return NULL;
}

static struct error *visit_caller(void *context, const struct object_function *caller)
{
	struct hunt *hunt = context;
	size_t size = (size_t)caller->size;

	if (!caller->size || caller->size > PROBED_FUNCTION_SIZE_MAX ||
	    hunt->sites->count >= hunt->limit || map_find(&hunt->callers, caller->start))
		return NULL;
	TRY_ALLOC(map_insert(&hunt->callers, caller->start));
	hunt->code.count = 0;
	TRY_ALLOC(vector_extend(&hunt->code, size));

	uint64_t address = object_link_address(hunt->object, caller->start);
	struct error *error = object_read_code(hunt->object, caller->start, hunt->code.items, size);

	if (!error && may_call(hunt, address))
		return read_calls(hunt, caller->start, address);
	/* A symbol with no code behind it calls nothing. */
	error_destroy(error);
	return NULL;
}

struct error *find_call_sites(struct disassembler *disassembler, struct object *object,
			      const struct map *callees, size_t limit, struct probe_sites *sites)
{
	CLEANUP(hunt_deinit) struct hunt hunt = { disassembler, object, callees, limit, sites };

	return object_for_each_function(object, visit_caller, &hunt);
}
