/* The field numbers of pprof's profile.proto, and the little of protocol buffers that it takes.
 * Fields from 1000 up are our own. Other readers skip them, and files store them: only add. */
#pragma once

#include "base/formats/proto.h"
#include "base/output.h"

enum {
	PPROF_SAMPLE_TYPE = 1,
	PPROF_SAMPLE = 2,
	PPROF_MAPPING = 3,
	PPROF_LOCATION = 4,
	PPROF_FUNCTION = 5,
	PPROF_STRING = 6,
	PPROF_DURATION = 10,
	PPROF_PERIOD_TYPE = 11,
	PPROF_PERIOD = 12,
	PPROF_COMMENT = 13,
	PPROF_DEFAULT_TYPE = 14,
	PPROF_LOST_SAMPLES = 1000,
	PPROF_THROTTLES = 1001,
	PPROF_INFERRED_EXECS = 1002,
	PPROF_DOUBTFUL_EXECS = 1003,
	PPROF_STACK_COPY_SIZE = 1004,
	PPROF_THINNED_SAMPLES = 1005,
};

enum {
	PPROF_TYPE_NAME = 1,
	PPROF_TYPE_UNIT = 2,
};

enum {
	PPROF_SAMPLE_LOCATIONS = 1,
	PPROF_SAMPLE_VALUES = 2,
	PPROF_SAMPLE_LABEL = 3,
	PPROF_SAMPLE_STACK_END = 1000,
};

enum {
	PPROF_LABEL_KEY = 1,
	PPROF_LABEL_TEXT = 2,
	PPROF_LABEL_NUMBER = 3,
};

/* Of a mapping, a location and a function alike. */
enum {
	PPROF_ID = 1
};

enum {
	PPROF_MAPPING_START = 2,
	PPROF_MAPPING_LIMIT = 3,
	PPROF_MAPPING_OFFSET = 4,
	PPROF_MAPPING_PATH = 5,
	PPROF_MAPPING_BUILD_ID = 6,
	PPROF_MAPPING_HAS_FUNCTIONS = 7,
	PPROF_MAPPING_HAS_INLINES = 10,
	PPROF_MAPPING_NAME = 1000,
	PPROF_MAPPING_KIND = 1001, /* enum code_kind, plus one */
	PPROF_MAPPING_DOUBT_CAUSE = 1002,
	PPROF_MAPPING_DOUBT_REMEDY = 1003,
};

enum {
	PPROF_LOCATION_MAPPING = 2,
	PPROF_LOCATION_ADDRESS = 3,
	PPROF_LOCATION_LINE = 4,
};

enum {
	PPROF_LINE_FUNCTION = 1,
	PPROF_LINE_NUMBER = 2,
};

enum {
	PPROF_FUNCTION_NAME = 2,
	PPROF_FUNCTION_LINKAGE_NAME = 3,
	PPROF_FUNCTION_FILE = 4,
	PPROF_FUNCTION_DECLARED_LINE = 5,
	PPROF_FUNCTION_UNNAMED = 1000, /* its name only stands in for a symbol */
	PPROF_FUNCTION_PLAIN_NAME, /* if detail was added to its name */
	PPROF_FUNCTION_ALIASES,
	PPROF_FUNCTION_DECLARED_FILE,
	PPROF_FUNCTION_START,
};

/* Labels' keys. */
#define PPROF_KEY_HOST "host"
#define PPROF_KEY_CORE_TYPE "core_type"
#define PPROF_KEY_PROCESS "process"
#define PPROF_KEY_IMAGE "image"
#define PPROF_KEY_THREAD "thread"
#define PPROF_KEY_PID "pid"
#define PPROF_KEY_TID "tid"
#define PPROF_KEY_ACTIVITY "activity"

/* The column before an event's counts its samples: it has this name, or "EVENT_" and this. */
#define PPROF_SAMPLES "samples"

/* The numbers in a small message, by field. One that is absent is zero. */
struct proto_numbers {
	uint64_t standard[12];
	uint64_t own[5];
};

MUST_USE bool proto_read_numbers(struct cursor message, struct proto_numbers *numbers);

static inline uint64_t proto_number(const struct proto_numbers *numbers, uint32_t field)
{
	return field < 1000 ? numbers->standard[field] : numbers->own[field - 1000];
}

/* Leaves out zero, which is the default. */
void proto_put_number(struct output *output, uint32_t field, uint64_t value);
/* Moves what was gathered in `message`, and any failure of it, into `output`. */
void proto_put_message(struct output *output, uint32_t field, struct output *message);
