#include "manuals.h"

/* Only the second word names the command: "report" may also be an argument. */
static const char preamble[] =
	"# fish completion for perfline, written from its tables of flags.\n\n"
	"function __perfline_in\n"
	"    set -l words (commandline -opc)\n"
	"    test \"$words[2]\" = \"$argv[1]\"\n"
	"end\n\n"
	"function __perfline_program\n"
	"    set -l words (commandline -opc)\n"
	"    test $words[-1] = -- -o (count $words) = 2\n"
	"    and __fish_complete_command\n"
	"end\n\n"
	"complete -c perfline -f -l help -d 'show the flags'\n"
	"complete -c perfline -f\n"
	"complete -c perfline -n __perfline_in -l version -d 'show the version'\n";

static void begin(struct output *output, const struct command *command)
{
	output_printf(output, "complete -c perfline -n '__perfline_in %s'", command->name);
}

static void finish(struct output *output, const char *description)
{
	output_string(output, " -d '");
	offer_quoted(output, description, "\\");
	output_string(output, "'\n");
}

static void write_flag(struct output *output, const struct command *command,
		       const struct flag *flag, const struct offer *offer)
{
	begin(output, command);
	if (offer->letter)
		output_printf(output, " -s %c", offer->letter);
	if (offer->name)
		output_printf(output, " -l %s", offer->name);
	if (offer->value != VALUE_NONE)
		output_printf(output, "%s %s", offer->joined ? "" : " -r",
			      offer->value == VALUE_FILE ? "-F" : "-f");
	if (offer->value == VALUE_CHOICE) {
		output_string(output, " -a '");
		offer_choices(output, flag);
		output_char(output, '\'');
	}
	finish(output, flag->help);
	if (offer->negatable) {
		begin(output, command);
		output_printf(output, " -l no-%s -d 'the opposite of --%s'\n", offer->name,
			      offer->name);
	}
}

static void write_command(struct output *output, const struct command *command)
{
	enum offer_operand operand = offer_for_operands(command);
	struct offer offer;

	output_printf(output, "\ncomplete -c perfline -n __perfline_in -a %s", command->name);
	finish(output, command->summary);
	command_for_each_flag(group, flag, command)
		if (offer_for_flag(command, flag, &offer))
			write_flag(output, command, flag, &offer);
	if (operand == OPERAND_NONE)
		return;
	begin(output, command);
	if (operand == OPERAND_COMMAND_NAME) {
		output_string(output, " -a '");
		offer_command_names(output);
		output_string(output, "'\n");
	} else {
		output_string(output, operand == OPERAND_FILE ? " -F\n"
							      : " -F -a '(__perfline_program)'\n");
	}
}

void fish_completion(struct output *output)
{
	output_string(output, preamble);
	commands_for_each(command) {
		write_command(output, *command);
	}
}
