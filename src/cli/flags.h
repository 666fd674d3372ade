/* Parses a command's words as its tables say, in perf's manner: -ab, -F99, -F 99, --freq=99,
 * --freq 99, --no-NAME, and any unambiguous start of a long name. */
#pragma once

#include "cli/command.h"

/* `words` are those after the command's name, and are reordered. Sets `*wants_help` on --help. */
MUST_USE struct error *flags_parse(const struct command *command, char **words,
				   struct invocation *invocation, bool *wants_help);
/* Frees the lists that parsing put into the settings. */
void flags_release(const struct command *command, void *settings);

static inline bool flag_ends_table(const struct flag *flag)
{
	return !flag->name && !flag->letter;
}

/* `group` and `flag` point at each flag of the command in turn. */
#define command_for_each_flag(group, flag, command)                                              \
	for (const struct flag_group *group = (command)->groups; group && group->flags; group++) \
		for (const struct flag *flag = group->flags; !flag_ends_table(flag); flag++)

/* The flag that the command means by a letter or a whole name, or NULL. */
const struct flag *flag_by_letter(const struct command *command, char letter);
const struct flag *flag_by_name(const struct command *command, const char *name);
