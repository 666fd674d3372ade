/* Writes a flame graph to the file that the user named. */
#pragma once

#include "cli/input.h"
#include "view/page/page.h"

/* Refuses a `path` that is the file `input` (which may be NULL) or any recording, or whose ending
 * promises another format. */
MUST_USE struct error *picture_check_path(const char *path, const char *input);
/* It is, unless it ends in .svg. */
bool picture_is_page(const char *path);
/* A page or a still picture. "-" is standard output. */
MUST_USE struct error *picture_write(const char *path, struct page_options *options);

/* Adds the flags of a reader that are set, but for its file and its threads. The command points
 * into both settings. */
MUST_USE struct error *picture_command_add(struct page_command *command,
					   const struct input_settings *input,
					   const struct filter *filter);
void picture_command_deinit(struct page_command *command);
