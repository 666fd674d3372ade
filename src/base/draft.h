/* A file that has no name until it is whole, so that no signal or crash can leave a part behind. */
#pragma once

#include <sys/types.h>

#include "base/compiler.h"

/* Opens it beside `path`, with `mode` less the umask. Gives the descriptor, or -1 and errno. */
MUST_USE int draft_open(const char *path, mode_t mode);
/* Puts it in the place of `path`, in one step, and leaves `fd` open. Gives 0, or the errno. */
MUST_USE int draft_commit(int fd, const char *path);
