/* Walks a copy of a stack. It reads no file: a `code_source` tells it all about the code. */
#pragma once

#include "unwind/arch/machine.h"
#include "unwind/history.h"

enum code_presence {
	CODE_NONE, /* nothing executable is mapped there */
	CODE_GENERATED, /* or any other whose instructions cannot be read */
	CODE_IN_FILE,
	CODE_AT_ENTRY, /* in a file, and where a process starts */
	/* The next two are in a file, and return addresses without tables. */
	CODE_PLANTED, /* follows no call: whoever made the stack has put it there */
	CODE_BEFORE_END, /* follows a call by pointer, after which the thread ends */
};

struct code_info {
	enum code_presence kind;
	const struct frame_rule *rule; /* may be NULL; must hold to the end of the walk */
};

struct code_source {
	/* For a return address, the rule is that of the call before it. */
	struct code_info (*find)(void *context, uint64_t address, bool is_return);
	/* Asked only where find() knew the code. */
	struct call_site (*call_before)(void *context, uint64_t address);
	void *context;
};

struct frame_state;

/* Steps over the frames of a runtime's generated code. It is asked wherever there is no rule. */
struct runtime_stepper {
	/* False, with nothing changed, unless the frame is the runtime's. Else it gives the frame's
	 * `number`, which stays with it in the history, and steps as those of unwind/step.h do. */
	bool (*step)(void *context, const struct stack_copy *stack, struct frame_state *state,
		     uint32_t *number, enum stack_end *end);
	void *context;
};

struct walker {
	const struct machine *machine;
	struct code_source code;
	struct stack_copy stack;
	const struct stack_history *history; /* may be NULL */
	size_t max_depth; /* at least 1 */
	struct runtime_stepper runtime; /* may be all zeros */
};

/* Replaces what `frames` holds, and gives at least the first. False when short of memory. */
MUST_USE bool walker_run(const struct walker *walker, const struct registers *registers,
			 struct frame_list *frames, enum stack_end *end);

/* For a stack that the kernel walked by frame pointers. Sets `*caller` if the function that was
 * interrupted at `ip` has its return address only in the link register. Reads no stack. */
MUST_USE bool walker_find_linked_caller(const struct walker *walker, uint64_t ip, uint64_t link,
					uint64_t *caller);
