/* PART_RECORDER: how a recording was made, and what the recorder could not do.
 * docs/internals/formats.md has the bytes. */
#pragma once

#include "base/output.h"
#include "format/recording.h"

enum {
	RECORDER_PART_VERSION = 1
};

/* Files store these numbers: add only at the end. */
enum recorder_trait {
	RECORDER_OFF_CPU = 1 << 0,
	RECORDER_NO_WAIT_STACKS = 1 << 1, /* the user might sample no context switches */
	RECORDER_NO_KERNEL = 1 << 2, /* the user might not sample the kernel */
	RECORDER_ATTACHED = 1 << 3, /* some tasks ran before the start */
	RECORDER_NO_ARGUMENTS = 1 << 4,
	RECORDER_WAKERS = 1 << 5, /* wake-ups were traced, though there may have been none */
};

struct recorder_part {
	uint32_t traits; /* of enum recorder_trait */
	uint32_t stack_copy; /* bytes, or 0 if stacks were not copied */
	/* When the sampling began and ended, on the records' clock. 0 if unknown, as the end is in
	 * a recording that was cut short. */
	uint64_t start_time;
	uint64_t end_time;
	uint32_t denied_processes; /* that could not be sampled or read */
	/* One more than the command's exit status, as a shell would say it. 0 if there was no
	 * command, or if it did not end by itself. */
	uint32_t ending;
	int32_t pid; /* the recorder's own; 0 if unknown, or if that process does other work too */
};

/* Whether its callchains were unwound from copies of the stack while it was made. */
bool recorder_unwound_stacks(const struct recording *recording);

void recorder_part_encode(const struct recorder_part *part, struct output *output);
/* False, with all zeros, if `stored` is NULL, of another version, or damaged. */
bool recorder_part_decode(const struct part *stored, struct recorder_part *part);
