/* Records, raw and decoded. Raw records are in the host's byte order and aligned to 8 bytes, be
 * they from a ring or a file. Pointers in a decoded record point into the raw one. */
#pragma once

#include "format/schema.h"
#include "format/wire.h"
#include "types/build_id.h"
#include "types/stack_end.h"

struct raw_record {
	uint32_t type;
	uint16_t misc;
	uint32_t size;
	const uint8_t *bytes; /* from the header on */
	/* Above zero, rising through the input. It is the clock where there are no timestamps. */
	uint64_t position;
};

/* Steps over whole records that lie back to back. */
struct record_walk {
	const uint8_t *at;
	const uint8_t *end;
	uint64_t position; /* of `at` */
};

/* False at the end, or at a record that is not whole. */
static inline bool record_walk_next(struct record_walk *walk, struct raw_record *raw)
{
	struct wire_record_header header;
	size_t left = (size_t)(walk->end - walk->at);

	if (left < sizeof(header))
		return false;
	memcpy(&header, walk->at, sizeof(header));
	if (header.size < sizeof(header) || header.size > left)
		return false;
	*raw = (struct raw_record){ header.type, header.misc, header.size, walk->at,
				    walk->position };
	walk->at += header.size;
	walk->position += header.size;
	return true;
}

#define CPU_UNKNOWN UINT32_MAX

/* Who wrote a record, and when. */
struct origin {
	const struct event *event; /* never NULL */
	uint64_t time; /* 0 for what was read from /proc or made up before the start */
	uint64_t id;
	int32_t pid; /* -1 if unknown */
	int32_t tid;
	uint32_t cpu; /* or CPU_UNKNOWN */
};

struct branch {
	uint64_t from;
	uint64_t to;
	uint64_t flags; /* bit fields in the host's order: see branch_bits() */
};

/* The flags with their bits as a little-endian kernel has them. */
uint64_t branch_bits(const struct branch *branch);

/* What the event's sample_type lacks is zero. */
struct sample {
	struct origin origin;
	uint16_t misc;
	uint64_t ip;
	uint64_t address;
	uint64_t period; /* the event's fixed period, or else 1, where the field is absent */
	const uint64_t *callchain; /* leaf first, with its WIRE_CONTEXT_ marks */
	uint32_t callchain_length;
	enum stack_end stack_end; /* as our recorder marked it */
	const uint8_t *raw;
	uint32_t raw_size;
	const struct branch *branches;
	uint32_t branch_count;
	uint64_t regs_abi; /* 0: no user registers; 1: 32-bit; 2: 64-bit */
	const uint64_t *regs; /* one for each bit of attr.sample_regs_user, lowest first */
	const uint8_t *stack; /* the user stack, from the stack pointer up */
	uint64_t stack_size; /* the bytes of it that the kernel filled */
	uint64_t weight;
	uint64_t data_source;
};

/* A record other than a sample. Of the union, only the member for its type holds. */
struct record {
	uint32_t type;
	uint16_t misc;
	uint64_t position;
	struct origin origin;
	union {
		struct { /* WIRE_RECORD_COMM */
			int32_t pid, tid;
			const char *name;
		} comm;
		struct { /* WIRE_RECORD_FORK and WIRE_RECORD_EXIT */
			int32_t pid, parent_pid, tid, parent_tid;
			uint64_t time;
		} task;
		struct { /* WIRE_RECORD_MMAP and WIRE_RECORD_MMAP2 */
			int32_t pid, tid;
			uint64_t start, length, offset;
			uint32_t major, minor;
			uint64_t inode, generation;
			struct build_id build_id;
			uint32_t prot, flags;
			bool executable;
			const char *path;
		} mmap;
		struct { /* WIRE_RECORD_LOST and WIRE_RECORD_LOST_SAMPLES */
			uint64_t id, count;
		} lost;
		struct { /* WIRE_RECORD_SWITCH and WIRE_RECORD_SWITCH_CPU_WIDE */
			bool out, preempted;
			int32_t other_pid, other_tid;
		} context_switch;
		struct { /* WIRE_RECORD_KSYMBOL */
			uint64_t address;
			uint32_t length;
			uint16_t type, flags;
			const char *name;
		} ksymbol;
	};
};

/* The member that points at its name or path, or NULL. */
static inline const char **record_text(struct record *record)
{
	if (record->type == WIRE_RECORD_MMAP || record->type == WIRE_RECORD_MMAP2)
		return &record->mmap.path;
	if (record->type == WIRE_RECORD_KSYMBOL)
		return &record->ksymbol.name;
	return record->type == WIRE_RECORD_COMM ? &record->comm.name : NULL;
}

/* As perf names the type, without "PERF_RECORD_". NULL if it is unknown. */
const char *record_type_name(uint32_t type);

/* Each gives false for a malformed record, or one of an event that the schema lacks. */
MUST_USE bool sample_decode(const struct schema *schema, const struct raw_record *raw,
			    struct sample *sample);
MUST_USE bool record_decode(const struct schema *schema, const struct raw_record *raw,
			    struct record *record);
/* All that a flat profile needs of a sample, beside its event and its thread. */
struct sample_head {
	uint64_t ip;
	uint64_t period;
	uint64_t time;
	bool in_kernel;
};

/* Takes up to `room` samples from the walk, for as long as they are of the event and the thread of
 * `like`, in user space or the kernel, and of a time from `from` to before `until`. */
size_t sample_heads_read(const struct schema *schema, struct record_walk *walk,
			 const struct origin *like, uint64_t from, uint64_t until,
			 struct sample_head *heads, size_t room);

/* The origin alone, of any record from the kernel. Much cheaper than either. */
MUST_USE bool origin_decode(const struct schema *schema, const struct raw_record *raw,
			    struct origin *origin);
