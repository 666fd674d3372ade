#include "view/waits/waits.h"

enum {
	MOST_UNNAMED_OBJECTS = 3,
};

struct error *waits_add_notices(const struct waits_view *view, struct notices *notices)
{
	const struct wait_list *list = view->list;
	size_t most = notices->list.count + MOST_UNNAMED_OBJECTS, listed = 0;

	vector_for_each(each, &list->chosen) {
		const struct wait *wait = *each;

		if (!waits_view_lists(view, wait))
			continue;
		if (notices->list.count == most || ++listed > (view->limit ?: SIZE_MAX))
			break;
		const struct profile_function *site = wait_list_site(list, wait->row);
		const struct profile_object *object = &list->profile->objects.items[site->object];

		if (wait->has_stack && !site->named && object->doubt_cause && object->doubt_remedy)
			TRY_ALLOC(notices_add(notices, NULL, "a call site has no symbol: %s (%s)",
					      object->doubt_cause, object->doubt_remedy));
	}
	return NULL;
}

struct error *waits_view_chained(const struct waits_view *view, const struct wait **wait)
{
	size_t number = 0;

	*wait = NULL;
	vector_for_each(each, &view->list->chosen)
		if (waits_view_lists(view, *each) && ++number >= view->chain) {
			*wait = *each;
			return NULL;
		}
	if (!view->chain)
		return NULL;
	return error_with_remedy(error_new(ERROR_ARGUMENT, "there is no wait %zu: %zu are listed",
					   view->chain, number),
				 "Take its number from `perfline waits` with the same filters.");
}
