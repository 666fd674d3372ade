/* A program whose DWARF says what the tests need to find again:
 *
 *	BUILT_TEXT + 0x00	outer(), at /demo/main.cc:10
 *	BUILT_TEXT + 0x10	helper(), at /demo/lib/helper.h:3, inlined at main.cc:12
 *	BUILT_TEXT + 0x18	outer(), at main.cc:13, up to 0x20
 */
#pragma once

#include "support/elf_builder.h"

/* `compression` is that of .debug_info: 0, ELFCOMPRESS_ZLIB, or 2 for zstd. */
const char *built_with_dwarf(struct elf_builder builder, const char *name, unsigned version,
			     unsigned compression);
