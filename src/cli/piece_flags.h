/* The flags of a recording that is made in pieces. */
#pragma once

#include "cli/command.h"
#include "record/output/pieces/options.h"

/* For a struct piece_options. */
extern const struct flag piece_flags[];

/* Makes the recorder show its warnings, and unless `quiet` the files of --switch-output. */
void piece_options_use_console(struct piece_options *options, bool quiet);
