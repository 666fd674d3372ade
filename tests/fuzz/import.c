/* Any bytes as a pprof file, folded stacks or the text of perf script. What is read must survive a
 * merge unchanged. */
#include "profile/formats/import.h"

#include "profile/formats/pprof/write.h"
#include "view/export/export.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static struct profile *read_bytes(const void *bytes, size_t size)
{
	struct import_options options = { .stacks = true, .inlines = true, .lines = true };
	struct profile *profile = NULL;

	error_destroy(import_profile(&(struct import_input){ "input", bytes, size, -1 }, &options,
				     &profile));
	return profile;
}

static void write_merged(const struct profile *profile, struct output *file)
{
	CLEANUP(merge_deinit) struct merge merge = { 0 };

	if (!profile || merge_add(&merge, profile) || pprof_write(&merge, file))
		abort();
}

static void check_folded(struct profile *profile)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	CLEANUP(notices_deinit) struct notices notices = { 0 };

	if (export_write(profile, NULL, &(struct export_options){ EXPORT_FOLDED }, &text, &notices))
		abort();

	AUTO(profile) struct profile *again = text.size ? read_bytes(text.bytes, text.size) : NULL;

	/* Only a stack at the limit can fail, once it has the thread's name on top. */
	if (text.size && text.size < PROFILE_DEPTH_MAX && !again)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	CLEANUP(output_deinit) struct output once = OUTPUT_TO_MEMORY, twice = OUTPUT_TO_MEMORY;
	AUTO(profile) struct profile *profile = read_bytes(bytes, size);

	if (!profile)
		return 0;
	check_folded(profile);
	write_merged(profile, &once);

	AUTO(profile) struct profile *merged = read_bytes(once.bytes, once.size);

	write_merged(merged, &twice);
	if (once.size != twice.size || memcmp(once.bytes, twice.bytes, once.size) != 0)
		abort();
	return 0;
}
