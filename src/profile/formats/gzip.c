#include "profile/formats/gzip.h"

#include <errno.h>

#define BLOCK_SIZE (256 * KIB)
/* Adding 16 to the window's size is how zlib is asked for gzip. */
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

void gzip_write(struct gzip *gzip, const void *bytes, size_t size, bool last, struct output *output)
{
	z_stream *stream = &gzip->stream;

	if (!gzip->started && deflateInit2(stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
					   MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
		output_fail(output, ENOMEM);
		return;
	}
	gzip->started = true;
	stream->next_in = (Bytef *)bytes;
	stream->avail_in = (uInt)size;
	do {
		stream->next_out = (Bytef *)output_room(output, BLOCK_SIZE);
		stream->avail_out = BLOCK_SIZE;
		if (!stream->next_out)
			return;
		deflate(stream, last ? Z_FINISH : Z_NO_FLUSH);
		output->size += BLOCK_SIZE - stream->avail_out;
	} while (!stream->avail_out);
}

void gzip_deinit(struct gzip *gzip)
{
	if (gzip->started)
		deflateEnd(&gzip->stream);
}
