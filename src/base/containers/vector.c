#include "base/containers/vector.h"

#include "base/containers/memory.h"

bool vector_grow(void *items, size_t *capacity, size_t item_size, size_t count, size_t more)
{
	size_t needed;
	void *memory;

	if (__builtin_add_overflow(count, more, &needed) || needed > PTRDIFF_MAX / 2 / item_size)
		return false;
	size_t wanted = MAX(MAX(needed, 2 * *capacity), 4);

	/* `items` is the address of a pointer of some other type. */
	memcpy(&memory, items, sizeof(memory));
	memory = memory_resize(memory, wanted * item_size);
	if (!memory)
		return false;
	memcpy(items, &memory, sizeof(memory));
	*capacity = wanted;
	return true;
}
