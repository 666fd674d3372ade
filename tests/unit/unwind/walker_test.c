#include "unwind/walker.h"

#include "support/test.h"

enum {
	RBX = 3,
	RBP = 6,
	RSP = 7,
	RIP = 16,
	X29 = 29,
	X30 = 30,
	ARM_SP = 31,
	ARM_PC = 32
};

/* An imaginary program, with a page for each kind of function. */
enum {
	START = 0x1000, /* the outermost */
	PLAIN = 0x2000, /* has saved one register below its return address */
	FRAMED = 0x3000, /* finds its frame by the frame pointer */
	BARE = 0x4000, /* in a file, without tables */
	JIT = 0x5000,
	ARM_FRAMED = 0x6000, /* 64 bytes, with its record in the middle */
	NOWHERE = 0x7000,
	STACK = 0x100000,
};

struct scene {
	struct frame_rule start, plain, framed, arm_framed;
	struct registers registers;
	struct walker walker;
	uint8_t stack[256];
};

static struct code_info find(void *context, uint64_t address, UNUSED bool is_return)
{
	struct scene *scene = context;
	const struct code_info places[] = {
		[START >> 12] = { CODE_IN_FILE, &scene->start },
		[PLAIN >> 12] = { CODE_IN_FILE, &scene->plain },
		[FRAMED >> 12] = { CODE_IN_FILE, &scene->framed },
		[BARE >> 12] = { CODE_IN_FILE },
		[JIT >> 12] = { CODE_GENERATED },
		[ARM_FRAMED >> 12] = { CODE_IN_FILE, &scene->arm_framed },
	};

	return places[address < NOWHERE ? address >> 12 : 0];
}

/* Odd addresses follow an indirect call, and the others a direct one to somewhere else. */
static struct call_site call_before(UNUSED void *context, uint64_t address)
{
	return (struct call_site){ !(address & 1), address & 1, 0x100000 };
}

#define WORDS(...) \
	(const uint64_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((const uint64_t[]){ __VA_ARGS__ }))

static void set_up(struct scene *scene, const struct machine *machine, uint64_t ip,
		   uint64_t frame_pointer, const uint64_t *words, size_t count)
{
	*scene = (struct scene){ .start.is_outermost = true, .registers.ip = ip };
	frame_rule_begin(&scene->plain, RSP, 16, RIP);
	frame_rule_save(&scene->plain, RBX, -16);
	frame_rule_save(&scene->plain, RIP, -8);
	frame_rule_begin(&scene->framed, RBP, 16, RIP);
	frame_rule_save(&scene->framed, RBP, -16);
	frame_rule_save(&scene->framed, RIP, -8);
	frame_rule_begin(&scene->arm_framed, ARM_SP, 64, X30);
	frame_rule_save(&scene->arm_framed, X29, -48);
	frame_rule_save(&scene->arm_framed, X30, -40);
	register_set(&scene->registers, machine->stack_pointer, STACK);
	register_set(&scene->registers, machine->frame_pointer, frame_pointer);
	for (size_t i = 0; i < 8 * count; i++)
		scene->stack[i] = (uint8_t)(words[i / 8] >> i % 8 * 8);
	scene->walker = (struct walker){
		.machine = machine,
		.code = { find, call_before, scene },
		.stack = { STACK, scene->stack, 8 * count, 8 },
		.max_depth = 100,
	};
}

static void expect(const struct scene *scene, enum stack_end expected, const uint64_t *ips,
		   size_t count)
{
	AUTO_VECTOR struct frame_list frames = { 0 };
	enum stack_end end;

	assert_true(walker_run(&scene->walker, &scene->registers, &frames, &end));
	assert_int_equal(frames.count, count);
	for (size_t i = 0; i < count; i++)
		assert_int_equal(frames.items[i].ip, ips[i]);
	assert_int_equal(end, expected);
}

TEST(a_signal_frame_that_leads_to_another_stack_says_so)
{
	struct scene scene;

	set_up(&scene, &machine_x86_64, FRAMED, 1, WORDS(64 * MIB, PLAIN + 2));
	frame_rule_begin(&scene.framed, RSP, 16, RIP);
	frame_rule_save(&scene.framed, RSP, -16);
	frame_rule_save(&scene.framed, RIP, -8);
	scene.framed.is_signal_frame = true;
	expect(&scene, STACK_END_OTHER_STACK, WORDS(FRAMED, PLAIN + 2));
}

TEST(every_stack_says_why_it_ended)
{
	struct scene scene;

	set_up(&scene, &machine_x86_64, PLAIN, 1, WORDS(0, PLAIN + 2, 0, START + 2));
	expect(&scene, STACK_END_ROOT, WORDS(PLAIN, PLAIN + 2, START + 2));
	scene.walker.max_depth = 2;
	expect(&scene, STACK_END_DEPTH_LIMIT, WORDS(PLAIN, PLAIN + 2));
	scene.walker.stack.size--;
	expect(&scene, STACK_END_COPY_EXHAUSTED, WORDS(PLAIN, PLAIN + 2));

	set_up(&scene, &machine_x86_64, PLAIN, 1, WORDS(0, NOWHERE + 2));
	expect(&scene, STACK_END_NO_MAPPING, WORDS(PLAIN));
	set_up(&scene, &machine_x86_64, PLAIN, 1, WORDS(0, BARE + 2, 0, 0, START + 2));
	expect(&scene, STACK_END_NO_RULE, WORDS(PLAIN, BARE + 2));
	set_up(&scene, &machine_x86_64, PLAIN, 64, WORDS(0, FRAMED + 2));
	expect(&scene, STACK_END_BAD_FRAME, WORDS(PLAIN, FRAMED + 2));
}

TEST(a_frame_that_points_at_itself_ends_the_walk)
{
	struct scene scene;

	set_up(&scene, &machine_x86_64, FRAMED, STACK, WORDS(STACK, FRAMED + 2));
	expect(&scene, STACK_END_BAD_FRAME, WORDS(FRAMED, FRAMED + 2));
	set_up(&scene, &machine_x86_64, JIT, STACK, WORDS(STACK, JIT + 2));
	expect(&scene, STACK_END_NO_RULE, WORDS(JIT, JIT + 2));
}

TEST(generated_code_is_crossed_by_frame_pointers)
{
	struct scene scene;

	set_up(&scene, &machine_x86_64, JIT, STACK + 16,
	       WORDS(7, 7, STACK + 32, JIT + 2, 0, PLAIN + 1, 0, START + 2));
	expect(&scene, STACK_END_ROOT, WORDS(JIT, JIT + 2, PLAIN + 1, START + 2));
}

TEST(a_leftover_return_address_is_not_taken_for_a_caller)
{
	struct scene scene;

	/* An earlier call left a whole false chain in the locals of the generated function. */
	set_up(&scene, &machine_x86_64, JIT, STACK + 24,
	       WORDS(PLAIN + 4, 0, START + 4, 0, PLAIN + 1, 0, START + 2));
	expect(&scene, STACK_END_ROOT, WORDS(JIT, PLAIN + 1, START + 2));
	/* Nor is one believed from which the tables lead nowhere. */
	set_up(&scene, &machine_x86_64, JIT, 1, WORDS(PLAIN + 1, 0, NOWHERE));
	expect(&scene, STACK_END_NO_RULE, WORDS(JIT));
}

TEST(a_trampoline_without_a_record_is_stepped_over)
{
	struct scene scene;

	set_up(&scene, &machine_x86_64, PLAIN, 1, WORDS(0, JIT + 2, 7, PLAIN + 1, 0, START + 2));
	expect(&scene, STACK_END_ROOT, WORDS(PLAIN, JIT + 2, PLAIN + 1, START + 2));
}

TEST(a_zero_frame_pointer_is_a_root_only_at_the_end_of_a_chain)
{
	struct scene scene;

	set_up(&scene, &machine_x86_64, BARE, STACK, WORDS(0, BARE + 2));
	expect(&scene, STACK_END_ROOT, WORDS(BARE, BARE + 2));
	set_up(&scene, &machine_x86_64, BARE, 0, WORDS(0, 0));
	expect(&scene, STACK_END_NO_RULE, WORDS(BARE));
}

TEST(a_return_probe_hides_no_caller)
{
	CLEANUP(stack_history_deinit) struct stack_history history = { 0 };
	const uint64_t trampoline = UINT64_C(0x7fffffffe000);
	struct scene scene;

	set_up(&scene, &machine_x86_64, PLAIN, 1, WORDS(0, trampoline, 0, START + 2));
	scene.walker.history = &history;
	assert_true(stack_history_note_probe(&history, &(struct frame){ PLAIN + 8, STACK + 32 }));
	expect(&scene, STACK_END_NO_MAPPING, WORDS(PLAIN));
	assert_true(stack_history_note_probe(&history, &(struct frame){ PLAIN + 6, STACK + 16 }));
	assert_true(stack_history_note_probe(&history, &(struct frame){ PLAIN + 2, STACK + 16 }));
	expect(&scene, STACK_END_ROOT, WORDS(PLAIN, PLAIN + 2, START + 2));
}

TEST(aarch64_strips_signatures_and_finds_the_stack_pointer_again)
{
	const uint64_t for_48_bits = UINT64_C(0x2b) << 48, for_39_bits = UINT64_C(0x5a5a) << 39;
	struct scene scene;

	/* The generated function keeps its record at the bottom of 32 bytes. */
	set_up(&scene, &machine_aarch64, JIT, STACK,
	       WORDS(STACK + 48, for_48_bits + ARM_FRAMED + 4, 7, 7, 7, 7, 0,
		     for_39_bits + START + 4));
	expect(&scene, STACK_END_ROOT, WORDS(JIT, ARM_FRAMED + 4, START + 4));
}

TEST(random_stacks_end)
{
	uint64_t seed = 5, words[32];
	struct scene scene;

	for (int round = 0; round < 2000; round++) {
		AUTO_VECTOR struct frame_list frames = { 0 };
		enum stack_end end;

		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			words[i] = test_random_below(&seed, 2)
					   ? test_random_below(&seed, NOWHERE)
					   : STACK + 8 * test_random_below(&seed, 40);
		set_up(&scene, round % 2 ? &machine_x86_64 : &machine_aarch64, words[0], words[1],
		       words, ARRAY_SIZE(words));
		assert_true(walker_run(&scene.walker, &scene.registers, &frames, &end));
		assert_in_range(end, STACK_END_ROOT, STACK_END_COUNT - 1);
		assert_int_not_equal(end, STACK_END_DEPTH_LIMIT);
		for (size_t i = 1; i < frames.count; i++)
			assert_true(frames.items[i].sp >= frames.items[i - 1].sp);
	}
}

TEST(x86_calls_are_known_by_their_last_bytes)
{
	static const char *const indirect[] = { "\xff\xd0",
						"\x41\xff\xd3",
						"\xff\x50\x18",
						"\xff\x54\x24\x08",
						"\xff\x15\x01\x02\x03\x04",
						"\xff\x14\xc5\x01\x02\x03\x04" };
	struct code_window code = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(indirect); i++) {
		size_t size = strlen(indirect[i]);

		code = (struct code_window){ 0 };
		memcpy(code.bytes + CODE_REACH - size, indirect[i], size);
		assert_true(machine_x86_64.call_before(&code).is_indirect);
	}
	memcpy(code.bytes + CODE_REACH - 7, (uint8_t[]){ 0, 0, 0xe8, 0xf0, 0xff, 0xff, 0xff }, 7);
	struct call_site call = machine_x86_64.call_before(&code);

	assert_true(call.is_direct && !call.is_indirect);
	assert_int_equal(call.distance, -16);
	memcpy(code.bytes + CODE_REACH - 2, (uint8_t[]){ 0xff, 0xe0 }, 2); /* jmp *%rax */
	assert_false(machine_x86_64.call_before(&code).is_indirect);
}
