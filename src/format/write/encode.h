/* Appends raw records to an output to memory, in the host's byte order. Each is laid out for the
 * event of its origin. False means that the record would not fit its 16-bit size or is of a type
 * not listed, and nothing was appended; a lack of memory sticks in the output. */
#pragma once

#include "base/output.h"
#include "format/record.h"

/* COMM, FORK, EXIT, MMAP, MMAP2, LOST, LOST_SAMPLES, SWITCH, SWITCH_CPU_WIDE and KSYMBOL.
 * The bits of `misc` that the body implies are set: a mapping that is not `executable` is data, and
 * an MMAP2 with a build id carries it in place of device and inode. The cpumode and the flags for
 * exec and for /proc are the caller's. An `origin.id` of 0 stands for the event's first id. */
MUST_USE bool record_encode(struct output *output, const struct record *record);

/* Writes the fields of the event's sample_type; those that struct sample lacks are empty. */
MUST_USE bool sample_encode(struct output *output, const struct sample *sample);

struct sample_rewrite {
	/* Of the event as the file describes it: the sample's own, in which CALLCHAIN may be added
	 * and REGS_USER and STACK_USER may be dropped. Where they stay, they are written empty. */
	uint64_t sample_type;
	const uint64_t *callchain; /* with its WIRE_CONTEXT_ marks */
	uint32_t callchain_length;
	enum stack_end stack_end;
	uint64_t ip; /* 0 keeps it */
};

/* Copies a raw sample of `event` with another callchain, and without its registers and stack copy.
 * All other fields keep their bytes. False also if the sample is malformed. */
MUST_USE bool sample_rewrite(struct output *output, const struct event *event,
			     const struct raw_record *raw, const struct sample_rewrite *rewrite);
