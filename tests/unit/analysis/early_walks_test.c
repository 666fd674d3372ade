#include "analysis/live/stage.h"
#include "record/output/encoder.h"
#include "support/recipe.h"
#include "support/test.h"
#include "unwind/arch/machine.h"

enum {
	PROCESSES = 4,
	ROUNDS = 4,
	SAMPLES_PER_ROUND = 600,
	DEEPEST = 24,
	CODE = 0x10000,
	CODE_SIZE = 0x1000,
	STACK_START = 0x700000,
};

struct run {
	struct recipe *recipe;
	const struct machine *machine;
	struct output file;
	VECTOR(size_t) depths; /* that the samples must get */
	size_t checked;
	size_t mapped[PROCESSES]; /* how many pieces of code each has */
};

static struct error *append(void *context, const void *records, size_t size)
{
	output_bytes(&((struct run *)context)->file, records, size);
	return NULL;
}

static struct error *check_depth(void *context, UNUSED const struct model *model,
				 const struct live_sample *sample)
{
	struct run *run = context;

	assert_int_equal(sample->resolved.depth, run->depths.items[run->checked++]);
	return NULL;
}

static void map_piece(struct run *run, uint64_t time, int process, size_t piece)
{
	uint64_t start = CODE + piece * CODE_SIZE;

	recipe_map(run->recipe, time, PID(10 + process), start, start + CODE_SIZE, "/gone/code");
}

static void map_more(struct run *run, uint64_t time, int process)
{
	map_piece(run, time, process, run->mapped[process]++);
}

/* A chain of frame records, in which frame N lies in the Nth piece of code. So a walk gets as far
 * as the process has mapped by then, and one in an earlier space falls short. */
static void add_sample(struct run *run, uint64_t time, int process, size_t depth)
{
	const struct machine *machine = run->machine;
	uint64_t mask = machine_sample_mask(machine), registers[64] = { 0 };
	uint64_t stack[2 * DEEPEST] = { 0 }, ip = CODE + time % CODE_SIZE;
	const uint64_t values[][2] = { { machine->instruction_pointer, ip },
				       { machine->stack_pointer, STACK_START },
				       { machine->frame_pointer, STACK_START } };

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		uint64_t bit = machine_sample_bit(machine, (unsigned)values[i][0]);

		registers[__builtin_popcountll(mask & (bit - 1))] = values[i][1];
	}
	for (size_t frame = 1; frame < depth; frame++) {
		stack[2 * frame - 2] = STACK_START + 16 * frame;
		stack[2 * frame - 1] = CODE + frame * CODE_SIZE + 8 + time % 64;
	}
	recipe_add_sample(
		run->recipe,
		&(struct sample){ recipe_origin(run->recipe, time, 10 + process, 10 + process),
				  WIRE_MISC_USER, ip, .period = 1, .regs_abi = 2, .regs = registers,
				  .stack = (const uint8_t *)stack, .stack_size = sizeof(stack) });
	assert_true(vector_push(&run->depths, MIN(depth, run->mapped[process])));
}

static void push_round(struct run *run, struct live_stage *stage)
{
	struct output *records = &run->recipe->records;

	assert_ok(live_stage_push(stage, &(struct live_block){ records->bytes, records->size }));
	assert_ok(live_stage_end_round(stage));
	records->size = 0;
}

static struct output record_with(unsigned threads)
{
	AUTO(recipe) struct recipe *recipe = recipe_create();
	AUTO(live_stage) struct live_stage *stage = NULL;
	struct run run = { recipe, machine_for(architecture_of_host(), true), OUTPUT_TO_MEMORY };
	CLEANUP(record_encoder_deinit) struct record_encoder encoder = { append, &run };
	struct event_attr attr = recipe_default_attr();
	uint64_t time = 1, seed = 1, late_time = 0;
	size_t late_piece = 0;

	assert_true(live_request_stacks(&attr, 2 * DEEPEST * sizeof(uint64_t)));
	recipe_event(recipe, NULL, &attr);
	test_file("proc/version", "", 0);
	assert_ok(live_stage_create(&(struct live_stage_options){ &recipe->schema,
								  .proc_path = test_path("proc"),
								  .threads = threads },
				    &stage));
	assert_ok(live_stage_add_consumer(stage,
					  &(struct live_consumer){ check_depth, .context = &run }));
	assert_ok(record_encoder_attach(&encoder, stage));
	for (int process = 0; process < PROCESSES; process++) {
		recipe_exec(recipe, time++, PID(10 + process), "busy");
		map_more(&run, time++, process);
	}
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < SAMPLES_PER_ROUND; i++) {
			int process = (int)test_random_below(&seed, PROCESSES);

			if (!test_random_below(&seed, 100))
				map_more(&run, time++, process);
			add_sample(&run, time++, process, 1 + test_random_below(&seed, DEEPEST));
		}
		if (round == 0) {
			map_more(&run, late_time = time++, 0);
			late_piece = run.mapped[0]++;
		}
		/* It has missed its round, and so changes in place the space that the stage is at.
		 */
		if (round == 2)
			map_piece(&run, late_time, 0, late_piece);
		push_round(&run, stage);
	}
	assert_ok(live_stage_finish(stage));
	assert_int_equal(run.checked, ROUNDS * SAMPLES_PER_ROUND);
	vector_deinit(&run.depths);
	return run.file;
}

TEST(several_threads_unwind_to_the_same_bytes_as_one_while_mappings_change)
{
	if (!machine_for(architecture_of_host(), true) || sizeof(void *) != 8)
		skip();
	CLEANUP(output_deinit) struct output alone = record_with(1);
	CLEANUP(output_deinit) struct output together = record_with(4);

	assert_int_equal(alone.size, together.size);
	assert_memory_equal(alone.bytes, together.bytes, alone.size);
}
