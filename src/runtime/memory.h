/* A process's memory, as the walkers of runtimes see it. It is untrusted, and may change between
 * any two reads. Every machine whose runtimes we walk is little-endian. */
#pragma once

#include "base/cursor.h"

struct memory_reader {
	/* All of the bytes, or false. */
	bool (*read)(void *context, uint64_t address, void *bytes, size_t size);
	void *context;
};

static inline MUST_USE bool memory_read(const struct memory_reader *memory, uint64_t address,
					void *bytes, size_t size)
{
	return memory->read(memory->context, address, bytes, size);
}

/* An unsigned number of up to 8 bytes. */
static inline MUST_USE bool memory_read_number(const struct memory_reader *memory, uint64_t address,
					       size_t size, uint64_t *number)
{
	uint64_t bytes = 0;

	if (!memory_read(memory, address, &bytes, MIN(size, sizeof(bytes))))
		return false;
	*number = HOST_IS_BIG_ENDIAN ? __builtin_bswap64(bytes) : bytes;
	return true;
}
