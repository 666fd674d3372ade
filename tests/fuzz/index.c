/* Any changes to the index of a sound file, with its checksum made right again. It may then lie,
 * but the reader must stay within its buffers, and hand out no chunk that differs from the file's.
 */
#include <endian.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/formats/checksum.h"
#include "format/bytes.h"
#include "format/container.h"
#include "format/recording.h"
#include "format/write/encode.h"
#include "format/write/writer.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

enum {
	SAMPLES = 80,
	DEPTH = 1000,
	TAIL_SIZE = 512,
};

struct indexed_file {
	int fd;
	uint64_t offset; /* of the index */
	size_t size;
	uint8_t index[TAIL_SIZE];
};

static void require(bool condition)
{
	if (!condition)
		abort();
}

static void write_records(int fd, int compression)
{
	CLEANUP(schema_deinit) struct schema schema = { 0 };
	CLEANUP(output_deinit) struct output records = OUTPUT_TO_MEMORY;
	AUTO(writer) struct writer *writer = NULL;
	struct event_attr attr = {
		.sample_type = WIRE_SAMPLE_TID | WIRE_SAMPLE_TIME | WIRE_SAMPLE_CALLCHAIN,
		.flags = UINT64_C(1) << ATTR_SAMPLE_ID_ALL,
	};
	static uint64_t chain[DEPTH];
	struct event *event;

	require(!schema_add_event(&schema, &attr, NULL, &event));
	for (int32_t i = 0; i < SAMPLES; i++) {
		struct sample sample = { { event, 100 + (uint64_t)i, .pid = 7, .tid = 7 + i / 20 },
					 .callchain = chain,
					 .callchain_length = DEPTH };

		chain[i] = sample.origin.time;
		require(sample_encode(&records, &sample));
	}
	require(!writer_create(
		&(struct writer_options){ fd, .compression = compression, .schema = &schema },
		&writer));
	require(!writer_append(writer, records.bytes, records.size));
	require(!writer_finish(writer, NULL));
}

/* The index is the only part, so it follows the heads of the section and of the part. */
static void make_file(struct indexed_file *file, int compression)
{
	uint8_t tail[TAIL_SIZE];

	file->fd = memfd_create("indexed", 0);
	write_records(file->fd, compression);
	uint64_t start = (uint64_t)lseek(file->fd, 0, SEEK_END) - sizeof(tail);

	require(!file_read_at(file->fd, tail, sizeof(tail), start));
	const uint8_t *section = memmem(tail, sizeof(tail), PARTS_MAGIC, MAGIC_SIZE);

	require(section && le32toh(load_u32(section + 16)) == PART_INDEX);
	file->size = (size_t)le64toh(load_u64(section + 24));
	file->offset = start + (uint64_t)(section + 32 - tail);
	memcpy(file->index, section + 32, file->size);
}

/* Each change is a place and its new byte. */
static void change_index(const struct indexed_file *file, const uint8_t *changes, size_t size)
{
	size_t summed = file->size - sizeof(uint64_t);
	uint8_t index[TAIL_SIZE];

	memcpy(index, file->index, summed);
	for (size_t i = 0; i + 1 < size; i += 2)
		index[changes[i] % summed] = changes[i + 1];
	store_u64(index + summed, htole64(checksum_of(index, summed)));
	require(pwrite(file->fd, index, file->size, (off_t)file->offset) == (ssize_t)file->size);
}

static struct error *count_samples(void *context, UNUSED size_t chunk, UNUSED unsigned worker,
				   struct record_walk walk)
{
	for (struct raw_record raw; record_walk_next(&walk, &raw);)
		*(size_t *)context += raw.type == WIRE_RECORD_SAMPLE;
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static struct indexed_file files[2];
	AUTO(recording) struct recording *recording = NULL;
	size_t samples = 0;
	char path[32];

	if (!size)
		return 0;
	struct indexed_file *file = &files[*bytes % 2];

	if (!file->size)
		make_file(file, *bytes % 2);
	change_index(file, bytes + 1, size - 1);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file->fd);
	require(!recording_open(&(struct recording_options){ path, 1, .uses_index = true },
				&recording));
	struct error *error = recording_for_each_chunk(recording, (struct chunk_loop){ 1, true },
						       count_samples, &samples);

	require(error ? recording_index_is_stale(recording) : samples == SAMPLES);
	error_destroy(error);
	return 0;
}
