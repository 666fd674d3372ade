/* The table of runtimes. */
#include "analysis/live/runtimes/hotspot.h"
#include "analysis/live/runtimes/python/python.h"
#include "analysis/live/runtimes/runtimes.h"
#include "analysis/live/runtimes/v8/v8.h"

const struct runtime_ops *const known_runtimes[] = {
	&hotspot_runtime,
	&python_runtime,
	&v8_runtime,
	NULL,
};
