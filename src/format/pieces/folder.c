#include "format/pieces/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/formats/date.h"
#include "base/text.h"
#include "base/workers.h"
#include "format/pieces/join.h"
#include "format/pieces/span.h"

enum {
	/* So many pieces are open at once, before they are joined. */
	PIECES_PER_BATCH = 16,
	/* How often a reader starts again, if all that it listed was deleted before it got there.
	 */
	LISTINGS = 5,
};

struct folder_reading {
	struct opening *opening;
	struct piece_list list;
	size_t first, end; /* of the pieces in the span */
	struct day_span span;
	struct joining joining;
	size_t other_events; /* pieces that were left out for having them */
	uint64_t other_events_until;
	struct recording *batch[PIECES_PER_BATCH];
	struct error *failures[PIECES_PER_BATCH];
	size_t batch_start;
	unsigned threads_each;
};

static void folder_reading_deinit(struct folder_reading *reading)
{
	vector_deinit(&reading->list);
	joining_deinit(&reading->joining);
	for (size_t i = 0; i < PIECES_PER_BATCH; i++) {
		recording_destroy(reading->batch[i]);
		error_destroy(reading->failures[i]);
	}
}

static struct error *open_piece(const struct folder_reading *reading, size_t index, bool head_only,
				struct recording **piece)
{
	AUTO_FREE char *path = NULL;

	if (asprintf(&path, "%s/%s", reading->opening->options->path,
		     reading->list.items[index].name) < 0) {
		path = NULL;
		return error_no_memory();
	}
	AUTO(recording) struct recording *opened = NULL;
	struct recording_options options = { path, reading->threads_each, .head_only = head_only,
					     .is_piece = true,
					     .uses_index = reading->opening->options->uses_index };

	TRY(recording_open(&options, &opened));
	if (!opened->pieces.count)
		return error_new(ERROR_FORMAT, "%s: it is no piece of a recording", path);
	*piece = TAKE(opened);
	return NULL;
}

/* The end of the newest piece that can be read. Only a finished piece's head tells it. */
static struct error *find_end(const struct folder_reading *reading, uint64_t *end)
{
	for (size_t index = reading->list.count; index--;) {
		AUTO(recording) struct recording *piece = NULL;
		struct error *error = open_piece(reading, index, true, &piece);

		if (piece && (piece->form.unfinished || piece->form.cut)) {
			recording_destroy(TAKE(piece));
			error = open_piece(reading, index, false, &piece);
		}
		if (!error) {
			*end = recording_day_span(piece).until;
			break;
		}
		if (error->kind == ERROR_NO_MEMORY)
			return error;
		error_destroy(error);
	}
	return NULL;
}

/* A piece ends no later than the next one starts, unless the clock was set back. */
static bool may_be_in_span(const struct folder_reading *reading, size_t index)
{
	const struct listed_piece *piece = &reading->list.items[index];

	if (index + 1 == reading->list.count)
		return piece->start < reading->span.until;
	return piece[1].start < piece->start || (piece->start < reading->span.until &&
						 piece[1].start + NS_PER_MS > reading->span.since);
}

static struct day_span span_of_names(const struct folder_reading *reading)
{
	return (struct day_span){ reading->list.items[0].start,
				  vector_last(&reading->list)->start };
}

static struct error *choose_pieces(struct folder_reading *reading)
{
	const struct recording_options *options = reading->opening->options;
	struct day_span whole = span_of_names(reading);
	bool needs_end;

	TRY(span_check(options, &needs_end));
	if (needs_end)
		TRY(find_end(reading, &whole.until));
	TRY(span_resolve(options, whole, &reading->span));
	reading->first = 0;
	reading->end = reading->list.count;
	while (reading->first < reading->end && !may_be_in_span(reading, reading->first))
		reading->first++;
	while (reading->first < reading->end && !may_be_in_span(reading, reading->end - 1))
		reading->end--;
	return NULL;
}

static struct error *outside(const struct folder_reading *reading)
{
	struct day_span whole = span_of_names(reading);

	TRY(find_end(reading, &whole.until));
	return span_is_outside(reading->span, whole);
}

/* A piece that has been deleted is no loss: it was past the recorder's budget. */
static struct error *leave_out(struct folder_reading *reading, struct error *cause)
{
	if (cause->kind == ERROR_NO_MEMORY || cause->errno_value == EMFILE ||
	    cause->errno_value == EACCES)
		return cause;
	bool is_told = cause->errno_value == ENOENT ||
		       notices_add(&reading->opening->recording->notices, NULL,
				   "a piece was left out: %s", cause->message);

	error_destroy(cause);
	TRY_ALLOC(is_told);
	return NULL;
}

/* The newest piece in the span gives the events and the header. */
static struct error *take_head(struct folder_reading *reading)
{
	struct recording *joined = reading->opening->recording;
	AUTO(recording) struct recording *newest = NULL;

	while (!newest && reading->first < reading->end) {
		struct error *error = open_piece(reading, reading->end - 1, true, &newest);

		if (error) {
			TRY(leave_out(reading, error));
			reading->end--;
		}
	}
	if (!newest)
		return NULL;
	joined->schema = newest->schema;
	joined->header = newest->header;
	joined->form.version = newest->form.version;
	joined->form.big_endian = newest->form.big_endian;
	newest->schema = (struct schema){ 0 };
	newest->header = (struct recording_header){ 0 };
	arena_absorb(&joined->source->arena, &newest->source->arena);
	joined->header.parts.count = 0;
	joined->header.build_ids.count = 0;
	joined->header.clock.anchors.count = 0;
	return NULL;
}

static struct error *open_in_batch(void *context, size_t job, UNUSED unsigned worker)
{
	struct folder_reading *reading = context;

	reading->failures[job] =
		open_piece(reading, reading->batch_start + job, false, &reading->batch[job]);
	return NULL;
}

static struct error *join_from_batch(struct folder_reading *reading, size_t job)
{
	AUTO(recording) struct recording *piece = TAKE(reading->batch[job]);

	if (!piece)
		return leave_out(reading, TAKE(reading->failures[job]));
	if (pieces_have_same_events(piece, reading->opening->recording))
		return joining_add(&reading->joining,
				   &reading->list.items[reading->batch_start + job], piece);
	reading->other_events++;
	reading->other_events_until = recording_day_span(piece).until;
	return NULL;
}

static struct error *join_all(struct folder_reading *reading)
{
	const struct recording_options *options = reading->opening->options;
	unsigned threads = workers_count(options->threads);

	for (reading->batch_start = reading->first; reading->batch_start < reading->end;
	     reading->batch_start += PIECES_PER_BATCH) {
		size_t count = MIN(reading->end - reading->batch_start, (size_t)PIECES_PER_BATCH);

		TRY(progress_report(&options->progress, "opening",
				    reading->batch_start - reading->first,
				    reading->end - reading->first));
		reading->threads_each = MAX(threads / (unsigned)count, 1);
		TRY(workers_for_each(threads, count, open_in_batch, reading));
		for (size_t job = 0; job < count; job++)
			TRY(join_from_batch(reading, job));
	}
	return NULL;
}

static struct error *read_listed(struct folder_reading *reading, int directory)
{
	struct recording *joined = reading->opening->recording;

	TRY(pieces_list(directory, &reading->list));
	if (!reading->list.count)
		return NULL;
	TRY(choose_pieces(reading));
	if (reading->first == reading->end)
		return outside(reading);
	schema_deinit(&joined->schema);
	recording_header_deinit(&joined->header);
	TRY(take_head(reading));
	return join_all(reading);
}

struct error *opening_read_pieces(struct opening *opening)
{
	const struct recording_options *options = opening->options;
	struct recording *joined = opening->recording;
	CLEANUP(folder_reading_deinit)
	struct folder_reading reading = { opening, .joining = { opening }, .threads_each = 1 };
	int directory = open(options->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (directory < 0)
		return error_from_errno(errno, "cannot open it");
	TRY(opening_keep_descriptor(opening, directory));
	joined->source->directory = directory;
	joined->form.kind = RECORDING_PIECES;
	for (unsigned tries = 0; !joined->pieces.count && tries < LISTINGS; tries++)
		TRY(read_listed(&reading, directory));
	if (!joined->pieces.count)
		return error_with_remedy(error_new(ERROR_FORMAT, "none of its pieces can be read"),
					 "Name one of them with -i, to see why.");
	TRY(joining_finish(&reading.joining));
	if ((options->since || options->until) && !recording_choose_span(joined, reading.span))
		return outside(&reading);
	if (reading.other_events)
		TRY_ALLOC(notices_add(&joined->notices, "To read those, give --until that time.",
				      "%zu piece%s with other events than the newest, up to %s, "
				      "went unread",
				      reading.other_events, text_plural(reading.other_events),
				      date_to_text(reading.other_events_until).text));
	return opening_warn(opening);
}
