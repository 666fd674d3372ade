#include "runtime/v8/x86.h"

#define PROLOGUE "\x55\x48\x89\xe5" /* push %rbp; mov %rsp, %rbp */
#define EPILOGUE "\x48\x8b\xe5\x5d" /* mov %rbp, %rsp; pop %rbp */
/* The end of the second way to return, which drops more arguments than the function declares. */
#define PUSH_AND_RETURN "\x41\x52\xc3"

enum {
	JUMP = 0xe9,
	TWO_BYTE_OPCODE = 0x0f,
	JUMP_IF = 0x80, /* and the condition */
	PATTERN_SIZE = 4,
	PROLOGUE_REACH = 128,
	EPILOGUE_REACH = 40,
	/* Baseline code loads two registers, and calls a builtin that makes its frame. */
	BASELINE_PROLOGUE_SIZE = 20,
};

static const uint8_t *find(const struct v8_bytes *code, size_t from, size_t reach,
			   const char *pattern)
{
	if (from >= code->count)
		return NULL;
	return memmem(code->items + from, MIN(reach, code->count - from), pattern, strlen(pattern));
}

static bool add(struct v8_rows *rows, size_t offset, int32_t words)
{
	return vector_push(rows, (struct v8_row){ (int32_t)offset, words, V8_NOT_INLINED });
}

bool v8_x86_find_frameless(const struct v8_bytes *code, bool is_baseline, struct v8_rows *rows)
{
	if (is_baseline)
		return add(rows, 0, 0) && add(rows, BASELINE_PROLOGUE_SIZE, V8_HAS_FRAME);
	/* Code that is entered in the middle of a loop takes over a frame, and has no prologue. */
	const uint8_t *found = find(code, 0, PROLOGUE_REACH, PROLOGUE);
	size_t at = 0;

	if (found) {
		size_t push = (size_t)(found - code->items);

		at = push + PATTERN_SIZE;
		if (!add(rows, 0, 0) || !add(rows, push + 1, 1) || !add(rows, at, V8_HAS_FRAME))
			return false;
	}
	while ((found = find(code, at, SIZE_MAX, EPILOGUE))) {
		size_t popped = (size_t)(found - code->items) + PATTERN_SIZE;
		const uint8_t *last = find(code, popped, EPILOGUE_REACH, PUSH_AND_RETURN);

		at = last ? (size_t)(last - code->items) + strlen(PUSH_AND_RETURN) : popped + 1;
		if (!add(rows, popped, 0) || !add(rows, at, V8_HAS_FRAME))
			return false;
	}
	return true;
}

bool v8_x86_jump_at(const struct v8_bytes *code, size_t at, size_t *end, int64_t *target)
{
	struct cursor cursor = cursor_over(code->items + at, code->count - at, HOST_IS_BIG_ENDIAN);
	uint8_t first = cursor_u8(&cursor);

	if (first != JUMP && (first != TWO_BYTE_OPCODE || cursor_u8(&cursor) >> 4 != JUMP_IF >> 4))
		return false;
	int32_t distance = (int32_t)cursor_u32(&cursor);

	*end = at + cursor_offset(&cursor);
	*target = (int64_t)*end + distance;
	return !cursor.failed;
}

unsigned v8_x86_register(int32_t number)
{
	static const uint8_t first[] = { 0, 2, 1, 3, 7, 6, 4, 5 };

	return (unsigned)number < ARRAY_SIZE(first) ? first[number] : (unsigned)number;
}
