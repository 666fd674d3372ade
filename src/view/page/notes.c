#include "base/percent.h"
#include "base/text.h"
#include "profile/doubt.h"
#include "view/page/drawing.h"

static struct error *add_run_notes(const struct page_run *run, const char *side,
				   struct notices *notes)
{
	const struct profile *profile = run->profile;
	uint64_t whole = profile_unfiltered_weight(profile, run->event);

	if (run->weight < whole)
		TRY_ALLOC(notices_add(
			notes, NULL,
			"%sShares are of what the filters pass, which is %.2f%% of the whole.",
			side, percent_of(run->weight, whole)));
	if (run->merged_weight)
		TRY_ALLOC(notices_add(
			notes,
			"Every width is exact, and so is each function's own time. A total "
			"that lacks merged frames is marked. Narrow it with --time, --tid or --comms to keep more.",
			"%s%.2g%% of the profile is on rare call paths, whose deep frames are "
			"merged to keep this small.",
			side, MIN(99, percent_of(run->merged_weight, run->weight))));
	TRY(doubts_add_notices(profile, side, notes));
	vector_for_each(notice, &profile->notices.list)
		TRY_ALLOC(notices_add(notes, notice->remedy, "%s%s.", side, notice->message));
	if (!profile->has_stacks)
		TRY_ALLOC(notices_add(notes, "Record with -g to see callers.",
				      "%sThe recording has no stacks.", side));
	if (run->has_other_events)
		TRY_ALLOC(notices_add(notes, "Choose another with --event.",
				      "%sOf several events, only %s is drawn.", side,
				      profile->events.items[run->event].name));
	return NULL;
}

struct error *notes_gather(const struct drawing *drawing, struct notices *notes)
{
	const struct omissions *omitted = &drawing->omitted;
	const struct {
		size_t count;
		const char *what;
	} omissions[] = {
		{ omitted->sources,
		  "of the least busy tasks are merged as [others], without lanes" },
		{ omitted->from_lanes, "of those do not count in their programs' lanes either" },
		{ omitted->functions, "of the lightest functions are merged as [other functions]" },
		{ omitted->whole_names, "of the lighter functions have only their short names" },
		{ omitted->long_names, "very long names are cut short" },
		{ omitted->processes, "processes have no lane" },
		{ omitted->stalls, "stalls have no mark; `perfline waits` lists them all" },
		{ omitted->marks, "execs, renames and titles have no mark" },
	};
	uint64_t slice = drawing->runs->profile->slice_duration << drawing->limits.slice_shift;

	drawing_for_each_run(run, drawing) {
		const char *side = run == drawing->runs ? "Before: " : "After: ";

		TRY(add_run_notes(run, drawing->options->diff ? side : "", notes));
	}
	if (drawing->options->waits)
		vector_for_each(notice, &drawing->options->waits->notices.list)
			TRY_ALLOC(notices_add(notes, notice->remedy, "%s.", notice->message));
	for (size_t i = 0; i < ARRAY_SIZE(omissions); i++)
		if (omissions[i].count)
			TRY_ALLOC(notices_add(notes, NULL, "To keep this small, %zu %s.",
					      omissions[i].count, omissions[i].what));
	if (drawing->limits.slice_shift && slice)
		TRY_ALLOC(notices_add(notes, "Draw a part with --time to see finer ones.",
				      "To keep this small, time is merged into steps of %s.",
				      text_duration(slice).text));
	return NULL;
}
