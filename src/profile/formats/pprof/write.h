/* Writes gzipped pprof. Equal merges give equal bytes. */
#pragma once

#include "base/output.h"
#include "profile/merge/merge.h"

MUST_USE struct error *pprof_write(const struct merge *merge, struct output *output);
