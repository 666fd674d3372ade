/* The flags of a recording that is made in pieces. */
#pragma once

#include "cli/command.h"
#include "record/output/pieces/options.h"

/* For a struct piece_options. */
extern const struct flag piece_flags[];

/* The value of --switch-output is optional, so one that follows a space is taken for the command.
 */
MUST_USE struct error *piece_options_check_command(const struct piece_options *options,
						   const struct invocation *invocation);

/* Makes the recorder show its warnings, and unless `quiet` the files of --switch-output. */
void piece_options_use_console(struct piece_options *options, bool quiet);
