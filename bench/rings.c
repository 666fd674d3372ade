/* A simulation of a large machine: replays the samples of a raw recording through rings in plain
 * memory, the live stage, the encoder and the writer. Each ring stands for a busy CPU with a thread
 * of its own, at 1,000 Hz. No kernel takes part. bench/rings.py runs it.
 *
 * usage: rings RECORDING OUTPUT RINGS THREADS SAMPLES */
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>

#include "analysis/live/pool.h"
#include "base/clock.h"
#include "format/write/encode.h"
#include "format/write/writer.h"
#include "record/output/encoder.h"
#include "record/source/ring.h"

#define RING_SIZE MIB

enum {
	SAMPLES_PER_ROUND = 10, /* in each ring */
	ROUNDS_PER_FLUSH = 10,
	FIRST_TID = 1 << 23,
};

struct simulated_ring {
	struct ring ring;
	uint64_t head;
	uint64_t tail;
};

/* In nanoseconds of CPU time. */
struct costs {
	uint64_t draining;
	uint64_t stage; /* of its own thread */
	uint64_t stage_walks; /* the part of that which any thread could have done */
	uint64_t others; /* of all other threads */
};

struct simulation {
	struct recording *recording;
	struct output originals; /* the recording's samples */
	struct record_walk next;
	struct simulated_ring *rings;
	size_t ring_count;
	struct live_stage *stage;
	struct record_encoder encoder;
	struct writer *writer;
	uint64_t digest;
	uint64_t time;
};

static struct costs costs;

static void must(struct error *error)
{
	if (!error)
		return;
	fprintf(stderr, "rings: %s\n", error->message);
	exit(1);
}

static void *must_have(void *memory)
{
	if (!memory)
		abort();
	return memory;
}

static uint64_t thread_time(void)
{
	return clock_read(CLOCK_THREAD_CPUTIME_ID);
}

/* The linker sends the stage's calls of pool_run() here, so that its own jobs can be timed. */
typedef void pool_job(void *context, size_t job, unsigned worker);
typedef void pool_runner(struct pool *, unsigned, size_t, pool_job *, void *);
pool_runner __real_pool_run, __wrap_pool_run;

struct timed_jobs {
	pool_job *function;
	void *context;
};

static void time_job(void *context, size_t job, unsigned worker)
{
	const struct timed_jobs *jobs = context;
	uint64_t start = worker ? 0 : thread_time();

	jobs->function(jobs->context, job, worker);
	if (!worker)
		costs.stage_walks += thread_time() - start;
}

void __wrap_pool_run(struct pool *pool, unsigned workers, size_t jobs, pool_job *function,
		     void *context)
{
	__real_pool_run(pool, workers, jobs, time_job, &(struct timed_jobs){ function, context });
}

static struct error *append(void *context, const void *records, size_t size)
{
	struct simulation *simulation = context;

	simulation->digest = hash_bytes(records, size, simulation->digest);
	return writer_append(simulation->writer, records, size);
}

static struct error *append_provisional(void *context, const void *records, size_t size)
{
	return writer_append(((struct simulation *)context)->writer, records, size);
}

static void push(struct simulation *simulation, const void *bytes, size_t size)
{
	must(live_stage_push(simulation->stage, &(struct live_block){ bytes, size }));
}

/* Keeps the samples, and gives the stage the program and its mappings. */
static void load(struct simulation *simulation)
{
	CLEANUP(chunk_buffer_deinit) struct chunk_buffer buffer = { 0 };
	struct record_walk walk;
	struct raw_record raw;

	for (size_t index = 0; index < simulation->recording->chunks.count; index++) {
		must(recording_read_chunk(simulation->recording, index, &buffer, &walk));
		while (record_walk_next(&walk, &raw)) {
			if (raw.type == WIRE_RECORD_SAMPLE)
				output_bytes(&simulation->originals, raw.bytes, raw.size);
			else if (raw.type == WIRE_RECORD_COMM || raw.type == WIRE_RECORD_MMAP2)
				push(simulation, raw.bytes, raw.size);
		}
	}
	must(output_flush(&simulation->originals));
	must_have(simulation->originals.bytes);
	simulation->time = simulation->recording->totals.last_time;
}

static void write_bytes(struct simulated_ring *ring, uint64_t at, const void *bytes, size_t size)
{
	uint8_t *data = (uint8_t *)ring->ring.data;
	size_t offset = at % RING_SIZE, first = MIN(size, RING_SIZE - offset);

	memcpy(data + offset, bytes, first);
	memcpy(data, (const uint8_t *)bytes + first, size - first);
}

/* As the kernel would. */
static void write_sample(struct simulation *simulation, size_t cpu, uint64_t time)
{
	const struct origin_layout *layout =
		&simulation->recording->schema.events.items[0]->layout.sample;
	const uint8_t *originals = (const uint8_t *)simulation->originals.bytes;
	struct simulated_ring *ring = &simulation->rings[cpu];
	int32_t tid = FIRST_TID + (int32_t)cpu;
	struct raw_record raw;

	while (!record_walk_next(&simulation->next, &raw))
		simulation->next =
			(struct record_walk){ originals, originals + simulation->originals.size };
	write_bytes(ring, ring->head, raw.bytes, raw.size);
	write_bytes(ring, ring->head + layout->task + sizeof(tid), &tid, sizeof(tid));
	write_bytes(ring, ring->head + layout->time, &time, sizeof(time));
	ring->head += raw.size;
}

static void run_round(struct simulation *simulation, size_t round)
{
	AUTO_FREE struct batch **batches =
		must_have(calloc(simulation->ring_count, sizeof(struct batch *)));

	for (size_t tick = 0; tick < SAMPLES_PER_ROUND; tick++, simulation->time += NS_PER_MS)
		for (size_t cpu = 0; cpu < simulation->ring_count; cpu++)
			write_sample(simulation, cpu,
				     simulation->time + hash_number(cpu + 1) % NS_PER_MS);
	uint64_t start = thread_time();

	for (size_t cpu = 0; cpu < simulation->ring_count; cpu++)
		batches[cpu] = must_have(ring_take(&simulation->rings[cpu].ring));
	uint64_t drained = thread_time();

	for (size_t cpu = 0; cpu < simulation->ring_count; cpu++)
		must(live_stage_push(simulation->stage,
				     &(struct live_block){ batches[cpu]->bytes, batches[cpu]->size,
							   free, batches[cpu] }));
	must(live_stage_end_round(simulation->stage));
	if (round % ROUNDS_PER_FLUSH == 0)
		must(writer_flush(simulation->writer));
	costs.draining += drained - start;
	costs.stage += thread_time() - drained;
}

static uint64_t other_threads_time(void)
{
	return clock_read(CLOCK_PROCESS_CPUTIME_ID) - thread_time();
}

static long peak_mib(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_maxrss / 1024;
}

static void make_rings(struct simulation *simulation)
{
	simulation->rings = must_have(calloc(simulation->ring_count, sizeof(*simulation->rings)));
	for (size_t cpu = 0; cpu < simulation->ring_count; cpu++) {
		struct simulated_ring *ring = &simulation->rings[cpu];

		ring->ring = (struct ring){
			.cpu = (int)cpu,
			.data = memset(must_have(malloc(RING_SIZE)), 1, RING_SIZE),
			.size = RING_SIZE,
			.head = &ring->head,
			.tail = &ring->tail,
		};
	}
}

int main(int argc, char **argv)
{
	static struct simulation simulation;
	struct schema stored = { 0 };
	struct event *event;

	if (argc != 6)
		return fputs("usage: rings RECORDING OUTPUT RINGS THREADS SAMPLES\n", stderr), 2;
	simulation.ring_count = strtoul(argv[3], NULL, 10);
	simulation.originals = OUTPUT_TO_MEMORY;
	must(recording_open(&(struct recording_options){ argv[1] }, &simulation.recording));
	const struct schema *schema = &simulation.recording->schema;
	struct event_attr attr = schema->events.items[0]->attr;

	live_describe_output(&attr);
	must(schema_add_event(&stored, &attr, schema->events.items[0]->name, &event));
	vector_for_each(id, &schema->events.items[0]->ids)
		must(schema_add_id(&stored, event, *id));
	must(writer_create(
		&(struct writer_options){ open(argv[2], O_RDWR | O_CREAT | O_TRUNC, 0600), argv[2],
					  .schema = &stored },
		&simulation.writer));
	must(live_stage_create(&(struct live_stage_options){ schema, .no_arguments = true,
							     .threads = (unsigned)atoi(argv[4]) },
			       &simulation.stage));
	simulation.encoder = (struct record_encoder){ append, &simulation, append_provisional };
	must(record_encoder_attach(&simulation.encoder, simulation.stage));
	load(&simulation);
	make_rings(&simulation);

	size_t per_round = simulation.ring_count * SAMPLES_PER_ROUND;
	size_t rounds = strtoul(argv[5], NULL, 10) / per_round, round = 0;
	long before = peak_mib();

	/* The first half loads the program's tables and fills the caches. */
	for (; round < rounds / 2; round++)
		run_round(&simulation, round);
	long halfway = peak_mib();
	uint64_t others = other_threads_time();
	double measured = (double)((rounds - round) * per_round);

	costs = (struct costs){ 0 };
	for (; round < rounds; round++)
		run_round(&simulation, round);
	/* The two clocks are not read at the same instant. */
	costs.others = (uint64_t)MAX((int64_t)(other_threads_time() - others), 0);
	printf("%.0f %.0f %.0f %ld %ld ", (double)costs.draining / measured,
	       (double)(costs.stage - costs.stage_walks) / measured,
	       (double)(costs.stage_walks + costs.others) / measured, halfway - before,
	       peak_mib() - before);
	must(live_stage_finish(simulation.stage));
	must(writer_flush(simulation.writer));
	printf("%016jx\n", (uintmax_t)simulation.digest);
	record_encoder_deinit(&simulation.encoder);
	live_stage_destroy(simulation.stage);
	return 0;
}
