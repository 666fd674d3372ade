#include "format/read/opening.h"

#include <errno.h>
#include <poll.h>

#include "base/file.h"

enum {
	DAMAGE_LISTED = 100
};

struct error *opening_keep_descriptor(struct opening *opening, int fd)
{
	if (vector_push(&opening->recording->source->descriptors, fd))
		return NULL;
	close(fd);
	return error_no_memory();
}

struct error *opening_count(struct opening *opening, uint32_t type, uint64_t count)
{
	struct map_entry *entry = map_insert(&opening->record_counts, type);

	TRY_ALLOC(entry);
	entry->value += count;
	return NULL;
}

struct error *opening_note_damage(struct opening *opening, const struct damage *damage)
{
	struct recording_form *form = &opening->recording->form;
	struct damage *last = form->damage.count ? vector_last(&form->damage) : NULL;

	if (form->damage.count && last->file == damage->file &&
	    last->offset + last->size >= damage->offset) {
		uint64_t size = MAX(last->size, damage->offset + damage->size - last->offset);

		form->damaged_bytes += size - last->size;
		last->size = size;
		return NULL;
	}
	form->damaged_places++;
	form->damaged_bytes += damage->size;
	if (form->damage.count < DAMAGE_LISTED)
		TRY_ALLOC(vector_push(&form->damage, *damage));
	return NULL;
}

struct error *read_known_bytes(int fd, void *bytes, size_t size, uint64_t offset)
{
	struct error *error = file_read_at(fd, bytes, size, offset);

	if (!error || error->kind != ERROR_FORMAT)
		return error;
	return error_with_remedy(error_with_context(error, "it shrank while it was read"),
				 "Wait until nothing writes to it, or read a copy.");
}

struct error *changed_while_read(void)
{
	return error_with_remedy(error_new(ERROR_FORMAT, "it changed while it was read"),
				 "Wait until nothing writes to it, or read a copy.");
}

struct error *read_from_pipe(int fd, void *bytes, size_t size, size_t *got)
{
	for (*got = 0; *got < size;) {
		ssize_t more = read(fd, (char *)bytes + *got, size - *got);

		if (!more)
			break;
		if (more > 0)
			*got += (size_t)more;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, -1);
		else if (errno != EINTR)
			return error_from_errno(errno, "cannot read");
	}
	return NULL;
}

struct error *write_scratch(int fd, const void *bytes, size_t size)
{
	int failure = file_write_all(fd, bytes, size);

	if (!failure)
		return NULL;
	return error_with_remedy(
		error_from_errno(failure, "cannot write a scratch file"),
		"Set TMPDIR to a folder with room for the uncompressed recording.");
}
