#include "record/source/python/remote.h"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* glibc keeps a thread's list of robust mutexes within its struct pthread. */
bool remote_find_thread(pid_t tid, struct python_thread *thread)
{
	uintptr_t head = 0;
	size_t size;
	bool is_found = !syscall(SYS_get_robust_list, tid, &head, &size);

	*thread = (struct python_thread){ head, LARGEST_PTHREAD, (uint32_t)tid };
	return is_found;
}

size_t remote_read(pid_t tid, uint64_t address, void *bytes, size_t size)
{
	ssize_t length =
		process_vm_readv(tid, &(struct iovec){ bytes, size }, 1,
				 &(struct iovec){ (void *)(uintptr_t)address, size }, 1, 0);

	return length > 0 ? (size_t)length : 0;
}

static bool read_by_blocks(void *context, uint64_t address, void *bytes, size_t size)
{
	struct remote_memory *memory = context;

	for (uint8_t *into = bytes; size;) {
		size_t offset = address % REMOTE_BLOCK_SIZE;
		size_t slot = (size_t)(address / REMOTE_BLOCK_SIZE % REMOTE_BLOCKS);
		size_t length = MIN(size, REMOTE_BLOCK_SIZE - offset);
		uint64_t start = address - offset;

		if (!start)
			return false;
		if (memory->starts[slot] != start) {
			memory->starts[slot] = 0;
			if (remote_read(memory->tid, start, memory->blocks[slot],
					REMOTE_BLOCK_SIZE) != REMOTE_BLOCK_SIZE)
				return false;
			memory->starts[slot] = start;
		}
		memcpy(into, memory->blocks[slot] + offset, length);
		into += length;
		address += length;
		size -= length;
	}
	return true;
}

void remote_memory_reset(struct remote_memory *memory, pid_t tid)
{
	memory->reader = (struct memory_reader){ read_by_blocks, memory };
	memory->tid = tid;
	memset(memory->starts, 0, sizeof(memory->starts));
}
