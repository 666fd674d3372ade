/* What the live stage asks of a runtime, and what it gives it. Each image that maps a runtime's
 * file has its own state, from that mapping until a little after the image has ended. */
#pragma once

#include "analysis/resolve/resolver.h"
#include "analysis/resolve/unwinding.h"
#include "proc/proc.h"
#include "runtime/memory.h"
#include "symbols/runtime/functions.h"

struct runtime_image {
	const struct runtime_ops *ops;
	void *state; /* the runtime's own, for this image */
	void **shared; /* likewise, for the whole recording */
	struct symbols *symbols;
	const struct proc *proc;
	struct python_source *python_source; /* may be NULL */
	int64_t clock_offset; /* for record_clock_now() */
	struct object *object; /* the file that was recognised */
	uint64_t load_bias; /* what makes one of its link addresses an address in the process */
	int32_t pid;
	uint64_t start; /* of the image */
	uint64_t end; /* TIME_NEVER while it is not known to have ended */
	/* Every read fails once the process has gone on to another program, or has ended. */
	struct memory_reader memory;
	int memory_errno; /* why the memory cannot be opened, or 0 */

	int memory_fd;
	struct runtime_image *next; /* with the same pid */
};

/* Where a variable of the runtime's file lies in the process. */
MUST_USE bool runtime_image_symbol(const struct runtime_image *image, const char *name,
				   uint64_t *address);

/* symbols_runtime_address() as a walker's callback, with the image as its context. */
MUST_USE bool runtime_image_name_frame(void *image, const struct runtime_frame *frame,
				       uint64_t *address);

struct still;

/* The user's part of one sample's stack, for a runtime to change. */
struct runtime_stack {
	const struct resolved_sample *resolved;
	/* What the unwinder found, or NULL for a stack that the kernel walked. Its frames match
	 * `addresses` one for one, unless another runtime of the image came first. */
	const struct unwound_stack *unwound;
	const struct still *still; /* what the sample was made of; NULL for one of the kernel's */
	VECTOR(struct stack_address) addresses; /* leaf first; may be empty */
	enum stack_end end;
	/* The runtime may set its own name for the thread, which holds from this sample on. */
	const char *thread_name;
	uint64_t ip; /* likewise the sample's, where it has put another instant in its place */
};

/* All are called on the live stage's thread. The last four may be NULL. */
struct runtime_ops {
	enum language language;
	/* Whether the file holds the runtime. Asked once for each file that is mapped: be cheap. */
	bool (*recognise)(struct object *object);
	/* Also for a forked child, most of which exec at once. So leave the work to stack(). */
	struct error *(*create)(struct runtime_image *image);
	void (*destroy)(struct runtime_image *image); /* also after create() has failed */
	/* Each sample of the image, in time order. */
	struct error *(*stack)(struct runtime_image *image, struct runtime_stack *stack);
	/* Each other record from the kernel, after the model has taken it. */
	struct error *(*record)(struct runtime_image *image, const struct record *record);
	/* Before each sample is unwound: what steps over the runtime's generated code, or NULL. */
	const struct runtime_stepper *(*stepper)(struct runtime_image *image,
						 const struct resolved_sample *resolved);
	bool (*add_notices)(void *shared, struct notices *notices);
	void (*destroy_shared)(void *shared);
};
