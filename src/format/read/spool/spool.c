#include "format/read/spool/spool.h"

#include <zstd.h>

#include "format/limits.h"
#include "format/read/spool/normaliser.h"
#include "format/read/spool/tool_records.h"

/* A frame's checksum comes last, so this much is held back until its record has been found good. */
#define UNCHECKED_MAX (4 * MIB)

struct spool {
	struct opening *opening;
	struct normaliser normaliser;
	struct tool_records pieces;
	const struct segment *segment;
	struct splitter outer;
	/* perf's compressed records are one stream, in which records straddle them. */
	struct splitter inner;
	ZSTD_DCtx *decompressor;
	struct damage last_compressed;
	uint64_t compressed_bytes;
	uint64_t decompressed_bytes;
	uint32_t counted_type;
	uint64_t counted; /* records of that type in a row */
};

static struct error *count(struct spool *spool, uint32_t type)
{
	if (type != spool->counted_type && spool->counted) {
		TRY(opening_count(spool->opening, spool->counted_type, spool->counted));
		spool->counted = 0;
	}
	spool->counted_type = type;
	spool->counted++;
	return NULL;
}

static struct error *take_record(struct spool *spool, const struct framed *frame)
{
	if (frame->type == WIRE_RECORD_FINISHED_ROUND ||
	    (frame->type < WIRE_RECORD_FIRST_OF_TOOLS && record_type_name(frame->type)))
		return normaliser_add(&spool->normaliser, frame);
	return tool_record_apply(&spool->pieces, spool->opening, frame);
}

static struct error *note_damage(struct spool *spool, const struct damage *damage)
{
	spool->normaliser.after_damage = true;
	return opening_note_damage(spool->opening, damage);
}

static struct error *drain_inner(struct spool *spool, bool is_last)
{
	for (;;) {
		struct framed frame;

		TRY(splitter_next(&spool->inner, is_last, &frame));
		if (frame.kind == FRAME_NONE)
			return NULL;
		if (frame.kind == FRAME_RECORD) {
			TRY(count(spool, frame.type));
			TRY(take_record(spool, &frame));
		} else if (frame.kind == FRAME_DAMAGE) {
			TRY(note_damage(spool, &spool->last_compressed));
		} else if (!spool->opening->recording->form.damaged_places) {
			spool->opening->recording->form.cut = true;
		}
	}
}

/* A stream cannot go on after a gap. Only a new frame can follow. */
static struct error *restart_inner(struct spool *spool)
{
	TRY(drain_inner(spool, true));
	spool->inner.lost = false;
	if (spool->decompressor)
		ZSTD_DCtx_reset(spool->decompressor, ZSTD_reset_session_only);
	return NULL;
}

static struct error *decompress(struct spool *spool, ZSTD_inBuffer input)
{
	struct output *buffer = &spool->inner.buffer;
	size_t checked = buffer->size;

	spool->compressed_bytes += input.size;
	for (bool more = true; more;) {
		ZSTD_outBuffer output = { output_room(buffer, CHUNK_SIZE), CHUNK_SIZE, 0 };

		TRY_ALLOC(output.dst);
		if (ZSTD_isError(ZSTD_decompressStream(spool->decompressor, &output, &input))) {
			buffer->size = checked;
			TRY(note_damage(spool, &spool->last_compressed));
			return restart_inner(spool);
		}
		buffer->size += output.pos;
		spool->decompressed_bytes += output.pos;
		TRY(limit_check("the decompressed size", spool->decompressed_bytes,
				LIMIT_DECOMPRESSED_ALLOWANCE +
					LIMIT_DECOMPRESSED_RATIO * spool->compressed_bytes));
		more = input.pos < input.size || output.pos == output.size;
		if (!more || buffer->size - checked > UNCHECKED_MAX) {
			TRY(drain_inner(spool, false));
			checked = buffer->size;
		}
	}
	return NULL;
}

/* Even one that is cut short may hold whole blocks. */
static struct error *take_compressed(struct spool *spool, const struct framed *frame)
{
	struct cursor body = cursor_over(frame->bytes, frame->size, spool->opening->swap);

	cursor_bytes(&body, sizeof(struct wire_record_header));
	uint64_t size = frame->type == WIRE_RECORD_COMPRESSED2 ? cursor_u64(&body) : UINT64_MAX;

	if (!spool->decompressor)
		TRY_ALLOC(spool->decompressor = ZSTD_createDCtx());
	spool->last_compressed =
		(struct damage){ spool->segment->file, frame->offset, frame->size };
	return decompress(spool,
			  (ZSTD_inBuffer){ body.at, (size_t)MIN(size, cursor_left(&body)), 0 });
}

static struct error *take_frame(struct spool *spool, const struct framed *frame, bool is_last)
{
	struct recording_form *form = &spool->opening->recording->form;
	struct damage damage = { spool->segment->file, frame->offset, frame->size };
	bool is_compressed =
		frame->type == WIRE_RECORD_COMPRESSED || frame->type == WIRE_RECORD_COMPRESSED2;

	if (frame->kind == FRAME_DAMAGE) {
		/* What a crash leaves at the end has been warned of. */
		if (is_last && spool->outer.lost && (form->unfinished || form->cut))
			return NULL;
		TRY(note_damage(spool, &damage));
		return restart_inner(spool);
	}
	if (frame->kind == FRAME_CUT) {
		form->cut = true;
		return is_compressed ? take_compressed(spool, frame) : NULL;
	}
	TRY(count(spool, frame->type));
	return is_compressed ? take_compressed(spool, frame) : take_record(spool, frame);
}

static struct error *fill(struct spool *spool, uint64_t offset, size_t *size)
{
	const struct segment *segment = spool->segment;
	bool endless = segment->end == SEGMENT_ENDLESS;
	char *room = output_room(&spool->outer.buffer, CHUNK_SIZE);

	TRY_ALLOC(room);
	TRY(progress_report(&spool->opening->options->progress, "opening", offset,
			    endless ? 0 : segment->end));
	*size = (size_t)MIN(segment->end - offset, CHUNK_SIZE);
	if (endless) {
		TRY(read_from_pipe(segment->fd, room, CHUNK_SIZE, size));
		spool->opening->recording->form.size += *size;
	} else {
		TRY(read_known_bytes(segment->fd, room, *size, offset));
	}
	spool->outer.buffer.size += *size;
	return NULL;
}

static struct error *spool_segment(struct spool *spool, const struct segment *segment)
{
	size_t size = CHUNK_SIZE;

	spool->segment = segment;
	spool->outer.offset = segment->start;
	spool->outer.lost = false;
	for (uint64_t offset = segment->start; size == CHUNK_SIZE; offset += size) {
		struct framed frame;

		TRY(fill(spool, offset, &size));
		for (;;) {
			TRY(splitter_next(&spool->outer, size < CHUNK_SIZE, &frame));
			if (frame.kind == FRAME_NONE)
				break;
			TRY(take_frame(spool, &frame, size < CHUNK_SIZE));
		}
	}
	return restart_inner(spool);
}

static void spool_deinit(struct spool *spool)
{
	normaliser_deinit(&spool->normaliser);
	output_deinit(&spool->pieces.parts);
	output_deinit(&spool->pieces.split);
	output_deinit(&spool->outer.buffer);
	output_deinit(&spool->inner.buffer);
	ZSTD_freeDCtx(spool->decompressor);
}

struct error *spool_segments(struct opening *opening, struct segment *scratch)
{
	struct splitter splitter = { .buffer = OUTPUT_TO_MEMORY, .swap = opening->swap };
	CLEANUP(spool_deinit)
	struct spool spool = {
		.opening = opening,
		.pieces = { OUTPUT_TO_MEMORY, OUTPUT_TO_MEMORY },
		.outer = splitter,
		.inner = splitter,
	};

	normaliser_init(&spool.normaliser, opening);
	vector_for_each(segment, &opening->segments)
		if (segment->start < segment->end)
			TRY(spool_segment(&spool, segment));
	if (spool.counted)
		TRY(opening_count(opening, spool.counted_type, spool.counted));
	TRY(normaliser_finish(&spool.normaliser));
	*scratch = spool.normaliser.scratch;
	return NULL;
}
