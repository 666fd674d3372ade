#include "fuzz/fake_jvm.h"
#include "support/seeds.h"
#include "support/test.h"

#define AT(line) "@town/Shop.java:" #line " "
#define CALLERS "town.Shop.main" AT(11) "call_stub:0 native"
#define INLINED "town.Shop.price" AT(30) "town.Shop.order" AT(21) CALLERS

static struct fake_jvm jvm;

static struct hotspot *start_jvm(void)
{
	jvm_lay_out(&jvm);
	return jvm_attach(&jvm);
}

/* Of a sample taken at that millisecond, and handled 30 later. */
static const char *walk(struct hotspot *vm, uint64_t ms, struct frame_state state)
{
	static char text[512];
	const struct stack_copy stack = jvm_stack(&jvm);
	enum stack_end end = STEPPED;
	char *at = text;
	uint32_t number;

	hotspot_begin_sample(vm, ms * NS_PER_MS, (ms + 30) * NS_PER_MS);
	while (end == STEPPED && hotspot_step(vm, &stack, &state, &number, &end)) {
		struct hotspot_frames frames = hotspot_frames(vm, number);

		if (!frames.count)
			at = stpcpy(at, "? ");
		for (size_t i = 0; i < frames.count; i++)
			at += sprintf(at, "%s:%u ",
				      jvm.names[frames.addresses[i] / RUNTIME_FUNCTION_SIZE],
				      (unsigned)(frames.addresses[i] % RUNTIME_FUNCTION_SIZE));
	}
	stpcpy(at, end == STEPPED ? "native" : "cut");
	assert_true(hotspot_end_sample(vm));
	return text;
}

static struct frame_state in_loop(void)
{
	return jvm_frame(JVM_LOOP, JVM_STACK, 0x1234, false);
}

TEST(hotspot_names_inlined_compiled_and_interpreted_frames)
{
	static const uint8_t seed[] = { 2, (JVM_LOOP - JVM_STATICS) % 256,
					(JVM_LOOP - JVM_STATICS) / 256, 0, 0 };
	struct hotspot *vm = start_jvm();

	assert_string_equal(walk(vm, 100, in_loop()), INLINED);
	test_seed("hotspot", seed, sizeof(seed));
	hotspot_destroy(vm);
}

TEST(hotspot_steps_out_of_prologues_and_epilogues)
{
	static const struct {
		uint64_t ip, below_return_address;
		unsigned line;
	} places[] = {
		{ JVM_ENTRY, 0, 20 },	     { JVM_ENTRY + 7, 0, 20 },
		{ JVM_ENTRY + 8, 8, 20 },    { JVM_EPILOGUE, 40, 0 },
		{ JVM_EPILOGUE + 4, 8, 0 },  { JVM_EPILOGUE + 5, 0, 0 },
		{ JVM_EPILOGUE + 12, 0, 0 }, { JVM_EPILOGUE + 18, 0, 0 },
	};
	struct hotspot *vm = start_jvm();
	char expected[128];

	/* Where a whole frame would end, an earlier call has left a return address. */
	jvm_put(&jvm, JVM_RETURN_SLOT + 32, 8, JVM_AFTER_CALL);
	jvm_put(&jvm, JVM_RETURN_SLOT + 40, 8, JVM_AFTER_CALL);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		uint64_t below = places[i].below_return_address;

		snprintf(expected, sizeof(expected), "town.Shop.order@town/Shop.java:%u " CALLERS,
			 places[i].line);
		assert_string_equal(walk(vm, 100,
					 jvm_frame(places[i].ip, JVM_RETURN_SLOT - below,
						   below ? 0 : JVM_MAIN_FP, false)),
				    expected);
	}
	hotspot_destroy(vm);
}

TEST(hotspot_finds_where_a_deoptimised_frame_was)
{
	struct hotspot *vm = start_jvm();

	jvm_put(&jvm, JVM_STACK + 8, 8, JVM_AFTER_CALL);
	assert_string_equal(walk(vm, 100, jvm_frame(JVM_DEOPT_HANDLER, JVM_STACK, 0, true)),
			    INLINED);
	hotspot_destroy(vm);
}

TEST(hotspot_gives_no_name_to_code_that_changed_after_the_sample)
{
	struct hotspot *vm = start_jvm();

	assert_string_equal(walk(vm, 100, in_loop()), INLINED);
	jvm_put(&jvm, JVM_COMPILED + JVM_COMPILE_ID, 4, 2);
	assert_string_equal(walk(vm, 120, in_loop()), INLINED);
	assert_string_equal(walk(vm, 140, in_loop()), "? " CALLERS);
	assert_string_equal(walk(vm, 160, in_loop()), "? " CALLERS);
	assert_string_equal(walk(vm, 180, in_loop()), INLINED);
	hotspot_destroy(vm);
}

TEST(hotspot_doubts_new_code_that_its_caller_does_not_call)
{
	struct hotspot *vm = start_jvm();

	jvm_put(&jvm, JVM_COMPILED + JVM_NMETHOD_METHOD, 8, JVM_PRICE);
	assert_string_equal(
		walk(vm, 100, jvm_frame(JVM_ENTRY, JVM_RETURN_SLOT, JVM_MAIN_FP, false)),
		"? " CALLERS);
	hotspot_destroy(vm);
}

TEST(hotspot_doubts_methods_first_read_after_a_class_was_unloaded)
{
	struct hotspot *vm = start_jvm();

	jvm_put(&jvm, JVM_UNLOADED, 8, 1);
	assert_string_equal(walk(vm, 100, in_loop()), "? ? call_stub:0 native");
	assert_string_equal(walk(vm, 140, in_loop()), INLINED);
	hotspot_destroy(vm);
}

TEST(hotspot_keeps_what_it_knew_of_a_process_that_has_ended)
{
	struct hotspot *vm = start_jvm();

	assert_string_equal(walk(vm, 100, in_loop()), INLINED);
	jvm.has_ended = true;
	assert_string_equal(walk(vm, 200, in_loop()), INLINED);
	hotspot_destroy(vm);
}

TEST(hotspot_leaves_an_unknown_version_alone)
{
	struct hotspot *vm = start_jvm();

	jvm_put(&jvm, JVM_VERSION, 4, 99);
	assert_string_equal(walk(vm, 100, in_loop()), "native");
	assert_int_equal(hotspot_status(vm), HOTSPOT_UNKNOWN_VERSION);
	assert_int_equal(hotspot_version(vm), 99);
	hotspot_destroy(vm);
}
