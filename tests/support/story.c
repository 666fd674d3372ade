#include "support/story.h"

#include <inttypes.h>

#include "support/test.h"

struct analysis *story_analysis(struct recipe *recipe, unsigned threads)
{
	struct analysis_options options = {
		.recording = { .path = recipe_write(recipe), .threads = threads },
		.symbols = { .symfs = test_path("."), .kallsyms = "/dev/null" },
	};
	struct analysis *analysis;

	assert_ok(analysis_open(&options, &analysis));
	return analysis;
}

char *story_rows(const struct analysis *analysis, const struct aggregate_options *options)
{
	static const char *const activities[] = { "", " blocked", " runnable" };
	AUTO(profile) struct profile *profile = NULL;
	struct output text = OUTPUT_TO_MEMORY;

	assert_ok(analysis_profile(analysis, options, &profile));
	vector_for_each(row, &profile->rows) {
		const struct profile_label *label = profile_label_of(profile, row);

		output_string(&text, label->comm);
		for (size_t i = 0; i < row->depth; i++)
			output_printf(&text, "%c%s+%" PRIx64, i ? '<' : ' ',
				      profile_object_of(profile, row->frames[i])->name,
				      profile->frames.items[row->frames[i]].offset);
		output_printf(&text, " %" PRIu64 "%s\n", row->weight, activities[label->activity]);
	}
	assert_non_null(output_text(&text));
	return text.bytes;
}

void assert_story(struct recipe *recipe, const char *rows)
{
	AUTO(analysis) struct analysis *analysis = story_analysis(recipe, 1);
	AUTO_FREE char *text = story_rows(analysis, &(struct aggregate_options){ .stacks = true });

	assert_string_equal(text, rows);
}
