#include "runtime/python/thread_names.h"

#include "runtime/python/code.h"
#include "runtime/python/walk.h"

enum {
	WORD = 8,
	MAX_ENTRIES = 16384,
	ENTRIES_AT_ONCE = 64,
	LONGEST_KEY = 16,
	/* From the end of the PyObject. */
	DICT_KEYS = 16,
	DICT_VALUES = 24,
	TYPE_BASIC_SIZE = 16,
	TYPE_FLAGS = 152,
	TYPE_DICT_OFFSET = 272,
	HAS_INLINE_VALUES = 1 << 2,
};

struct heap {
	const struct memory_reader *memory;
	const struct python_layout *layout;
};

/* A str, or else a small positive int, which is its own hash. */
struct dict_key {
	const char *text;
	uint64_t number;
};

static uint64_t field_of(const struct heap *heap, uint64_t object, uint64_t offset)
{
	return python_word_at(heap->memory, object + heap->layout->at[PYTHON_OBJECT_BODY] + offset);
}

static bool is_text(const struct heap *heap, uint64_t object, const char *wanted)
{
	struct python_text text = { .object = object };
	uint64_t start = python_locate_text(heap->memory, heap->layout, false, &text);
	char bytes[LONGEST_KEY];

	assert(strlen(wanted) <= sizeof(bytes));
	return start && text.width == 1 && text.size == strlen(wanted) &&
	       memory_read(heap->memory, start, bytes, text.size) &&
	       !memcmp(bytes, wanted, text.size);
}

/* An entry is a hash, a key and a value, or only the last two. */
struct dict_entries {
	uint64_t start;
	uint64_t count;
	size_t words;
};

static struct dict_entries entries_of(const struct heap *heap, uint64_t keys)
{
	uint64_t shape = python_word_at(heap->memory, keys + WORD);

	if (heap->layout->minor < 11) {
		uint64_t index_size = shape <= 0xff ? 1 : shape <= 0xffff ? 2 : 4;

		return (struct dict_entries){ keys + 40 + shape * index_size,
					      python_word_at(heap->memory, keys + 32), 3 };
	}
	return (struct dict_entries){ keys + 32 + (UINT64_C(1) << (shape >> 8 & 63)),
				      python_word_at(heap->memory, keys + 24),
				      shape >> 16 & 0xff ? 2 : 3 };
}

/* `values` is 0 unless they are kept apart from the keys. */
static uint64_t look_up(const struct heap *heap, uint64_t keys, uint64_t values,
			struct dict_key key)
{
	struct dict_entries entries = entries_of(heap, keys);
	size_t count = (size_t)MIN(entries.count, MAX_ENTRIES), words = entries.words;
	uint64_t some[3 * ENTRIES_AT_ONCE];

	for (size_t index = 0; index < count; index++) {
		const uint64_t *entry = &some[index % ENTRIES_AT_ONCE * words];

		if (entry == some &&
		    !memory_read(heap->memory, entries.start + index * words * WORD, some,
				 MIN(count - index, ENTRIES_AT_ONCE) * words * WORD))
			break;
		uint64_t object = le64toh(entry[words - 2]);

		if (!object ||
		    !(key.text ? is_text(heap, object, key.text) : le64toh(entry[0]) == key.number))
			continue;
		if (!values)
			return le64toh(entry[words - 1]);
		return python_word_at(heap->memory,
				      values + WORD * (index + (heap->layout->minor >= 13)));
	}
	return 0;
}

static uint64_t dict_item(const struct heap *heap, uint64_t dict, struct dict_key key)
{
	return dict ? look_up(heap, field_of(heap, dict, DICT_KEYS),
			      field_of(heap, dict, DICT_VALUES), key)
		    : 0;
}

/* From 3.11 an instance has a dict only once it is asked for it. Until then its class has the keys.
 */
static uint64_t attribute_of(const struct heap *heap, uint64_t object, struct dict_key key)
{
	const struct memory_reader *memory = heap->memory;
	unsigned minor = heap->layout->minor;
	uint64_t type = field_of(heap, object, (uint64_t)-WORD), values = 0;

	if (minor < 11)
		return dict_item(
			heap,
			python_word_at(memory, object + field_of(heap, type, TYPE_DICT_OFFSET)),
			key);
	uint64_t dict = python_word_at(memory, object - (heap->layout->is_free_threaded ? 8 : 24));

	if (dict && !(dict & 1))
		return dict_item(heap, dict, key);
	if (minor == 11)
		values = python_word_at(memory, object - 32);
	else if (minor == 12)
		values = dict ? dict + 1 : 0;
	else if (field_of(heap, type, TYPE_FLAGS) & HAS_INLINE_VALUES)
		values = object + field_of(heap, type, TYPE_BASIC_SIZE);

	uint64_t cached_keys = minor == 11 ? 856 : minor < 15 ? 864 : 872;

	return values ? look_up(heap, field_of(heap, type, cached_keys), values, key) : 0;
}

uint64_t python_find_threads(const struct memory_reader *memory, const struct python_layout *layout,
			     uint64_t interpreter)
{
	const struct heap heap = { memory, layout };
	uint64_t modules =
		python_word_at(memory, interpreter + layout->at[PYTHON_INTERPRETER_MODULES]);
	uint64_t module = dict_item(&heap, modules, (struct dict_key){ "threading" });

	return module ? dict_item(&heap, field_of(&heap, module, 0), (struct dict_key){ "_active" })
		      : 0;
}

struct error *python_thread_name(const struct memory_reader *memory,
				 const struct python_layout *layout, uint64_t threads,
				 uint64_t pthread, char **name)
{
	const struct heap heap = { memory, layout };
	uint64_t thread = dict_item(&heap, threads, (struct dict_key){ .number = pthread });
	uint64_t string = thread ? attribute_of(&heap, thread, (struct dict_key){ "_name" }) : 0;

	*name = NULL;
	return string ? python_read_string(memory, layout, string, name) : NULL;
}
