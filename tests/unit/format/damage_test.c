#include <stdio.h>

#include "support/test.h"
#include "unit/format/by_hand.h"

enum {
	SAMPLE_SIZE = 32
};

static const struct hand_file usual = { { { USUAL_FIELDS, WITH_TRAILERS } }, .hostname = "h" };

static void put_samples(struct hand *records, uint64_t count)
{
	for (uint64_t time = 1; time <= count; time++)
		hand_record(records, WIRE_RECORD_SAMPLE, 0, "8448", NUMBERS(0xabc, 7, 7, time),
			    NULL);
}

TEST(every_prefix_gives_its_whole_records_and_one_warning)
{
	for (unsigned choice = 0; choice < 3; choice++) {
		struct hand_file form = usual;
		HAND(records, choice == 2);
		HAND(file, choice == 2);

		form.pipe = choice == 1;
		put_samples(&records, 3);
		size_t first = hand_file(&file, &form, &records);

		for (size_t size = 0; size < file.bytes.size; size++) {
			AUTO(recording) struct recording *recording = NULL;
			struct error *error = open_bytes(file.bytes.bytes, size, &recording);

			if (size < first) {
				assert_fails(error, ERROR_FORMAT, "hand.data");
				continue;
			}
			assert_ok(error);
			assert_int_equal(recording->totals.samples,
					 MIN((size - first) / SAMPLE_SIZE, 3));
			/* A pipe that ends between two records shows no sign of it. */
			assert_int_equal(recording->notices.list.count,
					 !form.pipe || (size - first) % SAMPLE_SIZE);
			assert_int_equal(recording->form.damaged_places, 0);
		}
	}
}

TEST(a_killed_perf_leaves_whole_records)
{
	struct hand_file form = usual;
	HAND(records, false);

	form.killed = true;
	put_samples(&records, 5);
	output_repeat(&records.bytes, 0, 100);
	AUTO(recording) struct recording *recording = hand_open(&form, &records);

	assert_int_equal(recording->totals.samples, 5);
	assert_int_equal(recording->notices.list.count, 1);
	assert_contains(recording->notices.list.items[0].message, "unfinished");
}

TEST(a_file_without_features_is_known_by_its_registers)
{
	static const struct {
		uint64_t registers;
		enum architecture architecture;
	} cases[] = {
		{ 0xff0fff, ARCHITECTURE_X86_64 },
		{ 0x1ffffffff, ARCHITECTURE_AARCH64 },
		{ 0x180, ARCHITECTURE_UNKNOWN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct hand_file form = { { { USUAL_FIELDS | WIRE_SAMPLE_REGS_USER,
					      .regs = cases[i].registers } },
					  .killed = true };
		HAND(nothing, false);
		AUTO(recording) struct recording *recording = hand_open(&form, &nothing);

		assert_int_equal(recording->header.architecture, cases[i].architecture);
	}
}

TEST(reading_goes_on_after_damage_and_gives_its_offset)
{
	uint64_t seed = 1;

	for (unsigned round = 0; round < 24; round++) {
		AUTO(recording) struct recording *recording = NULL;
		struct hand_file form = usual;
		HAND(records, round & 1);
		HAND(file, round & 1);
		char expected[64];

		form.pipe = round & 2;
		put_samples(&records, 20);
		size_t offset = hand_file(&file, &form, &records) + 5 * SAMPLE_SIZE;

		/* It begins inside a record, whose header is still sound. */
		for (size_t i = 9 + round % 23; i < 3 * SAMPLE_SIZE - 5; i++)
			file.bytes.bytes[offset + i] = round < 4 ? 0 : (char)test_random(&seed);
		assert_ok(open_bytes(file.bytes.bytes, file.bytes.size, &recording));
		assert_int_equal(recording->totals.samples, 17);
		assert_int_equal(recording->form.damaged_bytes, 3 * SAMPLE_SIZE);
		assert_int_equal(recording->notices.list.count, 1);
		snprintf(expected, sizeof(expected), "damaged at offset %zu", offset);
		assert_contains(recording->notices.list.items[0].message, expected);
		/* An exec may have been there. */
		assert_int_equal(recording->lifecycle.items[0].type, WIRE_RECORD_LOST);
		assert_int_equal(recording->lifecycle.items[0].origin.time, 9);
	}
}

TEST(a_size_that_reaches_past_the_end_loses_only_its_record)
{
	HAND(records, false);

	hand_put(&records, "4228448", NUMBERS(WIRE_RECORD_SAMPLE, 0, 60000, 1, 7, 7, 1), NULL);
	put_samples(&records, 4);
	AUTO(recording) struct recording *recording = hand_open(&usual, &records);

	assert_int_equal(recording->totals.samples, 4);
	assert_false(recording->form.cut);
}

TEST(counts_inside_a_record_are_not_trusted)
{
	struct hand_file form = { { { USUAL_FIELDS | WIRE_SAMPLE_CALLCHAIN, WITH_TRAILERS } } };

	for (int big = 0; big < 2; big++) {
		HAND(records, big);

		hand_record(&records, WIRE_RECORD_SAMPLE, 0, "844888", NUMBERS(1, 7, 7, 1, 2, 0xa),
			    NULL);
		hand_record(&records, WIRE_RECORD_SAMPLE, 0, "844888",
			    NUMBERS(1, 7, 7, 2, UINT64_C(1) << 61, 0xa), NULL);
		hand_record(&records, WIRE_RECORD_SAMPLE, 0, "8", NUMBERS(1), NULL);
		hand_record(&records, WIRE_RECORD_COMM, 0, "448448",
			    NUMBERS(7, 7, UINT64_MAX, 7, 7, 3), NULL);
		hand_record(&records, WIRE_RECORD_SAMPLE, 0, "844888", NUMBERS(1, 7, 7, 4, 1, 0xa),
			    NULL);
		AUTO(recording) struct recording *recording = hand_open(&form, &records);

		assert_records(recording, "4 7/7 sample 0 1 x1000 a\n");
		assert_int_equal(recording->totals.malformed, 4);
	}
}

static struct error *open_with_field(size_t offset, uint64_t value)
{
	AUTO(recording) struct recording *recording = NULL;
	HAND(nothing, false);
	HAND(field, false);
	HAND(file, false);

	hand_file(&file, &usual, &nothing);
	hand_put(&field, "8", &value, NULL);
	memcpy(file.bytes.bytes + offset, field.bytes.bytes, 8);
	return open_bytes(file.bytes.bytes, file.bytes.size, &recording);
}

TEST(a_header_past_a_limit_is_refused_by_name)
{
	const size_t attr_size = 16, attrs_size = 32, ids_size = 104 + 8 + 96 + 8;

	assert_fails(open_with_field(attr_size, 1 << 20), ERROR_LIMIT,
		     "size of an event's attributes");
	assert_fails(open_with_field(attr_size, 0), ERROR_FORMAT, "header is damaged");
	assert_fails(open_with_field(attrs_size, UINT64_C(1) << 40), ERROR_LIMIT,
		     "number of events");
	assert_fails(open_with_field(ids_size, UINT64_C(1) << 40), ERROR_LIMIT,
		     "number of event ids");
	assert_fails(open_with_field(0, 0x6f6c6c6568), ERROR_FORMAT, "not a perf.data");
}

TEST(a_decompression_bomb_is_refused)
{
	AUTO(recording) struct recording *recording = NULL;
	static const uint8_t frame_header[] = { 0x28, 0xb5, 0x2f, 0xfd, 0, 7 << 3 };
	const size_t blocks = 2000;
	HAND(records, false);
	HAND(plain, false);
	HAND(file, false);

	/* A raw block opens an endless trace, and each further block repeats a byte 128 KiB times.
	 */
	hand_record(&plain, WIRE_RECORD_AUXTRACE, 0, "8", NUMBERS(UINT64_MAX), NULL);
	hand_put(&records, "422",
		 NUMBERS(WIRE_RECORD_COMPRESSED, 0,
			 8 + sizeof(frame_header) + 3 + plain.bytes.size + 4 * blocks),
		 NULL);
	output_bytes(&records.bytes, frame_header, sizeof(frame_header));
	hand_put(&records, "3", NUMBERS(plain.bytes.size << 3), NULL);
	hand_append(&records, &plain);
	for (size_t i = 0; i < blocks; i++)
		hand_put(&records, "31", NUMBERS(128 * KIB << 3 | 2, 0), NULL);
	hand_file(&file, &usual, &records);
	assert_fails(open_bytes(file.bytes.bytes, file.bytes.size, &recording), ERROR_LIMIT,
		     "decompressed size");
}

TEST(a_file_that_shrinks_gives_an_error)
{
	CLEANUP(chunk_buffer_deinit) struct chunk_buffer buffer = { 0 };
	struct record_walk walk;
	HAND(records, HOST_IS_BIG_ENDIAN);

	put_samples(&records, 10);
	AUTO(recording) struct recording *recording = hand_open(&usual, &records);

	assert_int_equal(truncate(test_path("hand.data"), 300), 0);
	assert_fails(recording_read_chunk(recording, 0, &buffer, &walk), ERROR_FORMAT, "shrank");
}

TEST(a_device_or_a_missing_file_is_refused)
{
	struct recording *recording = NULL;

	assert_fails(recording_open(&(struct recording_options){ "/dev/zero" }, &recording),
		     ERROR_FORMAT, "device");
	assert_fails(recording_open(&(struct recording_options){ test_path("none") }, &recording),
		     ERROR_NOT_FOUND, "perfline record");
}
