/* The files that hold DWARF, their units, and the values that point into other sections. */
#pragma once

#include "symbols/dwarf/entry.h"
#include "symbols/dwarf/lines.h"
#include "symbols/dwarf/scopes.h"
#include "symbols/elf/view.h"

enum dwarf_section {
	SECTION_INFO,
	SECTION_ABBREV,
	SECTION_LINE,
	SECTION_STR,
	SECTION_LINE_STR,
	SECTION_STR_OFFSETS,
	SECTION_ADDR,
	SECTION_RANGES,
	SECTION_RNGLISTS,
	SECTION_ARANGES,
	SECTION_COUNT,
};

struct unit_place {
	uint64_t start;
	_Atomic(struct unit *) unit; /* once it has been asked for */
};

struct dwarf_file {
	struct dwarf *dwarf;
	struct elf_file *elf;
	const struct elf_section *sections[SECTION_COUNT];
	struct once listed;
	VECTOR(struct unit_place) units;
};

/* A file that is searched for at first need. `file.elf` is owned, and NULL if none was found. */
struct related_file {
	struct once once;
	struct dwarf_file file;
};

struct dwarf {
	struct symbols *symbols;
	const char *program_path;
	/* Linkers move the code that they drop to 0, near it, or to the very top. */
	uint64_t code_start, code_end;
	struct dwarf_file main;
	struct related_file supplement; /* what dwz has moved out */
	struct related_file package; /* a .dwp */
	struct once announced_once, unannounced_once;
	struct spans announced; /* units by .debug_aranges; an owner is 1 + an index */
	struct spans unannounced;
	bool *is_announced; /* by unit */
};

/* Where a unit's part of a section starts, which is not at 0 in a .dwp. */
struct contributions {
	uint64_t offsets[SECTION_COUNT];
};

struct unit {
	struct dwarf_file *file;
	const struct unit *skeleton; /* if this is a split unit */
	uint64_t start;
	uint64_t size;
	uint64_t first_entry; /* from `start` */
	struct encoding encoding;
	uint8_t type;
	uint64_t split_id;
	uint64_t abbreviations_offset;
	uint64_t strings_base;
	uint64_t range_lists_base;
	uint64_t base_address;
	struct dwarf_entry root;

	struct once abbreviations_once, lines_once, scopes_once;
	struct abbreviations abbreviations;
	struct lines lines;
	struct scopes scopes;
	/* Set with the scopes. */
	struct unit *split;
	struct dwarf_file split_file; /* a .dwo, whose `elf` is owned */
};

/* `suffix` follows each section's name. */
void dwarf_file_init(struct dwarf_file *file, struct dwarf *dwarf, struct elf_file *elf,
		     const char *suffix);
/* Leaves `elf` alone. */
void dwarf_file_deinit(struct dwarf_file *file);

struct elf_view *dwarf_file_view(const struct dwarf_file *file, enum dwarf_section section);
/* Over `size` bytes at `offset`, or as many as there are. */
struct cursor dwarf_file_cursor(const struct dwarf_file *file, enum dwarf_section section,
				uint64_t offset, uint64_t size);

size_t dwarf_file_count_units(struct dwarf_file *file);
/* NULL if it is damaged. `index` is below that count. */
struct unit *dwarf_file_unit(struct dwarf_file *file, size_t index);

/* Reads a unit's header and root entry. `skeleton` may be NULL. NULL if it is damaged. */
struct unit *unit_create(struct dwarf_file *file, const struct contributions *where,
			 const struct unit *skeleton);
/* Accepts NULL. */
void unit_destroy(struct unit *unit);

/* Over the whole unit, standing `offset` bytes into it. */
struct cursor unit_cursor(const struct unit *unit, uint64_t offset);
const struct abbreviations *unit_abbreviations(struct unit *unit);

/* These accept a NULL value, and fail. */
const char *unit_string(const struct unit *unit, const struct dwarf_value *value);
MUST_USE bool unit_address(const struct unit *unit, const struct dwarf_value *value,
			   uint64_t *address);
/* The unit that holds the entry referred to, and the entry's offset in it. */
struct unit *unit_reference(struct unit *unit, const struct dwarf_value *value, uint64_t *offset);

static inline bool dwarf_is_code(const struct dwarf *dwarf, uint64_t start, uint64_t end)
{
	return start >= dwarf->code_start && start < dwarf->code_end && start < end;
}
