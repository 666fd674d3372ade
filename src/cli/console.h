/* The user's side of a command: standard output, notices and progress. */
#pragma once

#include "base/notices.h"
#include "base/output.h"
#include "base/progress.h"

/* Standard output. main() flushes it, and ends quietly if it is a closed pipe. */
struct output *console_output(void);
/* The same, through $PAGER (or less) if it is a terminal. Call it once the text is ready. */
struct output *console_paged_output(void);
/* From now on, that is plain standard output. */
void console_forgo_pager(void);
/* Flushes standard output, and waits for the pager. */
MUST_USE struct error *console_finish(void);

bool console_is_terminal(void);
/* Whether standard output is a terminal that wants colour. */
bool console_has_colour(void);
/* The width of the terminal on standard output, or 0 if it is none. */
unsigned console_columns(void);

/* These write "perfline: MESSAGE" and the remedy to standard error, escaped. */
PRINTF(2, 3) void console_notice(const char *remedy, const char *format, ...);
void console_notices(const struct notices *notices);
void console_error(const struct error *error);

/* Shows long work on standard error, if that is a terminal. */
struct progress console_progress(void);

/* Calls `write` with an output to `path`, or to standard output for "-" or NULL. A regular file is
 * replaced only once all of it has been written. */
MUST_USE struct error *console_write_file(const char *path,
					  struct error *(*write)(void *context, struct output *),
					  void *context);
