#include <lzma.h>
#include <zstd.h>

#include "base/cleanup.h"
#include "profile/formats/gzip.h"
#include "support/test.h"
#include "symbols/elf/expand.h"

static const char module[] = "\177ELF, and what a kernel module would go on to say";

static void assert_expands_only_when_whole(const void *packed, size_t packed_size)
{
	size_t size = 0;
	AUTO_FREE uint8_t *bytes = expand_file(packed, packed_size, &size);

	assert_non_null(bytes);
	assert_int_equal(size, sizeof(module));
	assert_memory_equal(bytes, module, size);
	for (size_t cut = 0; cut < packed_size; cut += 5)
		assert_null(expand_file(packed, cut, &size));
	assert_null(expand_file(packed, packed_size - 1, &size));
}

TEST(a_module_in_gzip_expands_only_when_whole)
{
	CLEANUP(output_deinit) struct output packed = OUTPUT_TO_MEMORY;
	CLEANUP(gzip_deinit) struct gzip gzip = { 0 };

	gzip_write(&gzip, module, sizeof(module), true, &packed);
	assert_expands_only_when_whole(packed.bytes, packed.size);
}

TEST(a_module_in_zstd_expands_only_when_whole)
{
	char packed[256];
	size_t size = ZSTD_compress(packed, sizeof(packed), module, sizeof(module), 1);

	assert_false(ZSTD_isError(size));
	assert_expands_only_when_whole(packed, size);
}

TEST(a_module_in_xz_expands_only_when_whole)
{
	uint8_t packed[256];
	size_t size = 0;

	assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, (const uint8_t *)module,
						 sizeof(module), packed, &size, sizeof(packed)),
			 LZMA_OK);
	assert_expands_only_when_whole(packed, size);
}

TEST(a_section_must_have_the_size_that_it_claims)
{
	char packed[256];
	size_t size = ZSTD_compress(packed, sizeof(packed), module, sizeof(module), 1);
	AUTO_FREE uint8_t *bytes = expand_exactly(PACKING_ZSTD, packed, size, sizeof(module));

	assert_non_null(bytes);
	assert_memory_equal(bytes, module, sizeof(module));
	assert_null(expand_exactly(PACKING_ZSTD, packed, size, sizeof(module) - 1));
	assert_null(expand_exactly(PACKING_ZSTD, packed, size, sizeof(module) + 1));
	assert_null(expand_exactly(PACKING_ZSTD, packed, size, UINT64_C(1) << 40));
	assert_null(expand_exactly(PACKING_ZLIB, packed, size, sizeof(module)));
}
