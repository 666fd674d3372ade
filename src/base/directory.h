/* Lists a directory. */
#pragma once

#include <dirent.h>

#include "base/cleanup.h"

#define AUTO_CLOSE_DIRECTORY CLEANUP(cleanup_directory)

/* `parent` may be AT_FDCWD. NULL sets errno. Declare the result with AUTO_CLOSE_DIRECTORY. */
DIR *directory_open(int parent, const char *path);
/* The next entry but for "." and "..", or NULL. A directory that is NULL has none. */
const struct dirent *directory_next(DIR *directory);

static inline void cleanup_directory(DIR **directory)
{
	if (*directory)
		closedir(*directory);
}
