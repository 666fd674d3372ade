#include "profile/doubt.h"

#include <inttypes.h>

#include "base/percent.h"
#include "base/text.h"
#include "base/workers.h"

/* How many objects without names get a note of their own. */
enum {
	OBJECT_NOTES_MAX = 3
};

#define ROWS_FOR_A_THREAD 50000

static const struct {
	const char *cause;
	const char *remedy;
} cut_reasons[STACK_END_COUNT] = {
	[STACK_END_COPY_EXHAUSTED] = { "deeper than the stack that was copied",
				       "use --call-graph dwarf,65528" },
	[STACK_END_DEPTH_LIMIT] = { "more frames than the limit",
				    "use --call-graph dwarf, or raise --max-stack" },
	[STACK_END_NO_RULE] = { "code with neither unwind tables nor frame pointers",
				"build it with -fasynchronous-unwind-tables" },
	[STACK_END_NO_MAPPING] = { "a caller lies in no known mapping",
				   "if records were lost, record with a larger -m" },
	[STACK_END_BAD_FRAME] = { "the unwind tables gave an impossible frame",
				  "check the CFI of hand-written assembly" },
	[STACK_END_NO_COPY] = { "the kernel could not copy the stack",
				"this is usual inside exec, exit and page faults on the stack" },
	[STACK_END_OTHER_STACK] = { "they go on in another stack, as below a signal handler on "
				    "sigaltstack",
				    "with frame pointers, --call-graph fp follows them there" },
	[STACK_END_NO_FILE] = { "they end in code whose file is missing or is not the recorded one",
				"give a directory with a copy as --symfs, or let perfline record "
				"unwind" },
};

static const char *const kind_names[DOUBT_KIND_COUNT] = {
	[DOUBT_UNNAMED] = "unnamed",	 [DOUBT_CUT] = "cut",
	[DOUBT_LOST] = "lost",		 [DOUBT_COMPLETED] = "completed",
	[DOUBT_THROTTLED] = "throttled", [DOUBT_EXEC] = "exec",
};

struct object_tally {
	uint32_t object;
	uint64_t unnamed;
};

struct doubt_tally {
	uint64_t samples;
	uint64_t frames;
	uint64_t ends[STACK_END_COUNT];
	struct object_tally *objects;
};

/* `what` follows the share, or the count if `whole` is 0. */
static struct error *add(struct doubts *doubts, struct doubt doubt, uint64_t whole,
			 const char *what)
{
	struct arena *arena = &doubts->arena;
	const char *amount;

	if (!doubt.count)
		return NULL;
	TRY_ALLOC(doubt.cause);
	doubt.percent = whole ? percent_of(doubt.count, whole) : -1;
	if (!whole)
		amount = arena_printf(arena, "%" PRIu64, doubt.count);
	else if (doubt.percent < 0.05)
		amount = "<0.1%";
	else
		amount = arena_printf(arena, "%.1f%%", doubt.percent);
	TRY_ALLOC(amount);
	doubt.line = arena_printf(arena, "%s %s: %s (%s)", amount, what, doubt.cause, doubt.remedy);
	TRY_ALLOC(doubt.line && vector_push(&doubts->list, doubt));
	doubts->percent[doubt.kind] += MAX(doubt.percent, 0);
	return NULL;
}

/* The search of every stack for frames without a name, in as many parts as there are threads. */
struct doubt_search {
	const struct profile *profile;
	const bool *unnamed; /* by frame */
	size_t parts;
	uint64_t *counts; /* by part, then by object */
};

static struct error *search_part(void *context, size_t part, UNUSED unsigned worker)
{
	const struct doubt_search *search = context;
	const struct profile *profile = search->profile;
	uint64_t *counts = search->counts + part * profile->objects.count;
	size_t size = profile->rows.count / search->parts + 1;
	size_t end = MIN((part + 1) * size, profile->rows.count);

	for (size_t index = part * size; index < end; index++) {
		const struct profile_row row = profile->rows.items[index];

		for (const uint32_t *frame = row.frames; frame < row.frames + row.depth; frame++)
			if (UNLIKELY(search->unnamed[*frame]))
				counts[profile_function_of(profile, *frame)->object] += row.samples;
	}
	return NULL;
}

static struct error *count_rows(const struct profile *profile, struct doubt_tally *tally)
{
	size_t objects = profile->objects.count;
	size_t parts = MAX(MIN(profile->threads, profile->rows.count / ROWS_FOR_A_THREAD), 1);
	AUTO_FREE bool *unnamed = calloc(profile->frames.count + 1, sizeof(*unnamed));
	AUTO_FREE uint64_t *counts = calloc(parts * objects + 1, sizeof(*counts));
	struct doubt_search search = { profile, unnamed, parts, counts };
	bool any_unnamed = false;

	TRY_ALLOC(unnamed && counts);
	for (uint32_t frame = 0; frame < profile->frames.count; frame++)
		any_unnamed |= unnamed[frame] = !profile_function_of(profile, frame)->named;
	vector_for_each(row, &profile->rows) {
		tally->samples += row->samples;
		tally->frames += row->samples * row->depth;
		tally->ends[row->end < STACK_END_COUNT ? row->end : 0] += row->samples;
	}
	if (any_unnamed)
		TRY(workers_for_each((unsigned)parts, parts, search_part, &search));
	for (size_t i = 0; i < parts * objects; i++)
		tally->objects[i % objects].unnamed += counts[i];
	return NULL;
}

static int compare_objects(const void *left, const void *right)
{
	const struct object_tally *a = left, *b = right;

	return a->unnamed != b->unnamed ? COMPARE(b->unnamed, a->unnamed)
					: COMPARE(a->object, b->object);
}

static struct error *add_unnamed(struct doubts *doubts, const struct profile *profile,
				 struct doubt_tally *tally)
{
	const char *what =
		profile->has_stacks ? "of frames have no symbol" : "of samples have no symbol";
	struct doubt others = { DOUBT_UNNAMED, .remedy = "report --sort dso,sym shows them" };
	size_t other_objects = 0;

	for (uint32_t i = 0; i < profile->objects.count; i++)
		tally->objects[i].object = i;
	qsort(tally->objects, profile->objects.count, sizeof(*tally->objects), compare_objects);
	for (size_t i = 0; i < profile->objects.count && tally->objects[i].unnamed; i++) {
		const struct profile_object *object =
			&profile->objects.items[tally->objects[i].object];
		struct doubt doubt = { DOUBT_UNNAMED, tally->objects[i].unnamed,
				       .cause = object->doubt_cause,
				       .remedy = object->doubt_remedy };

		if (i >= OBJECT_NOTES_MAX) {
			others.count += doubt.count;
			other_objects++;
			continue;
		}
		if (!doubt.cause)
			doubt.cause = arena_printf(&doubts->arena, "they lie in %s", object->path);
		if (!doubt.remedy)
			doubt.remedy = "record with its symbols in place";
		TRY(add(doubts, doubt, tally->frames, what));
	}
	others.cause = arena_printf(&doubts->arena, "they lie in %zu other file%s", other_objects,
				    text_plural(other_objects));
	return add(doubts, others, tally->frames, what);
}

static struct error *add_cut(struct doubts *doubts, const struct profile *profile,
			     struct doubt_tally *tally)
{
	for (;;) {
		enum stack_end end = STACK_END_COPY_EXHAUSTED;

		for (enum stack_end other = end; other < STACK_END_COUNT; other++)
			if (tally->ends[other] > tally->ends[end])
				end = other;
		struct doubt doubt = { DOUBT_CUT, tally->ends[end], .cause = cut_reasons[end].cause,
				       .remedy = cut_reasons[end].remedy };

		if (!doubt.count)
			return NULL;
		if (end == STACK_END_COPY_EXHAUSTED && profile->stack_copy_size >= KIB)
			doubt.cause = arena_printf(&doubts->arena, "deeper than the %zu KiB copied",
						   (profile->stack_copy_size + KIB / 2) / KIB);
		if (end == STACK_END_COPY_EXHAUSTED && profile->stack_copy_size > 63 * KIB)
			doubt.remedy = "the kernel copies no more: try --call-graph fp";
		TRY(add(doubts, doubt, tally->samples, "of stacks are cut short"));
		tally->ends[end] = 0;
	}
}

static struct error *add_others(struct doubts *doubts, const struct profile *profile,
				const struct doubt_tally *tally)
{
	const struct {
		struct doubt doubt;
		uint64_t whole;
		const char *what;
	} notes[] = {
		{ { DOUBT_LOST, profile->lost_samples, .cause = "the recorder fell behind",
		    .remedy = "record with a larger -m or a lower -F" },
		  MAX(tally->samples, profile->recorded_samples) + profile->lost_samples,
		  "of samples were lost" },
		{ { DOUBT_COMPLETED, tally->ends[STACK_END_COMPLETED],
		    .cause = "the copy of the stack lacked their callers, which are from the "
			     "thread's other samples",
		    .remedy = "--call-graph dwarf,65528 copies more" },
		  tally->samples,
		  "of stacks were completed" },
		{ { DOUBT_THROTTLED, profile->throttles, .cause = "it took too much time",
		    .remedy = "record with a lower -F" },
		  0,
		  "times the kernel paused sampling" },
		{ { DOUBT_EXEC, profile->inferred_execs,
		    .cause = "the kernel did not flag them, or their records were lost",
		    .remedy = "perfline tasks marks each" },
		  0,
		  "execs were inferred" },
		{ { DOUBT_EXEC, profile->doubtful_execs,
		    .cause = "code was mapped right after them; the old mappings were kept",
		    .remedy = "perfline tasks marks each" },
		  0,
		  "renames may have been execs" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(notes); i++)
		TRY(add(doubts, notes[i].doubt, notes[i].whole, notes[i].what));
	return NULL;
}

struct error *doubts_init(struct doubts *doubts, const struct profile *profile)
{
	AUTO_FREE struct object_tally *objects =
		calloc(profile->objects.count + 1, sizeof(*objects));
	struct doubt_tally tally = { .objects = objects };

	*doubts = (struct doubts){ 0 };
	TRY_ALLOC(objects);
	TRY(count_rows(profile, &tally));
	TRY(add_unnamed(doubts, profile, &tally));
	TRY(add_cut(doubts, profile, &tally));
	return add_others(doubts, profile, &tally);
}

void doubts_deinit(struct doubts *doubts)
{
	vector_deinit(&doubts->list);
	arena_deinit(&doubts->arena);
}

void doubts_to_json(const struct doubts *doubts, struct json *json)
{
	json_begin_object(json, "doubt");
	json_real(json, "unnamed_percent", doubts->percent[DOUBT_UNNAMED]);
	json_real(json, "cut_percent", doubts->percent[DOUBT_CUT]);
	json_real(json, "lost_percent", doubts->percent[DOUBT_LOST]);
	json_begin_array(json, "notes");
	vector_for_each(doubt, &doubts->list) {
		json_begin_object(json, NULL);
		json_string(json, "kind", kind_names[doubt->kind]);
		json_unsigned(json, "count", doubt->count);
		if (doubt->percent < 0)
			json_null(json, "percent");
		else
			json_real(json, "percent", doubt->percent);
		json_string(json, "cause", doubt->cause);
		json_string(json, "remedy", doubt->remedy);
		json_string(json, "text", doubt->line);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}
