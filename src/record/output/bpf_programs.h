/* The kernel tells of a BPF program only as it is loaded. This tells of those that came before. */
#pragma once

#include "base/output.h"
#include "format/schema.h"

/* Appends a KSYMBOL record for each function of each compiled program. Without CAP_SYS_ADMIN, or
 * before Linux 5.0, there are none. */
MUST_USE struct error *bpf_programs_encode(const struct event *event, struct output *output);
