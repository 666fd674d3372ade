#include "tui/keys.h"

void key_write_function(const struct profile *profile, uint32_t frame, struct output *text)
{
	const struct profile_function *function = profile_function_of(profile, frame);

	if (profile_object_of(profile, frame)->kind == CODE_KERNEL)
		output_string(text, "[k] ");
	output_string(text, profile_short_name(function));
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
