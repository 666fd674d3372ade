#include "view/page/page.h"

#include <stdio.h>

#include "support/test.h"
#include "view/page/drawing.h"

enum {
	DEPTH_MAX = 12,
	FUNCTIONS = 300
};

/* Random stacks of `functions` functions, whose frames have their ids, on `threads` threads. */
static struct profile *random_profile(uint32_t functions, uint32_t threads, size_t rows)
{
	struct profile *profile;
	uint64_t seed = 1;
	uint32_t id, frames[DEPTH_MAX];
	char name[64];

	assert_ok(profile_create(&profile));
	profile->has_stacks = true;
	profile->slice_duration = NS_PER_MS;
	assert_ok(profile_add_event(profile, (struct profile_event){ "cycles" }, &id));
	assert_ok(profile_add_object(profile, (struct profile_object){ "/bin/a", "a" }, &id));
	for (uint32_t i = 0; i < functions; i++) {
		snprintf(name, sizeof(name), "a_function_with_a_long_name_%u", (unsigned)i);
		assert_ok(profile_add_function(
			profile, (struct profile_function){ .name = name, .named = true }, &id));
		assert_ok(profile_add_frame(profile, (struct profile_frame){ id }, &id));
	}
	for (size_t i = 0; i < rows; i++) {
		struct profile_label label = profile_blank_label(0);
		struct profile_row row = { frames, .depth = 1 + test_random_below(&seed, DEPTH_MAX),
					   .samples = 1,
					   .weight = 1 + test_random_below(&seed, 1000) };

		label.comm = "worker";
		label.tid = (int32_t)test_random_below(&seed, threads);
		label.slice = test_random_below(&seed, PAGE_SLICES);
		for (size_t at = 0; at < row.depth; at++)
			frames[at] =
				test_random_below(&seed, 1 + test_random_below(&seed, functions));
		assert_ok(profile_add_label(profile, label, &row.label));
		assert_ok(profile_add_row(profile, &row));
	}
	return profile;
}

/* Adds the weight to each function that the tree shows of a row, once. */
static void add_shown(const struct drawing *drawing, struct placement place, uint64_t weight,
		      uint64_t *totals)
{
	bool seen[FUNCTIONS] = { 0 };

	if (place.leaf != PROFILE_NONE)
		seen[place.leaf] = true;
	for (uint32_t node = place.node; node; node = drawing->nodes.items[node].parent)
		seen[drawing->nodes.items[node].function] = true;
	for (size_t i = 0; i < FUNCTIONS; i++)
		totals[i] += seen[i] ? weight : 0;
}

TEST(totals_stay_exact_whatever_is_merged)
{
	AUTO(profile) struct profile *profile = random_profile(FUNCTIONS, 3, 2000);
	uint64_t expected[FUNCTIONS] = { 0 };

	vector_for_each(row, &profile->rows) {
		bool seen[FUNCTIONS] = { 0 };

		for (size_t at = 0; at < row->depth; at++) {
			expected[row->frames[at]] += seen[row->frames[at]] ? 0 : row->weight;
			seen[row->frames[at]] = true;
		}
	}
	for (uint32_t nodes = 1; nodes <= 40000; nodes *= 200) {
		struct page_options options = { profile, .nodes_max = nodes };
		CLEANUP(drawing_deinit) struct drawing drawing = { 0 };
		uint64_t totals[FUNCTIONS] = { 0 };

		assert_ok(drawing_init(&drawing, &options, drawing_limits_of(&options)));
		assert_ok(tree_build(&drawing, SORT_NONE));
		assert_true(drawing.nodes.count <= nodes);
		assert_int_equal(drawing.runs->merged_weight == 0, nodes == 40000);
		for (size_t i = 0; i < profile->rows.count; i++)
			add_shown(&drawing, drawing.runs->placements[i],
				  profile->rows.items[i].weight, totals);
		for (size_t i = 0; i < FUNCTIONS; i++)
			assert_int_equal(totals[i] + drawing.functions.items[i].hidden[0],
					 expected[i]);
	}
}

TEST(a_page_shrinks_to_its_limit_and_says_how)
{
	AUTO(profile) struct profile *profile = random_profile(3000, 1000, 8000);
	struct page_options options = { profile, .title = "", .size_max = 300000 };
	CLEANUP(output_deinit) struct output page = OUTPUT_TO_MEMORY;

	assert_ok(page_write_html(&options, &page));
	assert_in_range(page.size, 100000, options.size_max);
	assert_contains(output_text(&page), "of the profile is on rare call paths");
	assert_contains(output_text(&page), "of the least busy tasks are merged");
	assert_contains(output_text(&page), "of the lightest functions are merged");
	assert_contains(output_text(&page), "time is merged into steps of");
}

TEST(a_page_is_the_same_for_any_number_of_threads)
{
	AUTO(profile) struct profile *profile = random_profile(FUNCTIONS, 2, 34000);
	struct page_options options = { profile, .title = "", .nodes_max = 1000, .threads = 1 };
	CLEANUP(output_deinit) struct output one = OUTPUT_TO_MEMORY;
	CLEANUP(output_deinit) struct output three = OUTPUT_TO_MEMORY;

	assert_ok(page_write_html(&options, &one));
	options.threads = 3;
	assert_ok(page_write_html(&options, &three));
	assert_int_equal(one.size, three.size);
	assert_true(!memcmp(one.bytes, three.bytes, one.size));
}

TEST(nothing_to_draw_is_an_error)
{
	AUTO(profile) struct profile *profile = random_profile(1, 1, 0);
	struct page_options options = { profile, .title = "" };
	CLEANUP(output_deinit) struct output page = OUTPUT_TO_MEMORY;

	assert_fails(page_write_html(&options, &page), ERROR_NOT_FOUND, "no samples");
	assert_fails(page_write_svg(&options, &page), ERROR_NOT_FOUND, "no samples");
}

TEST(a_name_is_cut_before_its_method)
{
	static const char *const cases[][2] = {
		{ "std::map<a::b, c>::", "find(d::e)" },
		{ "<Map<> as Iterator>::", "fold (#5069eb59)" },
		{ "app::", "run()::{lambda(...)#1}::operator()" },
		{ "app::", "sort::{{closure}}" },
		{ "Less<>::", "operator< <>" },
		{ "ConcurrentHashMap.", "get" },
		{ "index.(*Tree).", "Get.func1" },
		{ "", "render.<locals>.<listcomp>" },
		{ "", "step.isra.0.cold" },
		{ "", "free@@GLIBC_2.2.5" },
		{ "", "work (lib/job.py:3)" },
	};
	char name[64];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		snprintf(name, sizeof(name), "%s%s", cases[i][0], cases[i][1]);
		assert_string_equal(name + names_scope_length(name), cases[i][1]);
	}
}

TEST(light_tasks_still_count_for_their_programs_and_processes)
{
	AUTO(profile) struct profile *profile = random_profile(FUNCTIONS, 200, 2000);
	struct page_options options = { profile, .size_max = 50000 };
	CLEANUP(drawing_deinit) struct drawing drawing = { 0 };
	static const char *const programs[] = { "cc1", "as" };

	vector_for_each(label, &profile->labels) {
		label->task = (uint32_t)label->tid;
		label->process = label->image = label->task % 4;
		label->image_name = programs[label->process % 2];
	}
	assert_ok(drawing_init(&drawing, &options, drawing_limits_of(&options)));
	assert_int_equal(drawing.omitted.sources, 150);
	for (size_t i = 0; i < profile->labels.count; i++) {
		const struct page_source *source =
			&drawing.sources.items[drawing.runs->source_of_label[i]];

		assert_int_equal(source->label.process, profile->labels.items[i].process);
		assert_string_equal(source->label.image_name, profile->labels.items[i].image_name);
	}
}
