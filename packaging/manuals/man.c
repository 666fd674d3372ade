#include <ctype.h>

#include "manuals.h"

static const struct {
	char character;
	const char *escape;
} escapes[] = {
	{ '\\', "\\e" },  { '-', "\\-" },   { '\'', "\\(aq" }, { '"', "\\(dq" },
	{ '`', "\\(ga" }, { '^', "\\(ha" }, { '~', "\\(ti" },
};

static const struct {
	const char *name;
	const char *meaning;
} environment[] = {
	{ "DEBUGINFOD_URLS", "Servers to ask for programs and debug files that are not here." },
	{ "NO_COLOR", "Turns colours off." },
	{ "PAGER", "Shows long output on a terminal." },
	{ "PERF_BUILDID_DIR", "The build-id cache of perf, if it is not ~/.debug." },
	{ "TMPDIR", "The folder for scratch files." },
};

static void write_escaped(struct output *output, const char *text, size_t length)
{
	for (size_t at = 0; at < length; at++) {
		const char *escape = NULL;

		for (size_t i = 0; i < ARRAY_SIZE(escapes); i++)
			if (escapes[i].character == text[at])
				escape = escapes[i].escape;
		if (escape)
			output_string(output, escape);
		else
			output_char(output, text[at]);
	}
}

/* A line of the help is a line of the page, and a blank one starts a paragraph. */
static void write_text(struct output *output, const char *text)
{
	while (*text) {
		size_t length = strcspn(text, "\n");

		if (*text == '.')
			output_string(output, "\\&");
		write_escaped(output, text, length);
		output_char(output, '\n');
		text += length;
		size_t breaks = strspn(text, "\n");

		text += breaks;
		if (*text && (breaks > 1 || *text != ' '))
			output_string(output, breaks > 1 ? ".PP\n" : ".br\n");
	}
}

/* Flags and paths are spoilt by hyphenation. */
static void write_title(struct output *output, const char *name)
{
	output_string(output, name ? ".TH PERFLINE\\-" : ".TH PERFLINE");
	for (; name && *name; name++)
		output_char(output, (char)toupper((unsigned char)*name));
	output_string(output, " 1 \"\" \"perfline " PERFLINE_VERSION_TEXT "\" \"User Commands\"\n"
			      ".nh\n.ad l\n.SH NAME\n");
}

static void write_flag(struct output *output, const struct command *command,
		       const struct flag *flag)
{
	CLEANUP(output_deinit) struct output synopsis = OUTPUT_TO_MEMORY;

	help_flag_synopsis(&synopsis, command, flag);
	output_string(output, ".TP\n\\fB");
	write_escaped(output, synopsis.bytes, synopsis.size);
	output_string(output, "\\fR\n");
	write_text(output, flag->help);
	if (flag->type != FLAG_CHOICE)
		return;
	output_string(output, ".br\nvalues: ");
	offer_choices(output, flag);
	output_char(output, '\n');
}

static void write_flags(struct output *output, const struct command *command)
{
	const char *shown_title = NULL;

	command_for_each_flag(group, flag, command) {
		const char *title = group->title ?: "General";

		if (!help_shows_flag(command, flag))
			continue;
		if (!shown_title)
			output_string(output, ".SH OPTIONS\n");
		if (shown_title ? strcmp(shown_title, title) != 0 : group->title != NULL)
			output_printf(output, ".SS %s\n", title);
		shown_title = title;
		write_flag(output, command, flag);
	}
}

void man_for_command(struct output *output, const struct command *command)
{
	write_title(output, command->name);
	output_printf(output, "perfline\\-%s \\- ", command->name);
	write_text(output, command->summary);
	output_printf(output, ".SH SYNOPSIS\n.B perfline %s\n", command->name);
	write_text(output, command->usage);
	output_string(output, ".SH DESCRIPTION\n");
	write_text(output, command->description ?: command->summary);
	write_flags(output, command);
	if (command->examples)
		output_string(output, ".SH EXAMPLES\n");
	for (const char *const *example = command->examples; example && *example; example++) {
		output_string(output, example == command->examples ? "" : ".br\n");
		write_text(output, *example);
	}
	output_string(output, ".SH SEE ALSO\n.BR perfline (1)\n");
}

void man_overview(struct output *output)
{
	write_title(output, NULL);
	output_string(output, "perfline \\- a sampling profiler for Linux\n"
			      ".SH SYNOPSIS\n.B perfline\nCOMMAND [FLAG...]\n.br\n"
			      ".B perfline \\-\\-version\n.SH DESCRIPTION\n");
	write_text(output, "Records where programs spend their time, and reports or draws it. "
			   "It reads and writes perf.data, and takes the flags of perf.\n\n"
			   "A long flag may be cut short while it stays unambiguous. "
			   "A flag of perf's that perfline lacks is refused by name.");
	output_string(output, ".SH COMMANDS\n");
	commands_for_each(command) {
		output_printf(output, ".TP\n.BR perfline\\-%s (1)\n", (*command)->name);
		write_text(output, (*command)->summary);
	}
	output_string(output, ".SH ENVIRONMENT\n");
	for (size_t i = 0; i < ARRAY_SIZE(environment); i++) {
		output_printf(output, ".TP\n.B %s\n", environment[i].name);
		write_text(output, environment[i].meaning);
	}
	output_string(output, ".SH EXAMPLES\n");
	write_text(output, "perfline record -- ./program\nperfline report\n"
			   "perfline flamegraph -- ./program");
	output_string(output, ".SH SEE ALSO\n.BR perfline\\-fleet (1),\n.BR perf (1),\n"
			      ".BR perf_event_open (2)\n");
}
