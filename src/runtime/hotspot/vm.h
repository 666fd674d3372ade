/* What is known of one JVM, for the files of this folder.
 *
 * Its memory is read some time after each sample, and meanwhile code and classes may have been
 * freed and their addresses reused. So all that is cached has a `struct observation`, and nothing
 * names a frame unless it was still there when, or after, the sample was taken. */
#pragma once

#include "base/containers/map.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/hotspot/layout.h"

enum {
	HOTSPOT_MAX_HEAPS = 4,
	HOTSPOT_WORD = 8,
};

/* The times between which one piece of code, or one method, is known to have held its address. */
struct observation {
	uint64_t first;
	uint64_t last;
	bool is_successor; /* something else may have been there just before `first` */
};

struct code_heap {
	uint64_t start;
	uint64_t size;
	uint64_t segment_map;
	unsigned segment_shift;
};

struct address_range {
	uint64_t start;
	uint64_t end;
};

/* Of the fields by which a thread's name is reached. */
struct name_offsets {
	uint64_t name;
	uint64_t value;
	uint64_t coder; /* 0 where all strings are UTF-16 */
};

struct class_unloading {
	bool was_sought;
	uint64_t counter; /* its address, or 0 */
	uint64_t count;
	uint64_t noticed; /* when that was first read */
};

struct hotspot {
	struct hotspot_host host;
	enum hotspot_status status;
	unsigned attempts; /* to read the layout */
	struct hotspot_layout layout;
	struct hotspot_flags flags;
	struct code_heap heaps[HOTSPOT_MAX_HEAPS];
	uint64_t call_stub_return;
	struct name_offsets name_offsets;
	struct class_unloading unloading;

	VECTOR(struct code_blob *) blobs; /* by address, and apart */
	struct map methods; /* by the address of the Method */
	VECTOR(struct java_method *) replaced; /* kept to the end of the sample */
	VECTOR(struct code_blob *) freed; /* likewise */
	size_t cached_bytes;
	/* The parts of the interpreter that run before their method has a frame. */
	VECTOR(struct address_range) frameless;
	bool has_read_codelets;
	/* Arrays of runtime addresses, innermost first. An id plus one is a `frames` number. */
	struct interner frames;

	/* The shortest time in which something that had been seen was found replaced, and when. */
	uint64_t shortest_life;
	uint64_t shortest_life_time;

	/* Of the sample under way. */
	uint64_t sample_time;
	uint64_t now;
	uint64_t thread;
	bool out_of_memory;
};

/* An unsigned number, or 0 if it cannot be read. */
static inline uint64_t vm_read(const struct hotspot *vm, uint64_t address, size_t size)
{
	uint64_t number;

	return memory_read_number(&vm->host.memory, address, size, &number) ? number : 0;
}

static inline uint64_t vm_pointer(const struct hotspot *vm, uint64_t address)
{
	return vm_read(vm, address, HOTSPOT_WORD);
}

/* The same, from bytes that have been copied. */
uint64_t vm_field(const struct cursor *bytes, uint64_t offset, size_t size);
/* The next number of a compressed stream. */
uint32_t vm_next_number(const struct hotspot *vm, struct cursor *stream);
/* Gives the caller a copy to free, or NULL if it is unreadable or absurdly large. */
void *vm_copy(struct hotspot *vm, uint64_t address, uint64_t size);

/* Notes a shortage of memory unless `succeeded`, which it gives back. */
static inline bool vm_allocated(struct hotspot *vm, bool succeeded)
{
	vm->out_of_memory |= !succeeded;
	return succeeded;
}

/* The `frames` number of those runtime addresses. */
uint32_t vm_number_frames(struct hotspot *vm, const uint64_t *addresses, size_t count);
/* Likewise for code that is no Java method. */
uint32_t vm_number_stub(struct hotspot *vm, const char *name);

/* For something that has just been read for the first time. */
struct observation observation_begin(const struct hotspot *vm);
/* Notes that what `successor` is of has been found in the place of what `old` is of. */
void observation_succeed(struct hotspot *vm, struct observation *successor,
			 const struct observation *old);
/* Whether it need not be read again for this sample. */
bool observation_is_recent(const struct hotspot *vm, const struct observation *observation);
/* Whether the process has gone, and what was last seen of it may stand. */
bool observation_outlives_process(const struct hotspot *vm, const struct observation *observation);

static inline bool observation_is_certain(const struct hotspot *vm,
					  const struct observation *observation)
{
	return observation->first <= vm->sample_time;
}

static inline bool observation_is_doubtful(const struct hotspot *vm,
					   const struct observation *observation)
{
	return observation->is_successor && !observation_is_certain(vm, observation);
}
