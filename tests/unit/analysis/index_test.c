/* A file opened by its index must be the file that the survey finds, whatever has happened to it.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "analysis/file/load.h"
#include "base/file.h"
#include "format/parts/in_stream.h"
#include "format/parts/piece.h"
#include "format/pieces/listing.h"
#include "format/read/opening.h"
#include "format/repair.h"
#include "support/recipe.h"
#include "support/test.h"

enum {
	STEPS = 3600,
	STEP_TIME = 1000,
	START = 1000000,
	DEPTH = 20,
};

static void add_other(struct recipe *recipe, uint64_t *seed, uint64_t time, int32_t *last_tid)
{
	struct record record = { .origin = recipe_origin(recipe, time, 7, 7) };

	switch (test_random_below(seed, 9)) {
	case 0:
		recipe_thread(recipe, time, PID(7), ++*last_tid);
		break;
	case 1:
		recipe_rename(recipe, time, PID(7), *last_tid, time % 3 ? "one" : "two");
		break;
	case 2:
		recipe_map(recipe, time, PID(7), 0x1000, 0x2000, time % 3 ? "/no/a" : "/no/b");
		break;
	case 3:
		recipe_lost(recipe, time, 3);
		break;
	case 4:
		record.type = WIRE_RECORD_LOST_SAMPLES;
		record.lost.count = test_random_below(seed, 2);
		recipe_add_record(recipe, &record);
		break;
	case 5:
		recipe_add_raw(recipe, WIRE_RECORD_THROTTLE, 0, (uint64_t[7]){ [4] = time }, 56);
		break;
	case 6:
		recipe_switch_out(recipe, time, PID(7), TID(7), false);
		break;
	case 7:
		part_encode_as_records(&(struct part){ 99, 1, (uint8_t *)&time, sizeof(time) },
				       false, &recipe->records);
		break;
	default:
		recipe_end_round(recipe);
	}
}

/* Sample n weighs n + 1, and is less than ten steps late. One record in `rarity` is no sample. */
static struct recipe *recipe_of(uint64_t seed, uint32_t rarity, uint64_t start)
{
	struct recipe *recipe = recipe_create();
	uint64_t stack[DEPTH];
	int32_t last_tid = 7;

	recipe_exec(recipe, start - 2, PID(7), "app");
	recipe_map(recipe, start - 1, PID(7), 0x1000, 0x2000, "/no/app");
	for (uint64_t step = 0; step < STEPS; step++) {
		uint64_t time = start + (step ^ 7) * STEP_TIME;

		if (!test_random_below(&seed, rarity))
			add_other(recipe, &seed, time - 1, &last_tid);
		for (size_t i = 0; i < DEPTH; i++)
			stack[i] = 0x1000 + 16 * test_random_below(&seed, 4);
		recipe->period = (step ^ 7) + 1;
		/* Some threads are known by their samples alone. */
		recipe_sample(recipe, time, PID(7),
			      test_random_below(&seed, 700) ? last_tid : 1000 + (int32_t)step,
			      stack, DEPTH);
	}
	return recipe;
}

static const char *written(uint64_t seed, uint32_t rarity, bool compressed)
{
	AUTO(recipe) struct recipe *recipe = recipe_of(seed, rarity, START);

	recipe->compression = compressed;
	return recipe_write(recipe);
}

static struct recording *opened(const char *path, bool uses_index)
{
	struct recording *recording = NULL;

	assert_ok(recording_open(&(struct recording_options){ path, 2, .uses_index = uses_index },
				 &recording));
	return recording;
}

static bool came_from_index(const struct recording *recording)
{
	return recording->source->extents.items[0].is_from_index;
}

static struct error *copy_chunk(void *context, UNUSED size_t chunk, UNUSED unsigned worker,
				struct record_walk walk)
{
	output_bytes(context, walk.at, (size_t)(walk.end - walk.at));
	return NULL;
}

static void assert_chunks_are_as_told(const struct recording *recording)
{
	CLEANUP(chunk_buffer_deinit) struct chunk_buffer buffer = { 0 };

	for (size_t i = 0; i < recording->chunks.count; i++) {
		struct chunk found = { UINT64_MAX };
		struct record_walk walk;
		struct raw_record raw;
		struct origin origin;

		assert_ok(recording_read_chunk(recording, i, &buffer, &walk));
		while (record_walk_next(&walk, &raw)) {
			if (!origin_decode(&recording->schema, &raw, &origin))
				continue;
			found.first_time = MIN(found.first_time, origin.time);
			found.last_time = MAX(found.last_time, origin.time);
			found.sample_count += raw.type == WIRE_RECORD_SAMPLE;
		}
		assert_int_equal(found.first_time, recording->chunks.items[i].first_time);
		assert_int_equal(found.last_time, recording->chunks.items[i].last_time);
		assert_int_equal(found.sample_count, recording->chunks.items[i].sample_count);
	}
}

static void assert_same_lifecycle(const struct recording *a, const struct recording *b)
{
	assert_int_equal(a->lifecycle.count, b->lifecycle.count);
	for (size_t i = 0; i < a->lifecycle.count; i++) {
		struct record x = a->lifecycle.items[i], y = b->lifecycle.items[i];

		assert_int_equal(x.type, y.type);
		assert_int_equal(x.origin.time, y.origin.time);
		assert_int_equal(x.origin.tid, y.origin.tid);
		assert_true(a->form.compressed || a->pieces.count || x.position == y.position);
		if (record_text(&x))
			assert_string_equal(*record_text(&x), *record_text(&y));
	}
}

static void assert_same_recording(const struct recording *a, const struct recording *b)
{
	CLEANUP(output_deinit) struct output of_a = OUTPUT_TO_MEMORY;
	CLEANUP(output_deinit) struct output of_b = OUTPUT_TO_MEMORY;

	assert_memory_equal(&a->totals, &b->totals, sizeof(a->totals));
	assert_memory_equal(&a->covered, &b->covered, sizeof(a->covered));
	assert_int_equal(a->sightings.count, b->sightings.count);
	assert_memory_equal(a->sightings.items, b->sightings.items,
			    a->sightings.count * sizeof(struct sighting));
	assert_int_equal(a->form.records.count, b->form.records.count);
	for (size_t i = 0; i < a->form.records.count; i++) {
		assert_int_equal(a->form.records.items[i].type, b->form.records.items[i].type);
		assert_int_equal(a->form.records.items[i].count, b->form.records.items[i].count);
	}
	assert_int_equal(a->header.parts.count, b->header.parts.count);
	assert_same_lifecycle(a, b);
	assert_ok(recording_for_each_chunk(a, (struct chunk_loop){ 1, true }, copy_chunk, &of_a));
	assert_ok(recording_for_each_chunk(b, (struct chunk_loop){ 1, true }, copy_chunk, &of_b));
	assert_true(of_a.size == of_b.size && !memcmp(of_a.bytes, of_b.bytes, of_a.size));
}

static void assert_index_tells_all(const char *path)
{
	AUTO(recording) struct recording *indexed = opened(path, true);
	AUTO(recording) struct recording *plain = opened(path, false);

	assert_true(came_from_index(indexed) && !came_from_index(plain));
	assert_same_recording(indexed, plain);
	if (!indexed->pieces.count)
		assert_chunks_are_as_told(indexed);
}

TEST(index_tells_what_the_survey_finds)
{
	static const uint32_t rarities[] = { 4, 40, 400, 40000 };

	for (uint64_t seed = 0; seed < 2 * ARRAY_SIZE(rarities); seed++)
		assert_index_tells_all(written(seed + 1, rarities[seed / 2], seed % 2));
}

TEST(index_sights_more_threads_than_its_writer_remembers)
{
	AUTO(recipe) struct recipe *recipe = recipe_create();

	for (int32_t i = 0; i < 10000; i++)
		recipe_sample(recipe, AT(50000 - i), PID(7), TID(7 + i % 5000), STACK(0x1000));
	assert_index_tells_all(recipe_write(recipe));
}

TEST(index_serves_each_piece_of_a_folder)
{
	assert_int_equal(mkdir(test_path("kept"), 0700), 0);
	for (uint64_t number = 1; number <= 2; number++) {
		AUTO(recipe) struct recipe *recipe = recipe_of(number, 400, number * NS_PER_SECOND);
		CLEANUP(output_deinit) struct output start = OUTPUT_TO_MEMORY;
		char name[80];

		piece_part_encode_start(&(struct piece){ .start_time = number * NS_PER_SECOND - 9 },
					&start);
		recipe_part(recipe, &(struct part){ PART_PIECE, PIECE_PART_VERSION,
						    (uint8_t *)start.bytes, start.size });
		recipe->compression = 1;
		snprintf(name, sizeof(name), "kept/%s",
			 piece_named(number, number * NS_PER_SECOND).name);
		recipe_write_as(recipe, name);
	}
	assert_index_tells_all(test_path("kept"));
}

TEST(index_is_left_out_where_a_record_is_malformed)
{
	AUTO(recipe) struct recipe *recipe = recipe_of(1, 400, START);

	recipe_add_raw(recipe, WIRE_RECORD_SAMPLE, 0, (uint64_t[1]){ 0 }, 8);
	AUTO(recording) struct recording *recording = opened(recipe_write(recipe), true);

	assert_false(came_from_index(recording));
	assert_int_equal(recording->totals.malformed, 1);
}

TEST(provisional_parts_count_only_while_there_are_no_names)
{
	AUTO(recipe) struct recipe *recipe = recipe_of(1, 40000, START);
	struct part names = { PART_NAMES, 1, (const uint8_t *)"names", 5 };

	part_encode_as_records(&names, true, &recipe->records);
	AUTO(recording) struct recording *nameless = opened(recipe_write(recipe), true);

	assert_non_null(recording_part(nameless, PART_NAMES));
	recipe_part(recipe, &names);
	assert_index_tells_all(recipe_write_as(recipe, "named"));
}

TEST(index_of_a_repaired_copy_is_its_own)
{
	AUTO(recording) struct recording *original = opened(written(3, 40, true), false);
	const char *path = test_file("copy", "", 0);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);

	assert_ok(
		recording_repair(original, (struct writer_options){ fd }, &(struct progress){ 0 }));
	assert_index_tells_all(path);
}

static uint64_t weight_of(const struct profile *profile)
{
	uint64_t weight = 0;

	vector_for_each(row, &profile->rows)
		weight += row->weight;
	return weight;
}

static void flip(const char *path, uint64_t offset, uint8_t bits)
{
	AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC);
	uint8_t byte;

	assert_ok(file_read_at(fd, &byte, 1, offset));
	byte ^= bits;
	assert_int_equal(pwrite(fd, &byte, 1, (off_t)offset), 1);
}

TEST(span_is_read_from_its_chunks_alone)
{
	for (int compressed = 0; compressed < 2; compressed++) {
		AUTO(recipe) struct recipe *recipe = recipe_of(5, 40000, START);

		for (uint64_t late = 0; late < 5000; late++)
			recipe_sample(recipe, NS_PER_SECOND + late, PID(7), TID(7), STACK(0x1000));
		recipe->compression = compressed;
		const char *path = recipe_write(recipe);
		AUTO(recording) struct recording *recording = opened(path, true);
		AUTO(analysis) struct analysis *analysis = NULL;
		AUTO(profile) struct profile *profile = NULL;
		/* Steps 100 to 2599, which hold one chunk whole. */
		struct aggregate_options wanted = { .filter.times = "0.0011,0.003599" };
		const struct extent *last = vector_last(&recording->source->extents);

		assert_true(vector_last(&recording->chunks)->first_time > 3599000);
		flip(path, last->offset + last->size - 1, 1);
		assert_ok(load_profile(&(struct analysis_options){ { path } }, &wanted, &analysis,
				       &profile));
		assert_true(came_from_index(analysis->recording));
		assert_int_equal(weight_of(profile), (101 + 2600) * 2500 / 2);
	}
}

static void assert_loads_as_without_index(const char *path)
{
	struct analysis_options options = { { path, 1 } };
	struct aggregate_options wanted = { 0 };
	AUTO(analysis) struct analysis *loaded = NULL;
	AUTO(analysis) struct analysis *plain = NULL;
	AUTO(profile) struct profile *profile = NULL;
	AUTO(profile) struct profile *expected = NULL;

	assert_ok(load_profile(&options, &wanted, &loaded, &profile));
	assert_ok(analysis_open(&options, &plain));
	assert_ok(analysis_profile(plain, &wanted, &expected));
	assert_false(came_from_index(loaded->recording));
	assert_memory_equal(&loaded->recording->totals, &plain->recording->totals,
			    sizeof(struct recording_totals));
	assert_int_equal(loaded->notices.list.count, plain->notices.list.count);
	assert_int_equal(profile->rows.count, expected->rows.count);
	assert_int_equal(weight_of(profile), weight_of(expected));
}

TEST(index_gives_way_to_the_survey_once_the_file_has_changed)
{
	for (int compressed = 0; compressed < 2; compressed++) {
		const char *path = written(7, 400, compressed);
		AUTO(recording) struct recording *recording = opened(path, true);
		const struct extent *extents = recording->source->extents.items;
		const uint64_t places[] = {
			CONTAINER_HEADER_SIZE + 8 + 16, /* the event's period */
			extents[0].offset + 16, /* the name of the program */
			extents[1].offset + 6, /* the size of a record */
			extents[1].offset + extents[1].size / 2,
			recording->form.size - 24, /* the index */
		};

		for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
			flip(path, places[i], 0x10);
			assert_loads_as_without_index(path);
			flip(path, places[i], 0x10);
		}
		assert_int_equal(truncate(path, (off_t)recording->form.size - 9), 0);
		assert_loads_as_without_index(path);
		assert_int_equal(truncate(path, (off_t)extents[1].offset + 100), 0);
		assert_loads_as_without_index(path);
	}
}
