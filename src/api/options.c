#include <string.h>

#include "api/boundary.h"

enum {
	LARGEST_OPTIONS = 4096
};

struct error *options_copy(void *own, size_t own_size, const void *given)
{
	size_t size;

	memset(own, 0, own_size);
	if (!given)
		return NULL;
	memcpy(&size, given, sizeof(size));
	if (size < sizeof(size) || size > LARGEST_OPTIONS)
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "the options' size is %zu", size),
			"Zero the options, and set their size with sizeof.");
	for (size_t i = own_size; i < size; i++) {
		if (((const char *)given)[i])
			return error_with_remedy(
				error_new(ERROR_UNSUPPORTED,
					  "an option is set that libperfline " PERFLINE_VERSION_TEXT
					  " does not know"),
				"Use the version of the library whose headers the program was "
				"built with.");
	}
	memcpy(own, given, MIN(size, own_size));
	return NULL;
}
