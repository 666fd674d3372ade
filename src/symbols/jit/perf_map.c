#include "symbols/jit/perf_map.h"

#include <sys/stat.h>

#include "base/containers/hash.h"
#include "symbols/hex.h"

/* A longer line is skipped. */
#define BLOCK (256 * KIB)
#define TAIL 128
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool is_blank(char character)
{
	return character == ' ' || character == '\t';
}

/* A line ends at LF, at CR or at both. This leaves LF alone, and blank lines. */
static void unify_line_ends(char *text, size_t size)
{
	for (char *at = text; (at = memchr(at, '\r', (size_t)(text + size - at)));)
		*at = '\n';
}

static bool read_field(const char **at, uint64_t *number)
{
	while (is_blank(**at))
		++*at;
	if ((*at)[0] == '0' && ((*at)[1] | ' ') == 'x')
		*at += 2;
	return read_hex(at, number) && is_blank(**at);
}

/* `end` points at the newline. Gives the length of the name, which is 0 for a bad line. */
static size_t parse_line(const char *at, const char *end, struct jit_code *code)
{
	if (end - at > 3 && !memcmp(at, BYTE_ORDER_MARK, 3))
		at += 3;
	if (!read_field(&at, &code->start) || !read_field(&at, &code->size))
		return 0;
	while (is_blank(*at))
		at++;
	while (end > at && is_blank(end[-1]))
		end--;
	code->name = at;
	return strnlen(at, (size_t)(end - at));
}

static bool add_line(const char *at, const char *end, uint64_t time, struct jit_history *history)
{
	struct jit_code code = { .time = time };
	size_t length = parse_line(at, end, &code);

	return jit_history_add(history, code, length);
}

static uint64_t hash_tail(int fd, uint64_t offset)
{
	char tail[TAIL];
	size_t size = (size_t)MIN(offset, sizeof(tail));

	if (pread(fd, tail, size, (off_t)(offset - size)) != (ssize_t)size)
		return 0;
	return hash_bytes(tail, size, 0);
}

void perf_map_read(struct perf_map_reader *reader, int fd, struct perf_map_dates dates,
		   struct jit_history *history)
{
	AUTO_FREE char *block = malloc(BLOCK);
	bool inside_long_line = false;
	ssize_t size = BLOCK;

	if (reader->offset && hash_tail(fd, reader->offset) != reader->tail_hash)
		reader->offset = 0;
	while (block && size == BLOCK &&
	       (size = pread(fd, block, BLOCK, (off_t)reader->offset)) > 0) {
		const char *line = block, *text_end = block + size;

		unify_line_ends(block, (size_t)size);
		while (text_end > block && text_end[-1] == '\n')
			text_end--;
		for (const char *end; (end = memchr(line, '\n', (size_t)(block + size - line)));
		     line = end + 1) {
			bool is_last = size < (ssize_t)BLOCK && end == text_end;

			if (!inside_long_line &&
			    !add_line(line, end, is_last ? dates.last : dates.earliest, history))
				return;
			inside_long_line = false;
		}
		inside_long_line = line == block && size == BLOCK;
		reader->offset += inside_long_line ? BLOCK : (uint64_t)(line - block);
	}
	reader->tail_hash = hash_tail(fd, reader->offset);
}

void perf_map_finish(const struct perf_map_reader *reader, int fd, struct jit_history *history)
{
	char line[4 * KIB];
	ssize_t size = pread(fd, line, sizeof(line) - 1, (off_t)reader->offset);
	struct jit_code code = { 0 };

	if (size <= 0 || memchr(line, '\n', (size_t)size) || memchr(line, '\r', (size_t)size))
		return;
	line[size] = '\n';
	size_t length = parse_line(line, line + size, &code);

	if (length && !jit_history_overlaps(history, code.start, code.size))
		add_line(line, line + size, 0, history);
}

void perf_map_skip(struct perf_map_reader *reader, int fd)
{
	struct stat status;

	reader->offset = fstat(fd, &status) ? 0 : (uint64_t)status.st_size;
	reader->tail_hash = hash_tail(fd, reader->offset);
}
