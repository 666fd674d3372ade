#include "profile/diff/diff.h"
#include "profile/formats/pprof/wire.h"
#include "support/exchange.h"
#include "support/test.h"

enum word {
	NONE,
	OBJECTS,
	SPACE,
	COUNT,
	BYTES,
	KILOBYTES,
	NANOSECONDS,
	WORDS
};

/* One stack, with a column of objects unless there are none, and one of space in `unit`. */
struct heap {
	uint64_t objects;
	uint64_t space;
	enum word unit;
	uint64_t period;
	enum word period_unit;
};

static void put_type(struct output *file, uint32_t field, enum word name, enum word unit)
{
	CLEANUP(output_deinit) struct output message = OUTPUT_TO_MEMORY;

	proto_put_number(&message, PPROF_TYPE_NAME, name);
	proto_put_number(&message, PPROF_TYPE_UNIT, unit);
	proto_put_message(file, field, &message);
}

static struct profile *read_heap(struct heap heap)
{
	static const char *const words[WORDS] = { "",	   "objects",	"space",      "count",
						  "bytes", "kilobytes", "nanoseconds" };
	CLEANUP(output_deinit) struct output file = OUTPUT_TO_MEMORY;
	CLEANUP(output_deinit) struct output message = OUTPUT_TO_MEMORY;
	struct profile *profile = NULL;

	if (heap.objects)
		put_type(&file, PPROF_SAMPLE_TYPE, OBJECTS, COUNT);
	put_type(&file, PPROF_SAMPLE_TYPE, SPACE, heap.unit);
	put_type(&file, PPROF_PERIOD_TYPE, heap.period_unit == COUNT ? OBJECTS : SPACE,
		 heap.period_unit);
	proto_put_number(&file, PPROF_PERIOD, heap.period);
	proto_put_number(&message, PPROF_SAMPLE_VALUES, heap.objects);
	proto_put_number(&message, PPROF_SAMPLE_VALUES, heap.space);
	proto_put_message(&file, PPROF_SAMPLE, &message);
	for (size_t i = 0; i < WORDS; i++) {
		output_string(&message, words[i]);
		proto_put_message(&file, PPROF_STRING, &message);
	}
	assert_ok(import_bytes(file.bytes, file.size, IMPORT_ALL, &profile));
	return profile;
}

TEST(pprof_values_are_scaled_back_to_their_samples)
{
	static const struct {
		struct heap heap;
		uint64_t samples;
	} cases[] = {
		{ { 20 * KIB * 16, 20 * MIB, BYTES, 512 * KIB, BYTES }, 40 },
		/* Each object is far above the period, and so was sampled once. */
		{ { 3, 300 * MIB, BYTES, 512 * KIB, BYTES }, 3 },
		/* An object as large as the period is sampled with the chance 1 - 1/e. */
		{ { 1000, 500 * MIB, BYTES, 512 * KIB, BYTES }, 632 },
		{ { 0, 20 * KIB, KILOBYTES, 512 * KIB, BYTES }, 40 },
		{ { 0, 1, BYTES, 512 * KIB, BYTES }, 1 },
		{ { 0, NS_PER_SECOND, NANOSECONDS, 10 * NS_PER_MS, NANOSECONDS }, 100 },
		{ { 500, NS_PER_SECOND, NANOSECONDS, 5, COUNT }, 100 },
		{ { 70, MIB, BYTES }, 70 },
		{ { 0, MIB, BYTES }, 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(profile) struct profile *profile = read_heap(cases[i].heap);

		assert_int_equal(profile->rows.count, cases[i].heap.objects ? 2 : 1);
		vector_for_each(row, &profile->rows)
			assert_int_equal(row->samples, cases[i].samples);
		assert_int_equal(profile->notices.list.count,
				 !cases[i].heap.objects && !cases[i].heap.period);
	}
}

static bool growth_is_noise(uint64_t from, uint64_t to)
{
	AUTO(profile)
	struct profile *before =
		read_heap((struct heap){ from / 64, from, BYTES, 512 * KIB, BYTES });
	AUTO(profile)
	struct profile *after = read_heap((struct heap){ to / 64, to, BYTES, 512 * KIB, BYTES });
	CLEANUP(diff_deinit) struct diff diff = { 0 };

	assert_ok(diff_init(&diff, before, after, &(struct diff_options){ 0 }));
	return diff_is_noise(&diff.total);
}

TEST(noise_of_a_heap_follows_its_samples)
{
	assert_false(growth_is_noise(20 * MIB, 200 * MIB));
	assert_true(growth_is_noise(20 * MIB, 24 * MIB));
}
