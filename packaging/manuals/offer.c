#include "manuals.h"

static enum offer_value value_of(const struct flag *flag)
{
	if (!flag->value)
		return VALUE_NONE;
	if (flag->choices)
		return VALUE_CHOICE;
	if (flag->type == FLAG_PATH || strstr(flag->value, "FILE") || strstr(flag->value, "DIR") ||
	    strstr(flag->value, "FOLDER"))
		return VALUE_FILE;
	return VALUE_ANY;
}

/* Any switch can be negated, but that only matters where its help says so. */
static bool is_negatable(const struct flag *flag)
{
	const char *negation = strstr(flag->help, "--no-");

	if (!flag->name)
		return false;
	if (flag->type == FLAG_SWITCH && negation)
		return !strncmp(negation + strlen("--no-"), flag->name, strlen(flag->name));
	return flag->type == FLAG_TRISTATE;
}

bool offer_for_flag(const struct command *command, const struct flag *flag, struct offer *offer)
{
	if (!help_shows_flag(command, flag))
		return false;
	*offer = (struct offer){
		.name = flag->name,
		.negatable = is_negatable(flag),
		.joined = flag->value && flag->fallback && command->operands == OPERANDS_COMMAND,
		.value = value_of(flag),
	};
	if (flag->letter && flag_by_letter(command, flag->letter) == flag)
		offer->letter = flag->letter;
	return true;
}

void offer_choices(struct output *output, const struct flag *flag)
{
	const char *gap = "";

	for (const char *const *choice = flag->choices; *choice; choice++) {
		if (!**choice)
			continue;
		output_printf(output, "%s%s", gap, *choice);
		gap = " ";
	}
}

void offer_command_names(struct output *output)
{
	commands_for_each(command) {
		output_printf(output, "%s%s", command == commands ? "" : " ", (*command)->name);
	}
}

void offer_quoted(struct output *output, const char *text, const char *special)
{
	for (; *text; text++) {
		if (*text == '\'')
			output_string(output, "'\\''");
		else if (strchr(special, *text))
			output_printf(output, "\\%c", *text);
		else
			output_char(output, *text);
	}
}

enum offer_operand offer_for_operands(const struct command *command)
{
	if (command->operands == OPERANDS_COMMAND)
		return OPERAND_PROGRAM;
	if (command == command_by_name("help"))
		return OPERAND_COMMAND_NAME;
	return command->operands == OPERANDS_ANYWHERE ? OPERAND_FILE : OPERAND_NONE;
}
