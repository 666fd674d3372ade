/* Turns what is known of a recording into feature sections. For this folder only. */
#pragma once

#include "base/output.h"
#include "format/container.h"
#include "format/recording.h"

/* The most that one compressed record holds. */
#define FRAME_CONTENT_MAX (256 * KIB)

struct section {
	bool present;
	size_t start;
	size_t size;
};

struct sections {
	struct output bytes;
	struct section by_id[FEATURE_COUNT];
};

/* Replaces what `sections` held. Start its `bytes` as OUTPUT_TO_MEMORY. */
MUST_USE struct error *sections_encode(struct sections *sections, const struct schema *schema,
				       const struct recording_header *header, int compression);

/* Adds one more part to our section. */
MUST_USE struct error *sections_add_part(struct sections *sections, const struct part *part);

static inline const char *section_bytes(const struct sections *sections, size_t id)
{
	return sections->bytes.bytes + sections->by_id[id].start;
}

/* One size for all events, as small as can be: perf refuses one that is larger than its own. */
uint32_t common_attr_size(const struct schema *schema);
void put_attr(struct output *output, const struct event_attr *attr, uint32_t size);
