/* On a processor with several kinds of core, one event is opened once on the PMU of each kind:
 * cpu_atom/cycles/ and cpu_core/cycles/. Together they are one logical event, cycles. */
#pragma once

#include "format/schema.h"

/* Sets each event's `logical`, `logical_name` and `core_type`. Call it when all have their names.
 * No logical event has two events of one core type. */
MUST_USE struct error *schema_find_logical_events(struct schema *schema);
