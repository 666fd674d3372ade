#include "cli/console.h"
#include "cli/input.h"
#include "cli/personality.h"
#include "profile/namesakes.h"
#include "tui/tui.h"
#include "view/annotate/listing.h"

enum {
	DEFAULT_FUNCTIONS = 3,
	NOTICES_OF_A_KIND = 3,
};

#define NO_LIMIT_GIVEN UINT64_MAX

struct annotate_settings {
	struct input_settings input;
	struct filter filter;
	struct annotate_options options;
	struct words source_paths;
	const char *symbol;
	uint64_t limit;
	double min_percent;
	bool source;
	bool stdio;
	bool json;
	bool counts; /* our own layout always has them */
};

#define AT(field) offsetof(struct annotate_settings, field)

static const struct flag annotate_flags[] = {
	{ "symbol", 's', FLAG_TEXT, AT(symbol), "SYMBOL", "the function, in place of the operand" },
	{ "top", 0, FLAG_NUMBER, AT(limit), "N",
	  "print the N hottest functions, or 0 for all (default: 3)" },
	{ "percent-limit", 0, FLAG_REAL, AT(min_percent), "PERCENT",
	  "print the functions with at least this share" },
	{ "stdio", 0, FLAG_SWITCH, AT(stdio), NULL, "print text, even on a terminal" },
	WHOLE_NAMES_FLAG(AT(options.whole_names)),
	{ "json", 0, FLAG_SWITCH, AT(json), NULL, "print JSON" },
	{ "source", 0, FLAG_SWITCH, AT(source), NULL,
	  "show source lines and inlined calls (the default)" },
	{ "source-path", 0, FLAG_LIST, AT(source_paths), "DIR",
	  "look for sources in DIR, or with OLD=NEW in NEW for those that were in OLD" },
	{ "asm-raw", 0, FLAG_SWITCH, AT(options.raw_bytes), NULL,
	  "show the bytes of each instruction" },

	{ "stdio2", 0, FLAG_SWITCH, AT(stdio) },
	{ "tui", 0, FLAG_HARMLESS },
	{ "show-nr-samples", 'n', FLAG_SWITCH, AT(counts) },
	{ "print-line", 'l', FLAG_HARMLESS },
	{ "skip-missing", 0, FLAG_HARMLESS },
	{ "ignore-vmlinux", 0, FLAG_HARMLESS },
	{ "prefix", 0, FLAG_REFUSED, .help = "Use --source-path." },
	{ "prefix-strip", 0, FLAG_REFUSED, .help = "Use --source-path." },
	{ "full-paths", 'P', FLAG_REFUSED, .help = "--json has the whole paths." },
	{ "show-total-period", 0, FLAG_REFUSED, .help = "--json has the weights." },
	{ "disassembler-style", 'M', FLAG_REFUSED, .help = "x86 is shown in AT&T's syntax." },
	{ "objdump", 0, FLAG_REFUSED, .help = "Instructions are decoded by Capstone." },
	{ "group", 0, FLAG_REFUSED, .help = "Each event is annotated by itself." },
	{ "percent-type", 0, FLAG_REFUSED },
	{ "dump-raw-trace", 'D', FLAG_REFUSED },
	{ "modules", 'm', FLAG_REFUSED },
	{ "quiet", 'q', FLAG_REFUSED },
	{ "gtk", 0, FLAG_REFUSED },
	{ 0 },
};

static void set_defaults(void *untyped)
{
	struct annotate_settings *settings = untyped;

	settings->limit = NO_LIMIT_GIVEN;
	settings->source = true;
}

/* Sources that have moved did so together, so a few notices with one remedy say it all. */
static struct error *gather_notices(struct notices *notices, const struct notices *more)
{
	vector_for_each(notice, &more->list) {
		size_t alike = 0;

		vector_for_each(known, &notices->list)
			alike += known->remedy && notice->remedy &&
				 !strcmp(known->remedy, notice->remedy);
		if (alike < NOTICES_OF_A_KIND)
			TRY_ALLOC(notices_add(notices, notice->remedy, "%s", notice->message));
	}
	return NULL;
}

static struct error *print_choices(const struct annotate_settings *settings,
				   const struct annotate_choices *choices, struct notices *notices)
{
	struct output *output = settings->json ? console_output() : console_paged_output();
	struct json json = { .output = output };

	if (settings->json) {
		json_begin_object(&json, NULL);
		json_begin_array(&json, "functions");
	}
	vector_for_each(request, choices) {
		CLEANUP(annotation_deinit) struct annotation annotation = { 0 };

		TRY(annotation_init(&annotation, request, &settings->options));
		TRY(gather_notices(notices, &annotation.notices));
		if (settings->json) {
			annotation_to_json(&annotation, &json);
		} else if (our_personality->perf_layouts) {
			TRY(annotation_print_as_perf(&annotation, &settings->options,
						     settings->counts, output));
		} else {
			output_string(output, request == choices->items ? "" : "\n");
			TRY(annotation_print(&annotation, &settings->options, output));
		}
	}
	if (settings->json) {
		json_end_array(&json);
		json_end_document(&json);
	}
	return console_finish();
}

static struct error *print_annotations(const struct annotate_settings *settings)
{
	/* A report says "parse (ast.py)" also where the other "parse" is only a caller. */
	struct aggregate_options needs = { settings->filter,
					   .declarations = settings->symbol != NULL };
	CLEANUP(input_deinit) struct input input = { 0 };
	CLEANUP(notices_deinit) struct notices notices = { 0 };
	AUTO_VECTOR struct annotate_choices choices = { 0 };
	uint64_t limit = settings->limit;

	if (limit == NO_LIMIT_GIVEN)
		limit = settings->symbol || settings->min_percent > 0 ||
					our_personality->perf_layouts
				? 0
				: DEFAULT_FUNCTIONS;
	TRY(input_init(&input, &settings->input, &needs));
	if (!input.analysis)
		return annotate_lacks_recording();
	if (!settings->options.whole_names)
		TRY(profile_shorten_names(input.profile));
	TRY(annotate_choose(input.profile, input.analysis->model.symbols, settings->symbol,
			    (size_t)MIN(limit, UINT32_MAX), settings->min_percent, &choices));
	TRY(print_choices(settings, &choices, &notices));
	TRY_ALLOC(symbols_add_notices(input.analysis->model.symbols, &notices));
	console_notices(&notices);
	return NULL;
}

static struct error *run_annotate(struct invocation *invocation)
{
	struct annotate_settings *settings = invocation->settings;

	if (invocation->operand_count + !!settings->symbol > 1)
		return error_with_remedy(error_new(ERROR_ARGUMENT, "annotate takes one symbol"),
					 "For several, use --symbols A,B with --top 0.");
	settings->symbol = settings->symbol ?: invocation->operands[0];
	settings->options.no_source = !settings->source;
	settings->options.source_paths = settings->source_paths.items;
	settings->options.source_path_count = settings->source_paths.count;
	if (settings->stdio || settings->json || settings->limit != NO_LIMIT_GIVEN ||
	    settings->min_percent > 0 || !tui_is_possible())
		return print_annotations(settings);

	struct analysis_options input = input_options(&settings->input);
	struct aggregate_options wanted = { settings->filter, .stacks = true, .by_function = true };

	return tui_report(&input, &wanted,
			  &(struct tui_options){ DEFAULT_SORT_KEYS, .annotate = settings->options,
						 .annotates = true, .symbol = settings->symbol });
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "show the samples of each line and instruction",
	.usage = "[FLAGS] [SYMBOL]",
	.description = "Shows a function's source lines and instructions with their samples, or "
		       "with no SYMBOL those of the hottest functions. It is interactive on a "
		       "terminal.",
	.examples = (const char *const[]){ "perfline annotate", "perfline annotate --stdio parse",
					   "perfline annotate --source-path /build=. parse",
					   "perfline annotate --json --top 20", NULL },
	.groups = (const struct flag_group[]){ { NULL, annotate_flags },
					       { "Input", input_flags, AT(input) },
					       { "Filters", filter_flags, AT(filter) },
					       { 0 } },
	.operands = OPERANDS_ANYWHERE,
	.settings_size = sizeof(struct annotate_settings),
	.defaults = set_defaults,
	.run = run_annotate,
};
