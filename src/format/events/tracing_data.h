/* perf's copy of what tracefs says about tracepoints. For src/format only. */
#pragma once

#include "base/output.h"
#include "format/schema.h"

#define TRACING_DATA_MAGIC "\x17\x08\x44tracing"

struct tracing_format {
	const char *system;
	const char *text; /* not ended by a NUL */
	size_t size;
};

/* Points into the bytes that it was parsed from. */
struct tracing_data {
	bool big_endian;
	uint8_t long_size;
	VECTOR(struct tracing_format) formats;
	const char *strings; /* the kernel's constant strings by address; not ended by a NUL */
	size_t strings_size;
	bool damaged; /* the formats before the damage are there */
};

MUST_USE struct error *tracing_data_init(struct tracing_data *data, const void *bytes, size_t size);
void tracing_data_deinit(struct tracing_data *data);

/* Gives each tracepoint of the schema its format, and its name unless it has one already. */
MUST_USE struct error *tracing_data_describe(const struct tracing_data *data,
					     struct schema *schema);

/* Appends nothing if the schema has no tracepoints. */
void tracing_data_encode(struct output *output, const struct schema *schema);
