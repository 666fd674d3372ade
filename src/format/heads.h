/* The heads of a chunk's samples, as the opening pass may keep them for a flat profile. That then
 * need not read the chunk again. Keeping is never needed, and so never fails: it is left undone. */
#pragma once

#include <stdatomic.h>

#include "base/containers/vector.h"
#include "format/bytes.h"
#include "format/record.h"

#define HEAD_DELAY_MAX (UINT32_MAX >> 1)

struct packed_head {
	uint64_t ip;
	uint32_t period;
	uint32_t when; /* twice the time since the start of its run, plus 1 in the kernel */
};

/* Samples of one event and one thread that follow each other in the chunk. */
struct head_run {
	const struct event *event;
	uint64_t time;
	int32_t pid;
	int32_t tid;
	size_t first; /* it ends where the next begins */
};

struct kept_heads {
	const struct packed_head *heads;
	size_t count;
	const struct head_run *runs;
	size_t run_count;
	size_t event_count; /* of the schema then: a later event may change how samples read */
};

/* The memory for all of them, which threads share. All zeros is one without room. */
struct head_store {
	char *bytes;
	atomic_size_t used;
};

/* Gathers those of one chunk at a time. All zeros is an empty one. */
struct head_packer {
	VECTOR(struct packed_head) heads;
	VECTOR(struct head_run) runs;
	bool has_failed; /* set it for a sample that is not added */
};

void head_store_init(struct head_store *store);
bool head_store_has_room(const struct head_store *store);
void head_store_deinit(struct head_store *store);

/* The head of a sample that can be decoded. False unless it is in user space or the kernel. */
static inline bool sample_head_load(const struct raw_record *raw, const struct origin *origin,
				    struct sample_head *head)
{
	const struct record_layout *layout = &origin->event->layout;
	unsigned mode = raw->misc & WIRE_MISC_CPUMODE_MASK;

	*head = (struct sample_head){
		.ip = layout->ip ? load_u64(raw->bytes + layout->ip) : 0,
		.period = layout->period ? load_u64(raw->bytes + layout->period)
					 : layout->default_period,
		.time = origin->time,
		.in_kernel = mode == WIRE_MISC_KERNEL,
	};
	return mode == WIRE_MISC_USER || mode == WIRE_MISC_KERNEL;
}

/* For a sample that can be decoded. */
static inline void head_packer_add(struct head_packer *packer, const struct raw_record *raw,
				   const struct origin *origin)
{
	const struct head_run *run = packer->runs.count ? vector_last(&packer->runs) : NULL;
	struct sample_head head;

	if (UNLIKELY(!sample_head_load(raw, origin, &head) || head.period > UINT32_MAX)) {
		packer->has_failed = true;
		return;
	}
	uint64_t delay = run ? head.time - run->time : 0;

	if (UNLIKELY(!run || run->tid != origin->tid || run->pid != origin->pid ||
		     run->event != origin->event || delay > HEAD_DELAY_MAX)) {
		delay = 0;
		packer->has_failed |= !vector_push(
			&packer->runs, (struct head_run){ origin->event, head.time, origin->pid,
							  origin->tid, packer->heads.count });
	}
	if (UNLIKELY(!vector_reserve(&packer->heads, 1))) {
		packer->has_failed = true;
		return;
	}
	packer->heads.items[packer->heads.count++] =
		(struct packed_head){ head.ip, (uint32_t)head.period,
				      (uint32_t)delay << 1 | head.in_kernel };
}

/* Ends a chunk of `size` bytes. NULL if its heads are not kept. */
const struct kept_heads *head_packer_finish(struct head_packer *packer, const struct schema *schema,
					    size_t size, struct head_store *store);
void head_packer_deinit(struct head_packer *packer);

static inline struct sample_head head_unpack(const struct head_run *run, struct packed_head packed)
{
	return (struct sample_head){ packed.ip, packed.period, run->time + packed.when / 2,
				     packed.when % 2 };
}
