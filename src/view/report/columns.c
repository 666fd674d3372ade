#include "view/report/columns.h"

#include <strings.h>

#include "base/spelling.h"

const struct column_kind column_kinds[COLUMN_COUNT] = {
	[COLUMN_OVERHEAD] = { "overhead", "Overhead", 8 },
	[COLUMN_CHILDREN] = { "overhead_children", "Children", 8 },
	[COLUMN_SAMPLES] = { "sample", "Samples", 12 },
	[COLUMN_PERIOD] = { "period", "Period", 12 },
	/* As in perf, "pid" means the thread. */
	[COLUMN_PID] = { "pid", "    Pid:Command", .key = SORT_THREAD },
	[COLUMN_COMM] = { "comm", "Command", .key = SORT_COMM },
	[COLUMN_DSO] = { "dso", "Shared Object", .key = SORT_DSO },
	[COLUMN_SYMBOL] = { "symbol", "Symbol", .key = SORT_SYMBOL, .ragged = true },
	[COLUMN_CPU] = { "cpu", "CPU", .key = SORT_CPU },
	[COLUMN_SRCLINE] = { "srcline", "Source:Line", .key = SORT_SRCLINE, .ragged = true },
	[COLUMN_SRCFILE] = { "srcfile", "Source File", .key = SORT_SRCFILE, .ragged = true },
	[COLUMN_TID] = { "tid", "    Tid:Command", .key = SORT_THREAD },
	[COLUMN_PROCESS] = { "process", "    Pid:Process", .key = SORT_PROCESS },
	[COLUMN_IMAGE] = { "image", "    Pid:Image", .key = SORT_IMAGE },
	[COLUMN_HOST] = { "host", "Host", .key = SORT_HOST },
	[COLUMN_ACTIVITY] = { "activity", "Activity", .key = SORT_ACTIVITY },
	[COLUMN_DSO_FROM] = { "dso_from", "Source Shared Object" },
	[COLUMN_DSO_TO] = { "dso_to", "Target Shared Object" },
	[COLUMN_SYMBOL_FROM] = { "symbol_from", "Source Symbol", .ragged = true },
	[COLUMN_SYMBOL_TO] = { "symbol_to", "Target Symbol", .ragged = true },
	[COLUMN_MISPREDICT] = { "mispredict", "Branch Mispredicted" },
	[COLUMN_ABORT] = { "abort", "Transaction abort" },
	[COLUMN_IN_TX] = { "in_tx", "Branch in transaction" },
	[COLUMN_CYCLES] = { "cycles", "Basic Block Cycles" },
};

bool columns_have(const struct columns *columns, enum column column)
{
	for (size_t i = 0; i < columns->count; i++)
		if (columns->items[i] == column)
			return true;
	return false;
}

void columns_add(struct columns *columns, enum column column)
{
	if (!columns_have(columns, column))
		columns->items[columns->count++] = column;
}

void columns_add_all(struct columns *columns, const struct columns *more)
{
	for (size_t i = 0; i < more->count; i++)
		columns_add(columns, more->items[i]);
}

static struct error *add_by_name(struct columns *columns, const char *name)
{
	CLEANUP(output_deinit) struct output names = OUTPUT_TO_MEMORY;
	struct spelling spelling = { .typed = name };
	struct error *error;

	/* As --group-by calls it. */
	if (!strcasecmp(name, "thread"))
		name = column_kinds[COLUMN_TID].name;
	for (enum column column = 0; column < COLUMN_COUNT; column++) {
		if (strncasecmp(name, column_kinds[column].name, strlen(name)) == 0) {
			columns_add(columns, column);
			return NULL;
		}
		spelling_offer(&spelling, column_kinds[column].name);
		output_printf(&names, "%s%s", column ? ", " : "", column_kinds[column].name);
	}
	TRY_ALLOC(output_text(&names));
	error = error_new(ERROR_ARGUMENT, "perfline has no key \"%s\"", name);
	if (spelling.best)
		return error_with_remedy(error, "Did you mean %s?", spelling.best);
	return error_with_remedy(error, "The keys are %s.", names.bytes);
}

struct error *columns_parse(struct columns *columns, const char *text)
{
	AUTO_FREE char *copy = strdup(text + (*text == '+'));
	char *rest = NULL;

	TRY_ALLOC(copy);
	*columns = (struct columns){ .extends_defaults = *text == '+' };
	for (char *name = strtok_r(copy, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest))
		TRY(add_by_name(columns, name));
	return columns->count ? NULL : error_new(ERROR_ARGUMENT, "the list of keys is empty");
}
