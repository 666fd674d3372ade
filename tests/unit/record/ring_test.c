#include "format/write/encode.h"
#include "record/source/duplicates.h"
#include "record/source/ring.h"
#include "support/test.h"

enum {
	COPY = 16384,
	RING_SIZE = 65536,
};

/* A ring in plain memory, written as the kernel would. */
struct paper_ring {
	struct ring ring;
	uint64_t head;
	uint64_t tail;
	uint8_t data[RING_SIZE];
};

static void write_to_ring(struct paper_ring *paper, const void *bytes, size_t size)
{
	for (size_t index = 0; index < size; index++)
		paper->data[paper->head++ % RING_SIZE] = ((const uint8_t *)bytes)[index];
}

static void write_sample(struct paper_ring *paper, uint64_t time, uint64_t filled)
{
	struct wire_record_header header = { WIRE_RECORD_SAMPLE, WIRE_MISC_USER, 32 + COPY };
	uint64_t size = COPY;
	uint8_t stack[COPY];

	for (size_t index = 0; index < COPY; index++)
		stack[index] = (uint8_t)(index + time);
	write_to_ring(paper, &header, sizeof(header));
	write_to_ring(paper, &time, sizeof(time));
	write_to_ring(paper, &size, sizeof(size));
	write_to_ring(paper, stack, sizeof(stack));
	write_to_ring(paper, &filled, sizeof(filled));
}

static void check_sample(const struct schema *schema, struct record_walk *walk, uint64_t time,
			 uint64_t filled)
{
	struct raw_record raw;
	struct sample sample;

	assert_true(record_walk_next(walk, &raw));
	assert_true(sample_decode(schema, &raw, &sample));
	assert_int_equal(sample.origin.time, time);
	assert_int_equal(sample.stack_size, filled);
	assert_in_range(raw.size, 32 + filled, 40 + filled);
	for (size_t index = 0; index < filled; index++)
		if (sample.stack[index] != (uint8_t)(index + time))
			fail_msg("byte %zu of the copy differs", index);
}

TEST(samples_lose_only_the_unfilled_part_of_their_copy_wherever_the_ring_wraps)
{
	CLEANUP(schema_deinit) struct schema schema = { 0 };
	AUTO_FREE struct paper_ring *paper = calloc(1, sizeof(*paper));
	struct event_attr attr = { .sample_type = WIRE_SAMPLE_TIME | WIRE_SAMPLE_STACK_USER,
				   .sample_stack_user = COPY };
	struct event *event;
	uint64_t seed = 1;

	assert_ok(schema_add_event(&schema, &attr, "clock", &event));
	paper->head = paper->tail = UINT32_MAX - 7 - 10 * RING_SIZE;
	paper->ring = (struct ring){ .data = paper->data,
				     .size = RING_SIZE,
				     .head = &paper->head,
				     .tail = &paper->tail,
				     .stack_copy = COPY };
	for (uint64_t time = 0; time < 150; time += 3) {
		uint64_t filled[] = { test_random_below(&seed, COPY), time % 2 ? COPY : 0,
				      test_random_below(&seed, 20) };

		assert_null(ring_take(&paper->ring));
		for (size_t index = 0; index < 3; index++)
			write_sample(paper, time + index, filled[index]);

		AUTO_FREE struct batch *batch = ring_take(&paper->ring);
		struct record_walk walk = { batch->bytes, batch->bytes + batch->size, 1 };

		for (size_t index = 0; index < 3; index++)
			check_sample(&schema, &walk, time + index, filled[index]);
		assert_ptr_equal(walk.at, walk.end);
		assert_int_equal(paper->tail, paper->head);
	}
}

/* Two threads take turns, as they would with any fixed choice of samples. A second event has a
 * fixed period. */
struct turns {
	struct schema schema;
	struct paper_ring paper;
	uint64_t time;
	uint64_t weights[2];
	uint64_t kept;
	uint64_t thinned;
	uint64_t fixed;
};

static void write_turn(struct turns *turns, size_t event, int32_t tid)
{
	CLEANUP(output_deinit) struct output bytes = OUTPUT_TO_MEMORY;
	struct origin origin = { turns->schema.events.items[event], ++turns->time, event + 1, 1,
				 tid };

	assert_true(sample_encode(&bytes, &(struct sample){ origin, .period = 1000 }));
	write_to_ring(&turns->paper, bytes.bytes, bytes.size);
}

static void take_turns(struct turns *turns, uint32_t factor, size_t count)
{
	struct sample sample;

	turns->paper.ring.thinning.wanted = factor;
	for (size_t i = 0; i < count; i++)
		write_turn(turns, 0, i % 2);
	write_turn(turns, 1, 0);
	AUTO_FREE struct batch *batch = ring_take(&turns->paper.ring);
	struct record_walk walk = { batch->bytes, batch->bytes + batch->size, 1 };

	turns->thinned += batch->thinned;
	while (record_walk_next_sample(&walk, &turns->schema, &sample)) {
		turns->kept += !sample.origin.event->index;
		*(sample.origin.event->index ? &turns->fixed
					     : &turns->weights[sample.origin.tid]) += sample.period;
	}
}

TEST(thinning_keeps_the_total_weight_and_each_share_and_spares_fixed_periods)
{
	AUTO_FREE struct turns *turns = calloc(1, sizeof(*turns));
	struct event_attr attr = { .sample_type = WIRE_SAMPLE_IDENTIFIER | WIRE_SAMPLE_TID |
						  WIRE_SAMPLE_TIME | WIRE_SAMPLE_PERIOD };
	struct paper_ring *paper = &turns->paper;
	struct event *event;

	for (uint64_t id = 1; id <= 2; id++) {
		attr_set(&attr, ATTR_FREQ, id == 1);
		assert_ok(schema_add_event(&turns->schema, &attr, "clock", &event));
		assert_ok(schema_add_id(&turns->schema, event, id));
	}
	paper->ring = (struct ring){ .data = paper->data,
				     .size = RING_SIZE,
				     .head = &paper->head,
				     .tail = &paper->tail,
				     .thinning.schema = &turns->schema };
	/* The factor changes in the middle of runs. The last round ends the last run. */
	for (int round = 0; round < 400; round++)
		take_turns(turns, 2u << round % 3, 50);
	take_turns(turns, 1, 50);
	assert_int_equal(turns->weights[0] + turns->weights[1], 401 * 50 * 1000);
	assert_int_equal(turns->kept + turns->thinned, 401 * 50);
	assert_in_range(turns->kept, 401 * 50 / 8, 401 * 50 / 2);
	/* Five times the deviation of 2,500 fair draws of the largest weight. */
	assert_in_range(turns->weights[0], 10025000 - 1000000, 10025000 + 1000000);
	assert_int_equal(turns->fixed, 401 * 1000);
	schema_deinit(&turns->schema);
}

TEST(the_rate_is_halved_in_steps_from_the_middle_of_the_queue)
{
	assert_int_equal(thinning_factor_for(799, 1600), 1);
	assert_int_equal(thinning_factor_for(800, 1600), 2);
	assert_int_equal(thinning_factor_for(900, 1600), 4);
	assert_int_equal(thinning_factor_for(5000, 1600), THINNING_MAX_FACTOR);
}

TEST(the_queue_gives_one_round_at_a_time_and_has_a_bound)
{
	CLEANUP(queue_deinit) struct queue queue;

	queue_init(&queue, 1000);
	queue_push(&queue, batch_create(600));
	assert_true(queue_has_room(&queue));
	queue_push(&queue, batch_create(500));
	queue_end_round(&queue, 0);
	assert_false(queue_has_room(&queue));
	queue_push(&queue, batch_create(8));
	queue_start_flow(&queue);
	queue_close(&queue);

	AUTO_FREE struct batch *first = queue_take_round(&queue);
	AUTO_FREE struct batch *second = first->next;

	assert_true(second->ends_round && !second->next);
	assert_true(queue_has_room(&queue));

	AUTO_FREE struct batch *third = queue_take_round(&queue);

	assert_int_equal(third->size, 8);
	assert_null(queue_take_round(&queue));
}

/* One event, opened twice. */
struct twice {
	struct schema schema;
	struct duplicates duplicates;
	struct output records;
	uint64_t time;
};

enum {
	INHERITED = 11,
	OWN = 12,
};

static void twice_init(struct twice *twice)
{
	struct event_attr attr = { .sample_type = WIRE_SAMPLE_IDENTIFIER | WIRE_SAMPLE_TID |
						  WIRE_SAMPLE_TIME };
	struct event *event;

	*twice = (struct twice){ .duplicates.schema = &twice->schema, .records = OUTPUT_TO_MEMORY };
	attr_set(&attr, ATTR_SAMPLE_ID_ALL, true);
	assert_ok(schema_add_event(&twice->schema, &attr, "clock", &event));
	assert_ok(schema_add_id(&twice->schema, event, INHERITED));
	assert_ok(schema_add_id(&twice->schema, event, OWN));
}

static void twice_deinit(struct twice *twice)
{
	duplicates_deinit(&twice->duplicates);
	schema_deinit(&twice->schema);
	output_deinit(&twice->records);
}

static bool is_kept(struct twice *twice, int cpu, uint32_t type, int32_t tid, uint64_t id)
{
	struct origin origin = { twice->schema.events.items[0], ++twice->time, id, 1, tid };
	struct record record = { .type = type, .origin = origin };

	twice->records.size = 0;
	if (type == WIRE_RECORD_COMM)
		record.comm.name = "worker";
	else
		record.task.tid = tid;
	if (type == WIRE_RECORD_SAMPLE)
		assert_true(sample_encode(&twice->records, &(struct sample){ origin }));
	else
		assert_true(record_encode(&twice->records, &record));

	AUTO_FREE struct batch *batch = batch_create(twice->records.size);

	memcpy(batch->bytes, twice->records.bytes, batch->size);
	batch->cpu = cpu;
	assert_ok(duplicates_remove(&twice->duplicates, batch));
	return batch->size;
}

TEST(a_thread_with_an_event_twice_is_sampled_once_on_each_cpu)
{
	CLEANUP(twice_deinit) struct twice twice;

	twice_init(&twice);
	for (int turn = 0; turn < 50; turn++) {
		assert_true(is_kept(&twice, 0, WIRE_RECORD_SAMPLE, 7, INHERITED));
		assert_false(is_kept(&twice, 0, WIRE_RECORD_SAMPLE, 7, OWN));
		/* It inherited nothing for this CPU, and its neighbour nothing at all. */
		assert_true(is_kept(&twice, 1, WIRE_RECORD_SAMPLE, 7, OWN));
		assert_true(is_kept(&twice, 0, WIRE_RECORD_SAMPLE, 8, OWN));
	}
}

TEST(a_record_that_truly_repeats_is_kept_each_time)
{
	CLEANUP(twice_deinit) struct twice twice;

	twice_init(&twice);
	for (int turn = 0; turn < 3; turn++) {
		assert_true(is_kept(&twice, 0, WIRE_RECORD_COMM, 7, INHERITED));
		assert_false(is_kept(&twice, 0, WIRE_RECORD_COMM, 7, OWN));
	}
}

TEST(the_next_thread_of_a_tid_may_have_the_other_event)
{
	CLEANUP(twice_deinit) struct twice twice;
	int kept = 0;

	twice_init(&twice);
	assert_true(is_kept(&twice, 1, WIRE_RECORD_SAMPLE, 7, OWN));
	assert_true(is_kept(&twice, 0, WIRE_RECORD_EXIT, 7, OWN));
	assert_false(is_kept(&twice, 0, WIRE_RECORD_EXIT, 7, INHERITED));
	assert_true(is_kept(&twice, 1, WIRE_RECORD_SAMPLE, 7, INHERITED));
	/* And when the exit was lost, it is not silenced for long. */
	for (int turn = 0; turn < 100; turn++)
		kept += is_kept(&twice, 1, WIRE_RECORD_SAMPLE, 7, OWN);
	assert_in_range(kept, 90, 100);
}
