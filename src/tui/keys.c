#include "tui/keys.h"

const struct key_look key_looks[SORT_KEY_COUNT] = {
	[SORT_COMM] = { "Command", 15 },
	[SORT_THREAD] = { "Thread", 23 },
	[SORT_PROCESS] = { "Process", 23 },
	[SORT_IMAGE] = { "Image", 23 },
	[SORT_CPU] = { "CPU", 3 },
	[SORT_HOST] = { "Host", 15 },
	[SORT_ACTIVITY] = { "Activity", 8 },
	[SORT_DSO] = { "Shared Object", 20 },
	[SORT_SYMBOL] = { "Symbol", 40 },
	[SORT_SRCFILE] = { "Source File", 20 },
	[SORT_SRCLINE] = { "Source:Line", 24 },
};

void key_write_function(const struct profile *profile, uint32_t frame, struct output *text)
{
	const struct profile_function *function = profile_function_of(profile, frame);

	if (profile_object_of(profile, frame)->kind == CODE_KERNEL)
		output_string(text, "[k] ");
	output_string(text, function->name);
	if (function->inlined)
		output_string(text, " (inlined)");
}

void key_write_value(const struct table *table, const struct table_row *row, enum sort_key key,
		     struct output *text)
{
	if (key == SORT_SYMBOL)
		key_write_function(table->profile, row->frame, text);
	else
		table_write_value(table, row, key, text);
}
