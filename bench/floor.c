/* The least that any reader of a perf.data must do, on all CPUs, to hold a reader's time against.
 *
 *	floor touch FILE    reads every record's header
 *	floor hash FILE     also hashes every sample's stack, and counts the distinct ones
 *
 * Finding where records start is left out of the time, which it prints in seconds. It takes the
 * samples of `perf record -g`, whose callchain comes after the ip, the ids, the time and the
 *period.
 */
#define _GNU_SOURCE
#define XXH_INLINE_ALL
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum {
	CHUNK = 256 << 10,
	LARGEST_RECORD = 64 << 10,
	CHUNKS_MAX = 1 << 18,
	THREADS_MAX = 64,
	SLOTS = 1 << 21,
	RECORD_SAMPLE = 9,
	CALLCHAIN_AT = 40,
	DATA_SECTION_AT = 40,
};

struct header {
	uint32_t type;
	uint16_t misc;
	uint16_t size;
};

static int fd;
static int hashes;
static uint64_t starts[CHUNKS_MAX + 1];
static size_t chunk_count;
static atomic_size_t next_chunk;
static atomic_size_t records, distinct;

static void need(int condition, const char *what)
{
	if (!condition) {
		fprintf(stderr, "floor: cannot %s\n", what);
		exit(1);
	}
}

static void cut_chunks(void)
{
	static char bytes[CHUNK + LARGEST_RECORD];
	uint64_t data[2];

	need(pread(fd, data, sizeof(data), DATA_SECTION_AT) == sizeof(data), "read the header");
	for (starts[0] = data[0]; starts[chunk_count] < data[0] + data[1]; chunk_count++) {
		uint64_t start = starts[chunk_count], at = 0;

		need(chunk_count < CHUNKS_MAX && pread(fd, bytes, sizeof(bytes), (off_t)start) > 0,
		     "read the records");
		while (at < CHUNK && start + at < data[0] + data[1]) {
			struct header header;

			memcpy(&header, bytes + at, sizeof(header));
			need(header.size >= sizeof(header), "follow the records");
			at += header.size;
		}
		starts[chunk_count + 1] = start + at;
	}
}

static size_t add_stack(uint64_t *slots, size_t filled, const char *stack, size_t size)
{
	uint64_t hash = XXH3_64bits(stack, size) | 1;
	size_t at = hash >> 8;

	while (slots[at % SLOTS] && slots[at % SLOTS] != hash)
		at++;
	if (slots[at % SLOTS] || filled >= SLOTS * 7 / 8)
		return 0;
	slots[at % SLOTS] = hash;
	return 1;
}

static void *work(void *unused)
{
	char *bytes = malloc(CHUNK + LARGEST_RECORD);
	uint64_t *slots = calloc(SLOTS, sizeof(*slots));
	size_t seen = 0, filled = 0;

	need(bytes && slots, "allocate memory");
	for (size_t chunk; (chunk = next_chunk++) < chunk_count;) {
		size_t size = starts[chunk + 1] - starts[chunk];
		struct header header;

		need(pread(fd, bytes, size, (off_t)starts[chunk]) == (ssize_t)size, "read a chunk");
		for (size_t at = 0; at < size; at += header.size, seen++) {
			memcpy(&header, bytes + at, sizeof(header));
			if (hashes && header.type == RECORD_SAMPLE && header.size > CALLCHAIN_AT)
				filled += add_stack(slots, filled, bytes + at + CALLCHAIN_AT,
						    header.size - CALLCHAIN_AT);
		}
	}
	records += seen;
	distinct += filled;
	free(bytes);
	free(slots);
	return unused;
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS_MAX];
	cpu_set_t cpus;

	need(argc == 3, "run without a mode and a file");
	hashes = !strcmp(argv[1], "hash");
	need((fd = open(argv[2], O_RDONLY)) >= 0, "open the file");
	need(!sched_getaffinity(0, sizeof(cpus), &cpus), "count the CPUs");
	cut_chunks();

	int count = CPU_COUNT(&cpus) < THREADS_MAX ? CPU_COUNT(&cpus) : THREADS_MAX;
	double start = now();

	for (int i = 0; i < count; i++)
		need(!pthread_create(&threads[i], NULL, work, NULL), "start a thread");
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	printf("%.6f seconds, %zu records, %zu stacks\n", now() - start, (size_t)records,
	       (size_t)distinct);
	return 0;
}
