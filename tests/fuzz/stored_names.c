/* Any bytes as the names in a recording, before or after their compression, and as simpleperf's. */
#include <zstd.h>

#include "symbols/find/capture.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* The objects that the seeds store. */
static const struct object_key keys[] = {
	{ "/app", .inode = 5 },		 { "//anon", .executable = true, .pid = 7 }, { "/missing" },
	{ "/a.so", .executable = true }, { "[module]", .in_kernel = true },
};

static size_t look_up(struct object *object, uint64_t offset)
{
	struct location location = { object, offset, object_generation(object, offset, offset) };
	struct source_frame frames[SOURCE_FRAMES_MAX];
	struct symbol symbol;
	size_t length = location_function(location, &symbol) ? strlen(symbol.name ?: "") : 0;

	for (size_t i = location_source(location, frames); i--;)
		length += strlen(frames[i].function ?: "") + strlen(frames[i].file ?: "");
	return length;
}

static void read_part(const void *bytes, size_t size, bool is_protobuf)
{
	struct symbols_options options = {
		.symfs = "/dev/null",
		.stored_names = bytes,
		.stored_names_size = size,
		.stored_names_version = STORED_NAMES_VERSION,
		.simpleperf = { bytes, size, is_protobuf },
	};
	AUTO(symbols) struct symbols *symbols = NULL;
	volatile size_t length = 0;
	struct object *object;

	if (symbols_create(&options, &symbols))
		abort();
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (symbols_object(symbols, &keys[i], &object))
			abort();
		for (uint64_t offset = 0; offset < 0x20; offset++)
			length += look_up(object, offset) + look_up(object, 0x400 + offset);
		length += strlen(object_doubt(object).cause) + strlen(object_doubt(object).remedy);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	CLEANUP(output_deinit) struct output part = OUTPUT_TO_MEMORY;
	size_t bound = ZSTD_compressBound(size);

	read_part(bytes, size, false);
	read_part(bytes, size, true);
	output_uleb128(&part, size);
	char *room = output_room(&part, bound);

	part.size += ZSTD_compress(room, bound, bytes, size, 1);
	read_part(part.bytes, part.size, false);
	return 0;
}
