#include "profile/sort_keys.h"

#include <strings.h>

#include "base/output.h"
#include "base/spelling.h"

#define AT(field) offsetof(struct profile_label, field)
#define THREAD_FIELDS .text = AT(comm), .number = AT(tid), .identity = AT(task)

const struct key_kind key_kinds[SORT_KEY_COUNT] = {
	[SORT_OVERHEAD] = { "overhead", "Overhead", KEY_MEASURE, .perf_width = 8 },
	[SORT_CHILDREN] = { "overhead_children", "Children", KEY_MEASURE, .perf_width = 8 },
	[SORT_SAMPLES] = { "sample", "Samples", KEY_MEASURE, .perf_width = 12 },
	[SORT_PERIOD] = { "period", "Period", KEY_MEASURE, .perf_width = 12 },

	[SORT_COMM] = { "comm", "Command", KEY_OF_LABEL, 15, .text = AT(comm) },
	[SORT_PID] = { "pid", "Thread", KEY_OF_LABEL, 23, "    Pid:Command", THREAD_FIELDS },
	[SORT_THREAD] = { "tid", "Thread", KEY_OF_LABEL, 23, "    Tid:Command", THREAD_FIELDS },
	[SORT_PROCESS] = { "process", "Process", KEY_OF_LABEL, 23, "    Pid:Process",
			   .text = AT(process_name), .number = AT(pid), .identity = AT(process) },
	[SORT_IMAGE] = { "image", "Image", KEY_OF_LABEL, 23, "    Pid:Image",
			 .text = AT(image_name), .number = AT(pid), .identity = AT(image) },
	[SORT_PROGRAM] = { NULL, "Image", KEY_OF_LABEL, 23, .text = AT(image_name) },
	[SORT_CPU] = { "cpu", "CPU", KEY_OF_LABEL, 3, .number = AT(cpu) },
	[SORT_CORE_TYPE] = { "core_type", "Core Type", KEY_OF_LABEL, 16, .text = AT(core_type) },
	[SORT_HOST] = { "host", "Host", KEY_OF_LABEL, 15, .text = AT(host) },
	[SORT_TITLE] = { "title", "Title", KEY_OF_LABEL, 32, .text = AT(title) },
	[SORT_ACTIVITY] = { "activity", "Activity", KEY_OF_LABEL, 8, .number = AT(activity) },
	[SORT_TRACE] = { "trace", "Trace output", KEY_OF_LABEL, 40, .text = AT(trace) },
	[SORT_WAKER] = { "waker", "Waker", KEY_OF_LABEL, 23, .text = AT(waker) },

	[SORT_DSO] = { "dso", "Shared Object", KEY_OF_FRAME, 20 },
	[SORT_SYMBOL] = { "symbol", "Symbol", KEY_OF_FRAME, 40, .ragged = true },
	[SORT_SRCLINE] = { "srcline", "Source:Line", KEY_OF_FRAME, 24, .ragged = true },
	[SORT_SRCFILE] = { "srcfile", "Source File", KEY_OF_FRAME, 20, .ragged = true },

	[SORT_DSO_FROM] = { "dso_from", "Source Shared Object", KEY_OF_BRANCH },
	[SORT_DSO_TO] = { "dso_to", "Target Shared Object", KEY_OF_BRANCH },
	[SORT_SYMBOL_FROM] = { "symbol_from", "Source Symbol", KEY_OF_BRANCH, .ragged = true },
	[SORT_SYMBOL_TO] = { "symbol_to", "Target Symbol", KEY_OF_BRANCH, .ragged = true },
	[SORT_MISPREDICT] = { "mispredict", "Branch Mispredicted", KEY_OF_BRANCH },
	[SORT_ABORT] = { "abort", "Transaction abort", KEY_OF_BRANCH },
	[SORT_IN_TX] = { "in_tx", "Branch in transaction", KEY_OF_BRANCH },
	[SORT_CYCLES] = { "cycles", "Basic Block Cycles", KEY_OF_BRANCH },
};

const char *const grouping_names[GROUPING_COUNT + 1] = {
	[SORT_UNSET] = "",	  [SORT_NONE] = "none",	    [SORT_PROCESS] = "process",
	[SORT_PROGRAM] = "image", [SORT_THREAD] = "thread", [SORT_HOST] = "host",
	[SORT_TITLE] = "title",
};

bool sort_keys_have(const struct sort_keys *keys, enum sort_key key)
{
	for (size_t i = 0; i < keys->count; i++)
		if (keys->items[i] == key)
			return true;
	return false;
}

void sort_keys_add(struct sort_keys *keys, enum sort_key key)
{
	if (!sort_keys_have(keys, key))
		keys->items[keys->count++] = key;
}

void sort_keys_add_all(struct sort_keys *keys, const struct sort_keys *more)
{
	for (size_t i = 0; i < more->count; i++)
		sort_keys_add(keys, more->items[i]);
}

static struct error *add_by_name(struct sort_keys *keys, const char *name)
{
	CLEANUP(output_deinit) struct output names = OUTPUT_TO_MEMORY;
	struct spelling spelling = { .typed = name };
	struct error *error;

	if (!strcasecmp(name, grouping_names[SORT_THREAD]))
		name = key_kinds[SORT_THREAD].name;
	for (unsigned i = 0; i < SORT_KEY_COUNT; i++) {
		enum sort_key key = (SORT_OVERHEAD + i) % SORT_KEY_COUNT;
		const char *whole = key_kinds[key].name;

		if (!whole)
			continue;
		if (strncasecmp(name, whole, strlen(name)) == 0) {
			sort_keys_add(keys, key);
			return NULL;
		}
		spelling_offer(&spelling, whole);
		output_printf(&names, "%s%s", i ? ", " : "", whole);
	}
	TRY_ALLOC(output_text(&names));
	error = error_new(ERROR_ARGUMENT, "perfline has no key \"%s\"", name);
	if (spelling.best)
		return error_with_remedy(error, "Did you mean %s?", spelling.best);
	return error_with_remedy(error, "The keys are %s.", names.bytes);
}

struct error *sort_keys_parse(struct sort_keys *keys, const char *text)
{
	AUTO_FREE char *copy = strdup(text + (*text == '+'));
	char *rest = NULL;

	TRY_ALLOC(copy);
	*keys = (struct sort_keys){ .extends_defaults = *text == '+' };
	for (char *name = strtok_r(copy, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest))
		TRY(add_by_name(keys, name));
	return keys->count ? NULL : error_new(ERROR_ARGUMENT, "the list of keys is empty");
}
