/* The live stage, between the rings and their consumers. It puts records in time order, keeps the
 * model, takes hold of objects and arguments while their processes live, and turns copies of stacks
 * into plain callchains. The model's time never goes back, and what has ended is forgotten, so
 * memory follows what is alive.
 *
 * For one thread at a time, which should not be the one that drains the rings. */
#pragma once

#include "analysis/resolve/resolver.h"
#include "base/notices.h"
#include "base/output.h"
#include "format/recording.h"

/* Makes an event copy `size` bytes of the user stack, with the registers that unwinding needs.
 * False, with `attr` as it was, if there is no unwinder for this machine. */
MUST_USE bool live_request_stacks(struct event_attr *attr, uint32_t size);
/* These add a register where the architecture has it: the one that a walk by frame pointers needs
 * for a leaf's caller, and the one that a copy of the stack needs for a frame with SVE vectors. */
void live_request_link_register(struct event_attr *attr, enum architecture architecture);
void live_request_vector_granule(struct event_attr *attr, enum architecture architecture);
/* Turns an attr as the kernel has it into the one that describes the unwound samples. Not for
 * `keep_raw_stacks`, where the two are the same. */
void live_describe_output(struct event_attr *attr);

struct live_sample {
	struct resolved_sample resolved; /* with its stack */
	const struct raw_record *raw; /* as the kernel wrote it, or would have written a still */
	bool unwound; /* the resolved sample has another callchain than `raw`, and no copy */
};

/* All are called on the live stage's thread, and may be NULL. The model holds still during a call,
 * and may change between calls. Of what it points at, only objects and their texts outlast a call.
 * Samples and records come in time order, but for any that missed its round. */
struct live_consumer {
	struct error *(*sample)(void *context, const struct model *model,
				const struct live_sample *sample);
	/* Each other record, after the model has taken it. `record` is NULL if undecodable. */
	struct error *(*record)(void *context, const struct raw_record *raw,
				const struct record *record);
	/* After each round, also an empty one. */
	struct error *(*round)(void *context, const struct model *model);
	/* The last call that sees what ended before `time`. Tasks, images and spaces then get new
	 * ids and addresses, and a file that nothing maps may go: see object_keep(). */
	struct error *(*retiring)(void *context, const struct model *model, uint64_t time);
	void *context;
	/* Files that no process maps are about to be closed: look up what was sampled in them. */
	struct error *(*letting_go)(void *context, const struct model *model);
	/* In place of `sample`, for the `unstored_events`. Its thread may be any of the machine's,
	 * so nothing has been looked up: see live_stage_resolve(). */
	struct error *(*unstored_sample)(void *context, struct sample *sample);
};

struct runtime_ops;

struct live_stage_options {
	/* The events as the kernel has them. They outlive the stage, and hold still in a call. */
	const struct schema *schema;
	bool keep_raw_stacks; /* no sample is marked `unwound` */
	bool no_arguments;
	/* For events on a command's cgroup, which also sample what is not the command's: our own
	 * code before its exec, and the last steps of a task that has given up its tid. */
	bool drops_outside_samples;
	const struct runtime_ops *const *runtimes; /* ended by NULL; NULL for none */
	struct python_source *python_source; /* NULL leaves Python its native frames */
	const char *proc_path; /* NULL for /proc */
	uint32_t unstored_events; /* so many at the end of the schema only inform a consumer */
	unsigned threads; /* that may unwind, when samples come fast enough; 0 counts as 1 */
};

/* Whole raw records that lie back to back, aligned to 8 bytes, in any order. Of a sample's copy of
 * the stack, only the bytes that the kernel filled are read. */
struct live_block {
	const void *bytes;
	size_t size;
	/* Called once, when the bytes are no longer needed, from a later call of the live stage or
	 * from this one, and also after a failure. NULL makes the live stage take a copy. */
	void (*release)(void *context);
	void *context;
};

struct live_stage;
struct still;

MUST_USE struct error *live_stage_create(const struct live_stage_options *options,
					 struct live_stage **stage);
void live_stage_destroy(struct live_stage *stage);
DEFINE_AUTO(live_stage);
/* Copies `consumer`. Add each before the first round ends. */
MUST_USE struct error *live_stage_add_consumer(struct live_stage *stage,
					       const struct live_consumer *consumer);
const struct model *live_stage_model(const struct live_stage *stage);

/* For a consumer's `unstored_sample`: unwinds it, and gives it the callchain that a file would
 * hold. Both results hold until the consumer returns. */
MUST_USE struct error *live_stage_resolve(struct live_stage *stage, struct sample *sample,
					  struct resolved_sample *resolved);

/* Opens the objects and reads the arguments that the records tell of, so push each block as soon as
 * it is drained. All else waits for the round. Records with time 0, as from /proc, go first and
 * keep their order: push them before the first round ends. */
MUST_USE struct error *live_stage_push(struct live_stage *stage, const struct live_block *block);

/* Likewise for a still, of which it takes a copy. Its event must have callchains. */
MUST_USE struct error *live_stage_push_still(struct live_stage *stage, const struct still *still);

/* Says that every ring has been drained once more. What is no later than the latest record of the
 * round before goes to the consumers. Call it also when nothing came. */
MUST_USE struct error *live_stage_end_round(struct live_stage *stage);
/* While it does, rounds must end every 10 to 20 ms: they date the lines of JIT runtimes' maps,
 * and a runtime's memory must be read before it changes. */
bool live_stage_dates_maps(const struct live_stage *stage);

/* Is asked before each record's turn, and again for as long as it appends to `records`. Those are
 * taken first, as if they had come from a ring. */
struct live_hook {
	struct error *(*before_record)(void *context, const struct model *model,
				       const struct raw_record *next, struct output *records);
	void *context;
};

void live_stage_set_hook(struct live_stage *stage, struct live_hook hook);
/* How many samples were dropped as outside the command since the last call. */
uint64_t live_stage_take_dropped(struct live_stage *stage);

/* Hands on all that is left. */
MUST_USE struct error *live_stage_finish(struct live_stage *stage);

/* Adds what the user should hear of, such as the share of stacks that were cut short. */
MUST_USE bool live_stage_add_notices(const struct live_stage *stage, struct notices *notices);
