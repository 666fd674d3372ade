/* Takes the input as changes to a small JVM's memory, and as samples between them. Each command is
 * a kind, a place in that memory, and a value. */
#include "fake_jvm.h"

enum {
	MAX_DEPTH = 16,
	MAX_SAMPLES = 8,
};

static void sample(struct fake_jvm *jvm, struct hotspot *vm, struct frame_state state)
{
	const struct stack_copy stack = jvm_stack(jvm);
	enum stack_end end = STEPPED;
	uint32_t number = hotspot_number_address(vm, state.registers.ip, state.is_return);
	char name[16];

	for (unsigned depth = 0; depth < MAX_DEPTH && end == STEPPED; depth++) {
		if (!hotspot_step(vm, &stack, &state, &number, &end))
			break;
		struct hotspot_frames frames = hotspot_frames(vm, number);

		for (size_t i = 0; i < frames.count; i++)
			if (frames.addresses[i] / RUNTIME_FUNCTION_SIZE >= JVM_MAX_NAMES)
				abort();
	}
	if (hotspot_status(vm) == HOTSPOT_READY &&
	    hotspot_thread_name(vm, JVM_STACK, name, sizeof(name)) && strlen(name) >= sizeof(name))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static struct fake_jvm jvm;
	struct cursor input = cursor_over(bytes, size, false);

	jvm_lay_out(&jvm);
	struct hotspot *vm = jvm_attach(&jvm);

	for (uint64_t time = 1; cursor_left(&input) && time <= MAX_SAMPLES;) {
		uint8_t kind = cursor_u8(&input);
		/* Most changes go to what a walk reads, and the rest also to the tables. */
		uint64_t reach = kind & 0x80 ? JVM_END - 8 : JVM_TEXTS;
		uint64_t place = JVM_STATICS + cursor_u16(&input) % (reach - JVM_STATICS);
		uint16_t value = cursor_u16(&input);
		uint64_t pointer = JVM_STATICS + value % (JVM_TEXTS - JVM_STATICS);

		if (kind % 4 == 0) {
			jvm_put(&jvm, place, 1 + (kind >> 2 & 1), value);
		} else if (kind % 4 == 1) {
			jvm_put(&jvm, place & ~UINT64_C(7), 8, pointer);
		} else {
			struct frame_state state = jvm_frame(place, JVM_STACK + (kind >> 2 & 7) * 8,
							     JVM_MAIN_FP, kind & 1);

			for (unsigned number = 0; number < 16; number++)
				if (!(state.registers.known >> number & 1))
					register_set(&state.registers, number, pointer);
			jvm.has_ended = (kind & 0x60) == 0x60;
			hotspot_begin_sample(vm, 2 * time, 2 * time + 1);
			sample(&jvm, vm, state);
			if (!hotspot_end_sample(vm))
				abort();
			time++;
		}
	}
	hotspot_destroy(vm);
	return 0;
}
