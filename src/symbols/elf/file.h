/* An ELF file whose headers have been read. Its contents are read by pread and never mapped, so a
 * file that shrinks or is overwritten gives no data instead of a signal. Safe on any thread. */
#pragma once

#include <elf.h>

#include "base/cleanup.h"
#include "base/containers/arena.h"
#include "base/error.h"
#include "symbols/elf/storage.h"
#include "types/architecture.h"
#include "types/build_id.h"

struct elf_section {
	const char *name;
	uint32_t type;
	uint32_t link;
	uint64_t flags;
	uint64_t address;
	uint64_t offset;
	uint64_t size; /* in the file: compressed, if the section is */
	uint64_t entry_size;
};

struct elf_segment {
	uint32_t type;
	uint32_t flags;
	uint64_t offset;
	uint64_t address;
	uint64_t file_size;
	uint64_t memory_size;
};

/* Constant once open. */
struct elf_file {
	const char *path; /* to show */
	enum architecture architecture;
	uint16_t type; /* ET_DYN and the like */
	uint16_t machine;
	bool is_64_bit;
	bool swap; /* for a cursor: its byte order is not the host's */
	uint64_t entry;
	uint64_t size;
	int64_t modified; /* seconds since 1970; 0 if unknown */
	struct build_id build_id;
	const struct elf_section *sections; /* by index */
	size_t section_count;
	const struct elf_segment *segments;
	size_t segment_count;
	struct storage storage;
	struct elf_view *views; /* by section */
	struct arena arena;
};

/* Both take over the descriptor or the allocated bytes. NULL if it is no ELF file. */
struct elf_file *elf_file_from_fd(int fd, const char *path);
struct elf_file *elf_file_from_memory(void *bytes, size_t size, const char *path);
/* Accepts NULL. */
void elf_file_destroy(struct elf_file *file);
DEFINE_AUTO(elf_file);

/* The GNU build id among ELF notes, and where its bytes lie in them. Size 0 if there is none. */
struct build_id elf_notes_build_id(const void *notes, size_t size, bool swap, size_t *offset);

/* These live as long as the file, and are followed by a NUL. */
struct elf_bytes {
	const uint8_t *bytes;
	size_t size;
};

/* The first section of that name that has contents, or NULL. Finds .zdebug_x for .debug_x. */
const struct elf_section *elf_file_section(const struct elf_file *file, const char *name);
/* The first segment of that type, or NULL. */
const struct elf_segment *elf_file_segment(const struct elf_file *file, uint32_t type);

/* A section's contents, uncompressed, read once and kept. Empty if `section` is NULL or cannot be
 * read. */
struct elf_bytes elf_file_contents(struct elf_file *file, const struct elf_section *section);
/* Any bytes of the file, as for tables that only a segment tells of. */
MUST_USE bool elf_file_read(struct elf_file *file, uint64_t offset, void *bytes, size_t size);

/* By the loadable segments. Ask an object's main file: a debug file's offsets are its own. */
MUST_USE bool elf_file_offset_to_address(const struct elf_file *file, uint64_t offset,
					 uint64_t *address);
MUST_USE bool elf_file_address_to_offset(const struct elf_file *file, uint64_t address,
					 uint64_t *offset);
