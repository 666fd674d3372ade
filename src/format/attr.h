/* An event's attributes, in a form that depends on neither the host's headers nor its bit order. */
#pragma once

#include "base/compiler.h"

/* Bit numbers in `event_attr.flags`, as a little-endian kernel has them. */
enum attr_flag {
	ATTR_DISABLED = 0,
	ATTR_INHERIT = 1,
	ATTR_PINNED = 2,
	ATTR_EXCLUSIVE = 3,
	ATTR_EXCLUDE_USER = 4,
	ATTR_EXCLUDE_KERNEL = 5,
	ATTR_EXCLUDE_HV = 6,
	ATTR_EXCLUDE_IDLE = 7,
	ATTR_MMAP = 8,
	ATTR_COMM = 9,
	ATTR_FREQ = 10,
	ATTR_INHERIT_STAT = 11,
	ATTR_ENABLE_ON_EXEC = 12,
	ATTR_TASK = 13,
	ATTR_WATERMARK = 14,
	/* 15 and 16 are `precise_ip`. */
	ATTR_MMAP_DATA = 17,
	ATTR_SAMPLE_ID_ALL = 18,
	ATTR_EXCLUDE_HOST = 19,
	ATTR_EXCLUDE_GUEST = 20,
	ATTR_EXCLUDE_CALLCHAIN_KERNEL = 21,
	ATTR_EXCLUDE_CALLCHAIN_USER = 22,
	ATTR_MMAP2 = 23,
	ATTR_COMM_EXEC = 24,
	ATTR_USE_CLOCKID = 25,
	ATTR_CONTEXT_SWITCH = 26,
	ATTR_WRITE_BACKWARD = 27,
	ATTR_NAMESPACES = 28,
	ATTR_KSYMBOL = 29,
	ATTR_BPF_EVENT = 30,
	ATTR_AUX_OUTPUT = 31,
	ATTR_CGROUP = 32,
	ATTR_TEXT_POKE = 33,
	ATTR_BUILD_ID = 34,
	ATTR_INHERIT_THREAD = 35,
	ATTR_REMOVE_ON_EXEC = 36,
	ATTR_SIGTRAP = 37,
	ATTR_DEFER_CALLCHAIN = 38,
	ATTR_DEFER_OUTPUT = 39,
};

/* The fields are those of perf_event_open(2). */
struct event_attr {
	uint32_t type;
	uint64_t config;
	uint64_t sample_period; /* the frequency, with ATTR_FREQ */
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t flags;
	uint8_t precise_ip;
	uint32_t wakeup; /* events, or bytes with ATTR_WATERMARK */
	uint32_t bp_type;
	uint64_t config1;
	uint64_t config2;
	uint64_t branch_sample_type;
	uint64_t sample_regs_user;
	uint32_t sample_stack_user;
	int32_t clockid;
	uint64_t sample_regs_intr;
	uint32_t aux_watermark;
	uint16_t sample_max_stack;
	uint32_t aux_sample_size;
	uint64_t sig_data;
	uint64_t config3;
};

enum {
	ATTR_WIRE_MAX = 136
};

static inline bool attr_has(const struct event_attr *attr, enum attr_flag flag)
{
	return attr->flags >> flag & 1;
}

static inline void attr_set(struct event_attr *attr, enum attr_flag flag, bool value)
{
	attr->flags = (attr->flags & ~(UINT64_C(1) << flag)) | (uint64_t)value << flag;
}

/* Whether it is one of the two clocks, whose unit is the nanosecond. */
bool attr_counts_time(const struct event_attr *attr);
/* Whether it is a clock or cycles, so that its samples follow the CPU time. */
bool attr_measures_time(const struct event_attr *attr);

/* The name that perf gives an event of which it has only the attr. */
struct event_name {
	char text[64];
};
struct event_name attr_name(const struct event_attr *attr);

/* The smallest size that kernels know and that holds what is set. */
uint32_t attr_wire_size(const struct event_attr *attr);
/* As the host's kernel takes it. `size` is at least attr_wire_size() and at most ATTR_WIRE_MAX. */
void attr_encode(const struct event_attr *attr, void *wire, uint32_t size);
/* From any size: missing fields are zero, and unknown ones are dropped. */
void attr_decode(struct event_attr *attr, const void *wire, size_t size, bool swap);

/* The type of the PMU that a hardware or cache event names in the upper half of `config`, or 0. */
uint32_t attr_extended_type(const struct event_attr *attr);
