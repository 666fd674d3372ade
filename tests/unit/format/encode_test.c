#include "format/read/spool/stages.h"
#include "support/recipe.h"
#include "support/seeds.h"
#include "support/test.h"

static struct raw_record only_record(const struct event *event, const struct output *output)
{
	CLEANUP(output_deinit) struct output seed = OUTPUT_TO_MEMORY;
	struct record_walk walk = walk_output(output);
	uint8_t attr[ATTR_WIRE_MAX];
	struct raw_record raw = { 0 };

	assert_true(record_walk_next(&walk, &raw) && walk.at == walk.end);
	attr_encode(&event->attr, attr, sizeof(attr));
	output_bytes(&seed, attr, sizeof(attr));
	output_bytes(&seed, raw.bytes, raw.size);
	test_seed("record", seed.bytes, seed.size);
	return raw;
}

static const uint64_t words[] = { 11, 12, 13, 14 };
static const struct branch branches[] = { { 1, 2, 3 }, { 4, 5, 6 } };

static struct sample full_sample(const struct event *event)
{
	return (struct sample){
		.origin = { event, .time = 21, .id = 100, .pid = 22, .tid = 23, .cpu = 24 },
		.misc = WIRE_MISC_USER,
		.ip = 25,
		.address = 26,
		.period = 27,
		.callchain = words,
		.callchain_length = 3,
		.stack_end = STACK_END_ROOT,
		.raw = (const uint8_t *)"twelve bytes",
		.raw_size = 12,
		.branches = branches,
		.branch_count = 2,
		.regs_abi = 2,
		.regs = words,
		.stack = (const uint8_t *)"eleven more",
		.stack_size = 11,
		.weight = 28,
		.data_source = 29,
	};
}

static void check_fields(const struct sample *sample, uint64_t type)
{
	assert_int_equal(sample->ip, type & WIRE_SAMPLE_IP ? 25 : 0);
	assert_int_equal(sample->origin.tid, type & WIRE_SAMPLE_TID ? 23 : -1);
	assert_int_equal(sample->origin.time, type & WIRE_SAMPLE_TIME ? 21 : 1);
	assert_int_equal(sample->origin.cpu, type & WIRE_SAMPLE_CPU ? 24 : CPU_UNKNOWN);
	assert_int_equal(sample->address, type & WIRE_SAMPLE_ADDR ? 26 : 0);
	assert_int_equal(sample->period, type & WIRE_SAMPLE_PERIOD ? 27 : 1);
	assert_int_equal(sample->weight,
			 type & (WIRE_SAMPLE_WEIGHT | WIRE_SAMPLE_WEIGHT_STRUCT) ? 28 : 0);
	assert_int_equal(sample->data_source, type & WIRE_SAMPLE_DATA_SRC ? 29 : 0);
	assert_int_equal(sample->misc, WIRE_MISC_USER);
	assert_int_equal(sample->raw_size, type & WIRE_SAMPLE_RAW ? 12 : 0);
	assert_int_equal(sample->branch_count, type & WIRE_SAMPLE_BRANCH_STACK ? 2 : 0);
	assert_memory_equal(sample->raw, "twelve bytes", sample->raw_size);
	assert_memory_equal(sample->branches, branches, sample->branch_count * sizeof(*branches));
}

TEST(a_sample_of_any_layout_decodes_as_it_was_encoded_or_rewritten)
{
	uint64_t seed = 1;

	for (int round = 0; round < 300; round++) {
		CLEANUP(output_deinit) struct output rewritten = OUTPUT_TO_MEMORY;
		AUTO(recipe) struct recipe *recipe = recipe_create();
		struct event_attr attr = { .sample_type = test_random_below(&seed, 1 << 25),
					   .sample_regs_user = 0x15 };

		attr.read_format = test_random_below(&seed, 32);
		attr.branch_sample_type = test_random_below(&seed, 1 << 20);
		struct event *event = recipe_event(recipe, NULL, &attr);
		struct sample sample = full_sample(event);

		recipe_add_sample(recipe, &sample);
		struct raw_record raw = only_record(event, &recipe->records);

		assert_true(sample_decode(&recipe->schema, &raw, &sample));
		check_fields(&sample, attr.sample_type);
		assert_int_equal(sample.stack_end, STACK_END_ROOT);
		assert_int_equal(sample.callchain_length,
				 attr.sample_type & WIRE_SAMPLE_CALLCHAIN ? 3 : 0);
		assert_int_equal(sample.regs ? sample.regs[2] : 0,
				 attr.sample_type & WIRE_SAMPLE_REGS_USER ? 13 : 0);
		assert_int_equal(sample.stack_size,
				 attr.sample_type & WIRE_SAMPLE_STACK_USER ? 11 : 0);

		uint64_t dropped = round % 2 ? WIRE_SAMPLE_REGS_USER | WIRE_SAMPLE_STACK_USER : 0;
		struct sample_rewrite rewrite = { (attr.sample_type | WIRE_SAMPLE_CALLCHAIN) &
							  ~dropped,
						  words + 2, 2, STACK_END_NO_RULE };

		assert_true(sample_rewrite(&rewritten, event, &raw, &rewrite));
		event->attr.sample_type = rewrite.sample_type;
		schema_refresh(&recipe->schema);
		raw = only_record(event, &rewritten);
		assert_true(sample_decode(&recipe->schema, &raw, &sample));
		check_fields(&sample, attr.sample_type);
		assert_int_equal(sample.callchain[1], 14);
		assert_int_equal(sample.stack_end, STACK_END_NO_RULE);
		assert_true(!sample.regs && !sample.stack);
	}
}

TEST(a_mapping_sets_the_bits_that_its_body_implies)
{
	AUTO(recipe) struct recipe *recipe = recipe_create();
	struct record record = { WIRE_RECORD_MMAP2, WIRE_MISC_USER,
				 .origin = recipe_origin(recipe, 1, 7, 7) };

	record.mmap.build_id = build_id_from_bytes("id", 2);
	record.mmap.path = "/data";
	recipe_add_record(recipe, &record);
	struct raw_record raw = only_record(recipe->event, &recipe->records);

	assert_int_equal(raw.misc, WIRE_MISC_USER | WIRE_MISC_MMAP_DATA | WIRE_MISC_MMAP_BUILD_ID);
	assert_true(record_decode(&recipe->schema, &raw, &record));
	assert_false(record.mmap.executable);
	assert_string_equal(build_id_to_text(&record.mmap.build_id).text, "6964");
}

TEST(a_record_that_is_too_large_appends_nothing)
{
	static const uint64_t deep[9000];
	AUTO(recipe) struct recipe *recipe = recipe_create();
	struct sample sample = { recipe_origin(recipe, 1, 7, 7), .callchain = deep,
				 .callchain_length = ARRAY_SIZE(deep) };

	assert_false(sample_encode(&recipe->records, &sample));
	assert_int_equal(recipe->records.size, 0);
}
