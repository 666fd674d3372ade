/* Puts probes on the entries and the ends of functions, as events for the recorder.
 *
 * They are defined in tracefs. An event of the uprobe PMU would go away by itself, but the kernel
 * reads its path again from each task that inherits it, which makes the target's fork() fail. A
 * definition does nothing unless an event has it open; those of a killed run go at the next. */
#pragma once

#include "record/recorder.h"

struct probes;

/* Each of `requests` is "FUNCTION[@FILE],...", with globs. With no file, a function is looked for
 * in the command's program, or in all that the target processes have mapped. Gives `options` its
 * extra events, which last as long as `*probes`. */
MUST_USE struct error *probes_create(const char *const *requests, size_t count,
				     struct recorder_options *options, struct notices *notices,
				     struct probes **probes);
/* Call it after the recorder is gone: the kernel keeps a definition that is in use. */
void probes_destroy(struct probes *probes);
DEFINE_AUTO(probes);
