#include "runtime/python/layout.h"

#include "runtime/memory.h"

enum {
	FIRST_WITH_DEBUG_OFFSETS = 13,
	DEBUG_OFFSETS_VERSION = 1,
	DEBUG_OFFSETS_FREE_THREADED = 2,
	RELEASE_CANDIDATE = 0xc,
	WORD = 8,
};

/* A row for each field, and a column for each version. Up to 3.12 these are the offsets. From 3.13
 * they are the numbers of the words that hold them, in the _Py_DebugOffsets that starts _PyRuntime.
 */
static const uint16_t fields[PYTHON_FIELD_COUNT][PYTHON_NEWEST_MINOR - PYTHON_OLDEST_MINOR + 1] = {
	[PYTHON_RUNTIME_INTERPRETERS] = { 32, 32, 40, 40, 5, 5, 5 },
	[PYTHON_INTERPRETER_NEXT] = { 0, 0, 0, 0, 8, 8, 8 },
	[PYTHON_INTERPRETER_THREADS] = { 8, 8, 16, 72, 9, 9, 9 },
	[PYTHON_INTERPRETER_MODULES] = { 856, 856, 888, 944, 11, 12, 12 },
	[PYTHON_THREAD_NEXT] = { 8, 8, 8, 8, 21, 24, 24 },
	[PYTHON_THREAD_INTERPRETER] = { 16, 16, 16, 16, 22, 25, 25 },
	[PYTHON_THREAD_FRAME] = { 24, 24, 56, 56, 23, 26, 26 },
	[PYTHON_THREAD_PTHREAD] = { 176, 176, 152, 136, 24, 27, 30 },
	[PYTHON_THREAD_TID] = { 0, 0, 160, 144, 25, 28, 31 },
	[PYTHON_OBJECT_BODY] = { 16, 16, 16, 16, 44, 50, 58 },
	[PYTHON_FRAME_PREVIOUS] = { 24, 24, 48, 8, 29, 32, 40 },
	[PYTHON_FRAME_CODE] = { 32, 32, 32, 0, 30, 33, 41 },
	[PYTHON_FRAME_INSTRUCTION] = { 104, 96, 56, 56, 31, 34, 42 },
	[PYTHON_FRAME_OWNER] = { 0, 0, 68, 70, 33, 36, 44 },
	[PYTHON_FRAME_BYTECODE_INDEX] = { 0, 0, 0, 0, 0, 38, 46 },
	[PYTHON_CODE_FILE] = { 104, 104, 112, 112, 35, 40, 48 },
	[PYTHON_CODE_NAME] = { 112, 112, 128, 128, 37, 42, 50 },
	[PYTHON_CODE_LINES] = { 120, 120, 136, 136, 38, 43, 51 },
	[PYTHON_CODE_FIRST_LINE] = { 40, 40, 72, 68, 39, 44, 52 },
	[PYTHON_CODE_BYTECODE] = { 0, 0, 184, 192, 43, 48, 56 },
	[PYTHON_CODE_BYTECODES] = { 0, 0, 0, 0, 0, 49, 57 },
};

static enum python_verdict read_debug_offsets(struct python_process *process,
					      const struct memory_reader *memory, uint32_t version)
{
	struct python_layout *layout = &process->layout;
	uint64_t runtime = process->runtime, word, is_free_threaded;
	char cookie[WORD];

	if (!memory_read(memory, runtime, cookie, sizeof(cookie)) ||
	    !memory_read_number(memory, runtime + WORD * DEBUG_OFFSETS_VERSION, WORD, &word) ||
	    !memory_read_number(memory, runtime + WORD * DEBUG_OFFSETS_FREE_THREADED, WORD,
				&is_free_threaded))
		return PYTHON_UNREADABLE;
	if (memcmp(cookie, "xdebugpy", sizeof(cookie)) != 0 || word != version)
		return PYTHON_UNKNOWN_BUILD;
	layout->is_free_threaded = is_free_threaded;
	for (enum python_field field = 0; field < PYTHON_FIELD_COUNT; field++) {
		if (!layout->at[field])
			continue;
		if (!memory_read_number(memory, runtime + (uint64_t)WORD * layout->at[field], WORD,
					&word))
			return PYTHON_UNREADABLE;
		if (word >
		    (field < PYTHON_FRAME_PREVIOUS ? UINT16_MAX : PYTHON_BLOCK_SIZE - 2 * WORD))
			return PYTHON_UNKNOWN_BUILD;
		layout->at[field] = (uint16_t)word;
	}
	return PYTHON_KNOWN;
}

static uint8_t size_through(const struct python_layout *layout, enum python_field first,
			    enum python_field last)
{
	unsigned furthest = 0;

	for (enum python_field field = first; field <= last; field++)
		if (field != PYTHON_CODE_BYTECODE)
			furthest = MAX(furthest, layout->at[field]);
	return (uint8_t)(furthest - furthest % WORD + WORD);
}

enum python_verdict python_process_init(struct python_process *process,
					const struct memory_reader *memory, uint32_t version)
{
	struct python_layout *layout = &process->layout;
	unsigned minor = version >> 16 & 0xff;
	char name[sizeof("code")];

	/* The structs still change from one beta to the next. */
	if (version >> 24 != 3 || minor < PYTHON_OLDEST_MINOR || minor > PYTHON_NEWEST_MINOR ||
	    (version >> 4 & 0xf) < RELEASE_CANDIDATE)
		return PYTHON_UNKNOWN_VERSION;
	*layout = (struct python_layout){ .minor = (uint8_t)minor };
	for (enum python_field field = 0; field < PYTHON_FIELD_COUNT; field++)
		layout->at[field] = fields[field][minor - PYTHON_OLDEST_MINOR];
	if (minor >= FIRST_WITH_DEBUG_OFFSETS) {
		enum python_verdict verdict = read_debug_offsets(process, memory, version);

		if (verdict != PYTHON_KNOWN)
			return verdict;
	}
	layout->frame_size =
		size_through(layout, PYTHON_FRAME_PREVIOUS, PYTHON_FRAME_BYTECODE_INDEX);
	layout->code_size = size_through(layout, PYTHON_CODE_FILE, PYTHON_CODE_BYTECODES);
	if (!memory_read_number(memory, process->code_type + layout->at[PYTHON_OBJECT_BODY] + WORD,
				WORD, &process->code_type_name))
		return PYTHON_UNREADABLE;
	/* A 32-bit build fails here, as does one whose objects have a larger head. */
	if (!memory_read(memory, process->code_type_name, name, sizeof(name)) ||
	    memcmp(name, "code", sizeof(name)) != 0)
		return PYTHON_UNKNOWN_BUILD;
	return PYTHON_KNOWN;
}
