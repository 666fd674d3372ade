#include "types/registers.h"

#include <stdio.h>
#include <strings.h>

#include "base/cleanup.h"
#include "base/output.h"

static const char *const x86_names[] = {
	"AX", "BX", "CX", "DX", "SI", "DI", "BP",  "SP",  "IP",	 "FLAGS", "CS",	 "SS",
	"DS", "ES", "FS", "GS", "R8", "R9", "R10", "R11", "R12", "R13",	  "R14", "R15",
};
static const char *const aarch64_names[] = { [30] = "lr", "sp", "pc", [46] = "vg" };
static const char *const arm_names[] = { [11] = "fp", "ip", "sp", "lr", "pc" };

static const struct register_set {
	const char *const *names;
	size_t count;
	const char *prefix; /* of those that go by number */
	uint64_t sampled; /* a 64-bit x86 kernel refuses DS, ES, FS and GS */
} sets[] = {
	[ARCHITECTURE_UNKNOWN] = { NULL, 0, "r", 0 },
	[ARCHITECTURE_X86_64] = { x86_names, ARRAY_SIZE(x86_names), "r", 0xff0fff },
	[ARCHITECTURE_X86] = { x86_names, ARRAY_SIZE(x86_names), "r", 0xfff },
	[ARCHITECTURE_AARCH64] = { aarch64_names, ARRAY_SIZE(aarch64_names), "x", 0x1ffffffff },
	[ARCHITECTURE_ARM] = { arm_names, ARRAY_SIZE(arm_names), "r", 0xffff },
};

struct register_name register_name(enum architecture architecture, unsigned number)
{
	const struct register_set *set = &sets[architecture];
	struct register_name name;

	if (number < set->count && set->names[number])
		snprintf(name.text, sizeof(name.text), "%s", set->names[number]);
	else
		snprintf(name.text, sizeof(name.text), "%s%u", set->prefix, number);
	return name;
}

static struct error *add_register(enum architecture architecture, const char *word, uint64_t *mask)
{
	CLEANUP(output_deinit) struct output known = OUTPUT_TO_MEMORY;

	for (uint64_t rest = sets[architecture].sampled; rest; rest &= rest - 1) {
		unsigned number = (unsigned)__builtin_ctzll(rest);
		struct register_name name = register_name(architecture, number);

		if (!strcasecmp(name.text, word)) {
			*mask |= UINT64_C(1) << number;
			return NULL;
		}
		output_printf(&known, " %s", name.text);
	}
	TRY_ALLOC(output_text(&known));
	/* Scripts ask with "?", and look for these words in the answer. */
	return error_with_remedy(error_new(ERROR_ARGUMENT, "\"%s\" is no register", word),
				 "Choose among the available registers:%s", known.bytes);
}

struct error *registers_parse(enum architecture architecture, const char *list, uint64_t *mask)
{
	AUTO_FREE char *copy = strdup(list);

	TRY_ALLOC(copy);
	if (!sets[architecture].sampled)
		return error_new(ERROR_UNSUPPORTED, "the registers of this processor are unknown");
	*mask = *list ? 0 : sets[architecture].sampled;
	for (char *rest = *list ? copy : NULL; rest;)
		TRY(add_register(architecture, strsep(&rest, ","), mask));
	return NULL;
}
