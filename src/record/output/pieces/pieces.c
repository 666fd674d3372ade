#include "record/output/pieces/pieces.h"

#include <errno.h>
#include <fcntl.h>

#include "analysis/live/clock.h"
#include "analysis/model/preamble.h"
#include "base/file.h"
#include "format/parts/in_stream.h"
#include "format/parts/piece.h"
#include "format/parts/recorder.h"
#include "record/output/pieces/closing.h"
#include "record/output/pieces/switches.h"

/* A piece is this share of the budget, which is then at least seven eighths full. */
#define PIECES_PER_BUDGET 16
#define LARGEST_PIECE (64 * MIB)
#define SMALLEST_PIECE (16 * KIB)
/* Each piece has its own names, so short ones cost disk, and long ones cost a reader time. */
#define LONGEST_PIECE (300 * NS_PER_SECOND)
#define SHORTEST_PIECE NS_PER_SECOND
#define RETRY_INTERVAL NS_PER_SECOND

struct piece_writer {
	const struct piece_options *options;
	struct piece_source source;
	struct recording_header header; /* with parts of its own */
	struct arena arena;
	struct kept_folder folder;
	struct piece_place place;
	struct piece_hook hook;
	struct piece_closer closer;
	struct last_switches switches;
	int64_t clock_offset; /* for record_clock_now() */
	uint64_t size_limit;
	uint64_t time_limit;

	struct piece_file *file; /* NULL if none could be begun */
	struct piece piece;
	struct clock_anchor anchor; /* at its start */
	uint64_t preamble_size;
	bool is_first;
	bool has_flushed;
	bool is_dropping; /* records, since a write failed */
	bool has_warned; /* of that, since the last piece that was written well */
	uint64_t dropped_samples;
	uint64_t last_try;
	uint64_t answered; /* the last request for a new piece */
};

static void choose_limits(struct piece_writer *writer)
{
	const struct piece_options *options = writer->options;
	uint64_t share = MAX(options->keep_size / PIECES_PER_BUDGET, SMALLEST_PIECE);

	writer->size_limit = options->switch_size ?: UINT64_MAX;
	writer->time_limit = options->switch_time ?: UINT64_MAX;
	/* A piece is on the disk twice while it is open, and so is the one that is being closed. */
	if (options->keep_size)
		writer->size_limit =
			MIN(writer->size_limit, options->switches ? options->keep_size / 4 : share);
	if (options->switches)
		return;
	writer->size_limit = MIN(writer->size_limit, LARGEST_PIECE);
	writer->time_limit =
		options->keep_time
			? MIN(MAX(options->keep_time / PIECES_PER_BUDGET, SHORTEST_PIECE),
			      LONGEST_PIECE)
			: LONGEST_PIECE;
}

/* Gives back the errors that end the recording. */
static struct error *survive(struct piece_writer *writer, struct error *error)
{
	if (!error || !writer->place.folder || error->kind == ERROR_NO_MEMORY)
		return error;
	if (!writer->has_warned)
		pieces_warn(
			writer->options,
			writer->options->keep_size
				? "It has a gap until then. Free some space on the disk; if that "
				  "has room, give --keep a larger size."
				: "It has a gap until then. Free some space on the disk.",
			"%s; the recording goes on once a piece can be written", error->message);
	writer->has_warned = true;
	error_destroy(error);
	return NULL;
}

static bool await_closing(void *context)
{
	struct piece_writer *writer = context;
	bool was_running = writer->closer.helper.is_running;

	helper_thread_join(&writer->closer.helper);
	return was_running;
}

struct error *piece_writer_create(const char *path, const struct piece_options *options,
				  struct piece_writer **result)
{
	struct piece_writer *writer = *result = calloc(1, sizeof(*writer));

	TRY_ALLOC(writer);
	writer->options = writer->hook.options = options;
	writer->closer.hook = &writer->hook;
	writer->folder = NO_KEPT_FOLDER;
	writer->place = (struct piece_place){ path, .await_closing = await_closing, writer };
	writer->clock_offset = clock_namespace_offset(0);
	choose_limits(writer);
	if (!pieces_are_kept(options))
		return NULL;
	writer->place.folder = &writer->folder;
	return kept_folder_open(&writer->folder, path, options);
}

void piece_writer_destroy(struct piece_writer *writer)
{
	piece_closer_deinit(&writer->closer);
	/* The command could not be started. */
	if (writer->file && !writer->has_flushed)
		piece_file_withdraw(writer->file);
	if (writer->file)
		piece_file_destroy(writer->file);
	piece_hook_deinit(&writer->hook);
	last_switches_deinit(&writer->switches);
	kept_folder_deinit(&writer->folder);
	vector_deinit(&writer->header.parts);
	arena_deinit(&writer->arena);
	free(writer);
}

static struct error *write_records(struct piece_writer *writer, const void *records, size_t size,
				   bool are_provisional)
{
	struct record_walk walk = { records, (const uint8_t *)records + size };
	struct error *error = writer->is_dropping ? NULL
						  : piece_file_append(writer->file, records, size,
								      are_provisional);

	writer->is_dropping |= error != NULL;
	for (struct raw_record raw; writer->is_dropping && record_walk_next(&walk, &raw);)
		writer->dropped_samples += raw.type == WIRE_RECORD_SAMPLE;
	return survive(writer, error);
}

static struct error *append(void *context, const void *records, size_t size)
{
	struct piece_writer *writer = context;

	if (writer->source.has_switches)
		TRY(last_switches_note(&writer->switches, writer->source.schema, records, size));
	return write_records(writer, records, size, false);
}

static struct error *append_provisional(void *context, const void *records, size_t size)
{
	return write_records(context, records, size, true);
}

static struct error *flush(struct piece_writer *writer)
{
	struct error *error = writer->is_dropping ? NULL : piece_file_flush(writer->file);

	writer->is_dropping |= error != NULL;
	return survive(writer, error);
}

static struct error *begin_file(struct piece_writer *writer, uint64_t time, int fd)
{
	CLEANUP(piece_header_deinit) struct piece_header made = { 0 };
	struct clock_anchor now = record_clock_anchor(writer->clock_offset);

	writer->last_try = now.time;
	writer->piece.start_time = time;
	writer->piece.end_time = 0;
	writer->anchor = (struct clock_anchor){ time, now.time_of_day - (now.time - time) };
	TRY(piece_header_init(&made, &writer->header, &writer->piece, writer->anchor,
			      writer->is_first));
	return piece_file_create(&writer->place, fd, &made.header, &writer->file);
}

static struct error *write_preamble(struct piece_writer *writer)
{
	const struct piece_source *source = &writer->source;
	const struct model *model = live_stage_model(source->stage);
	CLEANUP(output_deinit) struct output records = OUTPUT_TO_MEMORY;
	CLEANUP(output_deinit) struct output carried = OUTPUT_TO_MEMORY;
	CLEANUP(output_deinit) struct output entry = OUTPUT_TO_MEMORY;
	uint64_t time = writer->piece.start_time;

	model_write_preamble(model, time, source->schema->events.items[0], &records);
	TRY(last_switches_carry(&writer->switches, source->schema, model, time,
				source->encoder->names, &carried));
	if (carried.size)
		piece_part_encode_carried(carried.bytes, carried.size, &entry);
	TRY(output_flush(&entry));
	part_encode_as_records(&(struct part){ PART_PIECE, PIECE_PART_VERSION,
					       (const uint8_t *)entry.bytes, entry.size },
			       false, &records);
	TRY(output_flush(&records));
	TRY(write_records(writer, records.bytes ?: "", records.size, false));
	return flush(writer);
}

/* The kernel's id is a random UUID, whose last group alone has 48 bits. */
static uint64_t read_boot(void)
{
	char id[64];
	const char *group =
		file_read_line(AT_FDCWD, "/proc/sys/kernel/random/boot_id", id, sizeof(id))
			? strrchr(id, '-')
			: NULL;

	return group ? strtoull(group + 1, NULL, 16) : clock_read(CLOCK_REALTIME);
}

/* The recorder makes its parts anew when it ends, while a piece may still be closing. */
static struct error *copy_header(struct piece_writer *writer, const struct recording_header *header)
{
	vector_deinit(&writer->header.parts);
	writer->header = *header;
	memset(&writer->header.parts, 0, sizeof(header->parts));
	vector_for_each(each, &header->parts) {
		struct part part = *each;

		TRY_ALLOC(part.bytes = arena_copy(&writer->arena, part.bytes, part.size));
		TRY_ALLOC(vector_push(&writer->header.parts, part));
	}
	return NULL;
}

struct error *piece_writer_open(struct piece_writer *writer, const struct piece_source *source)
{
	writer->source = *source;
	writer->place.schema = source->schema;
	writer->place.compression = source->compression;
	writer->piece.boot = read_boot();
	writer->is_first = true;
	TRY(copy_header(writer, source->header));
	TRY(begin_file(writer, source->header->clock.anchors.items[0].time, source->fd));
	*source->encoder = (struct record_encoder){ append, writer, append_provisional };
	return record_encoder_attach(source->encoder, source->stage);
}

/* Gives the open piece to the closer, which must be idle. */
static struct error *prepare_closing(struct piece_writer *writer, uint64_t time)
{
	/* What a failed piece lacks is a gap, so it ends with the last record that it has. */
	writer->piece.end_time = writer->is_dropping ? 0 : time;
	writer->closer.file = TAKE(writer->file);
	return piece_header_init(&writer->closer.header, &writer->header, &writer->piece,
				 writer->anchor, writer->is_first);
}

static struct error *begin_next(struct piece_writer *writer, uint64_t time)
{
	const struct piece_source *source = &writer->source;
	struct piece_closer *closer = &writer->closer;

	TRY(survive(writer, piece_closer_wait(closer)));
	TRY(record_encoder_cut(source->encoder, source->stage, time, &closer->encoder));
	if (writer->file) {
		TRY(prepare_closing(writer, time));
		closer->symbols = live_stage_model(source->stage)->symbols;
		symbols_hold(closer->symbols);
		piece_closer_start(closer, writer->place.folder);
	} else {
		record_encoder_deinit(&closer->encoder);
	}
	if (!writer->place.folder)
		TRY(piece_closer_wait(closer));
	writer->has_warned &= writer->is_dropping;
	writer->piece.continues = !writer->is_dropping;
	writer->is_first = false;
	TRY(survive(writer, begin_file(writer, time, -1)));
	writer->is_dropping = !writer->file;
	if (!writer->file)
		return NULL;
	TRY(write_preamble(writer));
	writer->preamble_size = piece_file_size(writer->file);
	if (writer->place.folder)
		syncer_request(source->syncer, writer->folder.fd);
	return NULL;
}

static bool is_due(const struct piece_writer *writer, uint64_t time, bool is_asked)
{
	const struct piece_closer *closer = &writer->closer;

	if (writer->is_dropping)
		return record_clock_now(writer->clock_offset) >= writer->last_try + RETRY_INTERVAL;
	if (time <= writer->piece.start_time)
		return false;
	if (piece_file_size(writer->file) - writer->preamble_size >= writer->size_limit)
		return true;
	/* A piece may as well run long as hold up the records. */
	return (!closer->helper.is_running || closer->is_done) &&
	       (is_asked || time - writer->piece.start_time >= writer->time_limit);
}

struct error *piece_writer_flush(struct piece_writer *writer, uint64_t horizon, uint64_t asked_at,
				 bool syncs)
{
	uint64_t time = MAX(horizon, writer->source.encoder->last_time + 1);
	bool is_asked = asked_at != writer->answered && time >= asked_at;

	writer->has_flushed = true;
	TRY(flush(writer));
	if (is_due(writer, time, is_asked)) {
		writer->answered = is_asked ? asked_at : writer->answered;
		TRY(begin_next(writer, time));
	}
	if (syncs && !writer->is_dropping)
		syncer_request(writer->source.syncer, writer->file->journal.fd);
	if (writer->place.folder)
		kept_folder_expire(&writer->folder);
	piece_hook_poll(&writer->hook);
	return NULL;
}

struct error *piece_writer_finish(struct piece_writer *writer,
				  const struct recording_header *header, struct notices *notices)
{
	struct piece_closer *closer = &writer->closer;
	struct recorder_part recorder = { 0 };

	writer->has_flushed = true;
	TRY(survive(writer, piece_closer_wait(closer)));
	TRY(copy_header(writer, header));
	vector_for_each(part, &header->parts)
		if (part->kind == PART_RECORDER)
			recorder_part_decode(part, &recorder);
	if (writer->file) {
		TRY(flush(writer));
		TRY(prepare_closing(writer, MAX(recorder.end_time, writer->piece.start_time)));
		TRY(record_encoder_finish(writer->source.encoder, writer->source.stage,
					  &closer->header.header, notices));
		if (writer->place.folder)
			kept_folder_expire(&writer->folder);
		piece_closer_start(closer, false);
		TRY(survive(writer, piece_closer_wait(closer)));
	}
	piece_hook_finish(&writer->hook);
	if (writer->dropped_samples)
		TRY_ALLOC(notices_add(notices, "`perfline info` lists the gaps.",
				      "about %ju samples could not be written",
				      (uintmax_t)writer->dropped_samples));
	return NULL;
}

uint64_t piece_writer_written_bytes(const struct piece_writer *writer)
{
	return writer->closer.written_bytes + (writer->file ? piece_file_size(writer->file) : 0);
}
