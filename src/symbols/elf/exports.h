/* Finds single symbols of a file by name, for those who read a process's variables. */
#pragma once

#include "symbols/elf/file.h"

/* The link address of a symbol that the file exports. With a GNU hash table, which nearly all have,
 * it takes a few small reads and keeps nothing. */
MUST_USE bool elf_find_export(struct elf_file *file, const char *name, uint64_t *address);
