#include <sys/stat.h>
#include <zstd.h>

#include "base/file.h"
#include "support/test.h"
#include "unit/format/by_hand.h"

#define USUAL_EVENT                         \
	{                                   \
		USUAL_FIELDS, WITH_TRAILERS \
	}

static const char story_text[] = "10 7/7 COMM 7 chrome\n"
				 "11 7/7 MMAP2 1000+2000 inode 99 prot 5 /opt/chrome\n"
				 "12 7/7 FORK 8 of 7\n"
				 "13 7/8 sample 0 1234 x1000\n";

static void put_story(struct hand *records)
{
	hand_record(records, WIRE_RECORD_COMM, 0, "44s448", NUMBERS(7, 7, 7, 7, 10), "chrome");
	hand_record(records, WIRE_RECORD_MMAP2, WIRE_MISC_USER, "44888448844s448",
		    NUMBERS(7, 7, 0x1000, 0x2000, 0, 8, 1, 99, 0, 5, 2, 7, 7, 11), "/opt/chrome");
	hand_record(records, WIRE_RECORD_FORK, 0, "44448448", NUMBERS(7, 7, 8, 7, 12, 7, 7, 12),
		    NULL);
	hand_record(records, WIRE_RECORD_SAMPLE, WIRE_MISC_USER, "8448", NUMBERS(0x1234, 7, 8, 13),
		    NULL);
}

TEST(every_container_gives_the_same_records)
{
	static const uint32_t attr_sizes[] = { 64, 72, 136, 400 };

	for (unsigned choice = 0; choice < 64; choice++) {
		struct hand_file form = {
			{ USUAL_EVENT },	 attr_sizes[choice >> 4],    .pipe = choice & 1,
			.version_1 = choice & 2, .narrow_longs = choice & 4, .hostname = "tower"
		};
		HAND(records, choice & 8);

		put_story(&records);
		AUTO(recording) struct recording *recording = hand_open(&form, &records);

		assert_records(recording, story_text);
		assert_string_equal(recording->header.hostname, "tower");
		assert_int_equal(recording->form.big_endian, records.big_endian);
		assert_int_equal(recording->form.version, form.version_1 ? 1 : 2);
		assert_int_equal(recording->form.kind, form.pipe ? RECORDING_PIPE : RECORDING_FILE);
		assert_int_equal(recording->lifecycle.count, 3);
		assert_int_equal(recording->notices.list.count, 0);
	}
}

TEST(either_form_is_read_from_a_pipe_that_was_peeked_at)
{
	for (int is_pipe = 0; is_pipe < 2; is_pipe++) {
		AUTO(recording) struct recording *recording = NULL;
		HAND(records, false);
		HAND(file, false);
		int ends[2];

		put_story(&records);
		hand_file(&file, &(struct hand_file){ { USUAL_EVENT }, .pipe = is_pipe }, &records);
		assert_int_equal(pipe(ends), 0);
		assert_int_equal(file_write_all(ends[1], file.bytes.bytes + 8, file.bytes.size - 8),
				 0);
		close(ends[1]);
		struct opened_input opened = { ends[0], file.bytes.bytes, 8 };

		assert_ok(recording_open(&(struct recording_options){ "-", .opened = &opened },
					 &recording));
		assert_int_equal(close(ends[0]), 0);
		assert_records(recording, story_text);
		assert_int_equal(recording->form.size, file.bytes.size);
	}
}

TEST(a_directory_is_read_in_the_order_of_its_numbers)
{
	AUTO(recording) struct recording *recording = NULL, *refused = NULL;
	HAND(first, false);
	HAND(second, false);
	HAND(tenth, false);
	HAND(file, false);

	hand_record(&first, WIRE_RECORD_COMM, 0, "44s448", NUMBERS(7, 7, 0, 0, 0), "sh");
	hand_record(&second, WIRE_RECORD_SAMPLE, 0, "8448", NUMBERS(2, 7, 7, 30), NULL);
	hand_record(&tenth, WIRE_RECORD_SAMPLE, 0, "8448", NUMBERS(0x10, 7, 7, 20), NULL);
	hand_file(&file, &(struct hand_file){ { USUAL_EVENT } }, &first);
	test_file("many/data", file.bytes.bytes, file.bytes.size);
	test_file("many/data.10", tenth.bytes.bytes, tenth.bytes.size);
	test_file("many/data.2", second.bytes.bytes, second.bytes.size);
	test_file("many/data.3", "", 0);
	test_file("many/data.old", "junk", 4);
	struct recording_options options = { test_path("many") };

	assert_ok(recording_open(&options, &recording));
	assert_records(recording,
		       "0 0/0 COMM 7 sh\n30 7/7 sample 0 2 x1000\n20 7/7 sample 0 10 x1000\n");
	assert_int_equal(recording->sightings.count, 1);
	assert_int_equal(recording->sightings.items[0].time, 20);

	assert_int_equal(mkfifo(test_path("many/data.4"), 0600), 0);
	assert_fails(recording_open(&options, &refused), ERROR_FORMAT,
		     "data.4 is not a regular file");
}

/* One frame that is never closed, flushed after every `step` bytes. */
static void compress_as_perf(struct hand *packed, const struct hand *plain, uint32_t type,
			     size_t step)
{
	ZSTD_CCtx *compressor = ZSTD_createCCtx();

	for (size_t done = 0; done < plain->bytes.size; done += step) {
		char piece[512] = { 0 };
		ZSTD_inBuffer input = { plain->bytes.bytes + done,
					MIN(step, plain->bytes.size - done), 0 };
		ZSTD_outBuffer output = { piece, sizeof(piece), 0 };
		bool padded = type == WIRE_RECORD_COMPRESSED2;

		assert_int_equal(ZSTD_compressStream2(compressor, &output, &input, ZSTD_e_flush),
				 0);
		size_t size = padded ? ALIGN_UP(output.pos, 8) : output.pos;

		hand_put(packed, padded ? "4228" : "422",
			 NUMBERS(type, 0, size + (padded ? 16 : 8), output.pos), NULL);
		output_bytes(&packed->bytes, piece, size);
		hand_record(packed, WIRE_RECORD_FINISHED_ROUND, 0, "", NULL, NULL);
	}
	ZSTD_freeCCtx(compressor);
}

TEST(records_straddle_the_pieces_of_one_compressed_stream)
{
	for (unsigned choice = 0; choice < 8; choice++) {
		struct hand_file form = {
			{ USUAL_EVENT }, .pipe = choice & 1, .hostname = "h", .empty_feature = 27
		};
		HAND(plain, choice & 2);
		HAND(packed, choice & 2);

		put_story(&plain);
		compress_as_perf(&packed, &plain,
				 choice & 4 ? WIRE_RECORD_COMPRESSED2 : WIRE_RECORD_COMPRESSED, 37);
		AUTO(recording) struct recording *recording = hand_open(&form, &packed);

		assert_records(recording, story_text);
		assert_true(recording->form.compressed);
		assert_int_equal(recording->notices.list.count, 0);
	}
}

TEST(position_is_the_clock_without_timestamps)
{
	struct hand_file form = { { { WIRE_SAMPLE_IP | WIRE_SAMPLE_TID, WITH_TRAILERS } } };
	HAND(records, HOST_IS_BIG_ENDIAN);

	hand_record(&records, WIRE_RECORD_COMM, 0, "44s44", NUMBERS(7, 7, 0, 0), "made up");
	hand_record(&records, WIRE_RECORD_SAMPLE, 0, "844", NUMBERS(1, 7, 7), NULL);
	hand_record(&records, WIRE_RECORD_COMM, 0, "44s44", NUMBERS(7, 7, 7, 7), "later");
	AUTO(recording) struct recording *recording = hand_open(&form, &records);

	/* The records start at 104 + 8 + 112, and the first two take 32 and 24 bytes. */
	assert_records(recording,
		       "0 0/0 COMM 7 made up\n256 7/7 sample 0 1 x1000\n280 7/7 COMM 7 later\n");
	assert_false(recording->has_timestamps);
}

TEST(records_without_a_trailer_take_their_time_from_their_neighbours)
{
	for (int big = 0; big < 2; big++) {
		HAND(records, big);

		hand_record(&records, WIRE_RECORD_COMM, 0, "44s", NUMBERS(7, 7), "first");
		hand_record(&records, WIRE_RECORD_SAMPLE, 0, "8448", NUMBERS(1, 7, 7, 100), NULL);
		hand_record(&records, WIRE_RECORD_FORK, 0, "44448", NUMBERS(9, 7, 9, 7, 150), NULL);
		hand_record(&records, WIRE_RECORD_COMM, 0, "44s", NUMBERS(9, 9), "child");
		hand_record(&records, WIRE_RECORD_SAMPLE, 0, "8448", NUMBERS(2, 9, 9, 200), NULL);
		hand_record(&records, WIRE_RECORD_COMM, 0, "44s", NUMBERS(5, 5), "next ring");
		hand_record(&records, WIRE_RECORD_SAMPLE, 0, "8448", NUMBERS(3, 5, 5, 120), NULL);
		hand_record(&records, WIRE_RECORD_EXIT, 0, "44448", NUMBERS(9, 7, 9, 7, 300), NULL);
		AUTO(recording)
		struct recording *recording =
			hand_open(&(struct hand_file){ { { USUAL_FIELDS } } }, &records);

		assert_records(recording, "0 7/7 COMM 7 first\n"
					  "100 7/7 sample 0 1 x1000\n"
					  "150 7/7 FORK 9 of 7\n"
					  "151 9/9 COMM 9 child\n"
					  "200 9/9 sample 0 2 x1000\n"
					  "120 5/5 COMM 5 next ring\n"
					  "120 5/5 sample 0 3 x1000\n"
					  "300 9/9 EXIT 9 of 7\n");
	}
}

TEST(events_of_different_layouts_are_told_apart_by_their_identifier)
{
	const uint64_t fields = USUAL_FIELDS | WIRE_SAMPLE_IDENTIFIER;
	struct hand_file form = { { { fields, WITH_TRAILERS, .id = 50 },
				    { fields | WIRE_SAMPLE_CPU | WIRE_SAMPLE_PERIOD, WITH_TRAILERS,
				      .id = 60 } } };

	for (int big = 0; big < 2; big++) {
		HAND(records, big);

		hand_record(&records, WIRE_RECORD_COMM, 0, "44s448448",
			    NUMBERS(7, 7, 7, 7, 5, 1, 0, 60), "sh");
		hand_record(&records, WIRE_RECORD_SAMPLE, 0, "88448448",
			    NUMBERS(60, 1, 7, 7, 10, 1, 0, 33), NULL);
		hand_record(&records, WIRE_RECORD_SAMPLE, 0, "88448", NUMBERS(50, 2, 7, 7, 11),
			    NULL);
		hand_record(&records, WIRE_RECORD_SAMPLE, 0, "88448", NUMBERS(70, 3, 7, 7, 12),
			    NULL);
		AUTO(recording) struct recording *recording = hand_open(&form, &records);

		assert_records(recording,
			       "5 7/7 COMM 7 sh\n10 7/7 sample 1 1 x33\n11 7/7 sample 0 2 x1000\n");
		assert_int_equal(recording->totals.malformed, 1);
	}
}

TEST(a_group_read_becomes_a_sample_for_each_counter_that_moved)
{
	const uint64_t fields = USUAL_FIELDS | WIRE_SAMPLE_ID | WIRE_SAMPLE_READ;
	const uint64_t format = WIRE_READ_GROUP | WIRE_READ_ID | WIRE_READ_TIME_ENABLED;
	struct hand_file form = { { { fields, WITH_TRAILERS, format, 50 },
				    { fields, WITH_TRAILERS, format, 60 } } };

	for (int big = 0; big < 2; big++) {
		HAND(records, big);

		hand_record(&records, WIRE_RECORD_SAMPLE, 0, "84488888888",
			    NUMBERS(1, 7, 7, 10, 50, 2, 0, 100, 50, 5, 60), NULL);
		hand_record(&records, WIRE_RECORD_SAMPLE, 0, "84488888888",
			    NUMBERS(2, 7, 7, 20, 50, 2, 0, 230, 50, 5, 60), NULL);
		hand_record(&records, WIRE_RECORD_SAMPLE, 0, "84488888888",
			    NUMBERS(3, 7, 7, 30, 50, 2, 0, 300, 50, 9, 60), NULL);
		AUTO(recording) struct recording *recording = hand_open(&form, &records);

		assert_records(recording, "10 7/7 sample 0 1 x100\n10 7/7 sample 1 1 x5\n"
					  "20 7/7 sample 0 2 x130\n"
					  "30 7/7 sample 0 3 x70\n30 7/7 sample 1 3 x4\n");
	}
}

static void put_deferring_sample(struct hand *records, uint64_t time, uint64_t cookie)
{
	hand_record(records, WIRE_RECORD_SAMPLE, WIRE_MISC_KERNEL, "844888888",
		    NUMBERS(0xf0, 7, 7, time, 4, WIRE_CONTEXT_KERNEL, 0xf0,
			    WIRE_CONTEXT_USER_DEFERRED, cookie),
		    NULL);
}

TEST(a_deferred_callchain_joins_its_samples_before_and_after_it)
{
	struct hand_file form = { { { USUAL_FIELDS | WIRE_SAMPLE_CALLCHAIN,
				      WITH_TRAILERS | UINT64_C(3) << ATTR_DEFER_CALLCHAIN } } };

	for (int big = 0; big < 2; big++) {
		HAND(records, big);

		put_deferring_sample(&records, 10, 501);
		put_deferring_sample(&records, 11, 502);
		put_deferring_sample(&records, 12, 501);
		hand_record(&records, WIRE_RECORD_CALLCHAIN_DEFERRED, 0, "8888448",
			    NUMBERS(501, 2, 0xa, 0xb, 7, 7, 14), NULL);
		put_deferring_sample(&records, 13, 501);
		AUTO(recording) struct recording *recording = hand_open(&form, &records);

		assert_records(recording, "10 7/7 sample 0 f0 x1000 kernel f0 user a b\n"
					  "12 7/7 sample 0 f0 x1000 kernel f0 user a b\n"
					  "13 7/7 sample 0 f0 x1000 kernel f0 user a b\n"
					  "11 7/7 sample 0 f0 x1000 kernel f0\n");
		assert_contains(recording->notices.list.items[0].message,
				"1 sample whose deferred");
	}
}

TEST(branches_registers_and_raw_bytes_survive_either_order)
{
	const uint64_t fields = WIRE_SAMPLE_RAW | WIRE_SAMPLE_BRANCH_STACK | WIRE_SAMPLE_REGS_USER |
				WIRE_SAMPLE_STACK_USER | WIRE_SAMPLE_WEIGHT;
	struct hand_file form = { { { fields, .regs = 0x180 } } };

	for (int big = 0; big < 2; big++) {
		CLEANUP(chunk_buffer_deinit) struct chunk_buffer buffer = { 0 };
		/* Mispredicted, and 300 cycles. */
		uint64_t flags = big ? UINT64_C(1) << 63 | UINT64_C(300) << 44 : 1 | 300 << 4;
		struct record_walk walk;
		struct raw_record raw;
		struct sample sample;
		HAND(records, big);

		hand_record(&records, WIRE_RECORD_SAMPLE, 0, "4111188888888s88",
			    NUMBERS(4, 'a', 'b', 'c', 'd', 1, 0x10, 0x20, flags, 2, 0x70, 0x80, 8,
				    5, 42),
			    "stack");
		AUTO(recording) struct recording *recording = hand_open(&form, &records);

		assert_ok(recording_read_chunk(recording, 0, &buffer, &walk));
		assert_true(record_walk_next(&walk, &raw) &&
			    sample_decode(&recording->schema, &raw, &sample));
		assert_memory_equal(sample.raw, "abcd", 4);
		assert_int_equal(sample.branches[0].to, 0x20);
		assert_int_equal(branch_bits(&sample.branches[0]), 1 | 300 << 4);
		assert_int_equal(sample.regs[1], 0x80);
		assert_int_equal(sample.stack_size, 5);
		assert_memory_equal(sample.stack, "stack", 5);
		assert_int_equal(sample.weight, 42);
	}
}

TEST(an_mmap2_may_lack_prot_or_hold_a_build_id)
{
	for (int big = 0; big < 2; big++) {
		HAND(records, big);

		hand_record(&records, WIRE_RECORD_MMAP2, 0, "448884488s448",
			    NUMBERS(7, 7, 0x10, 0x20, 0, 8, 1, 99, 0, 7, 7, 1), "/bin/old");
		hand_record(
			&records, WIRE_RECORD_MMAP2, WIRE_MISC_MMAP_BUILD_ID,
			"44888112112"
			"88"
			"44s448",
			NUMBERS(7, 7, 0x30, 0x40, 0, 2, 0, 0, 0xab, 0xcd, 0, 0, 0, 5, 2, 7, 7, 2),
			"/bin/new");
		AUTO(recording)
		struct recording *recording =
			hand_open(&(struct hand_file){ { USUAL_EVENT } }, &records);

		assert_records(
			recording,
			"1 7/7 MMAP2 10+20 inode 99 prot 0 /bin/old\n2 7/7 MMAP2 30+40 inode 0 "
			"prot 5 /bin/new\n");
		assert_true(recording->lifecycle.items[0].mmap.executable);
		assert_string_equal(
			build_id_to_text(&recording->lifecycle.items[1].mmap.build_id).text,
			"abcd");
	}
}

TEST(unknown_records_features_and_traces_are_skipped_and_counted)
{
	struct hand_file form = { { USUAL_EVENT }, .hostname = "h", .empty_feature = 77 };
	HAND(records, false);

	hand_record(&records, 100, 0, "8", NUMBERS(1), NULL);
	hand_record(&records, 9999, 0, "81", NUMBERS(1, 2), NULL);
	hand_record(&records, 70000, 0, "8", NUMBERS(1), NULL);
	hand_record(&records, WIRE_RECORD_AUXTRACE, 0, "88888", NUMBERS(32, 0, 0, 0, 0), NULL);
	/* The trace itself, which only looks like a record. */
	hand_record(&records, WIRE_RECORD_SAMPLE, 0, "8448", NUMBERS(0xbad, 1, 1, 1), NULL);
	put_story(&records);
	AUTO(recording) struct recording *recording = hand_open(&form, &records);

	assert_records(recording, story_text);
	assert_int_equal(recording->totals.unknown, 3);
	assert_int_equal(recording->form.unknown_features.items[0], 77);
	assert_int_equal(recording->form.damaged_places, 0);
	assert_contains(recording->notices.list.items[1].message, "hardware trace");
}

TEST(a_loss_that_perf_sums_up_at_the_end_counts_once)
{
	HAND(records, false);

	hand_record(&records, WIRE_RECORD_LOST, 0, "88448", NUMBERS(1, 30, 7, 7, 10), NULL);
	hand_record(&records, WIRE_RECORD_LOST_SAMPLES, 0, "8448", NUMBERS(2, 7, 7, 11), NULL);
	hand_record(&records, WIRE_RECORD_LOST_SAMPLES, 0, "8448", NUMBERS(35, 0, 0, 0), NULL);
	AUTO(recording)
	struct recording *recording = hand_open(&(struct hand_file){ { USUAL_EVENT } }, &records);

	assert_int_equal(recording->totals.lost, 35 + 2);
}
