/* Where one CPython keeps what we read of it. All are 64-bit and little-endian. The BPF program
 * includes this file too, so it uses nothing of the C library. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each is an offset into the struct that it is named after. */
enum python_field {
	PYTHON_RUNTIME_INTERPRETERS,
	PYTHON_INTERPRETER_NEXT,
	PYTHON_INTERPRETER_THREADS,
	PYTHON_INTERPRETER_MODULES,
	PYTHON_THREAD_NEXT,
	PYTHON_THREAD_INTERPRETER,
	PYTHON_THREAD_FRAME, /* in 3.11 and 3.12, of the _PyCFrame that leads to the frame */
	PYTHON_THREAD_PTHREAD,
	PYTHON_THREAD_TID, /* from 3.11 */
	PYTHON_OBJECT_BODY, /* the size of a PyObject, whose last word is the type */
	/* Those from here on lie within PYTHON_BLOCK_SIZE. */
	PYTHON_FRAME_PREVIOUS,
	PYTHON_FRAME_CODE,
	PYTHON_FRAME_INSTRUCTION, /* a pointer from 3.11, and before that an index */
	PYTHON_FRAME_OWNER, /* in 3.11, of is_entry */
	PYTHON_FRAME_BYTECODE_INDEX, /* 0 unless each thread has its own bytecode */
	PYTHON_CODE_FILE,
	PYTHON_CODE_NAME, /* the qualified one, from 3.11 */
	PYTHON_CODE_LINES,
	PYTHON_CODE_FIRST_LINE,
	PYTHON_CODE_BYTECODE, /* from 3.11 */
	PYTHON_CODE_BYTECODES, /* of the threads' own */
	PYTHON_FIELD_COUNT,
};

enum {
	PYTHON_OLDEST_MINOR = 9,
	PYTHON_NEWEST_MINOR = 15,
	PYTHON_BLOCK_SIZE = 256,
};

struct python_layout {
	uint16_t at[PYTHON_FIELD_COUNT];
	uint8_t minor;
	bool is_free_threaded;
	/* So much of a frame and of a code object holds all their fields. */
	uint8_t frame_size;
	uint8_t code_size;
};

/* One running CPython. A forked child has the same. */
struct python_process {
	uint64_t runtime; /* the address of _PyRuntime */
	uint64_t code_type; /* of PyCode_Type */
	uint64_t code_type_name; /* the pointer in its tp_name, by which the process is known again
				  */
	struct python_layout layout;
};

/* As if its file had been loaded so much higher. */
static inline void python_process_move(struct python_process *process, uint64_t distance)
{
	process->runtime += distance;
	process->code_type += distance;
	process->code_type_name += distance;
}

/* PY_VERSION_HEX of a final release. */
#define PYTHON_VERSION(minor) (UINT32_C(0x030000f0) | (uint32_t)(minor) << 16)

enum python_verdict {
	PYTHON_KNOWN,
	PYTHON_UNKNOWN_VERSION,
	PYTHON_UNKNOWN_BUILD, /* or the loader has yet to relocate it */
	PYTHON_UNREADABLE,
};

struct memory_reader;

/* Completes a process of which the first two fields are set. `version` is its PY_VERSION_HEX. */
enum python_verdict python_process_init(struct python_process *process,
					const struct memory_reader *memory, uint32_t version);
