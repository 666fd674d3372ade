/* A section whose pages are read as they are asked for, so that one unit of a gigabyte of debug
 * information costs only itself. A compressed section is expanded whole. Safe on any thread. */
#pragma once

#include "symbols/elf/file.h"
#include "symbols/once.h"

struct elf_view {
	struct once once;
	struct elf_file *file;
	uint64_t file_offset;
	uint8_t *bytes; /* `size` of them and a NUL */
	size_t size;
	atomic_bool *present; /* by page; NULL if all are */
	pthread_mutex_t reading;
};

/* NULL if `section` is, or cannot be read. The others accept NULL, and then give it. */
struct elf_view *elf_file_view(struct elf_file *file, const struct elf_section *section);
/* NULL unless all the bytes lie in the section. They live as long as the file. */
const uint8_t *elf_view_bytes(struct elf_view *view, uint64_t offset, uint64_t size);
const char *elf_view_string(struct elf_view *view, uint64_t offset);

void elf_view_deinit(struct elf_view *view);
