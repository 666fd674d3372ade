#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/text.h"
#include "format/limits.h"
#include "format/read/opening.h"

static struct error *foreign(const char *why)
{
	return error_with_remedy(
		error_new(ERROR_FORMAT, "%s", why),
		"Make a recording with `perfline record -- COMMAND`, or name one with -i.");
}

static bool is_header_size(uint64_t size)
{
	return size >= CONTAINER_PIPE_HEADER_SIZE && size < 64 * KIB;
}

/* From the first 16 bytes: the version, the byte order and whether it is a pipe. */
static struct error *identify(struct opening *opening, const uint8_t *bytes, size_t size)
{
	struct recording_form *form = &opening->recording->form;
	struct cursor cursor = cursor_over(bytes, size, false);
	uint64_t magic = cursor_u64(&cursor);
	uint64_t header_size = cursor_u64(&cursor);

	if (!size)
		return foreign("it is empty");
	if (magic == CONTAINER_MAGIC || magic == __builtin_bswap64(CONTAINER_MAGIC)) {
		form->version = 2;
		opening->swap = magic != CONTAINER_MAGIC;
	} else if (size >= MAGIC_SIZE && !memcmp(bytes, CONTAINER_MAGIC_1, MAGIC_SIZE)) {
		form->version = 1;
		opening->swap = !is_header_size(header_size);
	} else {
		return foreign("it is not a perf.data recording");
	}
	if (cursor.failed)
		return foreign("it ends inside its header");
	form->big_endian = opening->swap != HOST_IS_BIG_ENDIAN;
	if ((opening->swap ? __builtin_bswap64(header_size) : header_size) ==
	    CONTAINER_PIPE_HEADER_SIZE)
		form->kind = RECORDING_PIPE;
	return NULL;
}

static struct error *measure(struct opening *opening, struct segment *file)
{
	struct stat status;

	if (fstat(file->fd, &status))
		return error_from_errno(errno, "cannot read");
	file->end = (uint64_t)status.st_size;
	opening->recording->form.size += file->end;
	struct input_mark mark;

	TRY(input_mark_take(&mark, file->fd, file->end));
	TRY_ALLOC(vector_push(&opening->recording->source->marks, mark));
	return NULL;
}

static struct error *open_regular(struct opening *opening, int fd, const char *name)
{
	struct segment file = { .fd = fd, .file = name };
	uint8_t start[CONTAINER_PIPE_HEADER_SIZE];

	TRY(measure(opening, &file));
	size_t size = (size_t)MIN(file.end, sizeof(start));

	TRY(read_known_bytes(fd, start, size, 0));
	TRY(identify(opening, start, size));
	if (opening->recording->form.kind != RECORDING_PIPE)
		return head_read(opening, &file);
	file.start = sizeof(start);
	TRY_ALLOC(vector_push(&opening->segments, file));
	return NULL;
}

/* The file form has its sections at the end, so it must all be there before it is read. */
static struct error *open_copy(struct opening *opening, int fd, const uint8_t *start, size_t size)
{
	AUTO_FREE char *buffer = malloc(CHUNK_SIZE);
	int copy;

	TRY_ALLOC(buffer);
	TRY(file_create_scratch(&copy));
	TRY(opening_keep_descriptor(opening, copy));
	TRY(write_scratch(copy, start, size));
	for (uint64_t done = 0; size; done += size) {
		TRY(progress_report(&opening->options->progress, "opening", done, 0));
		TRY(read_from_pipe(fd, buffer, CHUNK_SIZE, &size));
		TRY(write_scratch(copy, buffer, size));
	}
	return open_regular(opening, copy, NULL);
}

static struct error *open_pipe(struct opening *opening, const struct opened_input *pipe)
{
	struct segment rest = { pipe->fd, NULL, CONTAINER_PIPE_HEADER_SIZE, SEGMENT_ENDLESS };
	uint8_t start[CONTAINER_PIPE_HEADER_SIZE];
	size_t had = MIN(pipe->size, sizeof(start));
	size_t got;

	if (had)
		memcpy(start, pipe->bytes, had);
	TRY(read_from_pipe(pipe->fd, start + had, sizeof(start) - had, &got));
	TRY(identify(opening, start, had + got));
	if (opening->recording->form.kind != RECORDING_PIPE)
		return open_copy(opening, pipe->fd, start, sizeof(start));
	opening->recording->form.size = sizeof(start);
	TRY_ALLOC(vector_push(&opening->segments, rest));
	return NULL;
}

static struct error *open_member(struct opening *opening, int directory, const char *name, int *fd)
{
	*fd = file_open_regular(directory, name);
	if (*fd >= 0)
		return opening_keep_descriptor(opening, *fd);
	if (errno == EINVAL)
		return error_new(ERROR_FORMAT, "its member %s is not a regular file", name);
	if (errno == ENOENT && !strcmp(name, "data"))
		return foreign("it is a directory, and holds no recording");
	return error_from_errno(errno, "cannot open its member %s", name);
}

static int compare_members(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static struct error *open_directory(struct opening *opening, int directory)
{
	AUTO_VECTOR VECTOR(const char *) names = { 0 };
	int fd;

	TRY(open_member(opening, directory, "data", &fd));
	TRY(open_regular(opening, fd, "data"));
	opening->recording->form.kind = RECORDING_DIRECTORY;
	AUTO_CLOSE_DIRECTORY DIR *listing = opendir(opening->options->path);

	if (!listing)
		return error_from_errno(errno, "cannot list it");
	for (const struct dirent *entry; (entry = readdir(listing));) {
		uint64_t number;

		if (!text_starts_with(entry->d_name, "data.") ||
		    !text_to_number(entry->d_name + strlen("data."), &number))
			continue;
		const char *name = arena_string(opening_arena(opening), entry->d_name);

		TRY_ALLOC(name && vector_push(&names, name));
		TRY(limit_check("the number of its files", names.count, LIMIT_DIRECTORY_FILES));
	}
	vector_sort(&names, compare_members);
	vector_for_each(name, &names) {
		struct segment member = { .file = *name };

		TRY(open_member(opening, directory, *name, &member.fd));
		TRY(measure(opening, &member));
		TRY_ALLOC(vector_push(&opening->segments, member));
	}
	return NULL;
}

static struct error *cannot_open(void)
{
	int cause = errno;
	struct error *error = error_from_errno(cause, "cannot open it");

	if (cause == EACCES)
		return error_with_remedy(error, "Run as its owner, or with sudo.");
	if (cause == ENOENT)
		return error_with_remedy(
			error,
			"Make a recording with `perfline record -- COMMAND`, or name one with -i.");
	return error;
}

struct error *opening_find_segments(struct opening *opening)
{
	const struct recording_options *options = opening->options;
	bool standard = !strcmp(options->path, "-");
	struct stat status;

	if (options->opened)
		return open_pipe(opening, options->opened);
	if (standard ? fstat(STDIN_FILENO, &status) : stat(options->path, &status))
		return cannot_open();
	if (options->is_piece && !S_ISREG(status.st_mode))
		return foreign("it is not a regular file");
	/* To open a device may block, or act on it. */
	if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))
		return foreign("it is a terminal or another device, not a recording");
	int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			  : open(options->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0)
		return cannot_open();
	TRY(opening_keep_descriptor(opening, fd));
	if (S_ISDIR(status.st_mode))
		return open_directory(opening, fd);
	if (S_ISREG(status.st_mode))
		return open_regular(opening, fd, NULL);
	return open_pipe(opening, &(struct opened_input){ .fd = fd });
}
