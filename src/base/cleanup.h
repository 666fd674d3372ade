/* Releases a variable's resource when it leaves scope. Always initialise such a variable.
 *
 *	AUTO_FREE char *path = NULL;
 *	CLEANUP(arena_deinit) struct arena arena = { 0 };
 *	AUTO(profile) struct profile *profile = NULL;
 */
#pragma once

#include <stdlib.h>
#include <unistd.h>

#define CLEANUP(function) __attribute__((cleanup(function), unused))
#define AUTO_FREE CLEANUP(cleanup_free)
#define AUTO_CLOSE CLEANUP(cleanup_close)
/* For a `struct name *` whose header says DEFINE_AUTO(name), after declaring name_destroy(). */
#define AUTO(name) CLEANUP(name##_destroy_auto)

#define DEFINE_AUTO(name)                                             \
	static inline void name##_destroy_auto(struct name **pointer) \
	{                                                             \
		if (*pointer)                                         \
			name##_destroy(*pointer);                     \
	}                                                             \
	struct name

/* Moves a pointer or a descriptor out of such a variable. */
#define TAKE(pointer)                                   \
	({                                              \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

static inline void cleanup_free(void *pointer)
{
	free(*(void **)pointer);
}

static inline void cleanup_close(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}
