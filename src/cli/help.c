#include "cli/help.h"

#include "cli/flags.h"

enum {
	PAGE_WIDTH = 80,
	HELP_COLUMN = 28
};

/* Writes words from `column` on, and goes on at `indent` on further lines. Keeps newlines. */
static void wrap(struct output *output, const char *text, size_t column, size_t indent)
{
	while (*text) {
		size_t gap = strspn(text, " ");
		size_t length = strcspn(text + gap, " \n");

		if (column > indent && length && column + gap + length > PAGE_WIDTH) {
			output_char(output, '\n');
			output_repeat(output, ' ', indent);
			column = indent;
			text += gap;
			gap = 0;
		}
		output_bytes(output, text, gap + length);
		column += gap + length;
		text += gap + length;
		if (*text == '\n') {
			output_char(output, *text++);
			column = 0;
		}
	}
	output_char(output, '\n');
}

void help_overview(struct output *output)
{
	output_string(output, "usage: perfline COMMAND [FLAG...]\n\n"
			      "A sampling profiler for Linux. To start:\n"
			      "  perfline record -- ./program      record it to perf.data\n"
			      "  perfline report                   see what is hot\n"
			      "  perfline flamegraph -- ./program  record and draw in one step\n\n"
			      "Commands:\n");
	for (const struct command *const *command = commands; *command; command++) {
		output_printf(output, "  %-14s", (*command)->name);
		wrap(output, (*command)->summary, 16, 16);
	}
	output_string(output, "\n`perfline COMMAND --help` shows a command's flags.\n");
}

static bool owns_name(const struct command *command, const struct flag *flag)
{
	return flag->name && flag_by_name(command, flag->name) == flag;
}

static bool owns_letter(const struct command *command, const struct flag *flag)
{
	return flag->letter && flag_by_letter(command, flag->letter) == flag;
}

bool help_shows_flag(const struct command *command, const struct flag *flag)
{
	if (!flag->help || flag->type == FLAG_REFUSED || flag->type == FLAG_HARMLESS)
		return false;
	return owns_name(command, flag) || owns_letter(command, flag);
}

void help_flag_synopsis(struct output *output, const struct command *command,
			const struct flag *flag)
{
	if (owns_letter(command, flag))
		output_printf(output, "-%c%s", flag->letter, owns_name(command, flag) ? ", " : "");
	if (owns_name(command, flag))
		output_printf(output, "--%s%s", flag->type == FLAG_TRISTATE ? "[no-]" : "",
			      flag->name);
	if (flag->value)
		output_printf(output, flag->fallback ? " [%s]" : " %s", flag->value);
}

static void print_flag(struct output *output, const struct command *command,
		       const struct flag *flag)
{
	CLEANUP(output_deinit) struct output synopsis = OUTPUT_TO_MEMORY;

	output_string(&synopsis, "  ");
	help_flag_synopsis(&synopsis, command, flag);
	output_bytes(output, synopsis.bytes, synopsis.size);
	if (synopsis.size + 2 > HELP_COLUMN) {
		output_char(output, '\n');
		synopsis.size = 0;
	}
	output_repeat(output, ' ', HELP_COLUMN - synopsis.size);
	wrap(output, flag->help, HELP_COLUMN, HELP_COLUMN);
}

void help_for_command(struct output *output, const struct command *command)
{
	const char *shown_title = NULL;

	output_printf(output, "usage: perfline %s %s\n\n", command->name, command->usage);
	wrap(output, command->description ? command->description : command->summary, 0, 0);
	command_for_each_flag(group, flag, command) {
		const char *title = group->title ? group->title : "Flags";

		if (!help_shows_flag(command, flag))
			continue;
		if (!shown_title || strcmp(shown_title, title) != 0)
			output_printf(output, "\n%s:\n", title);
		shown_title = title;
		print_flag(output, command, flag);
	}
	if (command->examples)
		output_string(output, "\nExamples:\n");
	for (const char *const *example = command->examples; example && *example; example++)
		output_printf(output, "  %s\n", *example);
}
