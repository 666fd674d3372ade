/* The two kinds of entry: an FDE describes a function, and a CIE what several FDEs share. */
#pragma once

#include "symbols/cfi/table.h"

struct cie {
	uint64_t code_alignment;
	int64_t data_alignment;
	uint64_t return_register;
	uint8_t pointer_encoding;
	bool has_augmentation_data;
	bool is_signal_frame;
	struct cursor instructions;
};

struct fde {
	uint64_t start;
	uint64_t size;
	struct cursor instructions;
};

struct cfi_entry {
	bool is_cie;
	uint64_t cie_offset; /* of an FDE */
	struct cursor body; /* what follows the id */
};

/* Steps over one entry of a cursor over the whole section. False at the end, or at damage. */
MUST_USE bool cfi_next_entry(const struct cfi_section *section, struct cursor *cursor,
			     struct cfi_entry *entry);
MUST_USE bool cfi_entry_at(const struct cfi_section *section, uint64_t offset,
			   struct cfi_entry *entry);
MUST_USE bool cie_parse(const struct cfi_section *section, uint64_t offset, struct cie *cie);
MUST_USE bool fde_parse(const struct cfi_section *section, const struct cie *cie,
			struct cursor body, struct fde *fde);

/* Reads a pointer in one of the DW_EH_PE encodings. The cursor must lie within the section. */
uint64_t cfi_read_pointer(const struct cfi_section *section, struct cursor *cursor,
			  uint8_t encoding);

/* Runs the instructions of both up to `address`. */
MUST_USE bool cfi_run_program(const struct cfi_section *section, const struct cie *cie,
			      const struct fde *fde, uint64_t address, struct frame_rule *rule);
