#include <inttypes.h>
#include <stdio.h>

#include "view/script/printer.h"

static const char *const x86_names[] = {
	"AX", "BX", "CX", "DX", "SI", "DI", "BP",  "SP",  "IP",	 "FLAGS", "CS",	 "SS",
	"DS", "ES", "FS", "GS", "R8", "R9", "R10", "R11", "R12", "R13",	  "R14", "R15",
};
static const char *const aarch64_names[] = { [30] = "lr", "sp", "pc", [46] = "vg" };
static const char *const arm_names[] = { [11] = "fp", "ip", "sp", "lr", "pc" };

static const struct register_names {
	const char *const *names;
	size_t count;
	const char *prefix; /* of those that go by number */
} names_by_architecture[] = {
	[ARCHITECTURE_UNKNOWN] = { NULL, 0, "r" },
	[ARCHITECTURE_X86_64] = { x86_names, ARRAY_SIZE(x86_names), "r" },
	[ARCHITECTURE_X86] = { x86_names, ARRAY_SIZE(x86_names), "r" },
	[ARCHITECTURE_AARCH64] = { aarch64_names, ARRAY_SIZE(aarch64_names), "x" },
	[ARCHITECTURE_ARM] = { arm_names, ARRAY_SIZE(arm_names), "r" },
};

void print_user_registers(struct output *text, const struct sample *sample,
			  enum architecture architecture)
{
	const struct register_names *known = &names_by_architecture[architecture];
	uint64_t mask = sample->origin.event->attr.sample_regs_user;
	const uint64_t *value = sample->regs;

	if (!sample->regs_abi)
		return;
	output_printf(text, " ABI:%" PRIu64 " ", sample->regs_abi);
	for (; mask; mask &= mask - 1) {
		unsigned number = (unsigned)__builtin_ctzll(mask);
		const char *name = number < known->count ? known->names[number] : NULL;
		char numbered[16];

		snprintf(numbered, sizeof(numbered), "%s%u", known->prefix, number);
		output_printf(text, "%5s:0x%" PRIx64 " ", name ? name : numbered, *value++);
	}
}
