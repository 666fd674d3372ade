/* What stands before and after the records, in either form. For this folder only. */
#pragma once

#include "format/write/sections.h"

struct file_extents {
	uint64_t attr_size; /* of one entry */
	uint64_t attrs_offset;
	uint64_t attrs_size;
	uint64_t data_offset;
	uint64_t data_size;
};

/* With NULL for `sections` it has no feature bits, which marks a file of ours as unfinished. */
void put_file_header(struct output *output, const struct file_extents *extents,
		     const struct sections *sections);
/* All from offset 0 to the first record, into an empty output. */
void put_file_head(struct output *output, const struct schema *schema,
		   const struct sections *sections, struct file_extents *extents);
void put_file_tail(struct output *output, const struct sections *sections,
		   const struct file_extents *extents);

MUST_USE struct error *put_pipe_head(struct output *output, const struct schema *schema,
				     const struct sections *sections);
/* The build ids and the parts. A later set of parts replaces an earlier one. */
void put_pipe_tail(struct output *output, const struct sections *sections);
