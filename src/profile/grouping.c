#include "profile/grouping.h"

const char *const grouping_names[GROUPING_COUNT + 1] = {
	[GROUPING_UNSET] = "",	    [GROUPING_NONE] = "none",	  [GROUPING_PROCESS] = "process",
	[GROUPING_IMAGE] = "image", [GROUPING_THREAD] = "thread", [GROUPING_HOST] = "host",
};

const char *grouping_name_of(enum grouping grouping, const struct profile_label *label)
{
	const char *const names[GROUPING_COUNT] = {
		[GROUPING_PROCESS] = label->process_name,
		[GROUPING_IMAGE] = label->image_name,
		[GROUPING_THREAD] = label->comm,
		[GROUPING_HOST] = label->host,
	};

	return names[grouping];
}
