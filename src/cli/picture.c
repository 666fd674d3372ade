#include "cli/picture.h"

#include <strings.h>

#include "analysis/file/load.h"
#include "base/file.h"
#include "cli/console.h"
#include "cli/flags.h"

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

bool picture_is_page(const char *path)
{
	return !has_ending(path, ".svg");
}

struct error *picture_write(const char *path, struct page_options *options)
{
	TRY(console_write_file(path, picture_is_page(path) ? write_html : write_svg, options));
	if (strcmp(path, "-") != 0)
		console_notice(NULL, "wrote %s; open it in a browser", path);
	return NULL;
}

static struct error *add_set_flags(struct page_command *command, const struct flag *flags,
				   const void *settings)
{
	for (const struct flag *flag = flags; !flag_ends_table(flag); flag++) {
		const void *field = (const char *)settings + flag->offset;
		struct page_flag set = { flag->name };

		if (flag->type == FLAG_TEXT || flag->type == FLAG_PATH)
			set.value = *(const char *const *)field;
		else if (flag->type == FLAG_CHOICE && *(const int *)field)
			set.value = flag->choices[*(const int *)field];
		if (set.value || (flag->type == FLAG_SWITCH && *(const bool *)field))
			TRY_ALLOC(vector_push(&command->flags, set));
	}
	return NULL;
}

struct error *picture_command_add(struct page_command *command, const struct input_settings *input,
				  const struct filter *filter)
{
	if (input->demangle == TRISTATE_NO)
		TRY_ALLOC(vector_push(&command->flags, (struct page_flag){ "no-demangle" }));
	TRY(add_set_flags(command, symbol_flags, input));
	return add_set_flags(command, filter_flags, filter);
}

void picture_command_deinit(struct page_command *command)
{
	vector_deinit(&command->flags);
	vector_deinit(&command->times);
}
