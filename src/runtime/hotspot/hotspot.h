/* Steps over the frames of one HotSpot JVM on x86-64, and names them, from a copy of the stack and
 * from the process's memory as it is a little later. A frame gets the name that held at its
 * sample's time, or none. Samples must come in time order. */
#pragma once

#include "runtime/hotspot/tables.h"
#include "types/runtime_frame.h"
#include "unwind/step.h"

enum hotspot_status {
	HOTSPOT_UNREAD, /* it has not started yet, or its memory cannot be read */
	HOTSPOT_READY,
	HOTSPOT_UNKNOWN_VERSION,
};

struct hotspot_host {
	struct memory_reader memory;
	struct symbol_finder symbols;
	/* Gives the address that stands for a frame. False when short of memory. */
	bool (*name_frame)(void *context, const struct runtime_frame *frame, uint64_t *address);
	void *context;
};

/* What one frame of the machine stands for. */
struct hotspot_frames {
	const uint64_t *addresses; /* innermost first; they last as long as the JVM's state */
	size_t count; /* 0 if it could not be named */
	/* The JVM keeps too little to tell which inlined method ran, so those are left out. */
	bool lacks_inlined;
};

struct hotspot;

/* Reads nothing yet. NULL when short of memory. */
MUST_USE struct hotspot *hotspot_create(const struct hotspot_host *host);
void hotspot_destroy(struct hotspot *vm);

enum hotspot_status hotspot_status(const struct hotspot *vm);
unsigned hotspot_version(const struct hotspot *vm); /* 0 if unknown */

/* The calls for one sample lie between these two. `now` is by the samples' clock. The second gives
 * false if memory ran short meanwhile. */
void hotspot_begin_sample(struct hotspot *vm, uint64_t time, uint64_t now);
MUST_USE bool hotspot_end_sample(struct hotspot *vm);

/* A `step` for struct runtime_stepper, whose context is the JVM. */
bool hotspot_step(void *context, const struct stack_copy *stack, struct frame_state *state,
		  uint32_t *number, enum stack_end *end);
/* The number for a frame of which only the address is known. 0 unless it is the JVM's. */
uint32_t hotspot_number_address(struct hotspot *vm, uint64_t address, bool is_return);
/* From a number other than 0 that either of those gave. */
struct hotspot_frames hotspot_frames(const struct hotspot *vm, uint32_t number);

/* The name that the sample's thread has now, in UTF-8 and cut to fit. `sp` is any address in its
 * stack. False for a thread that Java does not know, such as a collector's. */
MUST_USE bool hotspot_thread_name(struct hotspot *vm, uint64_t sp, char *name, size_t size);
