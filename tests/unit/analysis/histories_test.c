/* A toy kernel lives through random histories, and notes the truth about each sample as it goes. */
#include <stdio.h>

#include "analysis/file/stream.h"
#include "support/story.h"
#include "support/test.h"

enum {
	NUMBERS = 24,
	PAGES = 16,
	PAGE = 0x1000,
	STEPS = 12000,
	FILES = 9,
	BLOCK = 700
};

struct page {
	int file; /* 0 if none */
	uint64_t offset;
};

struct truth {
	bool is_sample;
	int32_t tid;
	int name;
	struct page page;
};

/* Threads and processes are indexed by their numbers, of which there are few, so that all are
 * reused often. */
struct world {
	struct recipe *recipe;
	uint64_t seed;
	uint64_t time;
	int32_t pid_of[NUMBERS]; /* 0: the tid is free */
	int name_of[NUMBERS];
	int threads_of[NUMBERS];
	struct page pages_of[NUMBERS][PAGES];
	struct truth truths[STEPS + 1]; /* by time */
	VECTOR(size_t) block_starts;
};

static uint32_t below(struct world *world, uint32_t bound)
{
	return test_random_below(&world->seed, bound);
}

static const char *text_of(const char *prefix, int number)
{
	static char text[32];

	sprintf(text, "%s%d", prefix, number);
	return text;
}

static void start_task(struct world *world, int32_t creator, bool as_process)
{
	int32_t tid = 2 + (int32_t)below(world, NUMBERS - 2), parent = world->pid_of[creator];
	int32_t pid = as_process ? tid : parent;
	struct record record = { WIRE_RECORD_FORK,
				 .origin =
					 recipe_origin(world->recipe, world->time, parent, creator),
				 .task = { pid, parent, tid, creator, world->time } };

	if (world->pid_of[tid] || world->threads_of[tid])
		return;
	recipe_add_record(world->recipe, &record);
	world->pid_of[tid] = pid;
	world->name_of[tid] = world->name_of[creator];
	world->threads_of[pid]++;
	memmove(world->pages_of[pid], world->pages_of[parent], sizeof(world->pages_of[0]));
}

static void end_task(struct world *world, int32_t tid, bool recorded)
{
	if (recorded)
		recipe_exit(world->recipe, world->time, world->pid_of[tid], tid);
	world->threads_of[world->pid_of[tid]]--;
	world->pid_of[tid] = 0;
}

static void exec_from(struct world *world, int32_t caller)
{
	int32_t pid = world->pid_of[caller];

	for (int32_t tid = 1; tid < NUMBERS; tid++)
		if (world->pid_of[tid] == pid)
			end_task(world, tid, tid != caller);
	world->pid_of[pid] = pid;
	world->threads_of[pid] = 1;
	world->name_of[pid] = (int)world->time;
	memset(world->pages_of[pid], 0, sizeof(world->pages_of[0]));
	recipe_exec(world->recipe, world->time, pid, text_of("n", world->name_of[pid]));
}

static void map_file(struct world *world, int32_t tid)
{
	int32_t pid = world->pid_of[tid];
	uint64_t first = below(world, PAGES), count = 1 + below(world, PAGES - (uint32_t)first);
	int file = 1 + (int)below(world, FILES);
	struct record record = {
		WIRE_RECORD_MMAP2,
		WIRE_MISC_USER,
		.origin = recipe_origin(world->recipe, world->time, pid, tid),
		.mmap = { pid, tid, first * PAGE, count * PAGE, .prot = 5, .executable = true,
			  .path = text_of("/f", file) },
	};

	recipe_add_record(world->recipe, &record);
	for (uint64_t page = 0; page < count; page++)
		world->pages_of[pid][first + page] = (struct page){ file, page * PAGE };
}

static void take_sample(struct world *world, int32_t tid)
{
	uint64_t page = below(world, PAGES);
	struct truth truth = { true, tid, world->name_of[tid],
			       world->pages_of[world->pid_of[tid]][page] };

	truth.page.offset = (truth.page.file ? truth.page.offset : page * PAGE) + 8;
	world->truths[world->time] = truth;
	recipe_sample(world->recipe, world->time, world->pid_of[tid], tid, STACK(page * PAGE + 8));
}

static void step(struct world *world)
{
	int32_t tid;

	do
		tid = (int32_t)below(world, NUMBERS);
	while (!world->pid_of[tid]);

	uint32_t dice = below(world, 100);

	if (dice < 8) {
		start_task(world, tid, dice % 2);
	} else if (dice < 12 && world->pid_of[tid] != 1) {
		end_task(world, tid, below(world, 4));
	} else if (dice == 12) {
		exec_from(world, tid);
	} else if (dice < 16) {
		world->name_of[tid] = (int)world->time;
		recipe_rename(world->recipe, world->time, world->pid_of[tid], tid,
			      text_of("n", world->name_of[tid]));
	} else if (dice < 24) {
		map_file(world, tid);
	} else {
		take_sample(world, tid);
	}
}

/* As if each block of steps had come from another CPU's ring, at any time. */
static void shuffle_blocks(struct world *world)
{
	struct output *records = &world->recipe->records;
	struct output shuffled = OUTPUT_TO_MEMORY;
	size_t count = world->block_starts.count, order[STEPS / BLOCK + 1];

	assert_true(vector_push(&world->block_starts, records->size));
	for (size_t i = 0; i < count; i++) {
		size_t other = below(world, (uint32_t)i + 1);

		order[i] = i;
		order[i] = order[other];
		order[other] = i;
	}
	for (size_t i = 0; i < count; i++) {
		const size_t *start = &world->block_starts.items[order[i]];

		output_bytes(&shuffled, records->bytes + start[0], start[1] - start[0]);
	}
	output_deinit(records);
	*records = shuffled;
	vector_deinit(&world->block_starts);
}

static void live(struct world *world)
{
	assert_true(vector_push(&world->block_starts, 0));
	world->pid_of[1] = world->threads_of[1] = 1;
	recipe_rename(world->recipe, 0, 1, 1, "n0");
	for (world->time = 1; world->time <= STEPS; world->time++) {
		step(world);
		if (world->time % BLOCK == 0)
			assert_true(vector_push(&world->block_starts, world->recipe->records.size));
	}
	shuffle_blocks(world);
}

static void check_profile(const struct world *world, const struct analysis *analysis)
{
	struct aggregate_options options = { .stacks = true, .keep_samples = true };
	AUTO(profile) struct profile *profile = NULL;
	size_t expected = 0;

	assert_ok(analysis_profile(analysis, &options, &profile));
	for (size_t time = 0; time <= STEPS; time++)
		expected += world->truths[time].is_sample;
	assert_int_equal(profile->samples.count, expected);
	vector_for_each(sample, &profile->samples) {
		const struct truth *truth = &world->truths[sample->time];
		const struct profile_row *row = &profile->rows.items[sample->row];

		assert_int_equal(profile_label_of(profile, row)->tid, truth->tid);
		assert_string_equal(profile_label_of(profile, row)->comm,
				    text_of("n", truth->name));
		assert_string_equal(profile_object_of(profile, row->frames[0])->path,
				    truth->page.file ? text_of("/f", truth->page.file)
						     : "[unknown]");
		assert_int_equal(profile->frames.items[row->frames[0]].offset, truth->page.offset);
	}
}

static struct error *print_times(void *schema, UNUSED unsigned worker,
				 const struct raw_record *records, size_t count,
				 struct output *text)
{
	struct origin origin;

	for (size_t i = 0; i < count; i++)
		if (records[i].type == WIRE_RECORD_SAMPLE &&
		    origin_decode(schema, &records[i], &origin))
			output_printf(text, "%d ", (int)origin.time);
	return NULL;
}

static void check_order(const struct world *world, const struct analysis *analysis)
{
	CLEANUP(output_deinit) struct output printed = OUTPUT_TO_MEMORY;
	CLEANUP(output_deinit) struct output expected = OUTPUT_TO_MEMORY;

	for (int time = 0; time <= STEPS; time++)
		if (world->truths[time].is_sample)
			output_printf(&expected, "%d ", time);
	assert_ok(stream_print(analysis, print_times, &analysis->recording->schema, &printed));
	assert_true(!strcmp(output_text(&printed), output_text(&expected)));
}

TEST(random_histories_come_out_right_in_any_order_on_any_threads)
{
	for (uint64_t seed = 1; seed <= 4; seed++) {
		AUTO(recipe) struct recipe *recipe = recipe_create();
		AUTO_FREE struct world *world = calloc(1, sizeof(*world));
		AUTO_FREE char *on_one_thread = NULL;

		world->recipe = recipe;
		world->seed = seed;
		live(world);
		for (unsigned threads = 1; threads <= 5; threads += 2) {
			AUTO(analysis) struct analysis *analysis = story_analysis(recipe, threads);
			AUTO_FREE char *rows =
				story_rows(analysis, &(struct aggregate_options){ 0 });

			assert_true(analysis->recording->chunks.count > 1);
			check_profile(world, analysis);
			check_order(world, analysis);
			if (on_one_thread)
				assert_true(!strcmp(rows, on_one_thread));
			else
				on_one_thread = TAKE(rows);
		}
	}
}
