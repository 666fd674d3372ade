/* Lines and inline frames from DWARF 2 to 5. Each unit is read at its first lookup, into sorted
 * tables. Threads load different units at once, and look up without a lock. What is damaged gives
 * no answer.
 *
 * libdw allows one thread for each file and expands every section: the lines of libpython and libc
 * take it 0.16 s, most of a whole report. Debian 12's also reads neither zstd sections nor .dwp
 * files, and it opens the files that a unit names without the checks of search.h. */
#pragma once

#include "symbols/code.h"
#include "symbols/elf/file.h"

struct dwarf;

/* `file` must outlive it. Split units are looked for beside `program_path`. NULL when short of
 * memory. */
struct dwarf *dwarf_create(struct symbols *symbols, struct elf_file *file,
			   const char *program_path);
/* Accepts NULL. */
void dwarf_destroy(struct dwarf *dwarf);

/* Does the work that all lookups share. */
void dwarf_prepare(struct dwarf *dwarf);

/* As location_line(), location_source() and location_source_file(), but by link address and with
 * mangled names. */
MUST_USE bool dwarf_line(struct dwarf *dwarf, uint64_t address, struct source_frame *frame);
size_t dwarf_source(struct dwarf *dwarf, uint64_t address,
		    struct source_frame frames[SOURCE_FRAMES_MAX]);
MUST_USE bool dwarf_source_file(struct dwarf *dwarf, uint64_t address, const char *file,
				struct source_file *details);
