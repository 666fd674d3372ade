/* A frame of a language that a runtime executes, and the address that stands for it in a stack.
 * No process can map such an address, and one function has the same in every process. */
#pragma once

#include "base/compiler.h"

/* Recordings store these numbers: add only at the end. */
enum language {
	LANGUAGE_PYTHON,
	LANGUAGE_JAVA,
	LANGUAGE_JAVASCRIPT,
	LANGUAGE_COUNT,
};

/* A method that a compiler has inlined is a frame like any other. */
struct runtime_frame {
	enum language language;
	const char *function;
	const char *file; /* may be NULL */
	uint32_t declared_line; /* 0 if unknown, as may be the next */
	uint32_t line;
};

/* From the top, an address has the bits 01, the language, a hash of the function, and the line. */
enum {
	RUNTIME_LINE_BITS = 20,
	RUNTIME_OFFSET_BITS = 59,
};

#define RUNTIME_FIRST_ADDRESS (UINT64_C(1) << 62)
#define RUNTIME_FUNCTION_SIZE (UINT64_C(1) << RUNTIME_LINE_BITS)

static inline bool is_runtime_address(uint64_t address)
{
	return address - RUNTIME_FIRST_ADDRESS < (uint64_t)LANGUAGE_COUNT << RUNTIME_OFFSET_BITS;
}

static inline uint64_t runtime_address(enum language language, uint64_t offset)
{
	return RUNTIME_FIRST_ADDRESS | (uint64_t)language << RUNTIME_OFFSET_BITS | offset;
}

static inline enum language runtime_address_language(uint64_t address)
{
	return (enum language)((address - RUNTIME_FIRST_ADDRESS) >> RUNTIME_OFFSET_BITS);
}

/* In the language's object. */
static inline uint64_t runtime_address_offset(uint64_t address)
{
	return address % (UINT64_C(1) << RUNTIME_OFFSET_BITS);
}

/* Another line of the same function. One that does not fit becomes unknown. */
static inline uint64_t runtime_address_at_line(uint64_t address, uint32_t line)
{
	return address - address % RUNTIME_FUNCTION_SIZE +
	       (line < RUNTIME_FUNCTION_SIZE ? line : 0);
}
