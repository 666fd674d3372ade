/* A descriptor that is readable once all threads of a process have exited, reaped or not. */
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include "base/compiler.h"

/* -1 before Linux 5.3, and for a thread that is not the first of its process. */
static inline int exit_fd_open(UNUSED pid_t pid)
{
#ifdef SYS_pidfd_open
	return (int)syscall(SYS_pidfd_open, pid, 0);
#else
	return -1;
#endif
}
