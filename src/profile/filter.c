#include "profile/filter.h"

#include <errno.h>

static bool lists_start(const char *list, const char *name, size_t length)
{
	for (const char *item = list; item; item = strchr(item, ',')) {
		item += item != list || *item == ',';
		if (!strncmp(item, name, length) && (!item[length] || item[length] == ','))
			return true;
	}
	return false;
}

bool filter_lists_name(const char *list, const char *name)
{
	return !list || (name && lists_start(list, name, strlen(name)));
}

bool filter_lists_event(const char *list, const char *name)
{
	const char *modifiers = strrchr(name, ':');

	if (filter_lists_name(list, name))
		return true;
	return modifiers && !modifiers[1 + strspn(modifiers + 1, "ukhpPGHSDIWe")] &&
	       lists_start(list, name, (size_t)(modifiers - name));
}

/* Reads "N" or "N-M", and the comma after it. Gives what follows, or NULL. */
static const char *read_range(const char *text, int64_t *first, int64_t *last)
{
	char *end;

	errno = 0;
	*first = *last = strtoll(text, &end, 10);
	if (end != text && *end == '-') {
		text = end + 1;
		*last = strtoll(text, &end, 10);
	}
	if (errno || end == text || *last < *first || (*end && *end != ','))
		return NULL;
	return end + (*end == ',');
}

bool filter_lists_number(const char *list, int64_t number)
{
	int64_t first, last;

	if (!list)
		return true;
	while (*list && (list = read_range(list, &first, &last)))
		if (first <= number && number <= last)
			return true;
	return false;
}

static struct error *check_numbers(const char *list, const char *what)
{
	const char *rest = list;
	int64_t first, last;

	if (!list)
		return NULL;
	do
		rest = read_range(rest, &first, &last);
	while (rest && *rest);
	if (rest)
		return NULL;
	return error_with_remedy(
		error_new(ERROR_ARGUMENT, "\"%s\" is not a list of %s", list, what),
		"Give numbers or ranges, apart by commas: 0,2-3.");
}

struct error *filter_check(const struct filter *filter)
{
	TRY(check_numbers(filter->pids, "pids"));
	TRY(check_numbers(filter->tids, "tids"));
	return check_numbers(filter->cpus, "CPUs");
}

bool filter_has_label(const struct filter *filter, const struct profile_label *label,
		      const char *event_name)
{
	bool running = label->activity == ACTIVITY_RUNNING;

	if (filter->time_spent == (running ? TIME_SPENT_WAITING : TIME_SPENT_CPU))
		return false;
	return filter_lists_event(filter->events, event_name) &&
	       filter_lists_name(filter->hosts, label->host) &&
	       filter_lists_name(filter->comms, label->comm) &&
	       filter_lists_number(filter->pids, label->pid) &&
	       filter_lists_number(filter->tids, label->tid) &&
	       (label->cpu == PROFILE_NONE || filter_lists_number(filter->cpus, label->cpu));
}

static bool has_function(const struct filter *filter, const struct profile *profile,
			 const struct profile_function *function)
{
	const struct profile_object *object = &profile->objects.items[function->object];

	return (filter_lists_name(filter->objects, object->name) ||
		filter_lists_name(filter->objects, object->path)) &&
	       (filter_lists_name(filter->symbols, function->name) ||
		filter_lists_name(filter->symbols, function->linkage_name));
}

/* Code inlined at the leaf belongs to the function that holds it too. */
static bool has_leaf(const struct profile *profile, const struct profile_row *row,
		     const bool *functions)
{
	for (size_t i = 0; i < row->depth; i++) {
		uint32_t function = profile->frames.items[row->frames[i]].function;

		if (functions[function] || !profile->functions.items[function].inlined)
			return functions[function];
	}
	return false;
}

static void follow_rows(struct profile *profile, const uint32_t *moved_to)
{
	size_t kept = 0;

	vector_for_each(sample, &profile->samples) {
		sample->row = moved_to[sample->row];
		if (sample->row != PROFILE_NONE)
			profile->samples.items[kept++] = *sample;
	}
	profile->samples.count = kept;
}

struct error *profile_filter(struct profile *profile, const struct filter *filter)
{
	AUTO_FREE bool *labels = calloc(profile->labels.count + 1, sizeof(*labels));
	AUTO_FREE bool *functions = calloc(profile->functions.count + 1, sizeof(*functions));
	bool by_leaf = filter->objects || filter->symbols;
	bool by_label = false;
	size_t kept = 0;

	TRY_ALLOC(labels && functions);
	for (size_t i = 0; i < profile->labels.count; i++) {
		const struct profile_label *label = &profile->labels.items[i];

		labels[i] =
			filter_has_label(filter, label, profile->events.items[label->event].name);
		by_label |= !labels[i];
	}
	if (!by_label && !by_leaf)
		return NULL;
	for (size_t i = 0; by_leaf && i < profile->functions.count; i++)
		functions[i] = has_function(filter, profile, &profile->functions.items[i]);
	AUTO_FREE uint32_t *moved_to = calloc(profile->rows.count + 1, sizeof(*moved_to));

	TRY_ALLOC(moved_to);
	for (size_t i = 0; i < profile->rows.count; i++) {
		const struct profile_row *row = &profile->rows.items[i];
		bool keep = labels[row->label] && (!by_leaf || has_leaf(profile, row, functions));

		moved_to[i] = keep ? (uint32_t)kept : PROFILE_NONE;
		if (keep)
			profile->rows.items[kept++] = *row;
	}
	profile->rows.count = kept;
	profile_rows_changed(profile);
	follow_rows(profile, moved_to);
	return NULL;
}
