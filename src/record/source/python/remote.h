/* Reads a thread's memory in blocks, since a walk makes many small reads that lie close together
 * and each system call keeps the thread stopped for longer. */
#pragma once

#include <sys/types.h>

#include "runtime/python/walk.h"

enum {
	REMOTE_BLOCK_SIZE = 2048,
	REMOTE_BLOCKS = 61,
};

struct remote_memory {
	struct memory_reader reader;
	pid_t tid;
	uint64_t starts[REMOTE_BLOCKS]; /* 0 for a block that holds nothing */
	uint8_t blocks[REMOTE_BLOCKS][REMOTE_BLOCK_SIZE];
};

/* Forgets all that was read. */
void remote_memory_reset(struct remote_memory *memory, pid_t tid);
/* Past the blocks. Gives how many of the bytes could be read, or 0 and errno. */
size_t remote_read(pid_t tid, uint64_t address, void *bytes, size_t size);
/* What Python knows a thread by, without stopping it. */
MUST_USE bool remote_find_thread(pid_t tid, struct python_thread *thread);
