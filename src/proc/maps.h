/* Reads a running process's mappings from /proc. They may change while they are read. */
#pragma once

#include "proc/proc.h"
#include "types/build_id.h"

struct proc_mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint32_t protection; /* PROT_READ, PROT_WRITE, PROT_EXEC */
	bool shared;
	uint32_t major;
	uint32_t minor;
	uint64_t inode;
	/* Only PROCMAP_QUERY gives one. */
	struct build_id build_id;
	/* Byte for byte as the kernel's own records name it: "/bin/sh", "/tmp/a (deleted)",
	 * "[vdso]", or "//anon". Holds until the visitor returns. */
	const char *path;
};

enum proc_maps_flag {
	PROC_MAPS_DATA = 1 << 0, /* also those that are not executable */
	PROC_MAPS_BUILD_IDS = 1 << 1,
	PROC_MAPS_TEXT = 1 << 2, /* never use PROCMAP_QUERY */
};

typedef struct error *proc_mapping_visitor(void *context, const struct proc_mapping *mapping);

/* Visits the mappings in rising order, through any thread that still lives. [vsyscall] is left
 * out. A process with no address space left, such as a zombie, is ERROR_NOT_FOUND. If the process
 * execs or dies meanwhile the list ends early, but it never mixes two address spaces. */
MUST_USE struct error *proc_read_maps(const struct proc_process *process, unsigned flags,
				      proc_mapping_visitor *visit, void *context);

/* Opens the regular file behind a mapping, even a deleted one or one in another mount namespace.
 * Needs CAP_SYS_ADMIN or CAP_CHECKPOINT_RESTORE. Opens /proc/TID if the leader has gone. */
MUST_USE struct error *proc_open_mapped_file(const struct proc_process *process, uint64_t start,
					     uint64_t end, int *fd);
