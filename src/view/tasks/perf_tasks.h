/* Every thread below the one that started it, in the text of `perf report --tasks`. */
#pragma once

#include "base/output.h"
#include "timeline/timeline.h"

MUST_USE struct error *perf_tasks_print(const struct timeline *timeline, struct output *output);
