#include "view/waits/waits.h"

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
