#include "cli/piece_flags.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "base/text.h"
#include "cli/console.h"

/* "500M", "1.5GB" or "2GiB". All count in powers of 1,024. */
static bool parse_size(const char *text, uint64_t *size)
{
	static const char units[] = "BKMGT";
	size_t digits = strspn(text, "0123456789.");
	const char *unit = text + digits + strspn(text + digits, " ");
	const char *found = *unit ? strchr(units, toupper((uint8_t)*unit)) : NULL;
	char number[32];

	if (!found || digits >= sizeof(number) ||
	    (unit[1] && strcasecmp(unit + 1, "B") != 0 && strcasecmp(unit + 1, "iB") != 0))
		return false;
	snprintf(number, sizeof(number), "%.*s", (int)digits, text);
	/* That reads a decimal number of any unit. This one is a thousand times too small. */
	if (!text_to_duration(number, 1000, size) ||
	    __builtin_mul_overflow(*size, UINT64_C(1) << (10 * (found - units)), size))
		return false;
	*size /= 1000;
	return true;
}

/* As in perf, 10m is ten minutes and 10M ten mebibytes. A bare number could be either. */
static bool parse_limit(const char *text, uint64_t *size, uint64_t *time)
{
	uint64_t value;

	if (text_to_duration(text, 0, &value))
		return (*time = value);
	return parse_size(text, &value) && (*size = value);
}

static struct error *parse_keep(void *field, const char *value)
{
	struct piece_options *options = field;

	if (parse_limit(value, &options->keep_size, &options->keep_time))
		return NULL;
	return error_with_remedy(
		error_new(ERROR_ARGUMENT, "\"%s\" is neither a size nor a time to keep", value),
		"Give a size such as 500M or 2G, or a time such as 30m, 24h or 7d.");
}

static struct error *parse_switch(void *field, const char *value)
{
	struct piece_options *options = field;
	AUTO_FREE char *copy = strdup(value);

	TRY_ALLOC(copy);
	options->switches = true;
	for (char *rest = copy; rest;) {
		const char *item = strsep(&rest, ",");

		if (strcmp(item, "signal") != 0 &&
		    !parse_limit(item, &options->switch_size, &options->switch_time))
			return error_with_remedy(
				error_new(ERROR_ARGUMENT, "\"%s\" says nothing of when to switch",
					  value),
				"Give a time such as 30s or 5m, a size such as 100M, or \"signal\".");
	}
	return NULL;
}

const struct flag piece_flags[] = {
	{ "keep", 0, FLAG_CUSTOM, 0, "SIZE|TIME",
	  "write pieces to the folder that -o names, and keep the newest SIZE or TIME of them; give "
	  "it twice for both",
	  .parse = parse_keep },
	{ "switch-output", 0, FLAG_CUSTOM, 0, "WHEN",
	  "start a new piece after a TIME or a SIZE, or only on SIGUSR2 (\"signal\", the default); "
	  "without --keep, they are FILE.TIMESTAMP",
	  .fallback = "signal", .parse = parse_switch },
	{ "switch-max-files", 0, FLAG_NUMBER, offsetof(struct piece_options, max_files), "N",
	  "keep only the newest N of those files" },
	{ "on-piece", 0, FLAG_TEXT, offsetof(struct piece_options, command), "COMMAND",
	  "run this shell command for each closed piece, with its path as \"$1\"" },
	{ 0 },
};

struct error *piece_options_check_command(const struct piece_options *options,
					  const struct invocation *invocation)
{
	const char *first = invocation->after_dashes ? NULL : invocation->operands[0];
	uint64_t size, time;

	if (!options->switches || !first ||
	    (strcmp(first, "signal") != 0 && !parse_limit(first, &size, &time)))
		return NULL;
	return error_with_remedy(
		error_new(ERROR_ARGUMENT, "\"%s\" stands where the command belongs", first),
		"Write --switch-output=%s. For a program of that name, put -- before it.", first);
}

static void show_warning(const char *message, const char *remedy)
{
	console_notice(remedy, "%s", message);
}

static void show_file(const char *path)
{
	console_notice(NULL, "wrote %s", path);
}

void piece_options_use_console(struct piece_options *options, bool quiet)
{
	options->warn = show_warning;
	options->closed = quiet || pieces_are_kept(options) ? NULL : show_file;
}
