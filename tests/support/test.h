/* Unit tests register themselves: `TEST(name) { ... }` in any file below tests/unit is run.
 * `unit-tests WORD...` runs those whose file or name contains one of the words. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"

struct test {
	const char *file;
	const char *name;
	void (*run)(void);
	struct test *next;
};

void test_register(struct test *test);

#define TEST(name)                                                         \
	static void name(void);                                            \
	__attribute__((constructor)) static void register_##name(void)     \
	{                                                                  \
		static struct test test = { __FILE__, #name, name, NULL }; \
		test_register(&test);                                      \
	}                                                                  \
	static void name(void)

void check_ok(struct error *error, const char *file, int line);
void check_fails(struct error *error, enum error_kind kind, const char *words, const char *file,
		 int line);

/* Both consume the error. `words` must stand in its message or its remedy. */
#define assert_ok(call) check_ok(call, __FILE__, __LINE__)
#define assert_fails(call, kind, words) check_fails(call, kind, words, __FILE__, __LINE__)

#define assert_contains(text, words)                                         \
	do {                                                                 \
		const char *text_ = (text);                                  \
		if (!text_ || !strstr(text_, words))                         \
			fail_msg("\"%s\" lacks \"%s\"", text_ ?: "", words); \
	} while (0)

/* A path in a folder of the running test's own, which is removed after it. Lives as long. */
const char *test_path(const char *name);
/* Writes a file there, with any folders in `name`, and gives its path. */
const char *test_file(const char *name, const void *bytes, size_t size);

/* A seeded generator, the same on every machine. */
uint64_t test_random(uint64_t *state);

static inline uint32_t test_random_below(uint64_t *state, uint32_t bound)
{
	return (uint32_t)(test_random(state) % bound);
}
