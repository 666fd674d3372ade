#include "profile/formats/pprof/write.h"
#include "profile/formats/source.h"
#include "support/exchange.h"
#include "support/test.h"

/* One sample with one location, as one host saw it. */
struct sight {
	const char *host;
	const char *event;
	struct profile_object object;
	const char *function; /* NULL if the host had no symbols */
	uint64_t offset;
};

#define APP(where, build)                                                                    \
	{                                                                                    \
		.path = (where), .name = "app", .build_id = {(build) ? 20 : 0, { (build) } } \
	}

static uint32_t add_frame(struct profile *profile, const struct sight *sight, bool inlined,
			  uint32_t line)
{
	struct profile_function function = { .name = sight->function ? sight->function : "0x10",
					     .named = sight->function,
					     .inlined = inlined };
	struct profile_frame frame = { .offset = sight->offset, .line = line };
	uint32_t id;

	assert_ok(profile_add_object(profile, sight->object, &function.object));
	assert_ok(profile_add_function(profile, function, &frame.function));
	assert_ok(profile_add_frame(profile, frame, &id));
	return id;
}

static void add_row(struct profile *profile, const struct sight *sight, struct profile_row row)
{
	struct profile_label label = profile_blank_label(0);

	label.host = sight->host;
	label.image_name = "app";
	label.pid = label.tid = (int32_t)profile->rows.count;
	assert_ok(profile_add_event(profile,
				    (struct profile_event){ sight->event ?: "cycles", UNIT_COUNT },
				    &label.event));
	assert_ok(profile_add_label(profile, label, &row.label));
	assert_ok(profile_add_row(profile, &row));
}

/* Goes through the file, as a merge of merges does. */
static struct profile *read_back(const struct merge *merge)
{
	CLEANUP(output_deinit) struct output file = OUTPUT_TO_MEMORY;
	CLEANUP(import_source_deinit) struct import_source plain = { 0 };
	struct profile *profile = NULL;

	assert_ok(pprof_write(merge, &file));
	/* Unpacked, it makes a better seed for the fuzzer. */
	assert_ok(import_source_init(&plain,
				     &(struct import_input){ "", file.bytes, file.size, -1 }));
	assert_ok(import_source_fill(&plain, SIZE_MAX));
	assert_ok(import_bytes(plain.window.bytes, plain.window.size, IMPORT_ALL, &profile));
	return profile;
}

static struct profile *merge_sights(const struct sight *sights, size_t count)
{
	CLEANUP(merge_deinit) struct merge merge = { 0 };

	for (size_t i = 0; i < count; i++) {
		AUTO(profile) struct profile *profile = NULL;

		assert_ok(profile_create(&profile));
		uint32_t frame = add_frame(profile, &sights[i], false, 0);

		add_row(profile, &sights[i],
			(struct profile_row){ &frame, .depth = 1, .samples = 1, .weight = 10 });
		assert_ok(merge_add(&merge, profile));
	}
	return read_back(&merge);
}

#define MERGE_SIGHTS(...)                                   \
	merge_sights((const struct sight[]){ __VA_ARGS__ }, \
		     ARRAY_SIZE(((const struct sight[]){ __VA_ARGS__ })))

TEST(one_host_with_symbols_names_a_build_for_all)
{
	AUTO(profile)
	struct profile *profile = MERGE_SIGHTS({ "a", NULL, APP("/opt/app", 1), NULL, 16 },
					       { "b", NULL, APP("/bin/app", 1), "work", 16 },
					       { "a", NULL, APP("/opt/app", 2), "other", 16 });

	assert_folds_to(profile, "app;other 10\napp;work 20\n");
	assert_int_equal(profile->objects.count, 2);
	assert_int_equal(profile->labels.count, 2);
}

TEST(without_a_build_id_an_offset_proves_nothing)
{
	AUTO(profile)
	struct profile *profile = MERGE_SIGHTS({ "a", NULL, APP("/app", 0), "old", 16 },
					       { "a", NULL, APP("/app", 0), "new", 16 });

	assert_folds_to(profile, "app;new 10\napp;old 10\n");
}

TEST(kernels_are_matched_by_name_since_they_move)
{
	const struct profile_object kernel = { "[kernel]", "[kernel]", { 20, { 1 } }, CODE_KERNEL };
	AUTO(profile)
	struct profile *profile = MERGE_SIGHTS({ "a", NULL, kernel, "read", 0x100 },
					       { "a", NULL, kernel, "read", 0x900 },
					       { "a", NULL, kernel, "write", 0x100 });

	assert_folds_to(profile, "app;read 20\napp;write 10\n");
	assert_int_equal(profile->rows.count, 2);
}

TEST(unlike_events_stay_apart)
{
	AUTO(profile)
	struct profile *profile = MERGE_SIGHTS({ "a", "cycles", APP("/app", 1), "f", 16 },
					       { "a", "faults", APP("/app", 1), "f", 16 },
					       { "a", "faults", APP("/app", 1), "f", 16 });

	assert_int_equal(profile->events.count, 2);
	assert_string_equal(profile->events.items[0].name, "faults");
	assert_int_equal(profile->unfiltered_weights.items[0], 20);
	assert_int_equal(profile->unfiltered_weights.items[1], 10);
}

#define PICK(array) (array)[test_random_below(random, ARRAY_SIZE(array))]

/* From few choices, so that profiles disagree about the same things. */
static struct sight random_sight(uint64_t *random)
{
	static const char *const names[] = { NULL, "a", "b", "samples" };
	static const struct profile_object objects[] = {
		APP("/x/app", 1),
		APP("/y/app", 1),
		APP("/x/app", 2),
		APP("/x/app", 0),
		{ "/z/app", "app", { 16, { 1 } }, CODE_USER, "it is stripped", "unstrip it" },
		{ "[kernel]", "[kernel]", { 20, { 3 } }, CODE_KERNEL },
		{ "/tmp/perf-1.map", "[JIT] 1", { 0 }, CODE_JIT },
		{ "[unknown]", "[unknown]", { 0 }, CODE_UNMAPPED },
	};
	struct sight sight = { .offset = test_random_below(random, 3) };

	sight.host = PICK(names);
	sight.event = PICK(names);
	sight.object = PICK(objects);
	sight.function = PICK(names);
	return sight;
}

static struct profile *random_profile(uint64_t *random)
{
	struct profile *profile = NULL;

	assert_ok(profile_create(&profile));
	profile->lost_samples = test_random_below(random, 3);
	for (uint32_t rows = test_random_below(random, 12); rows; rows--) {
		uint32_t frames[4];
		struct profile_row row = { frames, .samples = 1 + test_random_below(random, 9) };
		struct sight sight;

		do {
			bool inlined = !test_random_below(random, 3);

			sight = random_sight(random);
			frames[row.depth++] =
				add_frame(profile, &sight, inlined, test_random_below(random, 2));
		} while (row.depth < ARRAY_SIZE(frames) && test_random_below(random, 3));
		row.weight = test_random_below(random, 1000);
		row.end = (uint8_t)test_random_below(random, 4);
		add_row(profile, &sight, row);
	}
	return profile;
}

static void add_and_destroy(struct merge *merge, struct profile *profile)
{
	assert_ok(merge_add(merge, profile));
	profile_destroy(profile);
}

TEST(merging_depends_on_neither_order_nor_grouping)
{
	for (uint64_t seed = 1; seed <= 60; seed++) {
		CLEANUP(merge_deinit) struct merge flat = { 0 }, tree = { 0 };
		CLEANUP(output_deinit) struct output a = OUTPUT_TO_MEMORY, b = OUTPUT_TO_MEMORY;
		struct profile *profiles[6];
		uint64_t random = seed;

		for (size_t i = 0; i < ARRAY_SIZE(profiles); i++) {
			profiles[i] = random_profile(&random);
			assert_ok(merge_add(&flat, profiles[i]));
		}
		for (size_t first = 3; first--;) {
			CLEANUP(merge_deinit) struct merge pair = { 0 };

			add_and_destroy(&pair, profiles[first + 3]);
			add_and_destroy(&pair, profiles[first]);
			add_and_destroy(&tree, read_back(&pair));
		}
		assert_ok(pprof_write(&flat, &a));
		assert_ok(pprof_write(&tree, &b));
		assert_int_equal(a.size, b.size);
		assert_memory_equal(a.bytes, b.bytes, a.size);
	}
}

TEST(a_merge_grows_with_stacks_and_not_with_files)
{
	CLEANUP(merge_deinit) struct merge merge = { 0 };

	for (int i = 0; i < 100; i++)
		add_and_destroy(&merge, import_text("a;b 1\na;c 2\n"));
	assert_int_equal(merge.rows.count, 2);
	assert_int_equal(merge.locations.count, 3);

	AUTO(profile) struct profile *profile = read_back(&merge);

	assert_folds_to(profile, "a;b 100\na;c 200\n");
}
