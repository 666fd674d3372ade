/* Finds where a file calls the functions whose return must not be hooked. A probe on the
 * instruction after such a call sees the function end, also if it has made a tail call. */
#pragma once

#include "base/containers/map.h"
#include "record/probes/placement.h"

/* Appends a PROBE_CALLS and a PROBE_RESUMES for each direct call of one of `callees`, whose keys
 * are offsets, while `sites` has fewer than `limit`. */
MUST_USE struct error *find_call_sites(struct disassembler *disassembler, struct object *object,
				       const struct map *callees, size_t limit,
				       struct probe_sites *sites);
