#include "symbols/elf/expand.h"

#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#ifdef HAVE_LIBDEFLATE
#include <libdeflate.h>
#endif

#include "base/cleanup.h"
#include "base/containers/memory.h"
#include "base/output.h"

/* Debug information shrinks 3 to 30 times. */
#define GROWTH_MAX 1000
#define XZ_MEMORY_MAX (256 * MIB)
#define STEP (256 * KIB)

static uint64_t size_limit(size_t packed_size)
{
	return MIN((uint64_t)packed_size * GROWTH_MAX + MIB, SIZE_MAX / 2);
}

/* libdeflate is three times as fast as zlib, and the first line in libc waits for this. */
static bool expand_zlib(const void *packed, size_t packed_size, uint8_t *bytes, size_t size)
{
#ifdef HAVE_LIBDEFLATE
	struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
	bool done = state && libdeflate_zlib_decompress(state, packed, packed_size, bytes, size,
							NULL) == LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(state);
	return done;
#else
	uLongf got = size;

	return uncompress(bytes, &got, packed, packed_size) == Z_OK && got == size;
#endif
}

uint8_t *expand_exactly(enum packing packing, const void *packed, size_t packed_size, uint64_t size)
{
	if (size > size_limit(packed_size))
		return NULL;
	AUTO_FREE uint8_t *bytes = memory_large((size_t)size + 1);

	if (!bytes)
		return NULL;
	bytes[size] = '\0';
	bool done = packing == PACKING_ZLIB
			    ? expand_zlib(packed, packed_size, bytes, (size_t)size)
			    : ZSTD_decompress(bytes, (size_t)size, packed, packed_size) == size;

	return done ? TAKE(bytes) : NULL;
}

/* Room for STEP more bytes, or NULL. */
static void *next_room(struct output *output, size_t packed_size)
{
	return output->size > size_limit(packed_size) ? NULL : output_room(output, STEP);
}

static bool stream_xz(const void *packed, size_t packed_size, struct output *output)
{
	lzma_stream stream = { .next_in = packed, .avail_in = packed_size };
	lzma_ret status = lzma_stream_decoder(&stream, XZ_MEMORY_MAX, 0);

	while (status == LZMA_OK && (stream.next_out = next_room(output, packed_size))) {
		stream.avail_out = STEP;
		status = lzma_code(&stream, LZMA_FINISH);
		output->size += STEP - stream.avail_out;
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END;
}

static bool stream_gzip(const void *packed, size_t packed_size, struct output *output)
{
	z_stream stream = { .next_in = (Bytef *)packed, .avail_in = (uInt)packed_size };
	int status = inflateInit2(&stream, 16 + MAX_WBITS);

	while (status == Z_OK && (stream.next_out = next_room(output, packed_size))) {
		stream.avail_out = STEP;
		status = inflate(&stream, Z_NO_FLUSH);
		output->size += STEP - stream.avail_out;
	}
	inflateEnd(&stream);
	return status == Z_STREAM_END;
}

static bool stream_zstd(const void *packed, size_t packed_size, struct output *output)
{
	ZSTD_DStream *stream = ZSTD_createDStream();
	ZSTD_inBuffer in = { packed, packed_size, 0 };
	ZSTD_outBuffer out = { .size = STEP };
	size_t wanted = 1;

	while (stream && (out.dst = next_room(output, packed_size))) {
		out.pos = 0;
		wanted = ZSTD_decompressStream(stream, &out, &in);
		if (ZSTD_isError(wanted))
			break;
		output->size += out.pos;
		if (!wanted || (in.pos == in.size && !out.pos))
			break;
	}
	ZSTD_freeDStream(stream);
	return !wanted;
}

static const struct {
	const char *magic;
	bool (*stream)(const void *packed, size_t packed_size, struct output *output);
} formats[] = {
	{ "\3757zXZ", stream_xz },
	{ "\x1f\x8b", stream_gzip },
	{ "\x28\xb5\x2f\xfd", stream_zstd },
};

uint8_t *expand_file(const void *packed, size_t packed_size, size_t *size)
{
	CLEANUP(output_deinit) struct output output = OUTPUT_TO_MEMORY;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		size_t length = strlen(formats[i].magic);

		if (packed_size < length || memcmp(packed, formats[i].magic, length) != 0)
			continue;
		if (!formats[i].stream(packed, packed_size, &output) || !output_text(&output))
			return NULL;
		*size = output.size;
		return (uint8_t *)TAKE(output.bytes);
	}
	return NULL;
}
