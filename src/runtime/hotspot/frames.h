/* Says what kind of frame a place in a stack is, and whether it can be some other frame's caller.
 */
#pragma once

#include "runtime/hotspot/sites.h"

/* Java's calls preserve no register but the frame pointer, which compiled code uses for data. */
struct frame_place {
	uint64_t ip;
	uint64_t sp;
	uint64_t fp;
	bool is_return;
};

enum java_frame_kind {
	JAVA_FRAME_NATIVE, /* not in the code cache */
	JAVA_FRAME_INVALID,
	JAVA_FRAME_PAST_COPY, /* what would tell lies beyond the copy */
	JAVA_FRAME_ENTRY, /* the call stub, by which native code calls Java */
	JAVA_FRAME_INTERPRETED,
	JAVA_FRAME_COMPILED,
	JAVA_FRAME_STUB, /* also the interpreter while it has no frame */
};

struct java_frame {
	enum java_frame_kind kind;
	struct frame_place place;
	struct code_blob *blob;
	struct site site;
	const struct observation *observation; /* of what named it; may be NULL if it has no name */
};

/* `registers` are those of an interrupted frame, and may be NULL for a caller. */
struct java_frame java_frame_at(struct hotspot *vm, const struct stack_copy *stack,
				const struct frame_place *place, const struct registers *registers);

/* In rising order of trust. */
enum caller_verdict {
	CALLER_IMPOSSIBLE,
	CALLER_PAST_COPY,
	CALLER_OF_ANOTHER, /* a frame that is calling, but a method of another name */
	CALLER_POSSIBLE,
	CALLER_MATCHES,
};

/* `callee` is the Symbol of the called method's name, or 0 for a stub. */
enum caller_verdict judge_caller(struct hotspot *vm, const struct stack_copy *stack,
				 const struct frame_place *caller, uint64_t callee);
