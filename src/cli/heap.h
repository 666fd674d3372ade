/* Tunes malloc for reading a recording. That is the process's state, so the library leaves it. */
#pragma once

/* Puts the heap in huge pages, and has it keep what is freed. In a virtual machine, page faults
 * otherwise take a fifth of a report's time. `threads` is 0 for one on each CPU. */
void heap_prepare_for_reading(unsigned threads);
