#include "record/source/ring.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>

#include "analysis/live/clock.h"
#include "record/doctor/refusal.h"
#include "record/events/negotiate.h"

/* With its control page, this is what the kernel lets any user lock for each CPU. */
#define USUAL_RING (512 * KIB)
/* Half of such a ring is room enough for the time that its thread takes to wake. */
#define ROOMY_RING (4 * MIB)
#define LARGEST_RING (16 * MIB)
#define ALL_RINGS (256 * MIB)
#define LARGEST_RECORD (64 * KIB)

enum {
	/* A ring holds what comes in this part of a second, while its thread waits for a CPU. */
	SLACK_PER_SECOND = 10,
	/* No sample is as long as this without a copy of the stack. */
	SMALLEST_TRIMMED_COPY = 16384,
};

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t round_up_to_ring(uint64_t bytes)
{
	size_t size = page_size();

	while (size < bytes)
		size *= 2;
	return size;
}

static size_t wanted_size(const struct plan *plan)
{
	if (plan->options->ring_size)
		return round_up_to_ring(plan->options->ring_size);

	size_t size =
		round_up_to_ring(MIN(plan_bytes_per_second(plan) / SLACK_PER_SECOND, LARGEST_RING));

	while (size > ALL_RINGS / plan->scope->sampled.count)
		size /= 2;
	return MAX(size, USUAL_RING);
}

/* A copy can be found from the end of its sample, unless other fields follow it. */
static uint32_t trimmed_copy(const struct plan *plan)
{
	const uint64_t later_fields =
		~(((uint64_t)WIRE_SAMPLE_STACK_USER << 1) - 1) & ~(uint64_t)WIRE_SAMPLE_IDENTIFIER;
	uint32_t copy = plan_stack_copy(plan);

	vector_for_each(event, &plan->events)
		if (event->attr.sample_stack_user && planned_is_stored(event) &&
		    (event->attr.sample_stack_user != copy ||
		     event->attr.sample_type & later_fields))
			return 0;
	return copy >= SMALLEST_TRIMMED_COPY ? copy : 0;
}

int ring_map(struct ring *ring)
{
	assert(ring->size >= page_size() && !(ring->size & (ring->size - 1)));
	void *memory = mmap(NULL, page_size() + ring->size, PROT_READ | PROT_WRITE, MAP_SHARED,
			    ring->fd, 0);
	struct perf_event_mmap_page *control = memory;

	if (memory == MAP_FAILED)
		return errno;
	ring->memory = memory;
	ring->data = (const uint8_t *)memory + page_size();
	ring->head = (uint64_t *)&control->data_head;
	ring->tail = (uint64_t *)&control->data_tail;
	return 0;
}

static struct error *open_ring(struct rings *rings, const struct plan *plan, int cpu,
			       int *map_errno)
{
	bool is_sampled = cpu_list_has(&plan->scope->sampled, cpu);
	struct event_attr attr = plan_ring_holder(plan);
	struct ring ring = {
		.cpu = cpu,
		.size = is_sampled ? rings->size : MIN(rings->size, USUAL_RING),
		.stack_copy = trimmed_copy(plan),
		.clock_offset = plan->clock_offset,
	};

	attr_set(&attr, ATTR_WATERMARK, true);
	attr.wakeup = (uint32_t)(ring.size / (ring.size >= ROOMY_RING ? 2 : 4));
	TRY_ALLOC(vector_reserve(&rings->list, 1));
	ring.fd = plan_open_event(plan, &attr, (struct event_target){ .cpu = cpu, .group_fd = -1 });
	if (ring.fd < 0 && errno == ENODEV) /* it has just gone offline */
		return NULL;
	if (ring.fd < 0)
		return explain_refused_open(&(struct refused_open){ .errno_value = errno,
								    .attr = &attr,
								    .event_name = "task-clock",
								    .cpu = cpu });
	*map_errno = ring_map(&ring);
	rings->list.items[rings->list.count++] = ring;
	return NULL;
}

struct error *rings_open(struct rings *rings, const struct plan *plan)
{
	const struct cpu_list *cpus = &plan->scope->online;
	size_t smallest = round_up_to_ring(2 * (plan_stack_copy(plan) + 4 * KIB));

	rings->size = wanted_size(plan);
	if (plan_stack_copy(plan) && rings->size < smallest)
		return error_with_remedy(error_new(ERROR_ARGUMENT,
						   "a ring of %zu KiB is too small for copies of "
						   "the stack",
						   rings->size / KIB),
					 "Use -m %zuK or more, or --call-graph fp.",
					 smallest / KIB);
	for (;;) {
		int map_errno = 0;

		for (size_t index = 0; index < cpus->count && !map_errno; index++)
			TRY(open_ring(rings, plan, cpus->items[index], &map_errno));
		if (!map_errno)
			return NULL;
		rings_deinit(rings);
		if ((map_errno != EPERM && map_errno != ENOMEM) || plan->options->ring_size ||
		    rings->size / 2 < smallest)
			return explain_refused_ring(map_errno, rings->size, cpus->count);
		rings->size /= 2;
		rings->are_cramped = true;
	}
}

void ring_deinit(struct ring *ring)
{
	if (ring->memory)
		munmap(ring->memory, page_size() + ring->size);
	cleanup_close(&ring->fd);
}

void rings_deinit(struct rings *rings)
{
	vector_for_each(ring, &rings->list)
		ring_deinit(ring);
	vector_deinit(&rings->list);
}

static void copy_out(const struct ring *ring, uint64_t position, void *bytes, size_t size)
{
	size_t offset = (size_t)(position & (ring->size - 1));
	size_t first = MIN(size, ring->size - offset);

	memcpy(bytes, ring->data + offset, first);
	memcpy((uint8_t *)bytes + first, ring->data, size - first);
}

/* Records are aligned to 8 bytes, so a word never wraps. */
static uint64_t word_at(const struct ring *ring, uint64_t position)
{
	uint64_t word;

	memcpy(&word, ring->data + (position & (ring->size - 1)), sizeof(word));
	return word;
}

static void peek_at(const struct ring *ring, uint64_t position, struct peeked_record *peeked,
		    struct wire_record_header *header)
{
	copy_out(ring, position, peeked->words, sizeof(peeked->words));
	memcpy(header, peeked->words, sizeof(*header));
	peeked->raw = (struct raw_record){ header->type, header->misc,
					   MIN(header->size, sizeof(peeked->words)),
					   (const uint8_t *)peeked->words, position + 1 };
}

/* A record in the ring. A sample with a copy ends in: its size, the bytes, the size filled. */
struct ring_record {
	struct wire_record_header header;
	size_t unfilled; /* bytes at the end of the copy */
};

static struct ring_record record_at(const struct ring *ring, uint64_t position)
{
	struct ring_record record = { 0 };
	uint64_t word = word_at(ring, position);
	uint32_t copy = ring->stack_copy;

	memcpy(&record.header, &word, sizeof(record.header));
	if (!copy || record.header.type != WIRE_RECORD_SAMPLE ||
	    record.header.size <= copy + 2 * sizeof(word))
		return record;

	uint64_t last = position + record.header.size - sizeof(word);
	uint64_t filled = word_at(ring, last);

	/* A size of 0 would mean that no second size follows, so one word always stays. */
	if (word_at(ring, last - copy - sizeof(word)) == copy && filled <= copy)
		record.unfilled = copy - (size_t)ALIGN_UP(MAX(filled, 1), sizeof(word));
	return record;
}

static void copy_record(const struct ring *ring, uint64_t position,
			const struct ring_record *record, uint8_t *bytes)
{
	struct wire_record_header header = record->header;
	uint64_t last = word_at(ring, position + header.size - sizeof(last));
	uint64_t kept = ring->stack_copy - record->unfilled;

	header.size -= (uint16_t)record->unfilled;
	copy_out(ring, position, bytes, header.size);
	if (record->unfilled) {
		uint8_t *end = bytes + header.size - sizeof(last);

		memcpy(bytes, &header, sizeof(header));
		memcpy(end - kept - sizeof(kept), &kept, sizeof(kept));
		memcpy(end, &last, sizeof(last));
	}
}

static uint32_t judge_sample(const struct ring *ring, uint64_t position, struct thinning *thinning,
			     size_t *period_at)
{
	struct wire_record_header header;
	struct peeked_record peeked;

	peek_at(ring, position, &peeked, &header);
	return thinning_judge(thinning, &peeked.raw, period_at);
}

static void multiply_period(uint8_t *field, uint32_t factor)
{
	uint64_t period;

	memcpy(&period, field, sizeof(period));
	period *= factor;
	memcpy(field, &period, sizeof(period));
}

static void note_record(struct batch *batch, struct wire_record_header header)
{
	batch->has_exec |= header.type == WIRE_RECORD_COMM && header.misc & WIRE_MISC_COMM_EXEC;
	batch->more_tasks += (header.type == WIRE_RECORD_FORK) - (header.type == WIRE_RECORD_EXIT);
	batch->has_exit |= header.type == WIRE_RECORD_EXIT;
	batch->has_loss |= header.type == WIRE_RECORD_LOST;
	batch->has_sideband |= header.type == WIRE_RECORD_COMM || header.type == WIRE_RECORD_MMAP ||
			       header.type == WIRE_RECORD_MMAP2;
}

/* Copies the records up to `head` to `batch`, or with no batch only tells their size. */
static size_t copy_records(const struct ring *ring, uint64_t head, struct thinning *thinning,
			   struct batch *batch)
{
	size_t size = 0, period_at = 0;

	for (uint64_t position = *ring->tail; position != head;) {
		struct ring_record record = record_at(ring, position);
		uint32_t factor = 1;

		if (record.header.size < sizeof(record.header) ||
		    record.header.size > head - position)
			break;
		if (thinning_is_active(thinning) && record.header.type == WIRE_RECORD_SAMPLE)
			factor = judge_sample(ring, position, thinning, &period_at);
		if (batch && factor) {
			copy_record(ring, position, &record, batch->bytes + size);
			note_record(batch, record.header);
		}
		if (batch && factor > 1) {
			multiply_period(batch->bytes + size + period_at, factor);
			batch->thinning_factor = MAX(batch->thinning_factor, factor);
		}
		if (batch && !factor)
			batch->thinned++;
		size += factor ? record.header.size - record.unfilled : 0;
		position += record.header.size;
	}
	return size;
}

struct batch *ring_take(struct ring *ring)
{
	uint64_t tail = *ring->tail;
	/* A 32-bit kernel's counter wraps at 32 bits. */
	uint64_t written = __atomic_load_n(ring->head, __ATOMIC_ACQUIRE);
	uint64_t head = tail + (uint32_t)(written - tail);

	if (head == tail)
		return NULL;
	assert(tail % sizeof(uint64_t) == 0);
	struct thinning trial = ring->thinning;
	struct batch *batch = batch_create(copy_records(ring, head, &trial, NULL));

	ring->lacked_memory = !batch;
	if (!batch)
		return NULL;
	copy_records(ring, head, &ring->thinning, batch);
	batch->cpu = ring->cpu;
	size_t used = (uint32_t)(__atomic_load_n(ring->head, __ATOMIC_ACQUIRE) - tail);

	__atomic_store_n(ring->tail, written, __ATOMIC_RELEASE);
	batch->taken_at = record_clock_now(ring->clock_offset);
	batch->was_full = used + MIN(LARGEST_RECORD, ring->size / 2) > ring->size;
	ring->was_full |= used + LARGEST_RECORD > ring->size;
	return batch;
}

uint64_t ring_written(const struct ring *ring)
{
	return __atomic_load_n(ring->head, __ATOMIC_ACQUIRE);
}

bool ring_peek(const struct ring *ring, uint64_t *position, struct peeked_record *peeked)
{
	struct wire_record_header header;

	if (*position == ring_written(ring))
		return false;
	peek_at(ring, *position, peeked, &header);

	/* The kernel may be writing one record beyond what it has published. */
	uint64_t head = ring_written(ring);

	if (head - *position > MAX(ring->size / 2, ring->size - MIN(ring->size, LARGEST_RECORD)) ||
	    header.size < sizeof(header) || header.size > head - *position) {
		*position = head;
		return false;
	}
	*position += header.size;
	return true;
}
