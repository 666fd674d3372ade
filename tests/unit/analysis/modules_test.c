#include "support/story.h"
#include "support/test.h"

#define MODULES UINT64_C(0xffffffffc0000000)

TEST(modules_whose_sizes_overlap_each_end_at_the_next_in_any_order)
{
	static const char *const names[] = { "[a]", "[b]", "[c]" };
	static const uint64_t sizes[] = { 0x9000, 0x1000, 0x9000 };
	static const uint8_t orders[][3] = { { 0, 1, 2 }, { 0, 2, 1 }, { 1, 0, 2 },
					     { 1, 2, 0 }, { 2, 0, 1 }, { 2, 1, 0 } };

	for (size_t order = 0; order < ARRAY_SIZE(orders); order++) {
		AUTO(recipe) struct recipe *recipe = recipe_create();

		for (size_t i = 0; i < 3; i++) {
			uint64_t module = orders[order][i], start = MODULES + module * 0x4000;

			recipe_map(recipe, AT(0), PID(-1), start, start + sizes[module],
				   names[module]);
		}
		AUTO(analysis) struct analysis *analysis = story_analysis(recipe, 1);
		const struct space *space = timeline_kernel_space(analysis->model.timeline);

		for (uint64_t module = 0; module < 3; module++) {
			const struct mapping *found =
				space_find(space, MODULES + module * 0x4000 + 4);

			assert_string_equal(object_name(found->object), names[module]);
		}
		assert_string_equal(object_name(space_find(space, MODULES + 0x10000)->object),
				    "[c]");
	}
}
