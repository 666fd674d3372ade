#include "symbols/jit/jitdump.h"

#include "base/cursor.h"

#define BLOCK (256 * KIB)
#define MAGIC UINT32_C(0x4a695444)
#define HEADER_SIZE 40
#define RECORD_HEADER_SIZE 16
#define LARGEST_RECORD (16 * MIB)
#define LARGEST_TYPE 255
#define TIMES_ARE_CYCLES 1

enum {
	RECORD_LOAD = 0,
	RECORD_MOVE = 1,
};

static void read_header(struct jitdump_reader *reader, int fd)
{
	uint8_t header[HEADER_SIZE];

	if (pread(fd, header, sizeof(header), 0) != sizeof(header))
		return;
	struct cursor cursor = cursor_over(header, sizeof(header), false);
	uint32_t magic = cursor_u32(&cursor);

	reader->swap = cursor.swap = magic != MAGIC;
	cursor_u32(&cursor); /* version */
	reader->offset = cursor_u32(&cursor);
	cursor_u64(&cursor); /* machine and padding */
	reader->pid = cursor_u32(&cursor);
	cursor_u64(&cursor); /* time */
	reader->undated = cursor_u64(&cursor) & TIMES_ARE_CYCLES;
	reader->damaged = (magic != MAGIC && magic != __builtin_bswap32(MAGIC)) ||
			  reader->offset < HEADER_SIZE;
}

/* The name is NULL if the record says nothing of use. */
static struct jit_code decode(uint32_t type, struct cursor *body, const struct jit_history *history)
{
	struct jit_code code = { 0 };

	if (type != RECORD_LOAD && type != RECORD_MOVE)
		return code;
	cursor_bytes(body, 16); /* pid, tid and a copy of the address */
	if (type == RECORD_MOVE) {
		const struct jit_code *old =
			jit_history_find(history, cursor_u64(body), UINT64_MAX);

		code.name = old ? old->name : NULL;
	}
	code.start = cursor_u64(body);
	code.size = cursor_u64(body);
	cursor_u64(body); /* the code's number */
	if (type == RECORD_LOAD)
		code.name = cursor_string(body);
	return code;
}

enum record_look {
	LOOKS_WRONG,
	LOOKS_UNFINISHED,
	LOOKS_LIKE_LOAD,
	LOOKS_LIKE_OTHER,
};

static enum record_look look_at_record(struct cursor at, uint32_t pid)
{
	uint32_t type = cursor_u32(&at), size = cursor_u32(&at);

	if (size < RECORD_HEADER_SIZE || size > LARGEST_RECORD || type > LARGEST_TYPE)
		return LOOKS_WRONG;
	if (type != RECORD_LOAD)
		return LOOKS_LIKE_OTHER;
	cursor_u64(&at); /* time */
	uint32_t writer = cursor_u32(&at);

	cursor_u32(&at); /* tid */
	uint64_t copy = cursor_u64(&at), start = cursor_u64(&at);

	if (at.failed)
		return LOOKS_UNFINISHED;
	return writer == pid && start && start == copy ? LOOKS_LIKE_LOAD : LOOKS_LIKE_OTHER;
}

/* A record need be in the block only up to the end of its name: the instructions come after. */
static void read_block(struct jitdump_reader *reader, struct cursor block,
		       struct jit_history *history)
{
	while (cursor_left(&block) >= RECORD_HEADER_SIZE) {
		bool is_first = !cursor_offset(&block);
		enum record_look look = look_at_record(block, reader->pid);

		if (look == LOOKS_UNFINISHED)
			return;
		/* A child of CPython flushes the buffer that it has inherited, so a stretch of the
		 * file comes twice, and begins within a record. */
		reader->is_astray =
			look == LOOKS_WRONG || (reader->is_astray && look != LOOKS_LIKE_LOAD);
		if (reader->is_astray) {
			cursor_u8(&block);
			reader->offset++;
			continue;
		}
		uint32_t type = cursor_u32(&block);
		uint32_t size = cursor_u32(&block);
		uint64_t time = cursor_u64(&block);
		size_t body_size = size - RECORD_HEADER_SIZE;
		bool is_whole = body_size <= cursor_left(&block);
		struct cursor body = cursor_slice(&block, MIN(body_size, cursor_left(&block)));
		struct jit_code code = decode(type, &body, history);

		if (body.failed && !is_whole && !(is_first && cursor_offset(&block) == BLOCK))
			return;
		code.time = reader->undated || !time ? 0 : time - (uint64_t)reader->clock_offset;
		if (!body.failed && code.name && !jit_history_add(history, code, strlen(code.name)))
			return;
		reader->offset += size;
	}
}

void jitdump_read(struct jitdump_reader *reader, int fd, struct jit_history *history)
{
	AUTO_FREE uint8_t *block = malloc(BLOCK);

	if (!reader->offset && !reader->damaged)
		read_header(reader, fd);
	for (uint64_t before = 0; block && !reader->damaged && reader->offset > before;) {
		ssize_t size = pread(fd, block, BLOCK, (off_t)reader->offset);

		before = reader->offset;
		if (size > 0)
			read_block(reader, cursor_over(block, (size_t)size, reader->swap), history);
	}
}
