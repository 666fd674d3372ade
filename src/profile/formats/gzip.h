/* Packs bytes into one gzip member that holds no name or time. All zeros is a fresh one. */
#pragma once

#include <zlib.h>

#include "base/output.h"

struct gzip {
	z_stream stream;
	bool started;
};

/* `size` fits 32 bits, and `last` ends the member. A failure sticks in `output`. */
void gzip_write(struct gzip *gzip, const void *bytes, size_t size, bool last,
		struct output *output);
void gzip_deinit(struct gzip *gzip);
