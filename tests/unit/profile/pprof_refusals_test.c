/* A pprof file that cannot be added up is refused with its cause. */
#include "profile/formats/pprof/wire.h"
#include "support/exchange.h"
#include "support/test.h"

/* One sample at one location, with `count` times the value. */
static struct error *read_values(size_t types, size_t count, int64_t value,
				 struct profile **profile)
{
	CLEANUP(output_deinit) struct output file = OUTPUT_TO_MEMORY;
	CLEANUP(output_deinit) struct output message = OUTPUT_TO_MEMORY;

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
	return import_bytes(file.bytes, file.size, IMPORT_ALL, profile);
}

static struct error *try_values(size_t types, size_t count, int64_t value)
{
	AUTO(profile) struct profile *profile = NULL;

	return read_values(types, count, value, &profile);
}

TEST(a_pprof_sample_has_one_value_for_each_type)
{
	assert_ok(try_values(2, 2, 5));
	assert_fails(try_values(2, 3, 5), ERROR_FORMAT, "too many values");
	assert_fails(try_values(2, 1, 5), ERROR_FORMAT, "malformed");
}

TEST(negative_pprof_values_are_an_event_of_their_own)
{
	AUTO(profile) struct profile *profile = NULL;

	assert_ok(read_values(1, 1, -5, &profile));
	assert_string_equal(profile->events.items[0].name, "space_increase");
	assert_string_equal(profile->events.items[1].name, "space_decrease");
	assert_int_equal(profile->unfiltered_weights.items[0], 0);
	assert_int_equal(profile->unfiltered_weights.items[1], 5);
	assert_fails(try_values(1, 1, INT64_MIN), ERROR_LIMIT, "2^63");
}
