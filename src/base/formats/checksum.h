/* The checksum that files store: XXH3's 64 bits, with no seed. */
#pragma once

#include "base/compiler.h"

uint64_t checksum_of(const void *bytes, size_t size);
/* Only for checksum_of(), which knows whether the processor can run it. */
uint64_t checksum_by_wide_vectors(const void *bytes, size_t size);

/* The same, of bytes that come in several runs. */
struct checksum;

/* NULL when short of memory. It is freed with free(). */
struct checksum *checksum_create(void);
void checksum_add(struct checksum *checksum, const void *bytes, size_t size);
/* Gives the checksum of what was added since the last call. */
uint64_t checksum_take(struct checksum *checksum);
