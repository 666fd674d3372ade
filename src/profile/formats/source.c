#include "profile/formats/source.h"

#include <errno.h>

#define BLOCK_SIZE (256 * KIB)
#define GZIP_MAGIC "\x1f\x8b"

/* Appends to `into`. At the end, `source->fd` becomes -1. */
static struct error *read_block(struct import_source *source, struct output *into)
{
	if (source->fd < 0)
		return NULL;
	char *room = output_room(into, BLOCK_SIZE);

	TRY_ALLOC(room);
	ssize_t got = TEMP_FAILURE_RETRY(read(source->fd, room, BLOCK_SIZE));

	if (got < 0)
		return error_from_errno(errno, "cannot read");
	if (!got)
		source->fd = -1;
	into->size += (size_t)got;
	return NULL;
}

static void offer_packed(struct import_source *source)
{
	source->stream.next_in = (Bytef *)source->packed.bytes;
	source->stream.avail_in = (uInt)source->packed.size;
}

static struct error *gzip_damage(const char *what)
{
	return error_with_remedy(error_new(ERROR_FORMAT, "the gzip data is damaged: %s", what),
				 "Copy or make the file again.");
}

static struct error *unpack_block(struct import_source *source)
{
	z_stream *stream = &source->stream;

	if (!stream->avail_in) {
		source->packed.size = 0;
		TRY(read_block(source, &source->packed));
		offer_packed(source);
	}
	if (!stream->avail_in && !source->inside_member) {
		source->ended = true;
		return NULL;
	}
	stream->next_out = (Bytef *)output_room(&source->window, BLOCK_SIZE);
	stream->avail_out = BLOCK_SIZE;
	TRY_ALLOC(stream->next_out);
	int status = inflate(stream, Z_NO_FLUSH);

	source->window.size += BLOCK_SIZE - stream->avail_out;
	source->inside_member = status != Z_STREAM_END;
	if (status == Z_STREAM_END)
		status = inflateReset(stream);
	TRY_ALLOC(status != Z_MEM_ERROR);
	if (status == Z_BUF_ERROR)
		return gzip_damage("it ends early");
	return status == Z_OK ? NULL : gzip_damage(stream->msg ? stream->msg : "unknown fault");
}

struct error *import_source_fill(struct import_source *source, size_t size)
{
	while (source->window.size < size && !source->ended) {
		if (source->gzipped) {
			TRY(unpack_block(source));
		} else {
			TRY(read_block(source, &source->window));
			source->ended = source->fd < 0;
		}
	}
	return NULL;
}

struct error *import_source_init(struct import_source *source, const struct import_input *input)
{
	source->window = source->packed = OUTPUT_TO_MEMORY;
	source->fd = input->fd;
	output_bytes(&source->window, input->head, input->head_size);
	TRY_ALLOC(output_text(&source->window));
	TRY(import_source_fill(source, 2));
	if (source->window.size < 2 || memcmp(source->window.bytes, GZIP_MAGIC, 2) != 0)
		return NULL;

	/* Adding 16 to the window's size is how zlib is told to expect gzip. */
	TRY_ALLOC(inflateInit2(&source->stream, MAX_WBITS + 16) == Z_OK);
	source->gzipped = true;
	source->ended = false;
	source->packed = source->window;
	source->window = OUTPUT_TO_MEMORY;
	offer_packed(source);
	return NULL;
}

void import_source_deinit(struct import_source *source)
{
	if (source->gzipped)
		inflateEnd(&source->stream);
	output_deinit(&source->window);
	output_deinit(&source->packed);
}

void import_source_consume(struct import_source *source, size_t size)
{
	source->window.size -= size;
	memmove(source->window.bytes, source->window.bytes + size, source->window.size);
}
