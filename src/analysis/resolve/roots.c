#include "analysis/resolve/roots.h"

#include "symbols/cfi/cfi.h"
#include "symbols/code.h"

static bool ends_thread(struct object *object, uint64_t offset)
{
	static const char *const names[] = { "exit", "pthread_exit", "__pthread_exit" };
	uint64_t address;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (object_find_variable(object, names[i], &address) &&
		    address == object_link_address(object, offset))
			return true;
	return false;
}

enum code_presence classify_return(const struct machine *machine, struct object *object,
				   uint64_t offset, const struct code_window *code)
{
	struct call_site call = machine->call_before(code);
	struct code_after_call after_call = machine->after_call(code);
	struct frame_rule rule;

	/* A function with tables that starts here is more likely a stray pointer. */
	if (!call.is_direct && !call.is_indirect)
		return cfi_find_rule(object, offset, &rule) ? CODE_IN_FILE : CODE_PLANTED;
	if (call.is_indirect &&
	    (after_call.traps ||
	     (after_call.hands_on &&
	      ends_thread(object, offset + (uint64_t)(int64_t)after_call.distance))))
		return CODE_BEFORE_END;
	return CODE_IN_FILE;
}
