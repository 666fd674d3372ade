#include "cli/picture.h"

#include <strings.h>
#include <sys/stat.h>

#include "cli/console.h"

struct error *picture_check_path(const char *path, const char *input)
{
	struct stat a, b;

	if (!input || stat(path, &a) || stat(input, &b) || !S_ISREG(a.st_mode))
		return NULL;
	if (a.st_dev != b.st_dev || a.st_ino != b.st_ino)
		return NULL;
	return error_with_remedy(error_new(ERROR_ARGUMENT, "%s is the file to be read", path),
				 "Give -o another name, such as flamegraph.html.");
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
	bool still = !strcasecmp(strrchr(path, '.') ?: "", ".svg");

	TRY(console_write_file(path, still ? write_svg : write_html, options));
	if (strcmp(path, "-") != 0)
		console_notice(NULL, "wrote %s; open it in a browser", path);
	return NULL;
}
