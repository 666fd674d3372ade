#include "view/report/hottest.h"

#include "types/probe_events.h"

static struct error *count_comms(struct hottest *hottest, const struct profile *profile,
				 struct table_options options)
{
	CLEANUP(table_deinit) struct table by_comm = { 0 };

	sort_keys_add(&options.keys, SORT_COMM);
	TRY(table_init(&by_comm, profile, &options));
	vector_for_each(part, &by_comm.rows) {
		struct map_entry *entry =
			map_insert(&hottest->comms,
				   table_row_key(&hottest->functions, part->label, part->frame));

		TRY_ALLOC(entry);
		entry->value = entry->value ? entry->value + 1 : map_pair(part->label, 1);
	}
	return NULL;
}

bool hottest_shows_event(const struct report *report, uint32_t event)
{
	return report->options->filter.events ||
	       !is_probe_event_name(report->profile->events.items[event].name);
}

struct error *hottest_init(struct hottest *hottest, const struct report *report, uint32_t event)
{
	const struct profile *profile = report->profile;
	struct table_options options = {
		.keys = { { SORT_DSO, SORT_SYMBOL }, 2 },
		.event = event,
		.inclusive = profile->has_stacks,
		.joins_addresses = true,
		.full_source_path = report->options->full_source_path,
		.threads = report->options->threads,
	};

	*hottest = (struct hottest){ report, &profile->events.items[event],
				     .has_groups = report->options->group_by > SORT_NONE,
				     .group_key = report->options->group_by };
	hottest->by_activity = profile_event_has_waits(profile, event) &&
			       report->options->filter.time_spent != TIME_SPENT_CPU;
	if (hottest->by_activity)
		sort_keys_add(&options.keys, SORT_ACTIVITY);
	if (report->options->by_line)
		sort_keys_add(&options.keys, SORT_SRCLINE);
	if (hottest->has_groups)
		sort_keys_add(&options.keys, hottest->group_key);
	if (hottest->has_groups && key_is_thread(hottest->group_key))
		TRY(report_task_names(report, &hottest->task_names));
	options.task_names = hottest->task_names;
	TRY(table_init(&hottest->functions, profile, &options));
	hottest->whole = report_event_whole(report, event, hottest->functions.total);
	options.inclusive = false;
	if (!hottest->has_groups)
		return count_comms(hottest, profile, options);
	options.keys = (struct sort_keys){ { hottest->group_key }, 1 };
	return table_init(&hottest->groups, profile, &options);
}

void hottest_deinit(struct hottest *hottest)
{
	table_deinit(&hottest->groups);
	table_deinit(&hottest->functions);
	map_deinit(&hottest->comms);
	free((void *)hottest->task_names);
}

const char *hottest_name(const struct hottest *hottest, const struct table_row *row)
{
	if (table_joins(&hottest->functions, row->frame))
		return "[unnamed]";
	return profile_short_name(profile_function_of(hottest->functions.profile, row->frame));
}

const char *hottest_comm(const struct hottest *hottest, const struct table_row *row,
			 uint32_t *others)
{
	const struct table *functions = &hottest->functions;
	const struct map_entry *entry =
		map_find(&hottest->comms, table_row_key(functions, row->label, row->frame));

	*others = entry ? (uint32_t)entry->value - 1 : 0;
	return entry ? functions->profile->labels.items[entry->value >> 32].comm : NULL;
}
