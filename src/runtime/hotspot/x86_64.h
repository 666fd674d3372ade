/* What HotSpot's code looks like on x86-64: its registers, the slots of its frames, and the
 * instructions by which an interrupted method shows that its frame is not whole. */
#pragma once

#include "runtime/hotspot/code_cache.h"

/* By their DWARF numbers. */
enum {
	REGISTER_RESULT = 0, /* rax, which also holds a return address while arguments are moved */
	REGISTER_METHOD = 3, /* rbx */
	REGISTER_FP = 6,
	REGISTER_SP = 7,
	REGISTER_BYTECODE = 13, /* and the caller's stack pointer, during a call */
	REGISTER_THREAD = 15,
};

/* In bytes below an interpreted frame's frame pointer. */
enum {
	SLOT_CALLER_SP = 8,
	SLOT_METHOD = 24,
};

static inline uint64_t slot_of_bytecode(const struct hotspot *vm)
{
	return vm->layout.version == 8 ? 56 : 64;
}

/* How much of a compiled method's frame is on the stack. */
enum frame_extent {
	EXTENT_WHOLE,
	EXTENT_BEFORE_SAVING, /* all of it, but the caller's rbp is still in the register */
	EXTENT_RECORD, /* the return address and the caller's rbp */
	EXTENT_RETURN_ADDRESS,
};

enum frame_extent x86_64_frame_extent(const struct hotspot *vm, const struct code_blob *blob,
				      uint64_t ip);
bool x86_64_follows_call(const struct hotspot *vm, uint64_t address);

/* Whether that address of the interpreter is in a method's entry, before it has a frame. */
bool x86_64_is_frameless(struct hotspot *vm, uint64_t ip);
/* Whether the interpreter has taken a frame down there, and not yet jumped to the caller. If so,
 * gives the registers with the caller's ip, or NO_REGISTER if that is still on the stack, and sp.
 */
bool x86_64_is_returning(const struct hotspot *vm, uint64_t ip, unsigned *ip_register,
			 unsigned *sp_register);
