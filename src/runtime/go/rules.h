/* How to unwind Go's code, which has no .eh_frame, and whose .debug_frame goes with stripping. */
#pragma once

#include "runtime/go/table.h"
#include "types/architecture.h"
#include "types/frame_rule.h"

MUST_USE bool go_frame_rule(const struct go_table *table, const struct go_function *function,
			    uint64_t address, enum architecture architecture,
			    struct frame_rule *rule);
