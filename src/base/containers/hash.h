/* Hashes for in-memory tables. They may differ between builds: never store or order by them. */
#pragma once

#include "base/compiler.h"

uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed);

static inline uint64_t hash_number(uint64_t number)
{
	number = (number ^ (number >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
	number = (number ^ (number >> 29)) * UINT64_C(0xbf58476d1ce4e5b9);
	return number ^ (number >> 32);
}
