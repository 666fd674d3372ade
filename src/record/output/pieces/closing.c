#include "record/output/pieces/closing.h"

#include "format/parts/piece.h"
#include "format/parts/recorder.h"

static struct error *add_part(struct recording_header *header, uint32_t kind, uint32_t version,
			      struct output *bytes)
{
	TRY(output_flush(bytes));
	TRY_ALLOC(vector_push(
		&header->parts,
		(struct part){ kind, version, (const uint8_t *)bytes->bytes, bytes->size }));
	return NULL;
}

struct error *piece_header_init(struct piece_header *made, const struct recording_header *whole,
				const struct piece *piece, struct clock_anchor anchor,
				bool is_first)
{
	struct recording_header *header = &made->header;
	struct recorder_part recorder = { 0 };

	*made = (struct piece_header){ *whole, OUTPUT_TO_MEMORY, OUTPUT_TO_MEMORY };
	memset(&header->parts, 0, sizeof(header->parts));
	memset(&header->build_ids, 0, sizeof(header->build_ids));
	memset(&header->clock.anchors, 0, sizeof(header->clock.anchors));
	TRY_ALLOC(wall_clock_add(&header->clock, anchor));
	vector_for_each(part, &whole->parts) {
		if (part->kind == PART_RECORDER)
			recorder_part_decode(part, &recorder);
		else
			TRY_ALLOC(vector_push(&header->parts, *part));
	}
	recorder.start_time = MAX(recorder.start_time, piece->start_time);
	recorder.end_time = piece->end_time;
	recorder.traits |= is_first ? 0 : RECORDER_ATTACHED;
	recorder_part_encode(&recorder, &made->recorder_bytes);
	piece_part_encode_start(piece, &made->piece_bytes);
	TRY(add_part(header, PART_RECORDER, RECORDER_PART_VERSION, &made->recorder_bytes));
	return add_part(header, PART_PIECE, PIECE_PART_VERSION, &made->piece_bytes);
}

void piece_header_deinit(struct piece_header *made)
{
	vector_deinit(&made->header.parts);
	vector_deinit(&made->header.build_ids);
	vector_deinit(&made->header.clock.anchors);
	output_deinit(&made->recorder_bytes);
	output_deinit(&made->piece_bytes);
}

static struct error *limit_files(struct piece_closer *closer)
{
	uint64_t most = closer->hook->options->max_files;

	if (!most)
		return NULL;
	TRY_ALLOC(vector_push(&closer->paths, closer->file->closed_path));
	closer->file->closed_path = NULL;
	if (closer->paths.count <= most)
		return NULL;
	unlink(closer->paths.items[0]);
	free(closer->paths.items[0]);
	memmove(closer->paths.items, closer->paths.items + 1,
		--closer->paths.count * sizeof(char *));
	return NULL;
}

static struct error *close_piece(struct piece_closer *closer)
{
	if (closer->encoder.names)
		TRY(record_encoder_add_parts(&closer->encoder, &closer->header.header));
	TRY(piece_file_close(closer->file, &closer->header.header));
	TRY(piece_hook_add(closer->hook, closer->file->closed_path));
	return limit_files(closer);
}

static void let_go(struct piece_closer *closer)
{
	record_encoder_deinit(&closer->encoder);
	if (closer->symbols)
		symbols_release(TAKE(closer->symbols));
	if (closer->file)
		piece_file_destroy(TAKE(closer->file));
	piece_header_deinit(&closer->header);
}

static void run_closer(void *context)
{
	struct piece_closer *closer = context;

	closer->error = close_piece(closer);
	closer->written_bytes += piece_file_size(closer->file);
	let_go(closer);
	closer->is_done = true;
}

void piece_closer_start(struct piece_closer *closer, bool in_background)
{
	assert(!closer->helper.is_running && !closer->error);
	closer->is_done = false;
	if (in_background)
		error_destroy(
			helper_thread_start(&closer->helper, "perfline-close", run_closer, closer));
	if (!closer->helper.is_running)
		run_closer(closer);
}

struct error *piece_closer_wait(struct piece_closer *closer)
{
	helper_thread_join(&closer->helper);
	return TAKE(closer->error);
}

void piece_closer_deinit(struct piece_closer *closer)
{
	error_destroy(piece_closer_wait(closer));
	let_go(closer);
	vector_for_each(path, &closer->paths)
		free(*path);
	vector_deinit(&closer->paths);
}
