/* The numbers of perf.data's header and feature sections, and of what we add to them. */
#pragma once

#include "base/compiler.h"

#define CONTAINER_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2", in the writer's byte order */
#define CONTAINER_MAGIC_1 "PERFFILE" /* the same bytes in either order */

enum {
	CONTAINER_PIPE_HEADER_SIZE = 16,
	CONTAINER_OLD_HEADER_SIZE = 72, /* before there were features */
	CONTAINER_HEADER_SIZE = 104,
	CONTAINER_SECTION_SIZE = 16,
	CONTAINER_SMALLEST_ATTR = 64,
	CONTAINER_TEXT_ALIGNMENT = 64,
	CONTAINER_BUILD_ID_FIELD = 24,
	CONTAINER_CLOCK_DATA_VERSION = 1,
	CONTAINER_UPDATE_NAME = 2, /* the kind of EVENT_UPDATE that names an event */
};

enum feature_id {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NR_CPUS = 7,
	FEATURE_CPU_DESCRIPTION = 8,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_DESCRIPTIONS = 12,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_GROUPS = 17,
	FEATURE_AUXTRACE = 18,
	FEATURE_DIRECTORY = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_LAST_OF_PERF = 31,
	FEATURE_SIMPLEPERF_FIRST = 128,
	FEATURE_SIMPLEPERF_FILES = 128,
	FEATURE_SIMPLEPERF_META = 129,
	FEATURE_SIMPLEPERF_PROTO_FILES = 132,
	FEATURE_SIMPLEPERF_LAST = 134,
	FEATURE_PARTS = 240, /* ours. Only version 1 has it among the features of a file. */
	FEATURE_COUNT = 256,
};

/* Each has 8 bytes. docs/internals/formats.md has the layouts. */
#define PARTS_MAGIC "PERFLINE"
#define EARLY_FEATURES_MAGIC "PLEARLY2" /* says too that our section follows the features */
#define EARLY_FEATURES_MAGIC_1 "PLEARLY1"

enum {
	MAGIC_SIZE = 8,
	PARTS_VERSION = 2,
};
