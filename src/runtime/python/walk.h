/* The steps of a walk over a Python thread's frames, for both the BPF program and frames.c. Each
 * step is bounded, and the loops are the caller's, since the kernel's verifier wants them so.
 * The masks on sizes and offsets are for the verifier as well. */
#pragma once

#include "runtime/python/snapshot.h"

#ifdef __bpf__
#define PYTHON_STEP static inline __attribute__((always_inline))
#define PYTHON_LITTLE(bits, number) (number)
/* Keeps the compiler from dropping a bound that it can prove, and the verifier cannot. */
#define PYTHON_OPAQUE(variable) __asm__ volatile("" : "+r"(variable))
#define python_read(memory, address, bytes, size) \
	((void)(memory), !bpf_probe_read_user(bytes, size, (const void *)(address)))
#else
#include <endian.h>

#include "runtime/memory.h"
#define PYTHON_STEP static inline
#define PYTHON_LITTLE(bits, number) le##bits##toh(number)
#define PYTHON_OPAQUE(variable) (void)(variable)
#define python_read memory_read
#endif

enum {
	PYTHON_FIRST_SHIM_OWNER = 3,
	PYTHON_REFERENCE_TAGS = 3,
	PYTHON_POINTER_BITS = 48,
	/* From co_firstlineno to co_version, which counts the code objects from 3.12. */
	PYTHON_CODE_VERSION_DISTANCE = 24,
};

#define LARGEST_PTHREAD 2560

/* A thread is known by an address that lies at most `slack` bytes past its pthread_t. */
struct python_thread {
	uint64_t pointer;
	uint64_t slack;
	uint64_t tid; /* in its own namespace; counts only where `pointer` is 0 */
};

struct python_walk {
	struct python_process process;
	struct python_thread thread;
	uint64_t salt; /* tells the code of one process from that of another */
	uint64_t interpreter;
	uint64_t state; /* a PyThreadState */
	uint64_t cframe;
	uint64_t frame; /* the next to be read; 0 at the end */
	uint64_t code_address; /* the one that `code` and `block` hold, or 0 */
	struct python_code_head code;
	union {
		uint64_t words[PYTHON_BLOCK_SIZE / 8];
		uint32_t halves[PYTHON_BLOCK_SIZE / 4];
		uint8_t bytes[PYTHON_BLOCK_SIZE];
	} block;
	struct python_stack stack;
};

#define PYTHON_AT(walk, field) ((walk)->process.layout.at[PYTHON_##field])

/* 0 if it cannot be read. */
PYTHON_STEP uint64_t python_word_at(const struct memory_reader *memory, uint64_t address)
{
	uint64_t word = 0;

	return python_read(memory, address, &word, sizeof(word)) ? PYTHON_LITTLE(64, word) : 0;
}

PYTHON_STEP uint64_t python_block_word(const struct python_walk *walk, uint8_t offset)
{
	return PYTHON_LITTLE(64, walk->block.words[offset / 8]);
}

PYTHON_STEP uint32_t python_block_half(const struct python_walk *walk, uint8_t offset)
{
	return PYTHON_LITTLE(32, walk->block.halves[offset / 4]);
}

PYTHON_STEP uint64_t python_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 29;
}

PYTHON_STEP bool python_is_code_type(const struct memory_reader *memory,
				     const struct python_process *process, uint64_t type)
{
	return python_word_at(memory, type + process->layout.at[PYTHON_OBJECT_BODY] + 8) ==
	       process->code_type_name;
}

/* Whether the memory is still that of the process which was described. */
PYTHON_STEP bool python_is_there(const struct memory_reader *memory,
				 const struct python_process *process)
{
	return python_is_code_type(memory, process, process->code_type);
}

/* Whether `walk->state` is the thread's and has frames. If so, the walk is set to its leaf. */
PYTHON_STEP bool python_enter_state(const struct memory_reader *memory, struct python_walk *walk)
{
	uint64_t state = walk->state, minor = walk->process.layout.minor;
	uint64_t pthread = python_word_at(memory, state + PYTHON_AT(walk, THREAD_PTHREAD));

	if (walk->thread.pointer
		    ? walk->thread.pointer - pthread > walk->thread.slack
		    : minor < 11 || python_word_at(memory, state + PYTHON_AT(walk, THREAD_TID)) !=
					    walk->thread.tid)
		return false;
	uint64_t frame = python_word_at(memory, state + PYTHON_AT(walk, THREAD_FRAME));

	walk->cframe = frame;
	if (frame && (minor == 11 || minor == 12))
		frame = python_word_at(memory, frame + (minor == 11 ? 8 : 0));
	/* From 3.15, a state that runs nothing still has a frame. */
	if (!frame ||
	    (minor >= 15 && !python_word_at(memory, frame + PYTHON_AT(walk, FRAME_PREVIOUS))))
		return false;
	walk->frame = frame;
	walk->stack.pthread = pthread;
	walk->stack.interpreter = walk->interpreter;
	return true;
}

/* Starts a walk. `known_state` is where the thread's last walk found its state, or any number. If
 * that leaves `walk->frame` 0, go on with python_search_step(). */
PYTHON_STEP void python_walk_begin(const struct memory_reader *memory, struct python_walk *walk,
				   uint64_t known_state)
{
	walk->stack.message = PYTHON_MESSAGE_STACK;
	walk->stack.count = walk->stack.is_cut = walk->stack.is_broken = 0;
	walk->stack.interpreter = walk->stack.pthread = 0;
	walk->frame = walk->code_address = 0;
	walk->interpreter = python_word_at(memory, walk->process.runtime +
							   PYTHON_AT(walk, RUNTIME_INTERPRETERS));
	if (!walk->interpreter)
		return;
	/* A thread has a state in each interpreter that it has entered, and the newest is first. */
	walk->state = known_state;
	if (known_state &&
	    python_word_at(memory, known_state + PYTHON_AT(walk, THREAD_INTERPRETER)) ==
		    walk->interpreter &&
	    python_enter_state(memory, walk))
		return;
	walk->state =
		python_word_at(memory, walk->interpreter + PYTHON_AT(walk, INTERPRETER_THREADS));
}

/* Looks at one thread's state. False once the search is over. */
PYTHON_STEP bool python_search_step(const struct memory_reader *memory, struct python_walk *walk)
{
	if (walk->frame || !walk->interpreter || (walk->state && python_enter_state(memory, walk)))
		return false;
	if (walk->state) {
		walk->state = python_word_at(memory, walk->state + PYTHON_AT(walk, THREAD_NEXT));
		return true;
	}
	walk->interpreter =
		python_word_at(memory, walk->interpreter + PYTHON_AT(walk, INTERPRETER_NEXT));
	if (walk->interpreter)
		walk->state = python_word_at(memory, walk->interpreter +
							     PYTHON_AT(walk, INTERPRETER_THREADS));
	return true;
}

/* Adds one frame, as yet with the addresses of its code and instruction. False at the end. */
PYTHON_STEP bool python_frame_step(const struct memory_reader *memory, struct python_walk *walk)
{
	uint64_t address = walk->frame, count = walk->stack.count;
	uint64_t minor = walk->process.layout.minor;

	if (!address || count >= PYTHON_MAX_DEPTH)
		return false;
	if (!python_read(memory, address, &walk->block, walk->process.layout.frame_size)) {
		walk->stack.is_broken = true;
		return false;
	}
	uint8_t owner = walk->block.bytes[(uint8_t)PYTHON_AT(walk, FRAME_OWNER)];

	walk->frame = python_block_word(walk, PYTHON_AT(walk, FRAME_PREVIOUS));
	/* From 3.12, each call of the loop begins with a frame that lies on the native stack. */
	if (minor >= 12 && owner >= PYTHON_FIRST_SHIM_OWNER) {
		uint64_t last = count - 1;

		PYTHON_OPAQUE(last);
		if (last < PYTHON_MAX_DEPTH && !walk->stack.frames[last].entry)
			walk->stack.frames[last].entry = address;
		return true;
	}
	PYTHON_OPAQUE(count);
	struct python_frame *frame = &walk->stack.frames[count % PYTHON_MAX_DEPTH];

	walk->stack.count++;
	frame->code = python_block_word(walk, PYTHON_AT(walk, FRAME_CODE)) &
		      ~(uint64_t)PYTHON_REFERENCE_TAGS;
	if (minor < 11) {
		int32_t index =
			(int32_t)python_block_half(walk, PYTHON_AT(walk, FRAME_INSTRUCTION));

		frame->offset = (uint64_t)(int64_t)index * (minor == 10 ? 2 : 1);
		frame->entry = PYTHON_ENTRY_SOMEWHERE;
		return true;
	}
	frame->offset = python_block_word(walk, PYTHON_AT(walk, FRAME_INSTRUCTION));
	frame->entry = 0;
	if (PYTHON_AT(walk, FRAME_BYTECODE_INDEX))
		frame->offset |=
			(uint64_t)python_block_half(walk, PYTHON_AT(walk, FRAME_BYTECODE_INDEX))
			<< PYTHON_POINTER_BITS;
	if (minor == 11 && owner) {
		frame->entry = walk->cframe;
		walk->cframe = python_word_at(memory, walk->cframe + 16);
	}
	return true;
}

/* Call it after the last python_frame_step(). */
PYTHON_STEP void python_frames_end(struct python_walk *walk)
{
	walk->stack.is_cut = walk->frame != 0;
	/* The search gave up. */
	if (!walk->stack.pthread && walk->interpreter)
		walk->stack.is_broken = true;
}

/* Where the characters of a str lie, or the contents of the line table. 0 if it is neither. */
PYTHON_STEP uint64_t python_locate_text(const struct memory_reader *memory,
					const struct python_layout *layout, bool is_bytes,
					struct python_text *text)
{
	enum {
		KIND = 7,
		COMPACT = 8,
		ASCII = 16,
		LONGEST = 1 << 20
	};
	uint64_t body = text->object + layout->at[PYTHON_OBJECT_BODY], head[3] = { 0 };

	text->size = text->width = 0;
	if (!python_read(memory, body, head, is_bytes ? 8 : sizeof(head)))
		return 0;
	uint64_t length = PYTHON_LITTLE(64, head[0]);
	uint64_t state = PYTHON_LITTLE(64, head[2]) >>
			 (layout->is_free_threaded && layout->minor >= 14 ? 8 : 2);
	uint64_t width = is_bytes ? 1 : state & KIND;

	if (length > LONGEST || !(is_bytes || state & COMPACT) || !width || width == 3 || width > 4)
		return 0;
	text->size = (uint32_t)(length * width);
	text->width = (uint32_t)width;
	if (is_bytes)
		return body + 16;
	if (layout->minor < 12)
		return body + (state & ASCII ? 32 : 56);
	return body + (state & ASCII ? 24 : 40);
}

/* Mixes in the length of a text and its last bytes. */
PYTHON_STEP uint64_t python_mix_text(const struct memory_reader *memory,
				     const struct python_layout *layout, bool is_bytes,
				     uint64_t object, uint64_t hash)
{
	struct python_text text = { object, 0, 0 };
	uint64_t start = python_locate_text(memory, layout, is_bytes, &text), tail[4] = { 0 };
	uint64_t size = text.size;

	PYTHON_OPAQUE(size);
	if (size > sizeof(tail))
		size = sizeof(tail);
	if (!start || !python_read(memory, start + text.size - size, tail, size))
		return hash;
	hash = python_mix(python_mix(python_mix(hash, text.size), tail[0]), tail[1]);
	return python_mix(python_mix(hash, tail[2]), tail[3]);
}

PYTHON_STEP bool python_read_code(const struct memory_reader *memory, struct python_walk *walk,
				  uint64_t address)
{
	const struct python_layout *layout = &walk->process.layout;
	struct python_code_head *code = &walk->code;

	if (!python_read(memory, address, &walk->block, layout->code_size))
		return false;
	uint64_t type = python_block_word(walk, PYTHON_AT(walk, OBJECT_BODY) - 8);

	/* A program that embeds Python may have its own copy of the type. */
	if (type != walk->process.code_type && !python_is_code_type(memory, &walk->process, type))
		return false;
	uint64_t name = python_block_word(walk, PYTHON_AT(walk, CODE_NAME));
	uint64_t file = python_block_word(walk, PYTHON_AT(walk, CODE_FILE));
	uint64_t lines = python_block_word(walk, PYTHON_AT(walk, CODE_LINES));
	uint64_t key = python_mix(python_mix(python_mix(walk->salt, address), name), file);
	uint64_t version = layout->minor < 12
				   ? 0
				   : python_block_half(walk, PYTHON_AT(walk, CODE_FIRST_LINE) +
								     PYTHON_CODE_VERSION_DISTANCE);

	code->message = PYTHON_MESSAGE_CODE;
	code->first_line = python_block_half(walk, PYTHON_AT(walk, CODE_FIRST_LINE));
	code->texts[PYTHON_TEXT_NAME].object = name;
	code->texts[PYTHON_TEXT_FILE].object = file;
	code->texts[PYTHON_TEXT_LINES].object = lines;
	key = python_mix(python_mix(key, lines), version << 32 | code->first_line);
	/* The allocator gives a new code object and its texts the addresses of the last ones. */
	if (!version) {
		key = python_mix_text(memory, layout, false, name, key);
		key = python_mix_text(memory, layout, false, file, key);
		key = python_mix_text(memory, layout, true, lines, key);
	}
	/* From 3.13, a frame that has "__init__" for both lies under each constructor. */
	code->key = name == file && layout->minor >= 13 ? 0 : key | 1;
	walk->code_address = address;
	return true;
}

/* Gives a frame the key of its code and the offset of its instruction, and leaves that code in
 * `walk->code`. False makes the stack a broken one. */
PYTHON_STEP bool python_key_step(const struct memory_reader *memory, struct python_walk *walk,
				 struct python_frame *frame)
{
	uint64_t address = frame->code, index = frame->offset >> PYTHON_POINTER_BITS;

	if (!address ||
	    (address != walk->code_address && !python_read_code(memory, walk, address))) {
		walk->stack.is_broken = true;
		return false;
	}
	frame->code = walk->code.key;
	if (walk->process.layout.minor < 11)
		return true;
	uint64_t bytecode = address + PYTHON_AT(walk, CODE_BYTECODE);

	if (index)
		bytecode = python_word_at(memory,
					  python_block_word(walk, PYTHON_AT(walk, CODE_BYTECODES)) +
						  8 + 8 * index);
	frame->offset -= (index << PYTHON_POINTER_BITS) + bytecode;
	return true;
}

PYTHON_STEP uint64_t python_copy_text(const struct memory_reader *memory,
				      const struct python_layout *layout,
				      struct python_code_copy *copy, enum python_text_role role,
				      uint64_t used)
{
	bool is_bytes = role == PYTHON_TEXT_LINES;
	struct python_text *text = &copy->head.texts[role];
	uint64_t start = python_locate_text(memory, layout, is_bytes, text), size = text->size;

	PYTHON_OPAQUE(size);
	if (start && size <= (is_bytes ? PYTHON_MAX_COPIED_LINES : PYTHON_MAX_NAME_SIZE) &&
	    python_read(memory, start, copy->bytes + used, size))
		return used + size;
	text->size = text->width = 0;
	return used;
}

/* Copies the code object of the last python_key_step(), and gives the size of the copy. */
PYTHON_STEP uint64_t python_copy_code(const struct memory_reader *memory,
				      const struct python_walk *walk, struct python_code_copy *copy)
{
	const struct python_layout *layout = &walk->process.layout;

	copy->head = walk->code;
	uint64_t used = python_copy_text(memory, layout, copy, PYTHON_TEXT_NAME, 0);

	used = python_copy_text(memory, layout, copy, PYTHON_TEXT_FILE, used);
	return sizeof(copy->head) + python_copy_text(memory, layout, copy, PYTHON_TEXT_LINES, used);
}
