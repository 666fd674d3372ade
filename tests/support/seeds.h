/* Unit tests make the fixtures from which the fuzzers start. See tools/fuzz. */
#pragma once

#include <stddef.h>

/* Keeps a copy for tests/fuzz/TARGET.c if $TEST_SEEDS names a folder, and else does nothing. */
void test_seed(const char *target, const void *bytes, size_t size);
