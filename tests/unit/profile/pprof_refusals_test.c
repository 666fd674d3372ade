/* A pprof file that cannot be added up is refused with its cause. */
#include "profile/formats/pprof/wire.h"
#include "support/exchange.h"
#include "support/test.h"

/* One sample at one location, with `count` times the value. */
static struct error *try_values(size_t types, size_t count, int64_t value)
{
	CLEANUP(output_deinit) struct output file = OUTPUT_TO_MEMORY;
	CLEANUP(output_deinit) struct output message = OUTPUT_TO_MEMORY;
	AUTO(profile) struct profile *profile = NULL;

	for (size_t i = 0; i < types; i++) {
		proto_put_number(&message, PPROF_TYPE_NAME, 1);
		proto_put_message(&file, PPROF_SAMPLE_TYPE, &message);
	}
	proto_put_number(&message, PPROF_ID, 1);
	proto_put_message(&file, PPROF_LOCATION, &message);
	proto_put_message(&file, PPROF_STRING, &message);
	output_string(&message, "space");
	proto_put_message(&file, PPROF_STRING, &message);
	proto_put_number(&message, PPROF_SAMPLE_LOCATIONS, 1);
	for (size_t i = 0; i < count; i++)
		proto_put_number(&message, PPROF_SAMPLE_VALUES, (uint64_t)value);
	proto_put_message(&file, PPROF_SAMPLE, &message);
	return import_bytes(file.bytes, file.size, IMPORT_ALL, &profile);
}

TEST(a_pprof_sample_has_one_value_for_each_type)
{
	assert_ok(try_values(2, 2, 5));
	assert_fails(try_values(2, 3, 5), ERROR_FORMAT, "too many values");
	assert_fails(try_values(2, 1, 5), ERROR_FORMAT, "malformed");
}

TEST(a_pprof_difference_is_sent_to_diff)
{
	assert_fails(try_values(1, 1, -5), ERROR_UNSUPPORTED, "perfline diff");
}
