#include "profile/doubt.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/percent.h"
#include "base/text.h"
#include "base/workers.h"
#include "profile/table/table.h"
#include "types/probe_events.h"

/* How many objects without names get a note of their own. */
enum {
	OBJECT_NOTES_MAX = 3
};

#define ROWS_FOR_A_THREAD 10000

struct cut_reason {
	const char *cause;
	const char *remedy;
};

/* Where a stack ends in generated code, no compiler's flag helps. */
enum last_code {
	LAST_IN_FILE,
	LAST_IN_JIT,
	LAST_IN_JAVA,
	LAST_CODE_COUNT,
};

static const struct cut_reason generated_reasons[LAST_CODE_COUNT][STACK_END_COUNT] = {
	[LAST_IN_JIT][STACK_END_NO_RULE] = { "generated code without frame pointers",
					     "have the runtime keep them, as with java "
					     "-XX:+PreserveFramePointer" },
	[LAST_IN_JAVA][STACK_END_BAD_FRAME] = { "the JVM was rebuilding a frame, or its code was "
						"gone before it could be read",
						"this is usual while it deoptimises or exits" },
};

static const struct cut_reason cut_reasons[STACK_END_COUNT] = {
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
				    "sigaltstack, or while Go grows one",
				    "with frame pointers, --call-graph fp follows them there" },
	[STACK_END_NO_FILE] = { "they end in code whose file is missing or is not the recorded one",
				"give a directory with a copy as --symfs, or let perfline record "
				"unwind" },
	[STACK_END_NO_REGISTER] = { "a register is needed that /proc does not give of a sleeping "
				    "thread",
				    "record as root, from before the wait begins" },
};

const char *doubt_cause_of_cut(enum stack_end end)
{
	return cut_reasons[end].cause;
}

static const struct {
	const char *name;
	const char *weighed; /* follows "3% of the time"; NULL for a kind without a weight */
	const char *counted; /* NULL for a kind without a share */
	const char *verb;
} kinds[DOUBT_KIND_COUNT] = {
	[DOUBT_UNNAMED] = { "unnamed", "is in code with no symbol", "frames", "have no symbol" },
	[DOUBT_CUT] = { "cut", "is in stacks that are cut short", "stacks", "are cut short" },
	[DOUBT_LOST] = { "lost", NULL, "samples", NULL },
	[DOUBT_COMPLETED] = { "completed", "is in stacks that were completed", "stacks",
			      "were completed" },
	[DOUBT_THROTTLED] = { "throttled" },
	[DOUBT_EXEC] = { "exec" },
	[DOUBT_NOT_SAMPLED] = { "not_sampled", "was not sampled" },
	[DOUBT_AFTER_LOSS] = { "after_loss", NULL, "samples", "may have a wrong name" },
	[DOUBT_THINNED] = { "thinned" },
};

struct object_tally {
	uint32_t object;
	uint64_t frames;
	uint64_t weight;
};

struct doubt_tally {
	struct doubts *doubts;
	const struct profile *profile;
	uint32_t event;
	/* Samples are those of all events, and weights those of `event`. */
	struct amount total;
	struct amount ends[LAST_CODE_COUNT][STACK_END_COUNT];
	uint64_t frames;
	uint64_t unsampled;
	struct object_tally *objects;
};

struct share_text {
	char text[16];
};

static struct share_text share_text(double percent)
{
	struct share_text share = { "<0.1%" };

	if (percent >= 0.05)
		snprintf(share.text, sizeof(share.text), "%.1f%%", percent);
	return share;
}

/* NULL if short of memory. */
static const char *describe(struct doubts *doubts, enum doubt_kind kind, uint64_t count,
			    struct doubt_shares percent)
{
	struct share_text of_weight = share_text(percent.of_weight);
	struct share_text of_count = share_text(percent.of_count);

	/* The kernel does not say of what type they were. */
	if (kind == DOUBT_LOST)
		return arena_printf(&doubts->arena,
				    "%" PRIu64 " record%s lost, which is at most %s of samples",
				    count, count == 1 ? " was" : "s were", of_count.text);
	if (!kinds[kind].counted)
		return arena_printf(&doubts->arena, "%s of %s %s", of_weight.text, doubts->whole,
				    kinds[kind].weighed);
	if (!(percent.of_weight > 0))
		return arena_printf(&doubts->arena, "%s of %s %s", of_count.text,
				    kinds[kind].counted, kinds[kind].verb);
	return arena_printf(&doubts->arena,
			    strcmp(of_weight.text, of_count.text) != 0 ? "%s of %s %s (%s of %s)"
								       : "%s of %s %s",
			    of_weight.text, doubts->whole, kinds[kind].weighed, of_count.text,
			    kinds[kind].counted);
}

/* The count is a share of `whole`, or else is followed by `what`. */
static struct error *add(const struct doubt_tally *tally, struct doubt doubt, uint64_t whole,
			 const char *what)
{
	struct doubts *doubts = tally->doubts;
	const char *amount;

	if (!doubt.count && !doubt.weight)
		return NULL;
	doubt.percent.of_count = !kinds[doubt.kind].counted ? NAN : percent_of(doubt.count, whole);
	doubt.percent.of_weight =
		kinds[doubt.kind].weighed ? percent_of(doubt.weight, tally->total.weight) : NAN;
	amount = what ? arena_printf(&doubts->arena, "%" PRIu64 " %s", doubt.count, what)
		      : describe(doubts, doubt.kind, doubt.count, doubt.percent);
	TRY_ALLOC(amount && doubt.cause);
	doubt.line = arena_printf(&doubts->arena, "%s: %s (%s)", amount, doubt.cause, doubt.remedy);
	TRY_ALLOC(doubt.line && vector_push(&doubts->list, doubt));
	doubts->percent[doubt.kind].of_count += doubt.percent.of_count;
	doubts->percent[doubt.kind].of_weight += doubt.percent.of_weight;
	return NULL;
}

/* A probe fires at each call, however short, so it is chosen only if nothing else was sampled. */
static struct error *choose_event(struct doubt_tally *tally)
{
	const struct profile *profile = tally->profile;
	AUTO_FREE struct amount *totals = calloc(profile->events.count + 1, sizeof(*totals));
	struct doubts *doubts = tally->doubts;
	uint64_t best = 0;

	TRY_ALLOC(totals);
	vector_for_each(row, &profile->rows)
		amount_add(&totals[profile_label_of(profile, row)->event],
			   (struct amount){ row->weight, row->samples });
	for (uint32_t id = 0; id < profile->events.count; id++) {
		uint64_t rank = is_probe_event_name(profile->events.items[id].name)
					? 1
					: saturating_add(totals[id].samples, 2);

		if (totals[id].weight && rank > best) {
			best = rank;
			tally->event = id;
		}
	}
	if (!best)
		return NULL;
	const struct profile_event *event = &profile->events.items[tally->event];
	bool is_time = event->unit == UNIT_NANOSECONDS;
	bool filtered =
		totals[tally->event].weight < profile_unfiltered_weight(profile, tally->event);

	doubts->event = arena_string(&doubts->arena, event->name);
	doubts->whole = arena_printf(&doubts->arena, "%s%s",
				     filtered  ? "the filtered "
				     : is_time ? "the "
					       : "",
				     is_time ? "time" : event->name);
	TRY_ALLOC(doubts->event && doubts->whole);
	return NULL;
}

/* The search of every stack for frames without a name, in as many parts as there are threads. */
struct doubt_search {
	const struct profile *profile;
	const bool *unnamed; /* by frame */
	size_t parts;
	uint32_t event;
	struct object_tally *objects; /* by part, then by object */
};

static struct error *search_part(void *context, size_t part, UNUSED unsigned worker)
{
	const struct doubt_search *search = context;
	const struct profile *profile = search->profile;
	struct object_tally *objects = search->objects + part * profile->objects.count;
	size_t size = profile->rows.count / search->parts + 1;
	size_t end = MIN((part + 1) * size, profile->rows.count);

	for (size_t index = part * size; index < end; index++) {
		const struct profile_row row = profile->rows.items[index];

		for (const uint32_t *frame = row.frames; frame < row.frames + row.depth; frame++)
			if (UNLIKELY(search->unnamed[*frame]))
				objects[profile_function_of(profile, *frame)->object].frames +=
					row.samples;
		uint32_t own = row.frames[profile_own_position(profile, &row)];

		if (search->unnamed[own] && profile_label_of(profile, &row)->event == search->event)
			objects[profile_function_of(profile, own)->object].weight += row.weight;
	}
	return NULL;
}

static struct amount *end_tally(struct doubt_tally *tally, const struct profile_row *row)
{
	const struct profile *profile = tally->profile;
	enum stack_end end = row->end < STACK_END_COUNT ? row->end : STACK_END_UNKNOWN;

	if (!stack_end_is_cut(end))
		return &tally->ends[LAST_IN_FILE][end];
	uint32_t object = profile_function_of(profile, row->frames[row->depth - 1])->object;
	enum code_kind kind = profile->objects.items[object].kind;
	enum last_code last = kind == CODE_JAVA	 ? LAST_IN_JAVA
			      : kind == CODE_JIT ? LAST_IN_JIT
						 : LAST_IN_FILE;

	return &tally->ends[generated_reasons[last][end].cause ? last : LAST_IN_FILE][end];
}

static struct error *count_rows(struct doubt_tally *tally)
{
	const struct profile *profile = tally->profile;
	size_t objects = profile->objects.count;
	size_t parts = MAX(MIN(profile->threads, profile->rows.count / ROWS_FOR_A_THREAD), 1);
	AUTO_FREE bool *unnamed = calloc(profile->frames.count + 1, sizeof(*unnamed));
	AUTO_FREE struct object_tally *counts = calloc(parts * objects + 1, sizeof(*counts));
	struct doubt_search search = { profile, unnamed, parts, tally->event, counts };
	bool any_unnamed = false;

	TRY_ALLOC(unnamed && counts);
	for (uint32_t frame = 0; frame < profile->frames.count; frame++)
		any_unnamed |= unnamed[frame] = !profile_function_of(profile, frame)->named;
	vector_for_each(row, &profile->rows) {
		bool weighs = profile_label_of(profile, row)->event == tally->event;
		struct amount amount = { weighs ? row->weight : 0, row->samples };

		amount_add(&tally->total, amount);
		amount_add(end_tally(tally, row), amount);
		tally->frames += row->samples * row->depth;
		if (row->depth == 1 &&
		    !strcmp(profile_function_of(profile, *row->frames)->name, PROFILE_NOT_SAMPLED))
			tally->unsampled += amount.weight;
	}
	if (any_unnamed)
		TRY(workers_for_each((unsigned)parts, parts, search_part, &search));
	for (size_t i = 0; i < parts * objects; i++) {
		tally->objects[i % objects].frames += counts[i].frames;
		tally->objects[i % objects].weight += counts[i].weight;
	}
	return NULL;
}

static int compare_objects(const void *left, const void *right)
{
	const struct object_tally *a = left, *b = right;

	return COMPARE(b->weight, a->weight) ?: COMPARE(b->frames, a->frames) ?: COMPARE(a->object, b->object);
}

/* Objects with one cause, as all of an imported file have, get one note. The heaviest come first.
 */
static void join_equal_causes(const struct profile *profile, struct object_tally *tallies)
{
	const struct profile_object *objects = profile->objects.items;
	struct object_tally *noted[OBJECT_NOTES_MAX];
	size_t count = 0;

	for (struct object_tally *one = tallies; one < tallies + profile->objects.count; one++) {
		const char *cause = objects[one->object].doubt_cause;
		size_t same = 0;

		if (!cause)
			continue;
		while (same < count && strcmp(objects[noted[same]->object].doubt_cause, cause) != 0)
			same++;
		if (same < count) {
			noted[same]->frames += one->frames;
			noted[same]->weight += one->weight;
			one->frames = one->weight = 0;
		} else if (count < ARRAY_SIZE(noted)) {
			noted[count++] = one;
		}
	}
	qsort(tallies, profile->objects.count, sizeof(*tallies), compare_objects);
}

static struct error *add_unnamed(struct doubt_tally *tally)
{
	const struct profile *profile = tally->profile;
	struct arena *arena = &tally->doubts->arena;
	struct doubt others = { DOUBT_UNNAMED, .remedy = "report --sort dso,sym shows them" };
	size_t other_objects = 0;

	for (uint32_t i = 0; i < profile->objects.count; i++)
		tally->objects[i].object = i;
	qsort(tally->objects, profile->objects.count, sizeof(*tally->objects), compare_objects);
	join_equal_causes(profile, tally->objects);
	for (size_t i = 0; i < profile->objects.count; i++) {
		const struct object_tally *unnamed = &tally->objects[i];
		const struct profile_object *object = &profile->objects.items[unnamed->object];
		struct doubt doubt = { DOUBT_UNNAMED, unnamed->frames, unnamed->weight,
				       .cause = object->doubt_cause,
				       .remedy = object->doubt_remedy
							 ?: "record with its symbols in place" };

		if (i >= OBJECT_NOTES_MAX) {
			others.count += doubt.count;
			others.weight += doubt.weight;
			other_objects += doubt.count || doubt.weight;
			continue;
		}
		if (!doubt.cause)
			doubt.cause = arena_printf(arena, "the code lies in %s", object->path);
		TRY(add(tally, doubt, tally->frames, NULL));
	}
	others.cause = arena_printf(arena, "the code lies in %zu other file%s", other_objects,
				    text_plural(other_objects));
	return add(tally, others, tally->frames, NULL);
}

static struct error *add_cut(struct doubt_tally *tally, enum last_code last)
{
	size_t copied = tally->profile->stack_copy_size;
	const struct cut_reason *reasons = last ? generated_reasons[last] : cut_reasons;
	struct amount *ends = tally->ends[last];

	for (;;) {
		enum stack_end end = STACK_END_COPY_EXHAUSTED;

		for (enum stack_end other = end; other < STACK_END_COUNT; other++)
			if ((COMPARE(ends[other].weight, ends[end].weight)
				     ?: COMPARE(ends[other].samples, ends[end].samples)) > 0)
				end = other;
		struct doubt doubt = { DOUBT_CUT, ends[end].samples, ends[end].weight,
				       .cause = reasons[end].cause, .remedy = reasons[end].remedy };

		if (!doubt.count && !doubt.weight)
			return NULL;
		if (end == STACK_END_COPY_EXHAUSTED && copied >= KIB)
			doubt.cause = arena_printf(&tally->doubts->arena,
						   "deeper than the %zu KiB copied",
						   (copied + KIB / 2) / KIB);
		if (end == STACK_END_COPY_EXHAUSTED && copied > 63 * KIB)
			doubt.remedy = "the kernel copies no more: try --call-graph fp";
		TRY(add(tally, doubt, tally->total.samples, NULL));
		ends[end] = (struct amount){ 0 };
	}
}

static struct error *add_others(const struct doubt_tally *tally)
{
	const struct profile *profile = tally->profile;
	struct amount completed = tally->ends[LAST_IN_FILE][STACK_END_COMPLETED];
	const struct {
		struct doubt doubt;
		uint64_t whole;
		const char *what;
	} notes[] = {
		{ { DOUBT_LOST, profile->lost_samples, .cause = "the recorder fell behind",
		    .remedy = "record with a larger -m or a lower -F" },
		  MAX(tally->total.samples, profile->recorded_samples) + profile->thinned_samples +
			  profile->lost_samples },
		{ { DOUBT_AFTER_LOSS, profile->doubtful_samples,
		    .cause = "they came after a loss, before the tasks were read again from /proc",
		    .remedy = "record with a larger -m or a lower -F" },
		  MAX(tally->total.samples, profile->recorded_samples) },
		{ { DOUBT_NOT_SAMPLED, 0, tally->unsampled,
		    .cause = profile->unsampled_cause
				     ?: "it was only counted, as that of brief tasks is",
		    .remedy = profile->unsampled_remedy
				      ?: "record with sudo, or with a higher -F" } },
		{ { DOUBT_COMPLETED, completed.samples, completed.weight,
		    .cause = "the copy of the stack lacked their callers, which are from the "
			     "thread's other samples",
		    .remedy = "--call-graph dwarf,65528 copies more" },
		  tally->total.samples },
		{ { DOUBT_THROTTLED, profile->throttles, .cause = "it took too much time",
		    .remedy = "record with a lower -F" },
		  .what = "times the kernel paused sampling" },
		{ { DOUBT_THINNED, profile->thinned_samples,
		    .cause = "the recorder fell behind and lowered the rate",
		    .remedy = "for an even rate, record with a lower -F" },
		  .what = "samples were left out, and others carry their weight" },
		{ { DOUBT_EXEC, profile->inferred_execs,
		    .cause = "the kernel did not flag them, or their records were lost",
		    .remedy = "perfline tasks marks each" },
		  .what = "execs were inferred" },
		{ { DOUBT_EXEC, profile->doubtful_execs,
		    .cause = "code was mapped right after them; the old mappings were kept",
		    .remedy = "perfline tasks marks each" },
		  .what = "renames may have been execs" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(notes); i++)
		TRY(add(tally, notes[i].doubt, notes[i].whole, notes[i].what));
	return NULL;
}

struct error *doubts_init(struct doubts *doubts, const struct profile *profile)
{
	AUTO_FREE struct object_tally *objects =
		calloc(profile->objects.count + 1, sizeof(*objects));
	struct doubt_tally tally = { doubts, profile, .objects = objects };

	*doubts = (struct doubts){ 0 };
	TRY_ALLOC(objects);
	TRY(choose_event(&tally));
	TRY(count_rows(&tally));
	TRY(add_unnamed(&tally));
	for (enum last_code last = 0; last < LAST_CODE_COUNT; last++)
		TRY(add_cut(&tally, last));
	return add_others(&tally);
}

struct error *doubts_above(struct doubts *doubts, double percent, const struct doubt **note,
			   const char **words)
{
	*note = NULL;
	*words = NULL;
	vector_for_each(doubt, &doubts->list) {
		struct doubt_shares all = doubts->percent[doubt->kind];

		if (doubt->kind > DOUBT_LOST ||
		    fmin(fmax(all.of_weight, all.of_count), 100) <= percent)
			continue;
		*note = doubt;
		TRY_ALLOC(*words = describe(doubts, doubt->kind, doubt->count, all));
		break;
	}
	return NULL;
}

void doubts_deinit(struct doubts *doubts)
{
	vector_deinit(&doubts->list);
	arena_deinit(&doubts->arena);
}

void doubts_print(const struct doubts *doubts, const char *prefix, struct output *output)
{
	vector_for_each(doubt, &doubts->list)
		output_line(output, "%s%s", prefix, doubt->line);
}

struct error *doubts_add_notices(const struct profile *profile, const char *prefix,
				 struct notices *notices)
{
	CLEANUP(doubts_deinit) struct doubts doubts = { 0 };

	TRY(doubts_init(&doubts, profile));
	vector_for_each(doubt, &doubts.list)
		TRY_ALLOC(notices_add(notices, NULL, "%s%s", prefix, doubt->line));
	return NULL;
}

void doubts_to_json(const struct doubts *doubts, struct json *json)
{
	json_begin_object(json, "doubt");
	json_real(json, "unnamed_percent", doubts->percent[DOUBT_UNNAMED].of_count);
	json_real(json, "cut_percent", doubts->percent[DOUBT_CUT].of_count);
	json_real(json, "lost_percent", doubts->percent[DOUBT_LOST].of_count);
	json_string(json, "event", doubts->event);
	json_real(json, "unnamed_weight_percent", doubts->percent[DOUBT_UNNAMED].of_weight);
	json_real(json, "cut_weight_percent", doubts->percent[DOUBT_CUT].of_weight);
	json_begin_array(json, "notes");
	vector_for_each(doubt, &doubts->list) {
		json_begin_object(json, NULL);
		json_string(json, "kind", kinds[doubt->kind].name);
		json_unsigned(json, "count", doubt->count);
		json_real(json, "percent", doubt->percent.of_count);
		json_real(json, "weight_percent", doubt->percent.of_weight);
		json_string(json, "cause", doubt->cause);
		json_string(json, "remedy", doubt->remedy);
		json_string(json, "text", doubt->line);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}
