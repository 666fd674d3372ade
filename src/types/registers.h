/* Registers as perf numbers and names them. A set of them is a mask with a bit for each number. */
#pragma once

#include "base/error.h"
#include "types/architecture.h"

struct register_name {
	char text[16];
};
struct register_name register_name(enum architecture architecture, unsigned number);

/* Reads a list such as "ax,sp", in any case. An empty one means all that the kernel can sample. */
MUST_USE struct error *registers_parse(enum architecture architecture, const char *list,
				       uint64_t *mask);
