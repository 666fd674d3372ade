#include "record/output/pieces/piece_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"

enum {
	/* Whole stacks repeat from far back, which the lowest levels do not find. */
	COMPACT_COMPRESSION = 7
};

static bool await_closing(const struct piece_file *piece)
{
	return !piece->is_closing && piece->place->await_closing(piece->place->context);
}

static bool reserve(void *context, size_t size)
{
	struct piece_copy *copy = context;

	while (!kept_folder_reserve(copy->piece->place->folder, size))
		if (!await_closing(copy->piece))
			return false;
	copy->reserved += size;
	return true;
}

static bool free_some(void *context)
{
	const struct piece_file *piece = ((struct piece_copy *)context)->piece;

	return kept_folder_delete_oldest(piece->place->folder) || await_closing(piece);
}

static struct error *cannot_write(const struct piece_file *piece)
{
	return error_from_errno(errno, "cannot write %s", piece->place->path);
}

static struct error *start_writer(struct piece_copy *copy, int compression,
				  const struct recording_header *header)
{
	const struct piece_place *place = copy->piece->place;
	struct writer_options options = { copy->fd,    place->path,   false,
					  compression, place->schema, header };

	if (copy->fd < 0)
		return cannot_write(copy->piece);
	if (place->folder)
		options.space = (struct writer_space){ reserve, free_some, copy };
	return writer_create(&options, &copy->writer);
}

static struct error *begin_in_folder(struct piece_file *piece,
				     const struct recording_header *header)
{
	struct piece_place *place = piece->place;
	int level = MAX(place->compression, COMPACT_COMPRESSION);

	piece->listed = piece_named(place->folder->last_number + 1,
				    header->clock.anchors.items[0].time_of_day);
	piece->journal.fd = kept_folder_create(place->folder, &piece->listed);
	TRY(start_writer(&piece->journal, WRITER_DEFAULT_COMPRESSION, header));
	if (!kept_folder_publish(place->folder, &piece->listed))
		return cannot_write(piece);
	piece->is_visible = true;
	place->folder->last_number++;
	piece->compact.fd = kept_folder_create(place->folder, &piece->listed);
	return start_writer(&piece->compact, level, header);
}

static struct error *begin_at_path(struct piece_file *piece, int fd,
				   const struct recording_header *header)
{
	if (fd < 0)
		TRY(destination_open(&piece->destination, piece->place->path));
	piece->journal.fd =
		fd < 0 ? take_fd(&piece->destination.fd) : fcntl(fd, F_DUPFD_CLOEXEC, 0);
	TRY(start_writer(&piece->journal, piece->place->compression, header));
	return destination_commit(&piece->destination);
}

struct error *piece_file_create(struct piece_place *place, int fd,
				const struct recording_header *header, struct piece_file **result)
{
	AUTO(piece_file) struct piece_file *piece = malloc(sizeof(*piece));

	TRY_ALLOC(piece);
	*piece = (struct piece_file){ place, .destination = NO_DESTINATION,
				      .journal = { piece, -1 }, .compact = { piece, -1 } };
	struct error *error =
		place->folder ? begin_in_folder(piece, header) : begin_at_path(piece, fd, header);

	if (error)
		piece_file_withdraw(piece);
	else
		*result = TAKE(piece);
	return error;
}

/* For a copy that no longer has a name. */
static void drop_copy(struct piece_copy *copy)
{
	writer_destroy(TAKE(copy->writer));
	cleanup_close(&copy->fd);
	if (copy->reserved)
		kept_folder_release(copy->piece->place->folder, copy->reserved);
	*copy = (struct piece_copy){ copy->piece, -1 };
}

static void drop_compact(struct piece_file *piece)
{
	if (piece->compact.fd >= 0)
		kept_folder_discard(piece->place->folder, &piece->listed);
	drop_copy(&piece->compact);
}

void piece_file_withdraw(struct piece_file *piece)
{
	struct kept_folder *folder = piece->place->folder;

	if (!folder)
		return;
	if (piece->is_visible)
		unlinkat(folder->fd, piece->listed.name, 0);
	else
		kept_folder_discard(folder, &piece->listed);
	drop_copy(&piece->journal);
}

void piece_file_destroy(struct piece_file *piece)
{
	drop_compact(piece);
	writer_destroy(piece->journal.writer);
	cleanup_close(&piece->journal.fd);
	destination_deinit(&piece->destination);
	free(piece->closed_path);
	free(piece);
}

struct error *piece_file_append(struct piece_file *piece, const void *records, size_t size,
				bool are_provisional)
{
	struct error *error = piece->compact.writer && !are_provisional
				      ? writer_append(piece->compact.writer, records, size)
				      : NULL;

	/* The journal alone makes a piece too. */
	if (error)
		drop_compact(piece);
	error_destroy(error);
	return writer_append(piece->journal.writer, records, size);
}

struct error *piece_file_flush(struct piece_file *piece)
{
	TRY(writer_end_round(piece->journal.writer));
	return writer_flush(piece->journal.writer);
}

/* The journal is on the disk until its replacement is, so that a reboot leaves one of the two. */
static struct error *replace_journal(struct piece_file *piece,
				     const struct recording_header *header)
{
	fdatasync(piece->journal.fd);
	TRY(writer_finish(piece->compact.writer, header));
	if (fdatasync(piece->compact.fd) ||
	    !kept_folder_publish(piece->place->folder, &piece->listed))
		return cannot_write(piece);
	drop_copy(&piece->journal);
	piece->journal = piece->compact;
	piece->compact = (struct piece_copy){ piece, -1 };
	return NULL;
}

static struct error *complete(struct piece_file *piece, const struct recording_header *header)
{
	if (piece->compact.writer) {
		struct error *error = replace_journal(piece, header);

		if (!error)
			return NULL;
		error_destroy(error);
		drop_compact(piece);
	}
	return writer_finish(piece->journal.writer, header);
}

static struct error *hand_to_folder(struct piece_file *piece)
{
	const char *path = piece->place->path;
	char *closed_path;

	TRY_ALLOC(asprintf(&closed_path, "%s%s%s", path, text_ends_with(path, "/") ? "" : "/",
			   piece->listed.name) >= 0);
	piece->closed_path = closed_path;
	return kept_folder_add(piece->place->folder,
			       (struct closed_piece){ piece->listed, piece->journal.reserved,
						      clock_read(CLOCK_REALTIME) });
}

/* As perf names it: the path, and the local time to a hundredth of a second. */
static struct error *rename_by_time(struct piece_file *piece)
{
	const uint64_t hundredth = 10 * NS_PER_MS;
	struct piece_place *place = piece->place;

	do {
		place->last_stamp =
			MAX(place->last_stamp + 1, clock_read(CLOCK_REALTIME) / hundredth);
		time_t seconds = (time_t)(place->last_stamp / 100);
		struct tm local = { 0 };
		char date[20] = "";
		char *path;

		localtime_r(&seconds, &local);
		strftime(date, sizeof(date), "%Y%m%d%H%M%S", &local);
		TRY_ALLOC(asprintf(&path, "%s.%s%02u", place->path, date,
				   (unsigned)(place->last_stamp % 100)) >= 0);
		free(piece->closed_path);
		piece->closed_path = path;
	} while (!access(piece->closed_path, F_OK));
	return rename(place->path, piece->closed_path) ? cannot_write(piece) : NULL;
}

struct error *piece_file_close(struct piece_file *piece, const struct recording_header *header)
{
	piece->is_closing = true;
	struct error *failure = complete(piece, header);

	if (!piece->place->folder)
		return failure ?: rename_by_time(piece);
	struct error *error = hand_to_folder(piece);

	if (!error)
		return failure;
	error_destroy(failure);
	return error;
}

uint64_t piece_file_size(const struct piece_file *piece)
{
	return writer_totals(piece->journal.writer).written_bytes;
}
