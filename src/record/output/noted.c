#include "record/output/noted.h"

#include "base/cleanup.h"

enum {
	/* 4 MiB. Past that the set starts anew, which costs only time. */
	MOST_BLOCKS = 1 << 14
};

bool noted_offsets_add(struct noted_offsets *noted, uint64_t offset, bool is_return)
{
	uint64_t *words = map_pointer(&noted->blocks, offset / NOTED_BLOCK_SIZE);
	unsigned bit = (unsigned)(offset % NOTED_BLOCK_SIZE) * 2 + is_return;

	if (!words) {
		if (noted->blocks.count >= MOST_BLOCKS)
			noted_offsets_deinit(noted);
		AUTO_FREE uint64_t *made = calloc(NOTED_BLOCK_WORDS, sizeof(*made));

		if (!made || !map_set_pointer(&noted->blocks, offset / NOTED_BLOCK_SIZE, made))
			return false;
		words = TAKE(made);
	}
	words[bit / 64] |= UINT64_C(1) << bit % 64;
	return true;
}

void noted_offsets_deinit(struct noted_offsets *noted)
{
	map_for_each(block, &noted->blocks)
		free(block->pointer);
	map_deinit(&noted->blocks);
}
