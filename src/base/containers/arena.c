#include "base/containers/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/containers/memory.h"

#define SMALLEST_BLOCK (2 * KIB)
#define LARGEST_BLOCK (4 * MIB)

struct arena_block {
	struct arena_block *next;
	_Alignas(8) char bytes[];
};

static char *add_block(struct arena *arena, size_t size)
{
	struct arena_block *block = memory_large(sizeof(*block) + size);

	if (!block)
		return NULL;
	block->next = arena->blocks;
	arena->blocks = block;
	arena->total += size;
	return block->bytes;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	if (size > PTRDIFF_MAX / 2)
		return NULL;
	size = ALIGN_UP(MAX(size, 1), 8);
	if (size > arena->left) {
		size_t block_size = MIN(MAX(arena->total / 2, SMALLEST_BLOCK), LARGEST_BLOCK);

		/* A large request gets a block of its own, and leaves the current one in use. */
		if (size > block_size / 4)
			return add_block(arena, size);
		block_size = (block_size - sizeof(struct arena_block)) / 8 * 8;
		char *bytes = add_block(arena, block_size);

		if (!bytes)
			return NULL;
		arena->next = bytes;
		arena->left = block_size;
	}
	void *memory = arena->next;

	arena->next += size;
	arena->left -= size;
	return memory;
}

void *arena_zeroed(struct arena *arena, size_t count, size_t size)
{
	size_t total;

	if (__builtin_mul_overflow(count, size, &total))
		return NULL;
	void *memory = arena_alloc(arena, total);

	return memory ? memset(memory, 0, total) : NULL;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	void *memory = arena_alloc(arena, size);

	return memory && size ? memcpy(memory, bytes, size) : memory;
}

char *arena_substring(struct arena *arena, const char *bytes, size_t length)
{
	char *copy = length < SIZE_MAX ? arena_alloc(arena, length + 1) : NULL;

	if (!copy)
		return NULL;
	if (length)
		memcpy(copy, bytes, length);
	copy[length] = '\0';
	return copy;
}

char *arena_string(struct arena *arena, const char *string)
{
	return arena_substring(arena, string, strlen(string));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);
	char *text = length < 0 ? NULL : arena_alloc(arena, (size_t)length + 1);

	if (text) {
		va_start(arguments, format);
		vsnprintf(text, (size_t)length + 1, format, arguments);
		va_end(arguments);
	}
	return text;
}

void arena_absorb(struct arena *arena, struct arena *other)
{
	struct arena_block **end = &other->blocks;

	while (*end)
		end = &(*end)->next;
	*end = arena->blocks;
	arena->blocks = other->blocks;
	arena->total += other->total;
	*other = (struct arena){ 0 };
}

void arena_deinit(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *next = arena->blocks->next;

		free(arena->blocks);
		arena->blocks = next;
	}
	*arena = (struct arena){ 0 };
}
