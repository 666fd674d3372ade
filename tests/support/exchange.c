#include "support/exchange.h"

#include "support/seeds.h"
#include "support/test.h"
#include "view/export/export.h"

struct error *import_bytes(const void *bytes, size_t size, struct import_options options,
			   struct profile **profile)
{
	if (size <= 8 * KIB)
		test_seed("import", bytes, size);
	return import_profile(&(struct import_input){ "input", bytes, size, -1 }, &options,
			      profile);
}

struct profile *import_text(const char *text)
{
	struct profile *profile = NULL;

	assert_ok(import_bytes(text, strlen(text), IMPORT_ALL, &profile));
	return profile;
}

void assert_folds_to(struct profile *profile, const char *expected)
{
	CLEANUP(output_deinit) struct output output = OUTPUT_TO_MEMORY;
	CLEANUP(notices_deinit) struct notices notices = { 0 };
	struct export_options options = { EXPORT_FOLDED, EXPORT_WEIGHT_PERIOD };

	assert_ok(export_write(profile, NULL, &options, &output, &notices));
	assert_string_equal(output_text(&output), expected);
}
