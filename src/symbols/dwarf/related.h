/* The other files that a program's DWARF may be spread over: dwz's supplement, which several
 * programs share, and the .dwo files or the .dwp of -gsplit-dwarf. */
#pragma once

#include "symbols/dwarf/unit.h"

/* It has no sections if it is missing, or has another id than the one asked for. */
struct dwarf_file *dwarf_supplement(struct dwarf *dwarf);

/* Sets `skeleton->split`, if it has one and that can be found. */
void unit_find_split(struct unit *skeleton);
