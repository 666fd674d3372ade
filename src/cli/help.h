/* The texts of --help, from the commands' tables. */
#pragma once

#include "base/output.h"
#include "cli/command.h"

void help_overview(struct output *output);
void help_for_command(struct output *output, const struct command *command);

/* Whether the flag belongs in the manual: it is ours, no alias, and not hidden by an equal one. */
bool help_shows_flag(const struct command *command, const struct flag *flag);
/* "-F, --freq HZ" */
void help_flag_synopsis(struct output *output, const struct command *command,
			const struct flag *flag);
