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

/* Whether `name` is one of `list`. A name may itself hold commas, as C++ ones do. */
static bool filter_lists_name(const char *list, const char *name)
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
	return time_spent_counts(filter->time_spent, label->activity) &&
	       filter_lists_event(filter->events, event_name) &&
	       filter_lists_name(filter->hosts, label->host) &&
	       filter_lists_name(filter->comms, label->comm) &&
	       filter_lists_number(filter->pids, label->pid) &&
	       filter_lists_number(filter->tids, label->tid) &&
	       (label->cpu == PROFILE_NONE || filter_lists_number(filter->cpus, label->cpu));
}

static bool lists_function(const char *list, const struct function_names *function)
{
	for (const char *item = list, *end = list; *end; item = end + 1) {
		/* A comma with a space after it stands between parameters. */
		end = strchrnul(item, ',');
		while (*end && end[1] == ' ')
			end = strchrnul(end + 1, ',');
		if (function_is_called(function, item, (size_t)(end - item)))
			return true;
	}
	return filter_lists_name(list, function->name);
}

bool filter_has_function(const struct filter *filter, const char *object, const char *path,
			 const struct function_names *function)
{
	return (filter_lists_name(filter->objects, object) ||
		filter_lists_name(filter->objects, path)) &&
	       (!filter->symbols || lists_function(filter->symbols, function));
}

bool filter_has_owner(const struct filter *filter, const struct profile *profile,
		      const struct profile_row *row)
{
	if (!filter_is_by_code(filter))
		return true;
	uint32_t own = profile_own_position(profile, row);
	uint32_t real = profile_real_position(profile, row, own);

	for (uint32_t at = filter_sees_inlined(filter) ? own : real; at <= real; at++) {
		const struct profile_object *object = profile_object_of(profile, row->frames[at]);
		struct function_names names =
			profile_function_names(profile_function_of(profile, row->frames[at]));

		if (filter_has_function(filter, object->name, object->path, &names))
			return true;
	}
	return false;
}
