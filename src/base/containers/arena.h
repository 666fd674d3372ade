/* Memory that is freed all at once, and never moves. All zeros is an empty arena. */
#pragma once

#include "base/compiler.h"

struct arena {
	struct arena_block *blocks;
	char *next;
	size_t left;
	size_t total;
};

/* All give memory aligned to 8 bytes, or NULL when short of it. */
MUST_USE void *arena_alloc(struct arena *arena, size_t size);
MUST_USE void *arena_zeroed(struct arena *arena, size_t count, size_t size);
MUST_USE void *arena_copy(struct arena *arena, const void *bytes, size_t size);
MUST_USE char *arena_string(struct arena *arena, const char *string);
/* Copies `length` bytes and ends them with a NUL. */
MUST_USE char *arena_substring(struct arena *arena, const char *bytes, size_t length);
MUST_USE PRINTF(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);

#define arena_new(arena, type) ((type *)arena_zeroed(arena, 1, sizeof(type)))
#define arena_array(arena, type, count) ((type *)arena_zeroed(arena, count, sizeof(type)))

/* Moves all that `other` holds into `arena`, at the same addresses. */
void arena_absorb(struct arena *arena, struct arena *other);
void arena_deinit(struct arena *arena);
