#include "profile/formats/pprof/wire.h"
#include "support/exchange.h"
#include "support/test.h"

static void put_string(struct output *file, char letter, size_t length)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	output_repeat(&text, letter, length);
	proto_put_message(file, PPROF_STRING, &text);
}

/* Location 1, and columns that are all named by string 1. */
static void put_tables(struct output *file, size_t columns, size_t name_length)
{
	CLEANUP(output_deinit) struct output message = OUTPUT_TO_MEMORY;

	for (size_t i = 0; i < columns; i++) {
		proto_put_number(&message, PPROF_TYPE_NAME, 1);
		proto_put_message(file, PPROF_SAMPLE_TYPE, &message);
	}
	proto_put_number(&message, PPROF_ID, 1);
	proto_put_message(file, PPROF_LOCATION, &message);
	put_string(file, 0, 0);
	put_string(file, 'a', name_length);
}

static struct error *try_file(size_t columns, size_t name_length, size_t depth)
{
	CLEANUP(output_deinit) struct output file = OUTPUT_TO_MEMORY;
	CLEANUP(output_deinit) struct output sample = OUTPUT_TO_MEMORY;
	AUTO(profile) struct profile *profile = NULL;

	put_tables(&file, columns, name_length);
	for (size_t i = 0; i < depth; i++)
		proto_put_number(&sample, PPROF_SAMPLE_LOCATIONS, 1);
	for (size_t i = 0; i < columns; i++)
		proto_put_number(&sample, PPROF_SAMPLE_VALUES, 1);
	proto_put_message(&file, PPROF_SAMPLE, &sample);
	return import_bytes(file.bytes, file.size, IMPORT_ALL, &profile);
}

TEST(pprof_limits_are_stated)
{
	assert_ok(try_file(1, MIB, PROFILE_DEPTH_MAX));
	assert_fails(try_file(1, MIB + 1, 1), ERROR_LIMIT, "1 MiB");
	assert_fails(try_file(1, 1, PROFILE_DEPTH_MAX + 1), ERROR_LIMIT, "65535 frames");
	assert_fails(try_file(4097, 1, 1), ERROR_LIMIT, "4096 sample types");
}
