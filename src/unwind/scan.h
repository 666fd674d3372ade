/* Finds the frame pointer of a thread of which only the stack pointer and the ip are known.
 *
 * A walk gets that far only through frames that have left the register alone, so it points at a
 * frame record in the copy. The stack also holds the records of calls that have long returned, so
 * each candidate is held against the calls in the code. In doubt, none is taken. Where a function
 * has no tables, its return address is looked for first, under the same checks. */
#pragma once

#include "unwind/walker.h"

/* An object's code, beyond what a walk needs. The context is that of the walker's code_source. */
struct code_reader {
	/* The function around an address, as far as the unwind tables or the symbols tell. */
	bool (*bounds)(void *context, uint64_t address, uint64_t *start, uint64_t *size);
	bool (*read)(void *context, uint64_t address, void *bytes, size_t size);
};

/* Takes what walker_run() gave for `registers`. If that walk ended for want of the frame pointer
 * and one is found, it is put into `registers`, the walk is replaced, and `*is_inferred` is set.
 * False when short of memory. */
MUST_USE bool walker_scan_for_frame_pointer(const struct walker *walker,
					    const struct code_reader *code,
					    struct registers *registers, struct frame_list *frames,
					    enum stack_end *end, bool *is_inferred);
