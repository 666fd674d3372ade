/* A Python code object in our own terms: its names as UTF-8, and its line table decoded. */
#pragma once

#include "base/containers/vector.h"
#include "base/error.h"
#include "runtime/python/snapshot.h"

/* The instructions before `end`, from the end of the range before. */
struct python_line_range {
	uint32_t end;
	uint32_t line; /* 0 if they have none */
};

/* All zeros is one without a name. */
struct python_code {
	char *name; /* NULL if it could not be read, as may be the next */
	char *file;
	uint32_t first_line;
	VECTOR(struct python_line_range) lines;
};

/* Decodes the first `size` bytes of `copy`. A text that it lacks is read from `memory`. Needs
 * python_code_deinit() after a failure too. */
MUST_USE struct error *python_code_init(struct python_code *code,
					const struct memory_reader *memory,
					const struct python_layout *layout,
					const struct python_code_copy *copy, size_t size);
void python_code_deinit(struct python_code *code);

/* 0 if unknown. */
uint32_t python_code_line(const struct python_code *code, uint64_t offset);

/* A str as UTF-8, which the caller frees. NULL, and no error, if `object` is none or too long. */
MUST_USE struct error *python_read_string(const struct memory_reader *memory,
					  const struct python_layout *layout, uint64_t object,
					  char **string);
