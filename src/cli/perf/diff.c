#include "cli/perf/diff.h"

#include "base/text.h"
#include "cli/console.h"
#include "cli/input.h"
#include "view/diff/perf_diff.h"

struct perf_diff_settings {
	struct perf_diff_options options;
	struct input_settings input;
	struct filter filter;
};

static struct error *parse_weights(const char *text, struct perf_diff_options *options)
{
	AUTO_FREE char *copy = strdup(text);
	char *second = copy;

	TRY_ALLOC(copy);
	const char *first = strsep(&second, ",");

	if (!second || !text_to_number(first, &options->baseline_factor) ||
	    !text_to_number(second, &options->other_factor))
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "\"%s\" is not two whole numbers", text),
			"Write the weights as in wdiff:1,2.");
	options->compute = PERF_DIFF_WEIGHTED;
	return NULL;
}

static struct error *parse_compute(void *field, const char *value)
{
	static const char *const names[] = {
		[PERF_DIFF_DELTA_ABS] = "delta-abs",
		[PERF_DIFF_DELTA] = "delta",
		[PERF_DIFF_RATIO] = "ratio",
	};
	struct perf_diff_options *options = field;

	if (text_starts_with(value, "wdiff:"))
		return parse_weights(strchr(value, ':') + 1, options);
	for (options->compute = 0; options->compute < ARRAY_SIZE(names); options->compute++)
		if (!strcmp(value, names[options->compute]))
			return NULL;
	return error_with_remedy(error_new(ERROR_ARGUMENT, "cannot compute \"%s\"", value),
				 "Choose delta-abs, delta, ratio or wdiff:W1,W2.");
}

static struct error *parse_keys(void *field, const char *value)
{
	struct sort_keys *keys = field;

	TRY(sort_keys_parse(keys, value));
	for (size_t i = 0; i < keys->count; i++)
		if (key_is_measure(keys->items[i]) ||
		    key_kinds[keys->items[i]].source == KEY_OF_BRANCH)
			return error_with_remedy(error_new(ERROR_ARGUMENT, "cannot compare by %s",
							   key_kinds[keys->items[i]].name),
						 "Choose among comm, dso, symbol and srcline.");
	return NULL;
}

#define AT(field) offsetof(struct perf_diff_settings, field)

static const struct flag perf_diff_flags[] = {
	{ "compute", 'c', FLAG_CUSTOM, AT(options), "HOW",
	  "delta-abs (the default), delta, ratio or wdiff:W1,W2", .parse = parse_compute },
	{ "sort", 's', FLAG_CUSTOM, AT(options.keys), "KEYS",
	  "match rows by these keys (default: dso,symbol)", .parse = parse_keys },
	{ "order", 'o', FLAG_NUMBER, AT(options.order), "N",
	  "order by the column of this file (default: 1); 0 is the baseline" },
	{ "baseline-only", 'b', FLAG_SWITCH, AT(options.baseline_only), NULL,
	  "only the rows that the baseline and another file have" },
	{ "period", 'p', FLAG_SWITCH, AT(options.periods), NULL, "also show the sums of periods" },
	{ "field-separator", 't', FLAG_TEXT, AT(options.separator), "TEXT",
	  "put this between the columns" },
	{ "quiet", 'q', FLAG_SWITCH, AT(options.quiet), NULL, "print the rows alone" },
	{ NULL, 'C', FLAG_TEXT, AT(filter.comms), "NAMES", "the same as --comms" },
	REFUSED("formula", 'F', NULL),
	REFUSED("percentage", 0, NULL),
	REFUSED("stream", 0, NULL),
	REFUSED("dump-raw-trace", 'D', NULL),
	REFUSED("modules", 'm', NULL),
	REFUSED("cycles-hist", 0, NULL),
	{ 0 },
};

static void set_defaults(void *untyped)
{
	struct perf_diff_settings *settings = untyped;

	settings->options.keys = (struct sort_keys){ { SORT_DSO, SORT_SYMBOL }, 2 };
	settings->options.order = 1;
}

struct diff_inputs {
	struct input inputs[PERF_DIFF_FILES_MAX];
	struct perf_diff_file files[PERF_DIFF_FILES_MAX];
	size_t count;
};

static void diff_inputs_deinit(struct diff_inputs *all)
{
	for (size_t i = 0; i < all->count; i++)
		input_deinit(&all->inputs[i]);
}

static struct error *add_input(const struct perf_diff_settings *settings, const char *path,
			       struct diff_inputs *all)
{
	struct aggregate_options needs = perf_diff_needs(&settings->options, &settings->filter);
	struct input_settings source = settings->input;
	size_t index = all->count++;

	source.path = path;
	TRY(input_init(&all->inputs[index], &source, &needs));
	all->files[index] = (struct perf_diff_file){ path, all->inputs[index].profile };
	return NULL;
}

static struct error *run_perf_diff(struct invocation *invocation)
{
	const struct perf_diff_settings *settings = invocation->settings;
	CLEANUP(diff_inputs_deinit) struct diff_inputs all = { 0 };

	if (invocation->operand_count > PERF_DIFF_FILES_MAX)
		return error_new(ERROR_LIMIT, "at most %d files can be compared",
				 PERF_DIFF_FILES_MAX);
	if (settings->options.order >= MAX(invocation->operand_count, 2))
		return error_with_remedy(error_new(ERROR_ARGUMENT, "--order names no file"),
					 "The baseline is 0, and the next file 1.");
	if (invocation->operand_count < 2)
		TRY(add_input(settings, "perf.data.old", &all));
	if (!invocation->operand_count)
		TRY(add_input(settings, "perf.data", &all));
	for (size_t i = 0; i < invocation->operand_count; i++)
		TRY(add_input(settings, invocation->operands[i], &all));
	return perf_diff_print(all.files, all.count, &settings->options, console_paged_output());
}

const struct command perf_diff_command = {
	.name = "diff",
	.summary = "compare each function's share with that in a baseline",
	.usage = "[FLAGS] [BASELINE FILE...]",
	.description = "Prints the table of perf diff. Without files, it compares perf.data.old "
		       "with perf.data.",
	.groups = (const struct flag_group[]){ { NULL, perf_diff_flags },
					       { "Symbols", symbol_flags, AT(input) },
					       { "Filters", filter_flags, AT(filter) },
					       { 0 } },
	.operands = OPERANDS_ANYWHERE,
	.settings_size = sizeof(struct perf_diff_settings),
	.defaults = set_defaults,
	.run = run_perf_diff,
};
