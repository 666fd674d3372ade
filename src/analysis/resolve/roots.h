/* Knows the start of a thread or a fiber in code that has no tables to mark it: musl's callers of
 * main and of a thread's function, and the trampolines of fiber libraries. */
#pragma once

#include "symbols/symbols.h"
#include "unwind/walker.h"

/* For the return address at `offset`, which no table covers. `code` lies around it. */
enum code_presence classify_return(const struct machine *machine, struct object *object,
				   uint64_t offset, const struct code_window *code);
