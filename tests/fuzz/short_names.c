/* Any bytes as names, one a line. Different names stay apart, and each answers to its short one. */
#include "types/short_names.h"

#include "base/cleanup.h"
#include "types/function_names.h"

enum {
	NAMES_MAX = 16
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	CLEANUP(interner_deinit) struct interner strings = { 0 };
	AUTO_FREE char *text = strndup((const char *)bytes, size);
	const char *whole[NAMES_MAX], *chosen[NAMES_MAX];
	size_t count = 0;

	for (char *rest = text; rest && count < NAMES_MAX; count++)
		whole[count] = chosen[count] = strsep(&rest, "\n");
	if (short_names_choose(chosen, count, SHORT_NAME_ROOM, &strings))
		abort();
	for (size_t i = 0; i < count; i++) {
		if (strlen(chosen[i]) > strlen(whole[i]) ||
		    !function_is_called(&(struct function_names){ whole[i] }, chosen[i],
					strlen(chosen[i])))
			abort();
		for (size_t j = 0; j < i; j++)
			if ((chosen[i] == chosen[j]) != !strcmp(whole[i], whole[j]))
				abort();
	}
	return 0;
}
