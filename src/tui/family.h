/* Who started whom, for the processes that a profile's labels name. All zeros is an empty family.
 */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/map.h"
#include "timeline/timeline.h"

struct relative {
	uint32_t process; /* as in a label */
	uint32_t parent; /* likewise, or PROFILE_NONE */
	int32_t pid;
	uint64_t start;
	const char *name;
};

struct family {
	struct map members; /* of struct relative, by process */
	struct arena arena;
};

void family_deinit(struct family *family);

/* Copies it, unless the process is known already. */
MUST_USE struct error *family_add(struct family *family, struct relative relative);
/* Adds every process, under its id in the timeline. */
MUST_USE struct error *family_add_timeline(struct family *family, const struct timeline *timeline);

static inline const struct relative *family_find(const struct family *family, uint32_t process)
{
	return map_pointer(&family->members, process);
}
