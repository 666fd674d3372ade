/* Which functions to annotate. */
#include "analysis/resolve/frames.h"
#include "base/spelling.h"
#include "profile/typed_name.h"
#include "view/annotate/annotate.h"

static struct error *none_chosen(const struct profile *profile, const char *symbol)
{
	struct spelling spelling = { .typed = symbol };

	if (!symbol || !profile->rows.count)
		return error_with_remedy(
			error_new(ERROR_NOT_FOUND, "there are no samples to annotate"),
			"Loosen the filters or --percent-limit, or record for longer.");
	vector_for_each(function, &profile->functions)
		spelling_offer(&spelling, profile_short_name(function));
	struct error *error = error_new(ERROR_NOT_FOUND, "no sample is in \"%s\" itself", symbol);

	if (spelling.best && strcmp(spelling.best, symbol) != 0)
		return error_with_remedy(error, "Did you mean \"%s\"?", spelling.best);
	return error_with_remedy(error, "`perfline report` lists the functions that have samples.");
}

static bool is_in_inlined(const struct profile *profile, struct symbols *symbols, uint32_t frame,
			  const char *name)
{
	const struct profile_object *wanted = profile_object_of(profile, frame);
	struct location location = { .offset = profile->frames.items[frame].offset };
	struct location_frame frames[SOURCE_FRAMES_MAX];
	size_t position = 0;

	while ((location.object = symbols_next_at_path(symbols, wanted->path, &wanted->build_id,
						       &position))) {
		size_t count = location_frames(location, false, FRAMES_INLINES, frames);

		for (size_t i = 0; i + 1 < count; i++)
			if (function_is_called(&frames[i].function, name, strlen(name)))
				return true;
	}
	return false;
}

/* Marks the functions called `symbol`. Reports list inlined functions too, so if none with samples
 * is called that, it marks those that have samples in an inlined one that is. */
static bool mark_functions(const struct profile *profile, struct symbols *symbols,
			   const char *symbol, bool *marks)
{
	typed_name_test *is_meant = typed_name_test_for(profile, symbol);
	bool found = false;

	for (int inlined = 0; inlined < 2 && !found; inlined++) {
		vector_for_each(row, &profile->rows) {
			uint32_t frame = row->frames[profile_own_position(profile, row)];
			const struct profile_function *function =
				profile_function_of(profile, frame);
			bool *mark = &marks[function - profile->functions.items];

			if (!*mark)
				*mark = inlined ? is_in_inlined(profile, symbols, frame, symbol)
						: is_meant(function, symbol);
			found |= *mark;
		}
	}
	return found;
}

struct error *annotate_choose(const struct profile *profile, struct symbols *symbols,
			      const char *symbol, size_t limit, double min_percent,
			      struct annotate_choices *choices)
{
	AUTO_FREE bool *marks = calloc(profile->functions.count + 1, sizeof(*marks));

	TRY_ALLOC(marks);
	if (symbol && !mark_functions(profile, symbols, symbol, marks)) {
		const char *whole;

		TRY(typed_name_find(profile, symbol, &whole));
		symbol = whole ?: symbol;
		mark_functions(profile, symbols, symbol, marks);
	}
	for (uint32_t event = 0; event < profile->events.count; event++) {
		struct table_options options = { { { SORT_DSO, SORT_SYMBOL }, 2 }, event };
		CLEANUP(table_deinit) struct table table = { 0 };
		size_t first = choices->count;

		TRY(table_init(&table, profile, &options));
		vector_for_each(row, &table.rows) {
			const struct profile_function *function =
				profile_function_of(profile, row->frame);
			struct annotate_request request = {
				.profile = profile,
				.event = event,
				.symbols = symbols,
				.object = profile_object_of(profile, row->frame),
				.offset = profile->frames.items[row->frame].offset,
				.name = function->name,
				.linkage_name = function->linkage_name,
			};

			if ((limit && choices->count - first == limit) ||
			    percent_of(row->own.weight, table.total.weight) < min_percent)
				break;
			if (!symbol || marks[function - profile->functions.items])
				TRY_ALLOC(vector_push(choices, request));
		}
	}
	return choices->count ? NULL : none_chosen(profile, symbol);
}

struct error *annotate_lacks_recording(void)
{
	return error_with_remedy(
		error_new(ERROR_UNSUPPORTED, "only a recording can be annotated, not a profile"),
		"Name the perf.data that it was made from.");
}
