/* The numbers of the kernel's interface and of perf.data. Installed headers lack the newer ones. */
#pragma once

#include "base/compiler.h"

struct wire_record_header {
	uint32_t type;
	uint16_t misc;
	uint16_t size;
};

enum wire_record_type {
	WIRE_RECORD_MMAP = 1,
	WIRE_RECORD_LOST = 2,
	WIRE_RECORD_COMM = 3,
	WIRE_RECORD_EXIT = 4,
	WIRE_RECORD_THROTTLE = 5,
	WIRE_RECORD_UNTHROTTLE = 6,
	WIRE_RECORD_FORK = 7,
	WIRE_RECORD_READ = 8,
	WIRE_RECORD_SAMPLE = 9,
	WIRE_RECORD_MMAP2 = 10,
	WIRE_RECORD_AUX = 11,
	WIRE_RECORD_ITRACE_START = 12,
	WIRE_RECORD_LOST_SAMPLES = 13,
	WIRE_RECORD_SWITCH = 14,
	WIRE_RECORD_SWITCH_CPU_WIDE = 15,
	WIRE_RECORD_NAMESPACES = 16,
	WIRE_RECORD_KSYMBOL = 17,
	WIRE_RECORD_BPF_EVENT = 18,
	WIRE_RECORD_CGROUP = 19,
	WIRE_RECORD_TEXT_POKE = 20,
	WIRE_RECORD_AUX_OUTPUT_HW_ID = 21,
	WIRE_RECORD_CALLCHAIN_DEFERRED = 22,
	/* From here on a tool wrote the record, and it has no origin. */
	WIRE_RECORD_FIRST_OF_TOOLS = 64,
	WIRE_RECORD_ATTR = 64,
	WIRE_RECORD_EVENT_TYPE = 65,
	WIRE_RECORD_TRACING_DATA = 66,
	WIRE_RECORD_BUILD_ID = 67,
	WIRE_RECORD_FINISHED_ROUND = 68,
	WIRE_RECORD_AUXTRACE_INFO = 70,
	WIRE_RECORD_AUXTRACE = 71,
	WIRE_RECORD_EVENT_UPDATE = 78,
	WIRE_RECORD_FEATURE = 80,
	WIRE_RECORD_COMPRESSED = 81,
	WIRE_RECORD_COMPRESSED2 = 83,
	/* simpleperf's own. Their misc field is the upper half of their size. */
	WIRE_RECORD_SIMPLEPERF_FIRST = 32769,
	WIRE_RECORD_SIMPLEPERF_SPLIT = 32772,
	WIRE_RECORD_SIMPLEPERF_SPLIT_END = 32773,
	WIRE_RECORD_SIMPLEPERF_EVENT_ID = 32774,
	WIRE_RECORD_SIMPLEPERF_TRACING_DATA = 32777,
	WIRE_RECORD_SIMPLEPERF_LAST = 32778,
};

enum wire_misc {
	WIRE_MISC_CPUMODE_MASK = 7,
	WIRE_MISC_KERNEL = 1,
	WIRE_MISC_USER = 2,
	WIRE_MISC_HYPERVISOR = 3,
	WIRE_MISC_GUEST_KERNEL = 4,
	WIRE_MISC_GUEST_USER = 5,
	WIRE_MISC_MMAP_DATA = 1 << 13,
	WIRE_MISC_COMM_EXEC = 1 << 13,
	WIRE_MISC_FORK_FROM_PROC = 1 << 13,
	WIRE_MISC_SWITCH_OUT = 1 << 13,
	WIRE_MISC_EXACT_IP = 1 << 14,
	WIRE_MISC_SWITCH_PREEMPTED = 1 << 14,
	WIRE_MISC_MMAP_BUILD_ID = 1 << 14,
	WIRE_MISC_BUILD_ID_SIZE = 1 << 15,
	WIRE_MISC_LOST_BY_FILTER = 1 << 15,
	/* Ours, on a record that is no sample: it was made from /proc, after a loss. */
	WIRE_MISC_AFTER_LOSS = 1 << 8,
	/* Ours, on a sample: its thread was asleep or stopped, and was read from outside. */
	WIRE_MISC_STILL = 1 << 6,
	WIRE_MISC_INFERRED = 1 << 7, /* the frame pointer of such a one was found by a scan */
	WIRE_MISC_STOPPED = 1 << 5, /* a signal or a tracer had stopped such a one */
	/* Ours: an enum stack_end, in bits that the kernel leaves free. */
	WIRE_MISC_STACK_END_SHIFT = 8,
	WIRE_MISC_STACK_END_MASK = 15 << 8,
};

enum wire_sample_field {
	WIRE_SAMPLE_IP = 1 << 0,
	WIRE_SAMPLE_TID = 1 << 1,
	WIRE_SAMPLE_TIME = 1 << 2,
	WIRE_SAMPLE_ADDR = 1 << 3,
	WIRE_SAMPLE_READ = 1 << 4,
	WIRE_SAMPLE_CALLCHAIN = 1 << 5,
	WIRE_SAMPLE_ID = 1 << 6,
	WIRE_SAMPLE_CPU = 1 << 7,
	WIRE_SAMPLE_PERIOD = 1 << 8,
	WIRE_SAMPLE_STREAM_ID = 1 << 9,
	WIRE_SAMPLE_RAW = 1 << 10,
	WIRE_SAMPLE_BRANCH_STACK = 1 << 11,
	WIRE_SAMPLE_REGS_USER = 1 << 12,
	WIRE_SAMPLE_STACK_USER = 1 << 13,
	WIRE_SAMPLE_WEIGHT = 1 << 14,
	WIRE_SAMPLE_DATA_SRC = 1 << 15,
	WIRE_SAMPLE_IDENTIFIER = 1 << 16,
	WIRE_SAMPLE_TRANSACTION = 1 << 17,
	WIRE_SAMPLE_REGS_INTR = 1 << 18,
	WIRE_SAMPLE_PHYS_ADDR = 1 << 19,
	WIRE_SAMPLE_AUX = 1 << 20,
	WIRE_SAMPLE_CGROUP = 1 << 21,
	WIRE_SAMPLE_DATA_PAGE_SIZE = 1 << 22,
	WIRE_SAMPLE_CODE_PAGE_SIZE = 1 << 23,
	WIRE_SAMPLE_WEIGHT_STRUCT = 1 << 24,
};

enum wire_event_type {
	WIRE_TYPE_HARDWARE = 0,
	WIRE_TYPE_SOFTWARE = 1,
	WIRE_TYPE_TRACEPOINT = 2,
	WIRE_TYPE_HW_CACHE = 3,
	WIRE_TYPE_RAW = 4,
	WIRE_TYPE_BREAKPOINT = 5,
};

enum wire_software_event {
	WIRE_SOFTWARE_CPU_CLOCK = 0,
	WIRE_SOFTWARE_TASK_CLOCK = 1,
	WIRE_SOFTWARE_CONTEXT_SWITCHES = 3,
	WIRE_SOFTWARE_DUMMY = 9,
};

enum {
	WIRE_BRANCH_CALL_STACK = 1 << 11,
	WIRE_BRANCH_HW_INDEX = 1 << 17,
	WIRE_BRANCH_COUNTERS = 1 << 19,
};

enum wire_read_field {
	WIRE_READ_TIME_ENABLED = 1 << 0,
	WIRE_READ_TIME_RUNNING = 1 << 1,
	WIRE_READ_ID = 1 << 2,
	WIRE_READ_GROUP = 1 << 3,
	WIRE_READ_LOST = 1 << 4,
};

enum {
	WIRE_RECORD_MAX = 65528, /* the largest aligned size */
	WIRE_PROT_EXEC = 4,
};

/* A callchain entry from WIRE_CONTEXT_FIRST up is no address: it says whose the next ones are. */
#define WIRE_CONTEXT_FIRST ((uint64_t)-4095)
#define WIRE_CONTEXT_HYPERVISOR ((uint64_t)-32)
#define WIRE_CONTEXT_KERNEL ((uint64_t)-128)
#define WIRE_CONTEXT_USER ((uint64_t)-512)
#define WIRE_CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define WIRE_CONTEXT_GUEST ((uint64_t)-2048)
#define WIRE_CONTEXT_GUEST_KERNEL ((uint64_t)-2176)
#define WIRE_CONTEXT_GUEST_USER ((uint64_t)-2560)

/* In the protection of a mapping: its file stands for JIT code, and lists it by address. */
#define WIRE_PROT_SIMPLEPERF_JIT 0x4000
