/* Manual pages and shell completions, written from the commands' tables. */
#pragma once

#include "cli/flags.h"
#include "cli/help.h"

#define commands_for_each(each) for (const struct command *const *each = commands; *each; each++)

void man_overview(struct output *output);
void man_for_command(struct output *output, const struct command *command);
void bash_completion(struct output *output);
void zsh_completion(struct output *output);
void fish_completion(struct output *output);

enum offer_value {
	VALUE_NONE,
	VALUE_ANY, /* nothing can be suggested */
	VALUE_FILE,
	VALUE_CHOICE,
};

/* What a shell is told of one flag. */
struct offer {
	const char *name; /* may be NULL */
	char letter; /* may be 0 */
	bool negatable; /* --no-NAME is worth offering */
	bool joined; /* the value may be left out, so the next word is not taken for it */
	enum offer_value value;
};

/* False for a flag that --help leaves out. */
bool offer_for_flag(const struct command *command, const struct flag *flag, struct offer *offer);
/* With a space between each two. */
void offer_choices(struct output *output, const struct flag *flag);
void offer_command_names(struct output *output);
/* Text within single quotes, with a backslash before each character that is in `special`. */
void offer_quoted(struct output *output, const char *text, const char *special);

enum offer_operand {
	OPERAND_NONE,
	OPERAND_FILE,
	OPERAND_PROGRAM, /* and its arguments */
	OPERAND_COMMAND_NAME,
};

enum offer_operand offer_for_operands(const struct command *command);
