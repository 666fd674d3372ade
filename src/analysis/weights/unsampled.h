/* What a command used beyond its samples, by task. Whether a brief task gets a sample is chance, so
 * the tasks of one program are set off against each other. The weights of an event never add up to
 * more than the recorder found missing. */
#pragma once

#include "analysis/file/analysis.h"
#include "format/parts/missed.h"

struct unsampled {
	const struct event *event;
	const struct task *task;
	uint64_t start; /* it lies somewhere between these two */
	uint64_t end;
	uint64_t weight;
	uint64_t cause; /* enum missed_cause */
};

typedef struct error *unsampled_visitor(void *context, const struct unsampled *unsampled);

MUST_USE struct error *unsampled_for_each(const struct analysis *analysis, unsampled_visitor *visit,
					  void *context);
