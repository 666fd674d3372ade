/* The bytes of an input, read as they are needed, and unpacked if they are gzipped. */
#pragma once

#include <zlib.h>

#include "base/output.h"
#include "profile/formats/import.h"

struct import_source {
	struct output window; /* read, and not yet consumed */
	bool ended; /* nothing follows the window */
	bool gzipped;
	int fd;
	struct output packed;
	z_stream stream;
	bool inside_member; /* of the gzip file, which may have several */
};

/* Start from all zeros. */
MUST_USE struct error *import_source_init(struct import_source *source,
					  const struct import_input *input);
void import_source_deinit(struct import_source *source);

/* Reads until the window has at least `size` bytes, or the input has ended. */
MUST_USE struct error *import_source_fill(struct import_source *source, size_t size);
void import_source_consume(struct import_source *source, size_t size);
