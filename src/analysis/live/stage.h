/* The live stage between the rings and the file. It puts records in time order, keeps the model,
 * takes hold of objects and arguments while their processes live, turns copies of stacks into plain
 * callchains, and gathers the names of all that was sampled.
 *
 * For one thread at a time, which should not be the one that drains the rings. */
#pragma once

#include "analysis/resolve/resolver.h"
#include "base/notices.h"
#include "format/recording.h"

/* Makes an event copy `size` bytes of the user stack, with the registers that unwinding needs, and
 * leaves only its own frames to the kernel. False, with `attr` as it was, if there is no unwinder
 * for this machine. */
MUST_USE bool live_request_stacks(struct event_attr *attr, uint32_t size);
/* Turns an attr as the kernel has it into the one that describes the unwound samples. Not for
 * `keep_raw_stacks`, where the two are the same. */
void live_describe_output(struct event_attr *attr);

/* Gets whole raw records that lie back to back, in time order. */
struct live_sink {
	struct error *(*append)(void *context, const void *records, size_t size);
	void *context;
};

/* All are called on the live stage's thread, and may be NULL. The model holds still during a call,
 * and may change between calls. Of what it points at, only objects and their texts outlast a call.
 */
struct live_observer {
	/* Each sample in time order, with its stack. */
	struct error *(*sample)(void *context, const struct model *model,
				const struct resolved_sample *resolved);
	/* Each other record from the kernel or /proc, after the model has taken it. */
	struct error *(*record)(void *context, const struct model *model,
				const struct record *record);
	/* After each round, also an empty one. `time` is that of the latest record so far. */
	struct error *(*round)(void *context, const struct model *model, uint64_t time);
	/* The last call in which the dead tasks, and the objects that only they mapped, are there.
	 */
	struct error *(*retiring)(void *context, const struct model *model);
	/* The timeline was replaced by its living part: tasks, images and spaces have new ids and
	 * addresses. This happens only where there is no sink. */
	struct error *(*retired)(void *context, const struct model *model);
	void *context;
};

struct live_stage_options {
	/* The events as the kernel has them. Must outlive the live stage, and not change in a call.
	 */
	const struct schema *schema;
	/* With no `append` there is no file: no names are gathered, and the dead are retired. */
	struct live_sink sink;
	const struct live_observer *observer; /* may be NULL; else it must outlive the live stage */
	bool keep_raw_stacks; /* the sink gets samples as they came */
	bool no_arguments;
	const char *proc_path; /* NULL for /proc */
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

MUST_USE struct error *live_stage_create(const struct live_stage_options *options,
					 struct live_stage **stage);
void live_stage_destroy(struct live_stage *stage);
DEFINE_AUTO(live_stage);

/* Opens the objects and reads the arguments that the records tell of, so push each block as soon as
 * it is drained. All else waits for the round. Records with time 0, as from /proc, go first and
 * keep their order: push them before the first round ends. */
MUST_USE struct error *live_stage_push(struct live_stage *stage, const struct live_block *block);

/* Says that every ring has been drained once more. What is no later than the latest record of the
 * round before goes to the sink. Call it also when nothing came. */
MUST_USE struct error *live_stage_end_round(struct live_stage *stage);
/* While it does, rounds must end every 10 to 20 ms: they date the lines of JIT runtimes' maps. */
bool live_stage_dates_maps(const struct live_stage *stage);

/* Hands on all that is left. With a sink, then appends to `header`'s build_ids and parts
 * (PART_NAMES and PART_TASKS), whose texts and bytes live as long as the live stage. */
MUST_USE struct error *live_stage_finish(struct live_stage *stage, struct recording_header *header);

/* Adds what the user should hear of, such as the share of stacks that were cut short. */
MUST_USE bool live_stage_add_notices(const struct live_stage *stage, struct notices *notices);
