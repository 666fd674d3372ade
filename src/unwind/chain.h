/* Goes on from a walk that was cut short, with the frames that the kernel found by frame pointers.
 * The kernel follows those onto other stacks, which no copy holds. Its frames are believed only in
 * code that is known to keep frame pointers, as Go's does. */
#pragma once

#include "unwind/walker.h"

/* `chain` is the user's part of the sample's callchain, starting with the ip. Frames that come from
 * it have no stack pointer. `*added` is set if there are any. False when short of memory. */
MUST_USE bool walker_follow_chain(const struct walker *walker, const struct registers *registers,
				  const uint64_t *chain, size_t length, struct frame_list *frames,
				  enum stack_end *end, bool *added);
