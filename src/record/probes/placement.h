/* Chooses the instructions of a function to put probes on.
 *
 * Probes on its return instructions are best: they leave the stack alone, and nest without limit.
 * Where those are not its only ways out, the kernel can hook its return as well, by rewriting the
 * return address. That breaks whatever reads the stack, as exceptions do, and nests 64 deep. */
#pragma once

#include "symbols/code.h"
#include "symbols/disassemble.h"

#include "base/containers/vector.h"

#define PROBED_FUNCTION_SIZE_MAX (4 * MIB)

struct probe_site {
	uint64_t offset;
	unsigned traits; /* of enum probe_trait */
};

struct probe_sites {
	struct probe_site *items;
	size_t count;
	size_t capacity;
};

struct probed_function {
	struct object *object;
	struct object_function body;
	struct object_function cold; /* its part NAME.cold; of size 0 if it has none */
	bool may_hook;
};

/* Replaces `sites`, of which the first is the entry. A function that cannot be probed safely is
 * ERROR_UNSUPPORTED, with a message that goes after its name. `*outlives_probes` is set if it
 * can make a tail call that no hook covers. */
MUST_USE struct error *place_probes(struct disassembler *disassembler,
				    const struct probed_function *function,
				    struct probe_sites *sites, bool *outlives_probes);
