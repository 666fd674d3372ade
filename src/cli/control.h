/* The user's side of --control and -D, for every command that has them. */
#pragma once

#include "format/schema.h"
#include "record/control.h"

/* For a FLAG_CUSTOM that sets a uint64_t: nanoseconds, or CONTROL_UNTIL_ENABLED for "-1". */
MUST_USE struct error *control_parse_delay(void *field, const char *value);

/* Says on standard error what became of a command, in perf's words, which clients wait for. */
void control_tell(const struct schema *events, const struct control_command *command, bool is_done);
