/* Any bytes as a perf.data. What the opening pass counts must be what the chunks hold, and a
 * repaired copy must have the same samples and no damage. */
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "format/repair.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void require(bool condition)
{
	if (!condition)
		abort();
}

static struct recording *open_descriptor(int fd)
{
	struct recording *recording = NULL;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	error_destroy(
		recording_open(&(struct recording_options){ path, .threads = 1 }, &recording));
	return recording;
}

static void check_chunk(const struct recording *recording, const struct chunk *chunk,
			struct record_walk walk)
{
	uint64_t samples = 0;
	struct raw_record raw;

	while (record_walk_next(&walk, &raw)) {
		struct sample sample;
		struct origin origin;

		require(raw.size % 8 == 0);
		if (origin_decode(&recording->schema, &raw, &origin))
			require(origin.time >= chunk->first_time &&
				origin.time <= chunk->last_time);
		samples += sample_decode(&recording->schema, &raw, &sample);
	}
	require(walk.at == walk.end && samples == chunk->sample_count);
}

static void check_repair(const struct recording *recording)
{
	AUTO_CLOSE int fd = memfd_create("repaired", 0);

	require(!recording_repair(recording, (struct writer_options){ .fd = fd },
				  &(struct progress){ 0 }));
	AUTO(recording) struct recording *copy = open_descriptor(fd);

	require(copy && copy->totals.samples == recording->totals.samples);
	require(!copy->form.cut && !copy->form.unfinished && !copy->form.damaged_places);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("input", 0);
	CLEANUP(chunk_buffer_deinit) struct chunk_buffer buffer = { 0 };
	uint64_t position = 0;

	require(!file_write_all(fd, bytes, size));
	AUTO(recording) struct recording *recording = open_descriptor(fd);

	if (!recording)
		return 0;
	for (size_t i = 0; i < recording->chunks.count; i++) {
		struct record_walk walk;

		require(!recording_read_chunk(recording, i, &buffer, &walk) &&
			walk.position > position);
		position = walk.position + (uint64_t)(walk.end - walk.at) - 1;
		check_chunk(recording, &recording->chunks.items[i], walk);
	}
	check_repair(recording);
	return 0;
}
