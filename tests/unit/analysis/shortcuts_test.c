/* Holds the caches and the kept heads of a profile to what the plain way gives. */
#include "format/heads.h"
#include "support/elf_builder.h"
#include "support/story.h"
#include "support/test.h"

enum {
	CODE_SIZE = 0x100,
	MAPPINGS = 11, /* more than a space remembers */
};

static void build_crowded_program(void)
{
	static const struct built_symbol symbols[] = {
		{ "tiny", BUILT_TEXT, 3, STB_GLOBAL, STT_FUNC },
		{ "touching", BUILT_TEXT + 3, 5, STB_GLOBAL, STT_FUNC },
		{ "third_of_a_block", BUILT_TEXT + 0x10, 0x10, STB_GLOBAL, STT_FUNC },
		{ "across_blocks", BUILT_TEXT + 0x20, 0x41, STB_GLOBAL, STT_FUNC },
		{ "__its_short_alias", BUILT_TEXT + 0x20, 4, STB_WEAK, STT_FUNC },
		{ "outer", BUILT_TEXT + 0x80, 0x60, STB_GLOBAL, STT_FUNC },
		{ "inner", BUILT_TEXT + 0x90, 8, STB_LOCAL, STT_FUNC },
		{ "unsized", BUILT_TEXT + 0xe8, 0, STB_GLOBAL, STT_FUNC },
		{ 0 },
	};
	struct elf_builder builder = { .machine = EM_X86_64 };

	built_begin(&builder, NULL);
	built_symbols(&builder, SHT_SYMTAB, symbols);
	built_finish(&builder, "program");
}

static uint64_t base_of(int32_t pid, uint64_t mapping)
{
	return (uint64_t)pid << 24 | mapping << 16;
}

static void assert_same_functions(const struct profile *one, const struct profile *other)
{
	assert_int_equal(one->samples.count, other->samples.count);
	for (size_t i = 0; i < one->samples.count; i++) {
		const struct profile_row *a = &one->rows.items[one->samples.items[i].row];
		const struct profile_row *b = &other->rows.items[other->samples.items[i].row];

		assert_int_equal(a->depth, b->depth);
		for (size_t frame = 0; frame < a->depth; frame++)
			assert_string_equal(profile_function_of(one, a->frames[frame])->name,
					    profile_function_of(other, b->frames[frame])->name);
	}
}

TEST(counting_by_function_gives_each_address_its_own_function)
{
	build_crowded_program();
	for (uint64_t round = 1; round <= 8; round++) {
		AUTO(recipe) struct recipe *recipe = recipe_create();
		AUTO(profile) struct profile *by_address = NULL;
		AUTO(profile) struct profile *by_function = NULL;
		struct aggregate_options options = { .stacks = true, .keep_samples = true };
		uint64_t seed = round;

		for (int32_t pid = 7; pid <= 8; pid++) {
			recipe_exec(recipe, AT(1), pid, "program");
			for (uint64_t i = 0; i < MAPPINGS; i++)
				recipe_map(recipe, AT(1), pid, base_of(pid, i),
					   base_of(pid, i) + 0x1000, "/program");
		}
		for (uint64_t time = 2; time < 1000; time++) {
			int32_t pid = 7 + (int32_t)test_random_below(&seed, 2);
			uint64_t stack[3];

			for (size_t i = 0; i < ARRAY_SIZE(stack); i++)
				stack[i] = base_of(pid, test_random_below(&seed, MAPPINGS)) +
					   BUILT_TEXT + test_random_below(&seed, CODE_SIZE);
			recipe_sample(recipe, time, pid, pid, stack, ARRAY_SIZE(stack));
		}
		AUTO(analysis) struct analysis *analysis = story_analysis(recipe, 1);

		assert_ok(analysis_profile(analysis, &options, &by_address));
		options.by_function = true;
		assert_ok(analysis_profile(analysis, &options, &by_function));
		assert_true(by_function->frames.count < by_address->frames.count / 2);
		assert_same_functions(by_function, by_address);
	}
}

/* Runs that threads, events, a long pause and a step back in time cut short. A sample of a guest,
 * and one with a huge period, each keep their chunk's heads from being kept. */
static void add_deep_samples(struct recipe *recipe, const struct event *const *events)
{
	static const uint64_t chain[40] = { WIRE_CONTEXT_USER };
	uint64_t time = 1, seed = 1;
	int32_t tid = 7;

	for (int i = 0; i < 4000; i++) {
		uint64_t dice = test_random_below(&seed, 100);
		uint16_t mode = i == 1000  ? WIRE_MISC_GUEST_USER
				: dice < 8 ? WIRE_MISC_KERNEL
					   : WIRE_MISC_USER;
		uint64_t base = mode == WIRE_MISC_KERNEL ? RECIPE_KERNEL_START : 0x1000;

		time = dice == 8 ? 1 + test_random_below(&seed, 1000) : time + 1;
		time += dice == 11 ? HEAD_DELAY_MAX - test_random_below(&seed, 9) : 0;
		tid = dice == 9 ? 15 - tid : tid;
		if (dice == 10)
			recipe->event = events[recipe->event == events[0]];
		recipe_add_sample(
			recipe,
			&(struct sample){ .origin = recipe_origin(recipe, time, 7, tid),
					  .misc = mode,
					  .ip = base + test_random_below(&seed, 50),
					  .period = i == 3000 ? UINT64_C(1) << 32 : 1 + dice,
					  .callchain = chain,
					  .callchain_length = ARRAY_SIZE(chain) });
	}
}

TEST(kept_heads_give_the_rows_that_reading_again_does)
{
	for (int compression = 0; compression <= 1; compression++) {
		AUTO(recipe) struct recipe *recipe = recipe_create();
		const struct event *events[] = { recipe_event(recipe, "first", NULL),
						 recipe_event(recipe, "second", NULL) };

		recipe->compression = compression;
		recipe_exec(recipe, AT(1), PID(7), "early");
		recipe_thread(recipe, AT(1), PID(7), TID(8));
		recipe_map(recipe, AT(1), -1, RECIPE_KERNEL_START, UINT64_MAX, "[kernel.kallsyms]");
		recipe_map(recipe, AT(1), PID(7), 0x1000, 0x2000, "/bin/one");
		recipe_rename(recipe, AT(300), PID(7), TID(7), "late");
		recipe_map(recipe, AT(600), PID(7), 0x1000, 0x2000, "/bin/two");
		add_deep_samples(recipe, events);
		AUTO(analysis) struct analysis *plain = story_analysis(recipe, 1);
		AUTO(analysis) struct analysis *keeping = NULL;
		struct analysis_options options = {
			.recording = { test_path("perf.data"), 3, .keeps_heads = true },
			.symbols = { .symfs = test_path("."), .kallsyms = "/dev/null" },
		};
		size_t kept = 0;

		assert_ok(analysis_open(&options, &keeping));
		vector_for_each(chunk, &keeping->recording->chunks)
			kept += !!chunk->heads;
		assert_true(kept && kept < keeping->recording->chunks.count);
		/* A profile with stacks must pass the heads over. */
		for (int stacks = 0; stacks <= 1; stacks++) {
			struct aggregate_options wanted = { .stacks = stacks };
			AUTO_FREE char *expected = story_rows(plain, &wanted);
			AUTO_FREE char *rows = story_rows(keeping, &wanted);

			assert_contains(expected, "late two+");
			assert_true(!strcmp(rows, expected));
		}
	}
}
