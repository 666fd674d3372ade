#include "manuals.h"

static const char *const operand_specs[] = {
	[OPERAND_NONE] = "",
	[OPERAND_FILE] = " '*:file:_files'",
	[OPERAND_PROGRAM] = " '(-)1:program:_command_names -e' '*::argument:_normal'",
	[OPERAND_COMMAND_NAME] = " '1:command:{_describe command subcommands}'",
};

/* What follows a flag's spelling in its spec: its help, and how to complete its value. */
static void finish_spec(struct output *output, const struct flag *flag, const struct offer *offer)
{
	output_char(output, '[');
	offer_quoted(output, flag->help, "\\[]:");
	output_char(output, ']');
	if (offer->value != VALUE_NONE) {
		output_string(output, flag->fallback ? "::" : ":");
		offer_quoted(output, flag->value, "\\:");
		output_string(output, offer->value == VALUE_FILE ? ":_files" : ":");
	}
	if (offer->value == VALUE_CHOICE) {
		output_char(output, '(');
		offer_choices(output, flag);
		output_char(output, ')');
	}
	output_char(output, '\'');
}

static void write_flag(struct output *output, const struct flag *flag, const struct offer *offer)
{
	const char *repeats = flag->type == FLAG_LIST || flag->type == FLAG_CUSTOM ? "*" : "";
	bool has_value = offer->value != VALUE_NONE;

	if (offer->letter) {
		output_printf(output, " \\\n    '%s-%c", repeats, offer->letter);
		if (has_value)
			output_char(output, offer->joined ? '-' : '+');
		finish_spec(output, flag, offer);
	}
	if (offer->name) {
		output_printf(output, " \\\n    '%s--%s", repeats, offer->name);
		if (has_value)
			output_string(output, offer->joined ? "=-" : "=");
		finish_spec(output, flag, offer);
	}
	if (offer->negatable)
		output_printf(output, " \\\n    '--no-%s[the opposite of --%s]'", offer->name,
			      offer->name);
}

static void write_command(struct output *output, const struct command *command)
{
	struct offer offer;

	output_printf(output, "%s)\n  _arguments -s -S '--help[show the flags]'", command->name);
	command_for_each_flag(group, flag, command)
		if (offer_for_flag(command, flag, &offer))
			write_flag(output, flag, &offer);
	output_printf(output, "%s ;;\n", operand_specs[offer_for_operands(command)]);
}

void zsh_completion(struct output *output)
{
	output_string(output, "#compdef perfline\n# Written from perfline's tables of flags.\n\n"
			      "local -a subcommands=(\n");
	commands_for_each(command) {
		output_printf(output, "  '%s:", (*command)->name);
		offer_quoted(output, (*command)->summary, "\\");
		output_string(output, "'\n");
	}
	output_string(output, ")\n\nif ((CURRENT == 2)); then\n"
			      "  _describe command subcommands || compadd -- --help --version\n"
			      "  return\nfi\nshift words\n((CURRENT--))\n\ncase $words[1] in\n");
	commands_for_each(command) {
		write_command(output, *command);
	}
	output_string(output, "esac\n");
}
