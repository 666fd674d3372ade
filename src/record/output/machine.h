/* Fills in what a recording's header says of the machine on which it was made. */
#pragma once

#include "format/recording.h"
#include "record/target/scope.h"

/* Fills in the texts and the numbers of CPUs. The texts are put into `arena`. */
MUST_USE struct error *machine_describe(const struct scope *scope, struct arena *arena,
					struct recording_header *header);

/* Appends the mappings of the kernel and its modules, laid out for `event`. */
MUST_USE struct error *machine_encode_kernel(const struct scope *scope, const struct event *event,
					     struct output *output, struct notices *notices);
