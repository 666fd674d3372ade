#include <inttypes.h>
#include <string.h>

#include "api/boundary.h"
#include "base/output.h"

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

struct error *options_check_flags(uint64_t flags, uint64_t known)
{
	if (!(flags & ~known))
		return NULL;
	return error_new(ERROR_UNSUPPORTED,
			 "flag 0x%" PRIx64 " is unknown to libperfline " PERFLINE_VERSION_TEXT,
			 flags & ~known);
}

struct error *options_join_pids(const pid_t *pids, size_t count, struct arena *arena,
				const char **text)
{
	CLEANUP(output_deinit) struct output list = OUTPUT_TO_MEMORY;

	*text = NULL;
	if (!count)
		return NULL;
	if (!pids)
		return error_new(ERROR_ARGUMENT, "pid_count is set, but pids is NULL");
	for (size_t i = 0; i < count; i++)
		output_printf(&list, "%s%d", i ? "," : "", (int)pids[i]);
	TRY(output_flush(&list));
	TRY_ALLOC(*text = arena_substring(arena, list.bytes, list.size));
	return NULL;
}

struct error *options_copy_command(const char *const *words, struct arena *arena,
				   char *const **command)
{
	size_t count = 0;

	while (words[count])
		count++;
	char **copy = arena_array(arena, char *, count + 1);

	TRY_ALLOC(copy);
	for (size_t i = 0; i < count; i++)
		TRY_ALLOC(copy[i] = arena_string(arena, words[i]));
	*command = copy;
	return NULL;
}
