#include "cli/picture.h"

#include <strings.h>

#include "analysis/file/load.h"
#include "base/file.h"
#include "cli/console.h"

static bool has_ending(const char *path, const char *ending)
{
	return !strcasecmp(strrchr(path, '.') ?: "", ending);
}

/* A page under such a name would open in nothing. */
static struct error *check_ending(const char *path)
{
	static const char *const others[] = { ".png", ".jpg",	 ".jpeg",  ".gif", ".pdf", ".json",
					      ".csv", ".folded", ".pprof", ".pb",  ".gz" };

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (has_ending(path, others[i]))
			return error_with_remedy(
				error_new(ERROR_ARGUMENT, "a flame graph cannot be written as %s",
					  others[i]),
				"End the name in .html or .svg. `perfline export` writes for "
				"other tools.");
	return NULL;
}

struct error *picture_check_path(const char *path, const char *input)
{
	struct stat status;

	if (input && !stat(input, &status) && S_ISREG(status.st_mode) && file_is_at(&status, path))
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "%s is the file to be read", path),
			"Give -o another name, such as flamegraph.html.");
	TRY(load_refuse_overwriting(path));
	return check_ending(path);
}

static struct error *write_html(void *options, struct output *output)
{
	return page_write_html(options, output);
}

static struct error *write_svg(void *options, struct output *output)
{
	return page_write_svg(options, output);
}

struct error *picture_write(const char *path, struct page_options *options)
{
	TRY(console_write_file(path, has_ending(path, ".svg") ? write_svg : write_html, options));
	if (strcmp(path, "-") != 0)
		console_notice(NULL, "wrote %s; open it in a browser", path);
	return NULL;
}
