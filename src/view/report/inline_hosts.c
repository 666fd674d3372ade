#include "view/report/inline_hosts.h"

#include "base/containers/map.h"

/* `weights` is by row and host. Each holds one more than the weight, so that 0 means new. */
static struct error *add_stack(const struct profile *profile, const struct profile_row *stack,
			       uint32_t position, struct map *weights, struct inline_host *hosts,
			       uint32_t row)
{
	position = profile_real_position(profile, stack, position);
	if (profile_function_of(profile, stack->frames[position])->inlined)
		return NULL;
	uint32_t function = profile->frames.items[stack->frames[position]].function;
	struct map_entry *entry = map_insert(weights, map_pair(row, function));

	TRY_ALLOC(entry);
	hosts[row].count += !entry->value;
	entry->value += stack->weight + !entry->value;
	if (entry->value > hosts[row].weight) {
		hosts[row].weight = entry->value;
		hosts[row].function = function;
	}
	return NULL;
}

struct error *inline_hosts_find(const struct table *table, struct inline_host *hosts, size_t count)
{
	const struct profile *profile = table->profile;
	CLEANUP(map_deinit) struct map rows = { 0 };
	CLEANUP(map_deinit) struct map weights = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct table_row *row = &table->rows.items[i];

		if (!profile_function_of(profile, row->frame)->inlined)
			continue;
		struct map_entry *entry =
			map_insert(&rows, table_row_key(table, row->label, row->frame));

		TRY_ALLOC(entry);
		entry->value = i;
	}
	for (size_t i = 0; i < table->members.count && rows.count; i++) {
		const struct profile_row *stack = &profile->rows.items[table->members.items[i]];
		uint32_t own = table_own_position(table, stack);
		const struct map_entry *row =
			map_find(&rows, table_row_key(table, stack->label, stack->frames[own]));

		if (row)
			TRY(add_stack(profile, stack, own, &weights, hosts, (uint32_t)row->value));
	}
	return NULL;
}
