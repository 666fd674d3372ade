/* What is taken of a Python thread in the instant of a sample: its frames, and a copy of each code
 * object that is new. Together they name the frames after the process has moved on or ended. The
 * BPF program writes these structs too. */
#pragma once

#include "runtime/python/layout.h"

enum {
	PYTHON_MAX_DEPTH = 1024,
	PYTHON_MAX_THREADS = 4096,
	PYTHON_MAX_NAME_SIZE = 4096, /* also of a file's */
	PYTHON_MAX_COPIED_LINES = 20480, /* a larger line table is read later */
};

enum python_message {
	PYTHON_MESSAGE_STACK,
	PYTHON_MESSAGE_CODE,
};

/* As `entry`, where the version does not tell the place. */
#define PYTHON_ENTRY_SOMEWHERE UINT64_C(1)

struct python_frame {
	uint64_t code; /* the key of its code object; 0 for a frame of the interpreter's own making
			*/
	uint64_t offset; /* of its instruction, in bytes */
	/* 0 if its caller runs in the same call of the interpreter's loop. Otherwise an address in
	 * the native frame of that call. */
	uint64_t entry;
};

struct python_stack {
	uint32_t message;
	int32_t tid;
	uint64_t start; /* of the reading, on the clock of the records */
	uint64_t end;
	uint64_t interpreter;
	uint64_t pthread;
	uint32_t count; /* 0 if the thread runs no Python code */
	uint16_t is_cut; /* there were more than PYTHON_MAX_DEPTH */
	uint16_t is_broken; /* the frames made no sense, and none counts */
	struct python_frame frames[PYTHON_MAX_DEPTH]; /* leaf first; only `count` are sent */
};

enum python_text_role {
	PYTHON_TEXT_NAME,
	PYTHON_TEXT_FILE,
	PYTHON_TEXT_LINES,
	PYTHON_TEXT_COUNT,
};

/* A str, or the bytes of the line table. */
struct python_text {
	uint64_t object;
	uint32_t size; /* in bytes */
	uint32_t width; /* of a character; 0 if it was not copied */
};

struct python_code_head {
	uint32_t message;
	uint32_t first_line;
	uint64_t key; /* differs between code objects that have had the same address */
	struct python_text texts[PYTHON_TEXT_COUNT];
};

struct python_code_copy {
	struct python_code_head head;
	uint8_t bytes[2 * PYTHON_MAX_NAME_SIZE + PYTHON_MAX_COPIED_LINES]; /* the texts, in a row */
};

static inline size_t python_stack_size(size_t count)
{
	return offsetof(struct python_stack, frames) + count * sizeof(struct python_frame);
}
