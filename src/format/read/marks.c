#include "format/read/marks.h"

#include "format/read/opening.h"

/* What a recorder writes again at its end lies within this. */
#define HEADER_REACH 104

struct error *input_mark_take(struct input_mark *mark, int fd, uint64_t file_size)
{
	uint64_t body = file_size > HEADER_REACH ? file_size - HEADER_REACH : 0;
	size_t size = (size_t)MIN(body / MARK_PLACES, (uint64_t)MARK_SIZE);

	*mark = (struct input_mark){ fd, size, { HEADER_REACH + body / 2, file_size - size } };
	for (size_t i = 0; i < MARK_PLACES; i++)
		TRY(read_known_bytes(fd, mark->bytes[i], size, mark->offsets[i]));
	return NULL;
}

struct error *input_mark_check(const struct input_mark *mark)
{
	uint8_t now[MARK_SIZE];

	for (size_t i = 0; i < MARK_PLACES; i++) {
		TRY(read_known_bytes(mark->fd, now, mark->size, mark->offsets[i]));
		if (memcmp(now, mark->bytes[i], mark->size) != 0)
			return changed_while_read();
	}
	return NULL;
}
