#include "unwind/history.h"

#include "support/test.h"

/* Gives the history a stack of one letter a function, root first, whose frames lie 16 bytes apart.
 * A dot is a frame beyond the copy. Checks what comes of it, in the same form. */
static void advance(struct stack_history *history, const char *seen, uint32_t fingerprint,
		    const char *expected, enum stack_end expected_end)
{
	AUTO_VECTOR struct frame_list frames = { 0 };
	enum stack_end end = *seen == '.' ? STACK_END_COPY_EXHAUSTED : STACK_END_ROOT;
	char result[32] = "";

	for (size_t depth = strlen(seen); depth && seen[depth - 1] != '.'; depth--) {
		struct frame frame = { (uint64_t)seen[depth - 1], 4096 - 16 * depth, fingerprint,
				       true };

		assert_true(vector_push(&frames, frame));
	}
	assert_true(stack_history_advance(history, &frames, 8, &end));
	for (size_t i = 0; i < frames.count; i++)
		result[i] = (char)frames.items[frames.count - 1 - i].ip;
	assert_string_equal(result, expected);
	assert_int_equal(end, expected_end);
}

static void whole(struct stack_history *history, const char *stack, uint32_t fingerprint)
{
	advance(history, stack, fingerprint, stack, STACK_END_ROOT);
}

TEST(a_deep_stack_is_completed_step_by_step)
{
	CLEANUP(stack_history_deinit) struct stack_history history = { 0 };

	advance(&history, "..cd", 1, "cd", STACK_END_COPY_EXHAUSTED);
	whole(&history, "abcx", 1);
	advance(&history, "..cde", 1, "abcde", STACK_END_COMPLETED);
	advance(&history, "....efg", 1, "abcdefg", STACK_END_COMPLETED);
	advance(&history, "......ghij", 1, "cdefghij", STACK_END_DEPTH_LIMIT);
	advance(&history, ".by", 1, "aby", STACK_END_COMPLETED);
}

TEST(only_the_very_same_frame_joins_two_stacks)
{
	CLEANUP(stack_history_deinit) struct stack_history history = { 0 };

	whole(&history, "abcd", 1);
	advance(&history, "..cde", 2, "cde", STACK_END_COPY_EXHAUSTED);
	advance(&history, "...cde", 1, "cde", STACK_END_COPY_EXHAUSTED);
	advance(&history, "..xde", 1, "xde", STACK_END_COPY_EXHAUSTED);
}

TEST(a_frame_that_was_seen_to_end_completes_nothing)
{
	CLEANUP(stack_history_deinit) struct stack_history history = { 0 };

	whole(&history, "abcd", 1);
	whole(&history, "ax", 1);
	advance(&history, "..cde", 1, "cde", STACK_END_COPY_EXHAUSTED);
}

TEST(a_frame_that_two_callers_reach_alike_completes_nothing)
{
	CLEANUP(stack_history_deinit) struct stack_history history = { 0 };

	whole(&history, "axrr", 1);
	advance(&history, "...rrr", 1, "axrrrr", STACK_END_COMPLETED);
	whole(&history, "ayrr", 1);
	advance(&history, "...rrr", 1, "rrr", STACK_END_COPY_EXHAUSTED);
	advance(&history, ".yrrr", 1, "ayrrr", STACK_END_COMPLETED);
}
