/* `diff` under the name perf, whose flags mean other things than ours. */
#pragma once

#include "cli/command.h"

extern const struct command perf_diff_command;
