/* Rules for the stubs of the procedure linkage table. Only bfd writes them, and only for x86. */
#pragma once

#include "symbols/elf/file.h"
#include "types/frame_rule.h"

/* False unless `offset` lies in such a stub. */
MUST_USE bool plt_find_rule(struct elf_file *file, uint64_t offset, struct frame_rule *rule);
