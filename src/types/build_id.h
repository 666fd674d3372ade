/* The linker's fingerprint of an ELF file, cut to the 20 bytes that the kernel passes on. */
#pragma once

#include "base/compiler.h"

enum {
	BUILD_ID_MAX = 20
};

/* Bytes past `size` are zero. Size 0 means that there is none. */
struct build_id {
	uint8_t size;
	uint8_t bytes[BUILD_ID_MAX];
};

struct build_id_text {
	char text[2 * BUILD_ID_MAX + 1];
};

struct build_id build_id_from_bytes(const void *bytes, size_t size);
MUST_USE bool build_id_from_text(const char *hex, struct build_id *id);
struct build_id_text build_id_to_text(const struct build_id *id);
/* Old recordings pad a shorter id with zeros to 20 bytes, so padding does not count. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
