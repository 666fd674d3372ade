/* For random histories, filters and groupings, every view gives the sums that were put in. */
#include <inttypes.h>
#include <stdio.h>

#include "base/cursor.h"
#include "profile/formats/import.h"
#include "profile/formats/pprof/write.h"
#include "support/random_history.h"
#include "tui/model/outline.h"
#include "tui/model/scope.h"
#include "unit/api/public.h"
#include "view/export/export.h"
#include "view/page/drawing.h"
#include "view/report/report.h"
#include "view/script/script.h"
#include "view/tasks/tasks.h"

enum {
	HISTORIES = 24,
	QUESTIONS = 8,
	SUMS_MAX = 512,
};

/* A filter and a grouping. What is 0 or NULL lets all through. */
struct question {
	const struct random_history *history;
	const struct analysis *analysis;
	unsigned number;
	const char *comm, *object, *symbols[2];
	int32_t pid, tid;
	uint64_t first_time, end_time;
	enum time_spent time_spent;
	enum sort_key group_by;
	bool ignores_inlined;
	char texts[4][64];
};

/* What tells a view's rows apart, besides the grouping. */
enum row_key {
	BY_FUNCTION = 1,
	BY_REAL_FUNCTION = 2,
	BY_ACTIVITY = 4,
	BY_GROUP = 8,
	IN_SAMPLES = 16,
};

/* Weights are random, so two views whose rows have the same sums have the same rows. */
struct row_sums {
	uint64_t keys[SUMS_MAX];
	uint64_t values[SUMS_MAX];
	size_t count;
};

static void add_sum(struct row_sums *sums, uint64_t key, uint64_t value)
{
	size_t at = 0;

	while (at < sums->count && sums->keys[at] != key)
		at++;
	assert_true(at < SUMS_MAX);
	sums->count += at == sums->count && value;
	sums->keys[at] = key;
	sums->values[at] += value;
}

static bool is_listed(const struct question *question, enum known_code code)
{
	const struct known_function *function = &known_functions[code];

	for (size_t i = 0; i < 2 && question->symbols[i]; i++)
		if (!strcmp(question->symbols[i], function->name) ||
		    !strcmp(question->symbols[i], function->alias))
			return true;
	return !question->symbols[0];
}

static bool passes(const struct question *question, const struct true_sample *sample)
{
	const struct known_function *owner = &known_functions[sample->owner];

	return (!question->comm || question->comm == history_comms[sample->comm]) &&
	       (!question->pid || question->pid == sample->pid) &&
	       (!question->tid || question->tid == sample->tid) &&
	       (!question->object || !strcmp(question->object, owner->object)) &&
	       (is_listed(question, owner->real) ||
		(!question->ignores_inlined && is_listed(question, sample->owner))) &&
	       (!question->end_time ||
		(question->first_time <= sample->time && sample->time < question->end_time)) &&
	       question->time_spent != (sample->waits ? TIME_SPENT_CPU : TIME_SPENT_WAITING);
}

static int compare_values(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void assert_sums(const struct question *question, const char *view, unsigned by,
			struct row_sums *found)
{
	struct row_sums expected = { 0 };

	vector_for_each(sample, &question->history->samples) {
		const uint64_t groups[SORT_KEY_COUNT] = {
			[SORT_PROCESS] = (uint64_t)sample->pid,
			[SORT_THREAD] = (uint64_t)sample->tid,
			[SORT_PROGRAM] = sample->program,
			[SORT_IMAGE] = sample->image,
			[SORT_COMM] = sample->comm,
		};
		uint64_t key = (by & BY_GROUP ? groups[question->group_by] << 16 : 0) |
			       (by & BY_ACTIVITY ? (sample->waits + sample->preempted) << 8 : 0) |
			       (by & BY_FUNCTION ? sample->owner : 0) |
			       (by & BY_REAL_FUNCTION ? known_functions[sample->owner].real : 0);

		if (passes(question, sample))
			add_sum(&expected, key, by & IN_SAMPLES ? 1 : sample->weight);
	}
	qsort(expected.values, expected.count, sizeof(uint64_t), compare_values);
	qsort(found->values, found->count, sizeof(uint64_t), compare_values);
	for (size_t i = 0; i < MAX(expected.count, found->count); i++)
		if (found->values[i] != expected.values[i])
			fail_msg("question %u, %s: row %zu of %zu has %" PRIu64 ", not %" PRIu64
				 " of %zu",
				 question->number, view, i, found->count, found->values[i],
				 expected.values[i], expected.count);
}

static void assert_total(const struct question *question, const char *view, unsigned by,
			 uint64_t total)
{
	assert_sums(question, view, by, &(struct row_sums){ .values = { total }, total > 0 });
}

static struct filter filter_of(struct question *question)
{
	__auto_type texts = question->texts;

	snprintf(texts[0], sizeof(*texts), "%d", (int)question->pid);
	snprintf(texts[1], sizeof(*texts), "%d", (int)question->tid);
	snprintf(texts[2], sizeof(*texts), "%s%s%s", question->symbols[0] ?: "",
		 question->symbols[1] ? "," : "", question->symbols[1] ?: "");
	snprintf(texts[3], sizeof(*texts), "%" PRIu64 "ns,%" PRIu64 "ns", question->first_time,
		 question->end_time - 1);
	return (struct filter){ .comms = question->comm,
				.pids = question->pid ? texts[0] : NULL,
				.tids = question->tid ? texts[1] : NULL,
				.objects = question->object,
				.symbols = question->symbols[0] ? texts[2] : NULL,
				.times = question->end_time ? texts[3] : NULL,
				.time_spent = question->time_spent };
}

static struct profile *profile_of(struct question *question, struct aggregate_options needs)
{
	struct profile *profile;

	needs.filter = filter_of(question);
	assert_ok(analysis_profile(question->analysis, &needs, &profile));
	return profile;
}

/* Moves past the next `word`. */
static bool skip_past(const char **text, const char *word)
{
	*text = strstr(*text, word);
	return *text && (*text += strlen(word));
}

static struct row_sums own_weights_in_report(struct question *question,
					     struct report_options options)
{
	AUTO(profile) struct profile *profile = NULL;
	CLEANUP(doubts_deinit) struct doubts doubts = { 0 };
	CLEANUP(output_deinit) struct output json = OUTPUT_TO_MEMORY;
	struct row_sums sums = { 0 };

	options.filter = filter_of(question);
	options.json = true;
	struct aggregate_options needs = report_needs(&options);

	assert_ok(report_check(&options));
	assert_ok(analysis_profile(question->analysis, &needs, &profile));
	assert_ok(doubts_init(&doubts, profile));
	assert_ok(report_print(&(struct report){ &options, profile, question->analysis, &doubts },
			       &json));
	for (const char *at = output_text(&json);
	     skip_past(&at, "\"self\":") && skip_past(&at, "\"weight\":");)
		add_sum(&sums, sums.count, strtoull(at, NULL, 10));
	return sums;
}

static void ask_report(struct question question)
{
	struct report_options summary = REPORT_DEFAULTS, table = REPORT_DEFAULTS;
	struct row_sums sums;

	summary.limit = 0;
	summary.group_by = question.group_by < GROUPING_COUNT ? question.group_by : SORT_UNSET;
	sums = own_weights_in_report(&question, summary);
	assert_sums(&question, "summary",
		    BY_FUNCTION | BY_ACTIVITY | (summary.group_by ? BY_GROUP : 0), &sums);
	if (question.group_by != SORT_PROGRAM)
		sort_keys_add(&table.sort, question.group_by);
	sort_keys_add(&table.sort, SORT_SYMBOL);
	unsigned by = table.sort.count > 1 ? BY_GROUP : 0;

	table.inlines = REPORT_YES;
	sums = own_weights_in_report(&question, table);
	assert_sums(&question, "table with inlines", by | BY_FUNCTION, &sums);
	/* This one reads no stacks. */
	table.inlines = REPORT_DEFAULT;
	table.children = REPORT_NO;
	question.ignores_inlined = true;
	sums = own_weights_in_report(&question, table);
	assert_sums(&question, "flat table", by | BY_REAL_FUNCTION, &sums);
}

static void ask_callers(struct question question)
{
	struct report_options options = REPORT_DEFAULTS;
	struct question of_nap = question;
	bool has_nap = false;

	options.callers = of_nap.symbols[0] = "nap";
	of_nap.symbols[1] = NULL;
	vector_for_each(sample, &question.history->samples)
		has_nap |= passes(&question, sample) && sample->owner == IN_NAP;
	if (!has_nap)
		return;
	struct row_sums sums = own_weights_in_report(&question, options);

	assert_sums(&of_nap, "callers", 0, &sums);
}

static void ask_script(struct question question, enum script_inlines inlines)
{
	struct script_options options = { .filter = filter_of(&question),
					  .inlines = inlines,
					  .hide_stacks = true };
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	struct row_sums sums = { 0 };
	struct script_counts printed;
	uint64_t tid;

	assert_ok(field_choice_parse(&options.fields, "tid"));
	assert_ok(script_print(question.analysis, &options, &text, &printed));
	for (char *at = (char *)output_text(&text); (tid = strtoull(at, &at, 10));)
		add_sum(&sums, tid, 1);
	question.group_by = SORT_THREAD;
	question.ignores_inlined = inlines != SCRIPT_INLINES_ALL;
	assert_sums(&question, "script", BY_GROUP | IN_SAMPLES, &sums);
}

static void ask_tasks(struct question question)
{
	CLEANUP(task_tree_deinit) struct task_tree tree = { 0 };
	struct filter filter = filter_of(&question);
	struct row_sums sums = { 0 };

	assert_ok(task_tree_init(&tree, question.analysis, &filter));
	for (size_t id = 0; id < timeline_image_count(question.analysis->model.timeline); id++)
		add_sum(&sums, id, tree.image_samples[id]);
	question.group_by = SORT_IMAGE;
	assert_sums(&question, "tasks", BY_GROUP | IN_SAMPLES, &sums);
	assert_total(&question, "tasks", IN_SAMPLES, tree.samples);
}

static struct output exported(struct question *question, enum export_format format)
{
	AUTO(profile) struct profile *profile = profile_of(question, export_needs(format));
	CLEANUP(notices_deinit) struct notices notices = { 0 };
	bool has_one_number = format == EXPORT_FOLDED || format == EXPORT_FIREFOX;
	struct export_options options = { format, has_one_number ? EXPORT_WEIGHT_PERIOD
								 : EXPORT_WEIGHT_AUTO };
	struct output text = OUTPUT_TO_MEMORY;

	assert_ok(export_write(profile, question->analysis, &options, &text, &notices));
	assert_non_null(output_text(&text));
	return text;
}

static void ask_text_exports(struct question question)
{
	CLEANUP(output_deinit) struct output folded = exported(&question, EXPORT_FOLDED);
	CLEANUP(output_deinit) struct output csv = exported(&question, EXPORT_CSV);
	CLEANUP(output_deinit) struct output firefox = exported(&question, EXPORT_FIREFOX);
	struct row_sums by_symbol = { 0 };
	uint64_t total = 0;
	double milliseconds = 0;

	for (const char *at = folded.bytes; skip_past(&at, "\n");)
		total +=
			strtoull(memrchr(folded.bytes, ' ', (size_t)(at - folded.bytes)), NULL, 10);
	assert_total(&question, "folded", 0, total);
	for (const char *at = csv.bytes; skip_past(&at, "\n") && skip_past(&at, ",");) {
		uint64_t period = strtoull(at, NULL, 10);

		for (int column = 1; column < 13; column++)
			assert_true(skip_past(&at, ","));
		add_sum(&by_symbol, hash_bytes(at, strcspn(at, ","), 0), period);
	}
	assert_sums(&question, "csv", BY_REAL_FUNCTION, &by_symbol);
	for (const char *at = firefox.bytes; skip_past(&at, "\"tracing-ms\",\"weight\":");)
		while (*at != ']')
			milliseconds += strtod(at + 1, (char **)&at);
	assert_total(&question, "firefox", 0, (uint64_t)(milliseconds * 1e6 + 0.5));
}

/* By each stack's leaf, as other tools count. */
static struct row_sums leaves_in_pprof(const struct output *file, struct import_options options)
{
	AUTO(profile) struct profile *profile = NULL;
	struct row_sums sums = { 0 };

	assert_ok(import_profile(&(struct import_input){ "pprof", file->bytes, file->size, -1 },
				 &options, &profile));
	vector_for_each(row, &profile->rows)
		add_sum(&sums, profile->frames.items[row->frames[0]].function, row->weight);
	return sums;
}

static void ask_pprof(struct question question)
{
	CLEANUP(output_deinit) struct output file = exported(&question, EXPORT_PPROF);
	struct row_sums sums =
		leaves_in_pprof(&file, (struct import_options){ .stacks = true, .inlines = true });

	assert_sums(&question, "pprof", BY_FUNCTION, &sums);
}

/* Here the filter meets whole stacks of frames, and not samples. A file keeps no aliases. */
static void ask_import(struct question question)
{
	struct question all = { question.history, question.analysis };
	AUTO(profile) struct profile *profile = profile_of(&all, export_needs(EXPORT_PPROF));
	CLEANUP(merge_deinit) struct merge merge = { .single_run = true };
	CLEANUP(output_deinit) struct output file = OUTPUT_TO_MEMORY;

	assert_ok(merge_add(&merge, profile));
	assert_ok(pprof_write(&merge, &file));
	question.end_time = 0;
	for (size_t i = 0; i < 2; i++)
		if (question.symbols[i] == known_functions[IN_NAP].alias)
			question.symbols[i] = "nap";
	struct row_sums sums =
		leaves_in_pprof(&file, (struct import_options){ filter_of(&question) });

	assert_sums(&question, "import", BY_REAL_FUNCTION, &sums);
}

/* Reads the cells as the page's script does. */
static struct row_sums owners_in_cells(const struct drawing *drawing, const struct output *cells)
{
	struct cursor data = cursor_over(cells->bytes, cells->size, false);
	uint64_t left = cursor_uleb128(&data), nodes = cursor_uleb128(&data);
	AUTO_FREE uint64_t *functions = calloc((size_t)nodes, sizeof(*functions));
	struct row_sums sums = { 0 };

	assert_non_null(functions);
	for (size_t node = 1; node < nodes; node++) {
		cursor_uleb128(&data);
		functions[node] = cursor_uleb128(&data);
	}
	while (left) {
		const struct page_source *source = &drawing->sources.items[cursor_uleb128(&data)];

		cursor_uleb128(&data);
		uint64_t count = cursor_uleb128(&data), period = cursor_uleb128(&data);

		for (left -= count; count--;) {
			uint64_t head = cursor_uleb128(&data);
			uint64_t owner = head & 2 ? cursor_uleb128(&data) : functions[head >> 3];

			if (source->label.activity != ACTIVITY_RUNNING)
				owner = cursor_uleb128(&data) / 2;
			if (head & 1)
				cursor_uleb128(&data);
			add_sum(&sums, owner, head & 1 ? cursor_uleb128(&data) : period);
		}
		assert_false(data.failed);
	}
	return sums;
}

static void ask_page(struct question question)
{
	AUTO(profile)
	struct profile *profile = profile_of(
		&question,
		(struct aggregate_options){
			.stacks = true, .inlines = true, .lines = true, .slices = PAGE_SLICES });
	/* Every other tree is too small for the stacks. */
	struct page_options options = { profile, .title = "", .threads = 1,
					.nodes_max = question.number / 2 % 2 ? 5 : 1000 };
	CLEANUP(drawing_deinit) struct drawing drawing = { 0 };
	CLEANUP(output_deinit) struct output description = OUTPUT_TO_MEMORY;
	CLEANUP(output_deinit) struct output cells = OUTPUT_TO_MEMORY;

	if (!profile->rows.count) {
		assert_total(&question, "page", 0, 0);
		return;
	}
	assert_ok(drawing_init(&drawing, &options, drawing_limits_of(&options)));
	assert_ok(tree_build(&drawing, SORT_NONE));
	assert_ok(description_write(&drawing, &description));
	assert_ok(cells_write(&drawing, &cells));
	struct row_sums sums = owners_in_cells(&drawing, &cells);

	assert_sums(&question, "page", BY_FUNCTION, &sums);
}

static void ask_diff(struct question question)
{
	AUTO(profile)
	struct profile *profile = profile_of(
		&question, (struct aggregate_options){ .stacks = true, .by_function = true });
	CLEANUP(diff_deinit) struct diff diff = { 0 };
	struct row_sums sums = { 0 };

	if (profile->rows.count)
		assert_ok(diff_init(&diff, profile, profile, &(struct diff_options){ 0 }));
	vector_for_each(row, &diff.rows)
		add_sum(&sums, sums.count, row->amounts.weight[DIFF_AFTER]);
	assert_sums(&question, "diff", BY_REAL_FUNCTION, &sums);
}

/* The object and the kind of time are chosen on the screen. */
static void ask_terminal(struct question question)
{
	struct question on_command_line = question;
	struct view_scope scope = { .time_spent = question.time_spent };
	CLEANUP(excerpt_deinit) struct excerpt excerpt = { 0 };
	CLEANUP(outline_deinit)
	struct outline outline = { .keys = { { question.group_by, SORT_DSO, SORT_SYMBOL }, 3 } };
	struct row_sums sums = { 0 };

	on_command_line.object = NULL;
	on_command_line.time_spent = TIME_SPENT_DEFAULT;
	snprintf(scope.object, sizeof(scope.object), "%s", question.object ?: "");
	AUTO(profile)
	struct profile *profile = profile_of(
		&on_command_line, (struct aggregate_options){ .stacks = true, .inlines = true });

	assert_ok(excerpt_fill(&excerpt, profile, NULL, &scope));
	assert_ok(outline_load(&outline, &excerpt.profile, 0));
	vector_for_each(row, &outline.table.rows)
		add_sum(&sums, sums.count, row->own.weight);
	assert_sums(&question, "terminal", BY_GROUP | BY_FUNCTION, &sums);
	assert_total(&question, "terminal", IN_SAMPLES, excerpt.total.samples);
}

/* It filters by process and by time. */
static void ask_library(struct question asked, const struct perfline_recording *recording)
{
	struct question question = { asked.history, .number = asked.number, .pid = asked.pid,
				     .first_time = asked.first_time, .end_time = asked.end_time };
	struct perfline_profile_options options = {
		sizeof(options),
		NULL,
		&question.pid,
		question.pid > 0,
		question.first_time,
		question.end_time,
		PERFLINE_FRAME_INLINES | (asked.number / 2 % 2 ? PERFLINE_FRAME_LEAF_ONLY : 0),
	};
	const struct perfline_function *function;
	struct perfline_profile *profile;
	struct row_sums sums = { 0 };

	assert_done(perfline_profile_create(recording, &options, &profile));
	/* By name, so that namesakes must be told apart. */
	for (size_t i = 0; (function = perfline_profile_function_at(profile, i)); i++) {
		const struct perfline_frame *frame = perfline_function_frame(function);
		const char *name = perfline_frame_function(frame);
		const char *object = perfline_frame_object(frame);
		bool inlined = perfline_frame_is_inlined(frame);

		assert_true(!inlined || !perfline_frame_linkage_name(frame));
		add_sum(&sums,
			hash_bytes(name, strlen(name), hash_bytes(object, strlen(object), inlined)),
			perfline_function_own_weight(function));
	}
	assert_sums(&question, "library", BY_FUNCTION, &sums);
	assert_total(&question, "library", IN_SAMPLES, perfline_profile_sample_count(profile));
	perfline_profile_destroy(profile);
}

/* Most parts are taken from one sample, so that few answers are empty. */
static void choose_question(struct question *question, uint64_t *seed)
{
	static const enum sort_key keys[] = { SORT_PROCESS, SORT_PROGRAM, SORT_THREAD, SORT_COMM,
					      SORT_IMAGE };
	const struct random_history *history = question->history;
	const struct true_sample *sample =
		&history->samples.items[test_random_below(seed, (uint32_t)history->samples.count)];
	uint32_t symbols = test_random_below(seed, 3);

	question->group_by = keys[test_random_below(seed, ARRAY_SIZE(keys))];
	question->comm = test_random_below(seed, 5) ? NULL : history_comms[sample->comm];
	question->pid = test_random_below(seed, 5) ? 0 : sample->pid;
	question->tid = test_random_below(seed, 8) ? 0 : sample->tid;
	question->object =
		test_random_below(seed, 3) ? NULL : known_functions[sample->owner].object;
	for (uint32_t i = 0; i < symbols; i++) {
		const struct known_function *function =
			&known_functions[i ? test_random_below(seed, KNOWN_CODES) : sample->owner];

		question->symbols[i] = *function->alias && test_random_below(seed, 2)
					       ? function->alias
					       : function->name;
	}
	if (!test_random_below(seed, 4)) {
		question->first_time = history->edges[test_random_below(seed, HISTORY_STEPS / 2)];
		question->end_time = history->edges[HISTORY_STEPS - 1 -
						    test_random_below(seed, HISTORY_STEPS / 2)];
	}
	question->time_spent = test_random_below(seed, history->has_waits ? 4 : 2);
}

TEST(every_view_gives_the_sums_that_were_recorded)
{
	uint64_t seed = 1;

	for (unsigned round = 0; round < HISTORIES; round++) {
		CLEANUP(random_history_deinit) struct random_history history;
		AUTO(analysis) struct analysis *analysis = NULL;
		struct perfline_recording *recording;

		random_history_init(&history, &seed, round % 3);
		struct analysis_options opening = {
			.recording = { .path = history.path, .threads = 1 + round % 2 },
			.symbols = { .symfs = history.symfs, .kallsyms = history.kallsyms },
		};
		struct perfline_recording_options public = { sizeof(public), 1, history.symfs,
							     history.kallsyms };

		assert_ok(analysis_open(&opening, &analysis));
		assert_done(perfline_recording_open(history.path, &public, &recording));
		for (unsigned i = 0; i < QUESTIONS; i++) {
			struct question question = { &history, analysis, round * QUESTIONS + i };

			choose_question(&question, &seed);
			ask_report(question);
			ask_callers(question);
			ask_script(question, SCRIPT_INLINES_ALL);
			ask_script(question, SCRIPT_INLINES_UNWOUND);
			ask_tasks(question);
			ask_text_exports(question);
			ask_pprof(question);
			ask_import(question);
			ask_page(question);
			ask_diff(question);
			ask_terminal(question);
			ask_library(question, recording);
		}
		perfline_recording_destroy(recording);
	}
}
