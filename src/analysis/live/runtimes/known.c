/* The table of runtimes. */
#include "analysis/live/runtimes/runtimes.h"

const struct runtime_ops *const known_runtimes[] = {
	NULL,
};
