#include "symbols/cfi/plt.h"

#include "base/text.h"

enum {
	X86_SLOT = 16,
	AARCH64_HEAD = 32,
};

/* All that the stubs of bfd, gold, lld and mold hold before their last jump. */
static const struct x86_instruction {
	uint8_t opening[2];
	uint8_t opening_size;
	uint8_t size;
	enum {
		PUSHES_NOTHING,
		PUSHES_INDEX,
		PUSHES_OBJECT
	} pushes;
} x86_instructions[] = {
	{ { 0xf3, 0x0f }, 2, 4, PUSHES_NOTHING }, /* endbr */
	{ { 0xf2 }, 1, 1, PUSHES_NOTHING }, /* the bnd prefix */
	{ { 0xff, 0x25 }, 2, 6, PUSHES_NOTHING }, /* jmp *GOT */
	{ { 0xff, 0xa3 }, 2, 6, PUSHES_NOTHING }, /* jmp *GOT(%ebx) */
	{ { 0x41, 0xbb }, 2, 6, PUSHES_NOTHING }, /* mov $index, %r11d */
	{ { 0x68 }, 1, 5, PUSHES_INDEX }, /* push $index */
	{ { 0x41, 0x53 }, 2, 2, PUSHES_INDEX }, /* push %r11 */
	{ { 0xff, 0x35 }, 2, 6, PUSHES_OBJECT }, /* push GOT */
	{ { 0xff, 0xb3 }, 2, 6, PUSHES_OBJECT }, /* push GOT(%ebx) */
};

static const struct x86_instruction *x86_decode(const uint8_t *code)
{
	for (size_t i = 0; i < ARRAY_SIZE(x86_instructions); i++) {
		if (!memcmp(code, x86_instructions[i].opening, x86_instructions[i].opening_size))
			return &x86_instructions[i];
	}
	return NULL;
}

/* The words above the return address, `reached` bytes into a slot. Lazy binding pushes the index of
 * the function and then the object, so where the object is pushed, the index has been. */
static int32_t x86_pushed_words(const uint8_t slot[X86_SLOT], size_t reached)
{
	int32_t words = 0;

	for (size_t at = 0; at <= reached && at + 2 <= X86_SLOT;) {
		const struct x86_instruction *instruction = x86_decode(slot + at);

		if (!instruction)
			break;
		if (instruction->pushes == PUSHES_OBJECT)
			return at < reached ? 2 : 1;
		if (instruction->pushes == PUSHES_INDEX && at < reached)
			words = 1;
		at += instruction->size;
	}
	return words;
}

static bool x86_rule(struct elf_file *file, const struct elf_section *section, uint64_t within,
		     struct frame_rule *rule)
{
	const unsigned sp = file->is_64_bit ? 7 : 4, ip = file->is_64_bit ? 16 : 8;
	const int32_t word = file->is_64_bit ? 8 : 4;
	uint64_t start = within - within % X86_SLOT;
	uint8_t slot[X86_SLOT] = { 0 };

	if (!elf_file_read(file, section->offset + start, slot,
			   (size_t)MIN(section->size - start, sizeof(slot))))
		return false;
	frame_rule_begin(rule, sp, word * (1 + x86_pushed_words(slot, within % X86_SLOT)), ip);
	frame_rule_save(rule, ip, -word);
	return true;
}

/* Only the head of the table, which binds lazily, moves the stack pointer. */
static bool aarch64_rule(struct elf_file *file, const struct elf_section *section, uint64_t within,
			 struct frame_rule *rule)
{
	static const uint8_t push[] = { 0xf0, 0x7b, 0xbf, 0xa9 }; /* stp x16, x30, [sp, #-16]! */
	const unsigned sp = 31, link = 30;
	size_t done = within < AARCH64_HEAD ? (size_t)within : 0;
	uint8_t head[AARCH64_HEAD];

	if (done && !elf_file_read(file, section->offset, head, done))
		return false;
	frame_rule_begin(rule, sp, done && memmem(head, done, push, sizeof(push)) ? 16 : 0, link);
	return true;
}

bool plt_find_rule(struct elf_file *file, uint64_t offset, struct frame_rule *rule)
{
	for (size_t i = 0; i < file->section_count; i++) {
		const struct elf_section *section = &file->sections[i];
		uint64_t within = offset - section->offset;

		if (within >= section->size || !(section->flags & SHF_EXECINSTR) || !section->name)
			continue;
		if (!text_starts_with(section->name, ".plt") && strcmp(section->name, ".iplt") != 0)
			continue;
		if (file->architecture == ARCHITECTURE_AARCH64)
			return aarch64_rule(file, section, within, rule);
		if (file->architecture == ARCHITECTURE_X86_64 ||
		    file->architecture == ARCHITECTURE_X86)
			return x86_rule(file, section, within, rule);
	}
	return false;
}
