#include <stdio.h>

#include "base/containers/interner.h"
#include "base/containers/map.h"
#include "base/containers/radix.h"
#include "support/test.h"

TEST(map_agrees_with_an_array)
{
	CLEANUP(map_deinit) struct map map = { 0 };
	uint64_t values[300] = { 0 };
	uint64_t seed = 1;

	for (uint64_t step = 1; step < 20000; step++) {
		uint32_t key = test_random_below(&seed, ARRAY_SIZE(values));
		const struct map_entry *entry = map_find(&map, key);

		assert_int_equal(entry ? entry->value : 0, values[key]);
		values[key] = test_random_below(&seed, 3) ? step : 0;
		if (values[key])
			assert_true(map_set(&map, key, step));
		else
			map_remove(&map, key);
	}
	size_t expected = 0, visited = 0;

	for (size_t key = 0; key < ARRAY_SIZE(values); key++)
		expected += values[key] != 0;
	map_for_each(entry, &map) {
		assert_int_equal(entry->value, values[entry->key]);
		visited++;
	}
	assert_int_equal(visited, expected);
	assert_int_equal(map.count, expected);
}

TEST(interner_numbers_keys_in_order_and_keeps_their_addresses)
{
	CLEANUP(interner_deinit) struct interner interner = { 0 };
	const char *empty = interner_string(&interner, "");
	uint32_t id;

	assert_false(interner_find(&interner, "1", 1, &id));
	for (unsigned round = 0; round < 2; round++)
		for (uint32_t number = 1; number < 3000; number++) {
			char text[16];

			assert_true(interner_add(&interner, text,
						 (size_t)sprintf(text, "%u", number), &id));
			assert_int_equal(id, number);
			assert_string_equal(interner_key(&interner, id), text);
		}
	assert_ptr_equal(interner_string(&interner, ""), empty);
}

TEST(arena_aligns_and_survives_being_absorbed)
{
	CLEANUP(arena_deinit) struct arena whole = { 0 };
	struct arena part = { 0 };
	const char *first = arena_printf(&part, "%s-%d", "a", 1);

	for (size_t size = 1; size < 8 * MIB; size *= 3) {
		char *memory = arena_alloc(&part, size);

		assert_int_equal((uintptr_t)memory % 8, 0);
		memory[0] = memory[size - 1] = 'x';
	}
	arena_absorb(&whole, &part);
	arena_deinit(&part);
	assert_string_equal(first, "a-1");
	assert_null(arena_zeroed(&whole, SIZE_MAX / 2, 4));
}

TEST(vector_refuses_a_size_that_overflows)
{
	AUTO_VECTOR VECTOR(uint64_t) numbers = { 0 };

	assert_true(vector_push(&numbers, 7));
	assert_false(vector_reserve(&numbers, SIZE_MAX / 4));
	assert_int_equal(numbers.count, 1);
	assert_int_equal(numbers.items[0], 7);
}

TEST(radix_sort_is_in_order_and_stable)
{
	static struct radix_item items[3000], spare[ARRAY_SIZE(items)];
	static uint64_t keys[ARRAY_SIZE(items)];
	uint64_t seed = 1;

	for (size_t count = 0; count < ARRAY_SIZE(items); count = 2 * count + 1) {
		for (size_t i = 0; i < count; i++) {
			keys[i] = (uint64_t)test_random_below(&seed, 4)
					  << test_random_below(&seed, 63) |
				  test_random_below(&seed, 2);
			items[i] = (struct radix_item){ keys[i], i };
		}
		radix_sort(items, spare, count);
		for (size_t i = 0; i < count; i++) {
			assert_int_equal(items[i].key, keys[items[i].index]);
			assert_true(!i ||
				    (COMPARE(items[i - 1].key, items[i].key)
					     ?: COMPARE(items[i - 1].index, items[i].index)) < 0);
		}
	}
}
