#include <sched.h>

#include "format/record.h"
#include "record/source/drain.h"
#include "support/test.h"

enum {
	CPUS = 300,
	WORDS = 16,
	RECORDS = 40,
};

struct counter_ring {
	uint64_t head;
	uint64_t tail;
	uint64_t words[WORDS];
	uint64_t next_expected;
};

/* Records of a header and a number, which wait for room as the kernel's do not. */
static void write_number(struct counter_ring *ring, uint64_t number)
{
	struct wire_record_header header = { WIRE_RECORD_SAMPLE, 0, 16 };
	size_t word = ring->head / 8 % WORDS;

	while (ring->head - __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE) == sizeof(ring->words))
		sched_yield();
	memcpy(&ring->words[word], &header, sizeof(header));
	ring->words[word + 1] = number;
	__atomic_store_n(&ring->head, ring->head + 16, __ATOMIC_RELEASE);
}

static void check_batch(struct counter_ring *ring, const struct batch *batch)
{
	for (size_t offset = 8; offset < batch->size; offset += 16) {
		uint64_t number;

		memcpy(&number, batch->bytes + offset, sizeof(number));
		assert_int_equal(number, ring->next_expected++);
	}
}

TEST(hundreds_of_rings_are_drained_on_several_threads_each_in_its_order)
{
	AUTO_FREE struct counter_ring *counters = calloc(CPUS, sizeof(*counters));
	AUTO_VECTOR struct pid_list threads = { 0 };
	CLEANUP(queue_deinit) struct queue queue;
	struct rings rings = { 0 };
	struct drain *drain;

	queue_init(&queue, SIZE_MAX);
	for (int cpu = 0; cpu < CPUS; cpu++) {
		struct ring ring = { .cpu = cpu,
				     .fd = -1,
				     .data = (const uint8_t *)counters[cpu].words,
				     .size = sizeof(counters[cpu].words),
				     .head = &counters[cpu].head,
				     .tail = &counters[cpu].tail };

		assert_true(vector_push(&rings.list, ring));
	}
	assert_ok(drain_start(&rings, &queue, true, &drain));
	assert_true(drain_list_threads(drain, &threads));
	assert_true(threads.count > 8);
	for (uint64_t number = 0; number < RECORDS; number++)
		for (int cpu = 0; cpu < CPUS; cpu++)
			write_number(&counters[cpu], number);
	drain_destroy(drain);
	vector_deinit(&rings.list);
	for (const struct batch *batch = NULL; (batch = queue_peek(&queue, batch));)
		check_batch(&counters[batch->cpu], batch);
	for (int cpu = 0; cpu < CPUS; cpu++)
		assert_int_equal(counters[cpu].next_expected, RECORDS);
}
