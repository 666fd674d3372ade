/* Opening the candidates for an object's files, and telling the right one from the others. */
#pragma once

#include "symbols/object.h"

/* The ELF file at that path, or NULL. Give it to search_keep() or to elf_file_destroy(). */
PRINTF(1, 2) struct elf_file *search_open(const char *format, ...);
/* The same, but only if it has that build id. */
PRINTF(2, 3) struct elf_file *search_open_by_id(const struct build_id *id, const char *format, ...);
/* Readies a file that is open by its own path for a long life, and gives it. Accepts NULL. */
struct elf_file *search_keep(struct symbols *symbols, struct elf_file *file);
/* The same for a file of DWARF that no process maps. While recording it is not held open. */
struct elf_file *search_keep_related(struct symbols *symbols, struct elf_file *file);

/* "ab/cdef...", as in a .build-id directory. */
struct build_id_path {
	char text[2 * BUILD_ID_MAX + 2];
};

struct build_id_path build_id_to_path(const struct build_id *id);

/* The file of that name in the entry of perf's build-id cache, or NULL. */
struct elf_file *search_cache(const struct symbols *symbols, const struct build_id *id,
			      const char *name);

/* Takes over `fd`, which may be -1 with errno set. Gives the file if it is the one that was mapped,
 * and else notes why not. Only for whoever is doing the work of `object->main.once`. */
struct elf_file *search_check_mapped(struct object *object, int fd, const char *path);

/* The debug file of `main`, which lies at `path` below the directory `root`, or NULL. */
struct elf_file *search_debug_file(const struct elf_file *main, const char *root, const char *path);

/* The debug file from debuginfod, or NULL. */
struct elf_file *object_fetched_elf(struct object *object);
/* The symbols that Fedora and others leave in a stripped file, or NULL. */
struct elf_file *object_embedded_elf(struct object *object);
