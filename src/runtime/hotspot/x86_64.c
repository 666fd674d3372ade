#include "runtime/hotspot/x86_64.h"

#include "unwind/arch/machine.h"

enum {
	PROLOGUE_REACH = 128,
	EPILOGUE_REACH = 32,
	RETURN_REACH = 48,
	MAX_CODELETS = 1024,
	MAX_CODELET_SIZE = 64 * 1024,
	MAX_DESCRIPTION = 128,
};

/* The first bytes of an instruction, and its length. */
struct instruction_pattern {
	const char *bytes;
	uint8_t known;
	uint8_t length;
};

#define PATTERN(bytes, operands)                                         \
	{                                                                \
		bytes, sizeof(bytes) - 1, sizeof(bytes) - 1 + (operands) \
	}
#define MATCH(code, at, patterns) match(code, at, patterns, ARRAY_SIZE(patterns))

static const struct instruction_pattern push_rbp[] = { PATTERN("\x55", 0) };
static const struct instruction_pattern pop_rbp[] = { PATTERN("\x5d", 0) };
static const struct instruction_pattern ret[] = { PATTERN("\xc3", 0) };
static const struct instruction_pattern set_rbp[] = { PATTERN("\x48\x8b\xec", 0),
						      PATTERN("\x48\x89\xe5", 0) };
static const struct instruction_pattern sub_rsp[] = { PATTERN("\x48\x83\xec", 1),
						      PATTERN("\x48\x81\xec", 4) };
static const struct instruction_pattern add_rsp[] = { PATTERN("\x48\x83\xc4", 1),
						      PATTERN("\x48\x81\xc4", 4) };
static const struct instruction_pattern store_rbp[] = { PATTERN("\x48\x89\x6c\x24", 1),
							PATTERN("\x48\x89\xac\x24", 4) };
/* The forms of the safepoint poll between an epilogue and its return. */
static const struct instruction_pattern polls[] = {
	PATTERN("\x49\x3b\xa7", 4), /* cmp offset(%r15), %rsp */
	PATTERN("\x49\x3b\x67", 1), PATTERN("\x0f\x87", 4), /* ja */
	PATTERN("\x4d\x8b\x97", 4), /* mov offset(%r15), %r10 */
	PATTERN("\x4d\x8b\x57", 1), PATTERN("\x49\xba", 8), /* movabs $page, %r10 */
	PATTERN("\x41\x85\x02", 0), /* test %eax, (%r10) */
	PATTERN("\x85\x05", 4), /* test %eax, page(%rip) */
};

/* The length of the instruction at `at` if it is one of those, else 0. */
static size_t match(const struct cursor *code, size_t at,
		    const struct instruction_pattern *patterns, size_t count)
{
	for (const struct instruction_pattern *one = patterns; one < patterns + count; one++) {
		if (at + one->known <= cursor_left(code) &&
		    !memcmp(code->at + at, one->bytes, one->known))
			return one->length;
	}
	return 0;
}

static struct cursor read_code(const struct hotspot *vm, uint64_t address, uint8_t *bytes,
			       size_t size)
{
	return cursor_over(bytes, memory_read(&vm->host.memory, address, bytes, size) ? size : 0,
			   false);
}

/* A prologue either pushes rbp and then makes room, or makes room and then stores rbp. */
static enum frame_extent extent_in_prologue(const struct hotspot *vm, uint64_t entry, uint64_t ip)
{
	uint8_t bytes[PROLOGUE_REACH];
	const struct cursor code = read_code(vm, entry, bytes, sizeof(bytes));
	uint64_t done = ip - entry;

	for (size_t at = 0; at < cursor_left(&code); at++) {
		size_t room = MATCH(&code, at, sub_rsp), set = MATCH(&code, at + 1, set_rbp);

		if (room && MATCH(&code, at + room, store_rbp)) {
			if (done <= at)
				return EXTENT_RETURN_ADDRESS;
			return done == at + room ? EXTENT_BEFORE_SAVING : EXTENT_WHOLE;
		}
		if (MATCH(&code, at, push_rbp) && (set || MATCH(&code, at + 1, sub_rsp))) {
			if (done <= at)
				return EXTENT_RETURN_ADDRESS;
			return done <= at + 1 + set ? EXTENT_RECORD : EXTENT_WHOLE;
		}
	}
	return done ? EXTENT_WHOLE : EXTENT_RETURN_ADDRESS;
}

static enum frame_extent extent_in_body(const struct hotspot *vm, uint64_t ip)
{
	const size_t before = 8;
	uint8_t bytes[EPILOGUE_REACH + 8];
	const struct cursor code = read_code(vm, ip - before, bytes, sizeof(bytes));
	size_t at = before;

	if (MATCH(&code, at, pop_rbp))
		return EXTENT_RECORD;
	/* An epilogue may also end in a jump, to rethrow an exception. */
	if (MATCH(&code, at - 1, pop_rbp) &&
	    (MATCH(&code, at - 5, add_rsp) == 4 || MATCH(&code, at - 8, add_rsp) == 7))
		return EXTENT_RETURN_ADDRESS;
	for (size_t length; (length = MATCH(&code, at, polls));)
		at += length;
	return MATCH(&code, at, ret) ? EXTENT_RETURN_ADDRESS : EXTENT_WHOLE;
}

enum frame_extent x86_64_frame_extent(const struct hotspot *vm, const struct code_blob *blob,
				      uint64_t ip)
{
	const uint64_t osr_prologue = 24;

	if (ip <= blob->verified_entry)
		return EXTENT_RETURN_ADDRESS;
	if (ip < blob->frame_complete)
		return extent_in_prologue(vm, blob->verified_entry, ip);
	if (ip - blob->osr_entry < osr_prologue && blob->osr_entry > blob->frame_complete)
		return extent_in_prologue(vm, blob->osr_entry, ip);
	return extent_in_body(vm, ip);
}

bool x86_64_follows_call(const struct hotspot *vm, uint64_t address)
{
	struct code_window code;

	if (!memory_read(&vm->host.memory, address - CODE_REACH, code.bytes, sizeof(code.bytes)))
		return false;
	struct call_site call = machine_x86_64.call_before(&code);

	return call.is_direct || call.is_indirect;
}

/* An entry pushes the return address again after the locals, and then makes its frame. Those of
 * intrinsics never make one. */
static void note_entry(struct hotspot *vm, uint64_t start, size_t size)
{
	static const char enter[] = "\x50\x55\x48\x8b\xec";
	AUTO_FREE uint8_t *code = vm_copy(vm, start, size);

	if (!code)
		return;
	const uint8_t *found = memmem(code, size, enter, sizeof(enter) - 1);
	size_t length = found ? (size_t)(found - code) + sizeof(enter) - 1 : size;

	vm_allocated(vm,
		     vector_push(&vm->frameless, (struct address_range){ start, start + length }));
}

static void read_codelets(struct hotspot *vm)
{
	const struct hotspot_layout *layout = &vm->layout;
	uint64_t queue = vm_pointer(vm, layout->interpreter.queue);
	uint64_t at = vm_pointer(vm, queue + layout->interpreter.buffer);
	uint64_t end = at + vm_read(vm, queue + layout->interpreter.end, 4);
	char description[MAX_DESCRIPTION];

	vm->has_read_codelets = true;
	for (unsigned count = 0; at < end && count < MAX_CODELETS; count++) {
		uint64_t size = vm_read(vm, at + layout->interpreter.codelet_size, 4);
		uint64_t text = vm_pointer(vm, at + layout->interpreter.codelet_description);

		if (!size || size > MAX_CODELET_SIZE)
			return;
		if (hotspot_read_string(&vm->host.memory, text, description, sizeof(description)) &&
		    strstr(description, "method entry point"))
			note_entry(vm, at, (size_t)size);
		at += size;
	}
}

bool x86_64_is_frameless(struct hotspot *vm, uint64_t ip)
{
	if (!vm->has_read_codelets)
		read_codelets(vm);
	size_t index = PARTITION_POINT(vm->frameless.count, i, vm->frameless.items[i].end <= ip);

	return index < vm->frameless.count && vm->frameless.items[index].start <= ip;
}

bool x86_64_is_returning(const struct hotspot *vm, uint64_t ip, unsigned *ip_register,
			 unsigned *sp_register)
{
	/* leave; pop the return address; ...; jump to it. */
	static const struct {
		struct instruction_pattern leave, jump;
		uint8_t ip_register, sp_register;
	} forms[] = {
		{ PATTERN("\xc9\x41\x5d", 0), PATTERN("\x41\xff\xe5", 0), 13, 3 },
		{ PATTERN("\xc9\x5f", 0), PATTERN("\xff\xe7", 0), 5, 11 }, /* of a native method */
	};
	uint8_t bytes[RETURN_REACH + 8];
	const struct cursor code = read_code(vm, ip - RETURN_REACH, bytes, sizeof(bytes));

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		for (size_t at = RETURN_REACH; at-- && !match(&code, at, &forms[i].jump, 1);) {
			if (!match(&code, at, &forms[i].leave, 1))
				continue;
			*ip_register = at + 1 == RETURN_REACH ? NO_REGISTER : forms[i].ip_register;
			*sp_register = forms[i].sp_register;
			return true;
		}
	}
	return false;
}
