#include "runtime/go/rules.h"

#include "base/text.h"

/* DWARF's numbers. */
enum {
	X86_64_BP = 6,
	X86_64_SP = 7,
	X86_64_IP = 16,
	AARCH64_FP = 29,
	AARCH64_LR = 30,
	AARCH64_SP = 31,
};

static bool describe_frame(enum architecture architecture, int32_t size, struct frame_rule *rule)
{
	if (architecture == ARCHITECTURE_X86_64) {
		frame_rule_begin(rule, X86_64_SP, size + 8, X86_64_IP);
		frame_rule_save(rule, X86_64_IP, -8);
		if (size)
			frame_rule_save(rule, X86_64_BP, -16);
		return true;
	}
	frame_rule_begin(rule, AARCH64_SP, size, AARCH64_LR);
	if (size) {
		frame_rule_save(rule, AARCH64_LR, -size);
		frame_rule_save(rule, AARCH64_FP, -size - 8);
	}
	return architecture == ARCHITECTURE_AARCH64;
}

bool go_frame_rule(const struct go_table *table, const struct go_function *function,
		   uint64_t address, enum architecture architecture, struct frame_rule *rule)
{
	const char *name = function->name;
	uint32_t size;

	/* The walker knows a signal's trampoline by its instructions. */
	if (text_starts_with(name, "runtime.sigreturn") ||
	    !go_frame_size(table, function, address, &size) || size > INT32_MAX / 2 ||
	    !describe_frame(architecture, (int32_t)size, rule))
		return false;
	rule->keeps_frame_pointer = true;
	/* mcall has parked its goroutine, and starts the scheduler on an empty stack. Go's own
	 * tracebacks stop at sigtramp only since they have the signal's context at hand. */
	rule->is_outermost = !strcmp(name, "runtime.mcall") ||
			     (function->is_top_frame && strcmp(name, "runtime.sigtramp") != 0);
	rule->switches_stack = function->writes_stack_pointer && !rule->is_outermost;
	/* A signal handler has made it look as if the interrupted code had called it. */
	rule->is_signal_frame =
		architecture == ARCHITECTURE_X86_64 && !strcmp(name, "runtime.asyncPreempt");
	return true;
}
