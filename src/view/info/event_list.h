/* A recording's events, one a line, in the text of `perf evlist`. */
#pragma once

#include "base/output.h"
#include "format/schema.h"

enum event_list_detail {
	EVENT_LIST_NAMES,
	EVENT_LIST_RATES,
	EVENT_LIST_ATTRS,
	EVENT_LIST_GROUPS, /* one line a group */
};

void event_list_print(const struct schema *schema, enum event_list_detail detail,
		      struct output *output);
