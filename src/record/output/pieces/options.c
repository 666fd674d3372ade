#include "record/output/pieces/options.h"

#include <sys/stat.h>

#include "record/output/destination.h"

/* Less than this holds hardly one piece, with its tasks and names. */
#define SMALLEST_KEPT_SIZE (64 * KIB)

static struct error *refuse(const char *cause, const char *remedy)
{
	return error_with_remedy(error_new(ERROR_ARGUMENT, "%s", cause), "%s", remedy);
}

struct error *piece_options_check(const struct piece_options *options, const char *path)
{
	struct stat status;

	if (options->command && !pieces_are_wanted(options))
		return refuse("there are no pieces to run a command for",
			      "Give --on-piece with --keep or --switch-output.");
	if (options->command && !options->command[strspn(options->command, " \t\r\n;&")])
		return refuse("the command for pieces is empty",
			      "Give --on-piece a command, or leave it out.");
	if (options->max_files && (pieces_are_kept(options) || !options->switches))
		return refuse("only the files of --switch-output are limited by their number",
			      "Give --switch-max-files with --switch-output, and without --keep.");
	if (!pieces_are_wanted(options))
		return NULL;
	if (!path)
		return refuse("the pieces need a folder", "Name it with -o.");
	if (destination_is_standard_output(path) ||
	    (!pieces_are_kept(options) && !stat(path, &status) && !S_ISREG(status.st_mode)))
		return refuse("only a regular file can be cut into pieces",
			      "Name a file with -o, or a folder with -o and --keep.");
	if (options->keep_size && options->keep_size < SMALLEST_KEPT_SIZE)
		return refuse("that size cannot hold a piece with its names", "Keep 64K or more.");
	return NULL;
}
