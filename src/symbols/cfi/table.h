/* The entries of one .eh_frame or .debug_frame section, by address. Constant once made.
 *
 * libdw can look these up too, but a handle serves one thread, and for .debug_frame it first loads
 * every other debug section. */
#pragma once

#include "base/containers/vector.h"
#include "base/cursor.h"
#include "types/frame_rule.h"

struct cfi_section {
	const uint8_t *bytes; /* must outlive the table, and the rules that come from it */
	size_t size;
	uint64_t address;
	bool is_debug_frame;
	bool is_64_bit;
	bool swap;
};

struct cfi_function {
	uint64_t start; /* as the linker has it */
	uint32_t size;
	uint32_t entry; /* the offset of its FDE */
};

/* All zeros is an empty table. */
struct cfi_table {
	struct cfi_section section;
	VECTOR(struct cfi_function) functions; /* by start */
};

/* Skips what is damaged. False when short of memory. */
MUST_USE bool cfi_table_init(struct cfi_table *table, const struct cfi_section *section);
void cfi_table_deinit(struct cfi_table *table);

/* NULL if none covers `address`. */
const struct cfi_function *cfi_table_function(const struct cfi_table *table, uint64_t address);
MUST_USE bool cfi_table_rule(const struct cfi_table *table, uint64_t address,
			     struct frame_rule *rule);

/* The address of .eh_frame, from the bytes of its .eh_frame_hdr. */
MUST_USE bool cfi_locate_frames(const struct cfi_section *header, uint64_t *address);
