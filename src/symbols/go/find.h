/* Finds Go's table in an ELF file, however it was linked. */
#pragma once

#include "runtime/go/table.h"
#include "symbols/elf/file.h"

/* NULL if there is none, as also if `file` is NULL. Free it with free(), before the file. */
struct go_table *go_find_table(struct elf_file *file);

/* Reads the file by its link addresses. */
struct memory_reader go_program_reader(struct elf_file *file);
