#include "format/recording.h"

#include <errno.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/formats/checksum.h"
#include "base/workers.h"
#include "format/events/logical_events.h"
#include "format/index/apply.h"
#include "format/pieces/folder.h"
#include "format/pieces/listing.h"
#include "format/pieces/rebase.h"
#include "format/pieces/span.h"
#include "format/read/scan.h"
#include "format/read/spool/normaliser.h"
#include "format/read/spool/spool.h"
#include "format/read/survey.h"
#include "format/read/unpack.h"

struct chunk_scratch {
	ZSTD_DCtx *decompressor;
	uint8_t packed[CHUNK_SIZE];
};

static struct error *read_records(struct opening *opening)
{
	const struct recording *recording = opening->recording;
	bool packed = opening->sections[FEATURE_COMPRESSED].present;
	struct segment scratch;

	if (opening->options->keeps_heads && !opening->options->is_piece)
		head_store_init(&recording->source->heads);
	if (recording->schema.events.count && !opening->swap &&
	    !schema_needs_normalising(&recording->schema)) {
		if (opening->options->uses_index)
			TRY(index_apply(opening));
		vector_for_each(segment, &opening->segments)
			TRY(scan_segment(opening, segment, packed ? SCAN_PACKED : SCAN_PLAIN));
	}
	TRY(spool_segments(opening, &scratch));
	if (!recording->schema.events.count)
		return error_with_remedy(
			error_new(ERROR_FORMAT, "it ends before its first event"),
			"Its recorder may have failed to start: see what that printed.");
	return scan_segment(opening, &scratch, SCAN_SPOOLED);
}

static struct error *read_all(struct opening *opening)
{
	const struct recording_options *options = opening->options;

	if (!options->is_piece && !options->opened && path_has_pieces(options->path))
		return opening_read_pieces(opening);
	TRY(opening_find_segments(opening));
	if (!options->head_only)
		TRY(read_records(opening));
	TRY(features_apply(opening));
	TRY(schema_find_logical_events(&opening->recording->schema));
	TRY(surveys_conclude(opening));
	vector_for_each(mark, &opening->recording->source->marks)
		TRY(input_mark_check(mark));
	TRY(recording_apply_span(opening->recording, options));
	return opening_warn(opening);
}

static struct error *with_name(const struct recording *recording, struct error *error)
{
	if (!error || error->kind == ERROR_CANCELLED || error->kind == ERROR_NO_MEMORY)
		return error;
	return error_with_context(error, "%s", recording->source->name);
}

struct error *recording_open(const struct recording_options *options, struct recording **result)
{
	bool needs_end;

	TRY(span_check(options, &needs_end));
	AUTO(recording) struct recording *recording = calloc(1, sizeof(*recording));

	TRY_ALLOC(recording && (recording->source = calloc(1, sizeof(*recording->source))));
	recording->source->name =
		arena_string(&recording->source->arena,
			     strcmp(options->path, "-") ? options->path : "standard input");
	TRY_ALLOC(recording->source->name);

	struct opening opening = { .options = options, .recording = recording, .next_position = 1 };
	struct error *error = with_name(recording, read_all(&opening));

	vector_deinit(&opening.segments);
	vector_deinit(&opening.part_records.bodies);
	map_deinit(&opening.record_counts);
	map_deinit(&opening.sightings);
	if (!error)
		*result = TAKE(recording);
	return error;
}

void recording_header_deinit(struct recording_header *header)
{
	vector_deinit(&header->command_line);
	vector_deinit(&header->build_ids);
	vector_deinit(&header->parts);
	vector_deinit(&header->clock.anchors);
	vector_deinit(&header->other_features);
}

static void source_destroy(struct recording_source *source)
{
	if (!source)
		return;
	vector_for_each(fd, &source->descriptors)
		close(*fd);
	vector_deinit(&source->descriptors);
	vector_deinit(&source->marks);
	vector_deinit(&source->extents);
	vector_for_each(rebasing, &source->rebasings)
		map_deinit(&(*rebasing)->ids);
	vector_deinit(&source->rebasings);
	head_store_deinit(&source->heads);
	arena_deinit(&source->arena);
	free(source);
}

void recording_destroy(struct recording *recording)
{
	if (!recording)
		return;
	schema_deinit(&recording->schema);
	recording_header_deinit(&recording->header);
	vector_deinit(&recording->form.records);
	vector_deinit(&recording->form.unknown_features);
	vector_deinit(&recording->form.damaged_features);
	vector_deinit(&recording->form.damage);
	vector_deinit(&recording->pieces);
	vector_deinit(&recording->chunks);
	vector_deinit(&recording->lifecycle);
	vector_deinit(&recording->sightings);
	notices_deinit(&recording->notices);
	source_destroy(recording->source);
	free(recording);
}

struct error *chunk_buffer_reserve(struct chunk_buffer *buffer, size_t size)
{
	size_t capacity = ALIGN_UP(size, CHUNK_SIZE / 4);

	if (buffer->capacity >= size)
		return NULL;
	free(buffer->bytes);
	buffer->bytes = malloc(capacity);
	buffer->capacity = buffer->bytes ? capacity : 0;
	TRY_ALLOC(buffer->bytes);
	return NULL;
}

static struct error *read_stored(const struct extent *extent, uint8_t *bytes, bool *is_sound)
{
	TRY(read_known_bytes(extent->fd, bytes, extent->size, extent->offset));
	*is_sound = !extent->is_from_index || checksum_of(bytes, extent->size) == extent->checksum;
	return NULL;
}

static struct error *read_packed(const struct extent *extent, struct chunk_buffer *buffer,
				 bool *is_sound)
{
	if (!buffer->scratch)
		TRY_ALLOC(buffer->scratch = calloc(1, sizeof(*buffer->scratch)));
	struct chunk_scratch *scratch = buffer->scratch;
	struct unpacking unpacking = { scratch->packed, extent->size, extent->size, buffer->bytes,
				       extent->unpacked_size };

	if (!scratch->decompressor)
		TRY_ALLOC(scratch->decompressor = ZSTD_createDCtx());
	TRY(read_stored(extent, scratch->packed, is_sound));
	unpack(scratch->decompressor, &unpacking);
	*is_sound &= unpacking.produced == extent->unpacked_size;
	return NULL;
}

struct error *extent_read(const struct extent *extent, struct chunk_buffer *buffer, bool *is_sound)
{
	TRY(chunk_buffer_reserve(buffer, extent_plain_size(extent)));
	return extent->unpacked_size ? read_packed(extent, buffer, is_sound)
				     : read_stored(extent, buffer->bytes, is_sound);
}

static struct error *read_and_check(struct recording_source *source, const struct extent *extent,
				    struct chunk_buffer *buffer)
{
	bool is_sound;

	TRY(extent_read(extent, buffer, &is_sound));
	vector_for_each(mark, &source->marks)
		if (mark->fd == extent->fd)
			TRY(input_mark_check(mark));
	if (is_sound)
		return NULL;
	if (!extent->is_from_index)
		return changed_while_read();
	source->index_is_stale = true;
	return error_with_remedy(
		error_new(ERROR_FORMAT, "its records from offset %" PRIu64 " on are not as written",
			  extent->offset),
		"`perfline repair` writes a copy of what is left.");
}

static struct error *open_and_read(struct recording_source *source, struct extent extent,
				   struct chunk_buffer *buffer)
{
	AUTO_CLOSE int reopened =
		extent.fd < 0 ? file_open_regular(source->directory, extent.rebasing->name) : -1;

	if (extent.fd < 0 && (extent.fd = reopened) < 0)
		return error_with_remedy(
			error_from_errno(errno, "cannot open its piece %s", extent.rebasing->name),
			"If its recorder has deleted that, read again, from a later --since.");
	return read_and_check(source, &extent, buffer);
}

bool recording_index_is_stale(const struct recording *recording)
{
	return recording->source->index_is_stale;
}

struct error *recording_read_chunk(const struct recording *recording, size_t index,
				   struct chunk_buffer *buffer, struct record_walk *walk)
{
	const struct extent *extent = &recording->source->extents.items[index];
	size_t size = extent_plain_size(extent);

	TRY(with_name(recording, open_and_read(recording->source, *extent, buffer)));
	if (extent->is_rebased)
		size = rebase_records(extent->rebasing, &recording->schema, buffer->bytes, size);
	*walk = (struct record_walk){ buffer->bytes, buffer->bytes + size, extent->position };
	return NULL;
}

void chunk_buffer_deinit(struct chunk_buffer *buffer)
{
	if (buffer->scratch)
		ZSTD_freeDCtx(buffer->scratch->decompressor);
	free(buffer->scratch);
	free(buffer->bytes);
	*buffer = (struct chunk_buffer){ 0 };
}

struct chunk_pass {
	const struct recording *recording;
	struct chunk_loop loop;
	chunk_visitor *visit;
	void *context;
	struct chunk_buffer buffers[WORKERS_MAX];
};

static bool loop_visits(const struct chunk_loop *loop, const struct chunk *chunk)
{
	if (!loop->without_samples && !chunk->sample_count)
		return false;
	for (size_t i = 0; i < loop->span_count; i++)
		if (loop->spans[i].first <= chunk->last_time &&
		    chunk->first_time <= loop->spans[i].last)
			return true;
	return !loop->span_count;
}

static struct error *visit_chunk(void *context, size_t chunk, unsigned worker)
{
	struct chunk_pass *pass = context;
	const struct recording *recording = pass->recording;
	struct record_walk walk;

	if (!loop_visits(&pass->loop, &recording->chunks.items[chunk]))
		return NULL;
	TRY(progress_report(&pass->loop.progress, pass->loop.stage, chunk,
			    recording->chunks.count));
	if (pass->loop.takes_heads && recording->chunks.items[chunk].heads)
		return pass->visit(pass->context, chunk, worker, (struct record_walk){ 0 });
	TRY(recording_read_chunk(recording, chunk, &pass->buffers[worker], &walk));
	return pass->visit(pass->context, chunk, worker, walk);
}

struct error *recording_for_each_chunk(const struct recording *recording, struct chunk_loop loop,
				       chunk_visitor *visit, void *context)
{
	struct chunk_pass pass = { recording, loop, visit, context };
	struct error *error =
		workers_for_each(loop.threads, recording->chunks.count, visit_chunk, &pass);

	for (size_t i = 0; i < ARRAY_SIZE(pass.buffers); i++)
		chunk_buffer_deinit(&pass.buffers[i]);
	return error;
}

const struct part *recording_part(const struct recording *recording, enum part_kind kind)
{
	vector_for_each(part, &recording->header.parts)
		if (part->kind == kind)
			return part;
	return NULL;
}
