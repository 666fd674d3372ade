#include "cli/command.h"

#include "base/spelling.h"
#include "cli/personality.h"

/* The build lists the files of commands/ there, as COMMAND(name). */
#include "command_table.h"

#define COMMAND(name) extern const struct command name##_command;
COMMAND_TABLE
#undef COMMAND

#define COMMAND(name) &name##_command,
const struct command *const commands[] = { COMMAND_TABLE NULL };

const struct command *command_by_name(const char *name)
{
	if (our_personality->diff && !strcmp(our_personality->diff->name, name))
		return our_personality->diff;
	for (const struct command *const *command = commands; *command; command++)
		if (!strcmp((*command)->name, name))
			return *command;
	return NULL;
}

static const struct {
	const char *name;
	const char *instead;
} perf_commands[] = {
	{ "archive", "A recording of ours holds its own names: send the file alone." },
	{ "buildid-cache", "A recording of ours holds its own names, and needs no cache." },
	{ "data", "`perfline export` writes other formats." },
	{ "probe", "`perfline record --calls FUNCTION` probes functions." },
	{ "sched", "`perfline record --off-cpu` shows where threads wait." },
	{ "timechart", "The page of `perfline flamegraph` has a timeline of tasks." },
	{ "bench", NULL },
	{ "c2c", NULL },
	{ "config", NULL },
	{ "daemon", NULL },
	{ "ftrace", NULL },
	{ "iostat", NULL },
	{ "kallsyms", NULL },
	{ "kmem", NULL },
	{ "kvm", NULL },
	{ "kwork", NULL },
	{ "lock", NULL },
	{ "mem", NULL },
	{ "test", NULL },
	{ "trace", NULL },
};

struct error *command_unknown(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(perf_commands); i++) {
		if (strcmp(perf_commands[i].name, name) != 0)
			continue;
		struct error *error =
			error_new(ERROR_UNSUPPORTED, "perfline does not have perf's `%s`", name);
		const char *remedy = perf_commands[i].instead ?: our_personality->where_perf_is;

		if (remedy)
			return error_with_remedy(error, "%s", remedy);
		return error_with_remedy(error, "Use `perf %s` for that.", name);
	}

	struct error *error = error_new(ERROR_ARGUMENT, "unknown command \"%s\"", name);
	struct spelling spelling = { .typed = name };

	for (const struct command *const *command = commands; *command; command++)
		spelling_offer(&spelling, (*command)->name);
	if (spelling.best)
		return error_with_remedy(error, "Did you mean `perfline %s`?", spelling.best);
	return error_with_remedy(error, "`perfline --help` lists the commands.");
}
