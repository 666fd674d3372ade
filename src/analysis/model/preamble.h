/* Turns a model back into records, so that a piece of a recording can stand alone. They have time
 * 0, as those that are read from /proc. */
#pragma once

#include "analysis/model/model.h"
#include "base/output.h"

/* Appends the kernel's code, and the tasks, names and mappings that a sample from `time` on can
 * reach, laid out for `event`. A lack of memory sticks in the output. */
void model_write_preamble(const struct model *model, uint64_t time, const struct event *event,
			  struct output *output);
