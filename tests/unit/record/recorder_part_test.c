#include "format/parts/recorder.h"
#include "support/test.h"

TEST(the_part_has_the_documented_bytes_and_no_prefix_of_it_is_read)
{
	static const uint8_t bytes[] = { 0x09, 0x80, 0x80, 0x02, 0x05, 0xac, 0x02, 0x03 };
	CLEANUP(output_deinit) struct output output = OUTPUT_TO_MEMORY;
	struct recorder_part part = { RECORDER_OFF_CPU | RECORDER_ATTACHED, 32768, 5, 300, 3 };
	struct part stored = { PART_RECORDER, RECORDER_PART_VERSION, bytes, sizeof(bytes) };

	recorder_part_encode(&part, &output);
	assert_int_equal(output.size, sizeof(bytes));
	assert_memory_equal(output.bytes, bytes, sizeof(bytes));
	assert_true(recorder_part_decode(&stored, &part));
	assert_int_equal(part.stack_copy, 32768);
	assert_int_equal(part.end_time, 300);
	while (stored.size--) {
		assert_false(recorder_part_decode(&stored, &part));
		assert_int_equal(part.traits, 0);
	}
}
