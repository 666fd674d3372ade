/* Names for the stubs that call into other objects, such as "malloc@plt". */
#pragma once

#include "symbols/elf/file.h"
#include "symbols/names/table.h"

/* The section of stubs that holds that file offset, or NULL. */
const struct elf_section *elf_plt_section(const struct elf_file *file, uint64_t offset);

/* Adds each stub at its file offset, under a name that needs no demangling. `functions` names the
 * targets that lie in the file itself. False when short of memory. */
MUST_USE bool elf_plt_fill(struct elf_file *file, const struct symbol_table *functions,
			   struct texts *texts, struct symbol_table *stubs);
