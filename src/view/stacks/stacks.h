/* Prints what every thread of a process is doing. docs/hangs.md has the keys of the JSON. */
#pragma once

#include "analysis/live/thread_dump.h"

void thread_dump_print(const struct thread_dump *dump, struct output *output);
void thread_dump_print_json(const struct thread_dump *dump, struct output *output);
