#include "format/write/writer.h"

#include <errno.h>
#include <zstd.h>

#include "base/file.h"
#include "format/index/indexer.h"
#include "format/write/appending.h"
#include "format/write/envelope.h"

#define WRITE_SIZE (256 * KIB)

struct writer {
	struct writer_options options;
	struct writer_totals totals;
	struct sections sections;
	struct file_extents extents;
	struct output ready; /* as it will stand in the file */
	struct output uncompressed;
	struct indexer *indexer; /* NULL for a pipe */
	ZSTD_CCtx *compressor;
	size_t frame_content; /* how much is likely to fit one compressed record */
	bool round_has_records;
	int errno_value; /* of the first failure */
};

static struct error *failure(const struct writer *writer)
{
	int cause = writer->errno_value;

	if (!cause)
		return NULL;
	if (cause == ENOMEM)
		return error_no_memory();
	struct error *error = error_from_errno(cause, "cannot write %s", writer->options.name);

	if (cause != ENOSPC && cause != EDQUOT && cause != EFBIG)
		return error;
	return error_with_remedy(
		error, "%sFree some space, write to another disk with -o, or compress with -z.",
		writer->extents.data_size ? "What was written until then can be read. " : "");
}

static void fail(struct writer *writer, int errno_value)
{
	if (!writer->errno_value)
		writer->errno_value = errno_value;
}

/* Gives 0, or the errno. */
static int write_in_space(const struct writer *writer, const void *bytes, size_t size)
{
	const struct writer_space *space = &writer->options.space;
	int fd = writer->options.fd;
	int cause;

	if (space->reserve && !space->reserve(space->context, size))
		return ENOSPC;
	do
		cause = file_write_all(fd, bytes, size);
	while ((cause == ENOSPC || cause == EDQUOT) && space->free_some &&
	       space->free_some(space->context) &&
	       lseek64(fd, (off64_t)writer->totals.written_bytes, SEEK_SET) >= 0);
	return cause;
}

/* Gives the bytes written, which are all or none. */
static size_t write_ready(struct writer *writer)
{
	size_t size = writer->ready.size;

	fail(writer, writer->ready.errno_value);
	fail(writer, writer->uncompressed.errno_value);
	if (!writer->errno_value)
		fail(writer, write_in_space(writer, writer->ready.bytes, size));
	if (writer->errno_value)
		return 0;
	writer->ready.size = 0;
	writer->totals.written_bytes += size;
	return size;
}

static void rewrite_header(struct writer *writer, const struct sections *sections)
{
	CLEANUP(output_deinit) struct output header = OUTPUT_TO_MEMORY;

	put_file_header(&header, &writer->extents, sections);
	fail(writer, header.errno_value);
	if (writer->errno_value)
		return;
	ssize_t put = TEMP_FAILURE_RETRY(pwrite(writer->options.fd, header.bytes, header.size, 0));

	if (put != (ssize_t)header.size)
		fail(writer, put < 0 ? errno : ENOSPC);
}

/* The header follows the records at once, so that perf too reads what a killed recorder leaves. */
static void write_records(struct writer *writer)
{
	if (writer->indexer && !writer->compressor)
		indexer_add_records(writer->indexer, writer->ready.bytes, writer->ready.size);
	size_t size = write_ready(writer);

	if (size && !writer->options.pipe) {
		writer->extents.data_size += size;
		rewrite_header(writer, NULL);
	}
}

/* The size of the whole records within `limit`, or else of the first. */
static size_t whole_records(const char *bytes, size_t size, size_t limit)
{
	struct record_walk walk = { (const uint8_t *)bytes, (const uint8_t *)bytes + size };
	struct raw_record raw;
	size_t total = 0;

	while (record_walk_next(&walk, &raw) && (!total || total + raw.size <= limit))
		total += raw.size;
	return total ? total : size;
}

/* False if the frame would not fit a record. Such a record must not be padded. */
static bool put_frame(struct writer *writer, const char *bytes, size_t size)
{
	struct wire_record_header header = { .type = WIRE_RECORD_COMPRESSED };
	char *room = output_room(&writer->ready, WIRE_RECORD_MAX);

	if (!room)
		return true;
	size_t packed = ZSTD_compress2(writer->compressor, room + sizeof(header),
				       WIRE_RECORD_MAX - sizeof(header), bytes, size);

	if (ZSTD_isError(packed))
		return false;
	header.size = (uint16_t)(sizeof(header) + packed);
	memcpy(room, &header, sizeof(header));
	writer->ready.size += header.size;
	if (writer->indexer)
		indexer_add_frame(writer->indexer, room, header.size, bytes, size);
	if (size > writer->frame_content / 2 && packed < WIRE_RECORD_MAX / 3)
		writer->frame_content = MIN(2 * writer->frame_content, FRAME_CONTENT_MAX);
	return true;
}

/* Compresses until at most `keep` bytes are left. */
static void compress(struct writer *writer, size_t keep)
{
	struct output *plain = &writer->uncompressed;
	size_t done = 0;

	if (plain->errno_value || plain->size <= keep)
		return;
	while (plain->size - done > keep) {
		const char *bytes = plain->bytes + done;
		size_t size = whole_records(bytes, plain->size - done, writer->frame_content);

		if (put_frame(writer, bytes, size)) {
			done += size;
		} else if (size <= UINT16_MAX) {
			output_bytes(&writer->ready, bytes, size);
			if (writer->indexer)
				indexer_add_records(writer->indexer, bytes, size);
			done += size;
		} else if (writer->frame_content > UINT16_MAX) {
			writer->frame_content /= 2;
		} else {
			fail(writer, EINVAL); /* the caller gave bytes that are no records */
			return;
		}
	}
	plain->size -= done;
	memmove(plain->bytes, plain->bytes + done, plain->size);
}

static struct error *start_compressor(struct writer *writer)
{
	int level = writer->options.compression;

	if (level < 0 || level > WRITER_MAX_COMPRESSION)
		return error_new(ERROR_ARGUMENT, "the level of compression must be from 1 to %d",
				 WRITER_MAX_COMPRESSION);
	if (!level)
		return NULL;
	TRY_ALLOC(writer->compressor = ZSTD_createCCtx());
	ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, level);
	ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
	writer->frame_content = FRAME_CONTENT_MAX;
	return NULL;
}

struct error *writer_create(const struct writer_options *options, struct writer **result)
{
	static const struct recording_header nothing_known;
	AUTO(writer) struct writer *writer = calloc(1, sizeof(*writer));

	TRY_ALLOC(writer);
	writer->options = *options;
	writer->options.name = options->name ? options->name : "the recording";
	writer->ready = writer->uncompressed = writer->sections.bytes = OUTPUT_TO_MEMORY;
	TRY(start_compressor(writer));
	TRY(sections_encode(&writer->sections, options->schema,
			    options->header ? options->header : &nothing_known,
			    options->compression));
	if (options->pipe) {
		TRY(put_pipe_head(&writer->ready, options->schema, &writer->sections));
	} else {
		put_file_head(&writer->ready, options->schema, &writer->sections, &writer->extents);
		TRY_ALLOC(writer->indexer = indexer_create(options->schema, &writer->ready,
							   options->compression));
	}
	write_ready(writer);
	TRY(failure(writer));
	*result = TAKE(writer);
	return NULL;
}

void writer_destroy(struct writer *writer)
{
	if (!writer)
		return;
	indexer_destroy(writer->indexer);
	ZSTD_freeCCtx(writer->compressor);
	output_deinit(&writer->ready);
	output_deinit(&writer->uncompressed);
	output_deinit(&writer->sections.bytes);
	free(writer);
}

static struct error *buffer_records(struct writer *writer, const void *records, size_t size)
{
	TRY(failure(writer));
	output_bytes(writer->compressor ? &writer->uncompressed : &writer->ready, records, size);
	compress(writer, FRAME_CONTENT_MAX);
	if (writer->ready.size >= WRITE_SIZE)
		write_records(writer);
	return failure(writer);
}

struct error *writer_append(struct writer *writer, const void *records, size_t size)
{
	writer->totals.record_bytes += size;
	writer->round_has_records |= size > 0;
	return buffer_records(writer, records, size);
}

struct error *writer_end_round(struct writer *writer)
{
	struct wire_record_header round = { WIRE_RECORD_FINISHED_ROUND, 0, sizeof(round) };
	bool wanted = writer->round_has_records;

	writer->round_has_records = false;
	return buffer_records(writer, &round, wanted ? sizeof(round) : 0);
}

struct error *writer_flush(struct writer *writer)
{
	TRY(failure(writer));
	compress(writer, 0);
	write_records(writer);
	return failure(writer);
}

static struct error *finish_file(struct writer *writer)
{
	uint64_t data_end = writer->extents.data_offset + writer->extents.data_size;
	struct part index;

	if (indexer_finish(writer->indexer, &index))
		TRY(sections_add_part(&writer->sections, &index));
	put_file_tail(&writer->ready, &writer->sections, &writer->extents);
	if (write_ready(writer))
		rewrite_header(writer, &writer->sections);
	/* Half a tail would read as damage. */
	if (writer->errno_value && ftruncate(writer->options.fd, (off_t)data_end))
		fail(writer, errno);
	return failure(writer);
}

struct error *writer_finish(struct writer *writer, const struct recording_header *header)
{
	/* perf takes a file without any record for an unfinished one. */
	writer->round_has_records |= !writer->totals.record_bytes;
	if (!writer->totals.record_bytes)
		TRY(writer_end_round(writer));
	TRY(writer_flush(writer));
	if (header)
		TRY(sections_encode(&writer->sections, writer->options.schema, header,
				    writer->options.compression));
	if (!writer->options.pipe)
		return finish_file(writer);
	if (header)
		put_pipe_tail(&writer->ready, &writer->sections);
	write_ready(writer);
	return failure(writer);
}

struct writer_totals writer_totals(const struct writer *writer)
{
	return writer->totals;
}
