/* Lays out perf.data byte by byte, in either order, with none of the code under test. */
#pragma once

#include "base/cursor.h"
#include "base/output.h"
#include "format/recording.h"

struct hand {
	struct output bytes;
	bool big_endian;
};

#define HAND(name, big) CLEANUP(hand_deinit) struct hand name = { OUTPUT_TO_MEMORY, big }
#define NUMBERS(...)        \
	(const uint64_t[])  \
	{                   \
		__VA_ARGS__ \
	}

void hand_deinit(struct hand *hand);

/* Each digit of `layout` takes a number and gives its width. "s" is `text`, padded to 8. */
void hand_put(struct hand *hand, const char *layout, const uint64_t *numbers, const char *text);
void hand_record(struct hand *hand, uint32_t type, uint16_t misc, const char *layout,
		 const uint64_t *numbers, const char *text);
void hand_append(struct hand *hand, const struct hand *other);

#define USUAL_FIELDS (WIRE_SAMPLE_IP | WIRE_SAMPLE_TID | WIRE_SAMPLE_TIME)
#define WITH_TRAILERS (UINT64_C(1) << ATTR_SAMPLE_ID_ALL)

/* A software event with a period of 1000, numbered by its place. */
struct hand_event {
	uint64_t sample_type;
	uint64_t flags; /* of one bit each */
	uint64_t read_format;
	uint64_t id; /* 0 for none */
	uint64_t regs;
};

struct hand_file {
	struct hand_event events[3]; /* up to one without a sample_type */
	uint32_t attr_size; /* 0 for 96 */
	bool pipe;
	bool version_1;
	bool narrow_longs;
	bool killed;
	const char *hostname;
	uint32_t empty_feature; /* 0 for none; above that of the host's name */
};

/* Appends a whole file around `records`, and gives the offset of the first. */
size_t hand_file(struct hand *file, const struct hand_file *form, const struct hand *records);
struct error *open_bytes(const void *bytes, size_t size, struct recording **recording);
struct recording *hand_open(const struct hand_file *form, const struct hand *records);

/* A line for each record from the kernel that decodes, in the order of the chunks:
 * "TIME PID/TID" and then what it says. Also checks the chunks' counts, times and positions. */
void describe_records(const struct recording *recording, struct output *text);
void check_records(const struct recording *recording, const char *expected, const char *file,
		   int line);
#define assert_records(recording, expected) check_records(recording, expected, __FILE__, __LINE__)
