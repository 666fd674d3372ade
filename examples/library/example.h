/* What the examples do with an error and with a notice. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <stdio.h>
#include <stdlib.h>

#include <perfline/perfline.h>

/* Names and paths are raw bytes, which must not reach a terminal as commands. */
static inline void print_text(FILE *file, const char *text)
{
	for (; *text; text++)
		fputc((unsigned char)*text < ' ' || *text == 0x7f ? '?' : *text, file);
}

static inline void tell(const char *message, const char *remedy)
{
	print_text(stderr, message);
	fputs(remedy ? "\n  " : "", stderr);
	print_text(stderr, remedy ? remedy : "");
	fputc('\n', stderr);
}

static inline void check(struct perfline_error *error)
{
	if (!error)
		return;
	tell(perfline_error_message(error), perfline_error_remedy(error));
	perfline_error_destroy(error);
	exit(EXIT_FAILURE);
}

#endif
