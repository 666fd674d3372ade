#include "format/events/branch_filter.h"

#include <strings.h>

#include "base/cleanup.h"
#include "base/output.h"

/* By bit. */
static const struct {
	const char *typed;
	const char *name;
} kinds[] = {
	{ "u", "user" },
	{ "k", "kernel" },
	{ "hv", "hv" },
	{ "any", "any" },
	{ "any_call", "any_call" },
	{ "any_ret", "any_return" },
	{ "ind_call", "ind_call" },
	{ "abort_tx", "abort_tx" },
	{ "in_tx", "in_tx" },
	{ "no_tx", "no_tx" },
	{ "cond", "cond" },
	{ "stack", "call_stack" },
	{ "ind_jmp", "ind_jump" },
	{ "call", "call" },
	{ "no_flags", "no_flags" },
	{ "no_cycles", "no_cycles" },
	{ "save_type", "type_save" },
	{ "hw_index", "hw_index" },
	{ "priv", "priv_save" },
};

const char *branch_filter_name(unsigned bit)
{
	return bit < ARRAY_SIZE(kinds) ? kinds[bit].name : NULL;
}

static struct error *add_kind(const char *word, uint64_t *filter)
{
	CLEANUP(output_deinit) struct output known = OUTPUT_TO_MEMORY;

	for (size_t bit = 0; bit < ARRAY_SIZE(kinds); bit++) {
		if (!strcasecmp(word, kinds[bit].typed)) {
			*filter |= UINT64_C(1) << bit;
			return NULL;
		}
		output_printf(&known, "%s%s", bit ? ", " : "", kinds[bit].typed);
	}
	TRY_ALLOC(output_text(&known));
	return error_with_remedy(error_new(ERROR_ARGUMENT, "\"%s\" is no kind of branch", word),
				 "Choose among %s.", known.bytes);
}

struct error *branch_filter_parse(const char *list, uint64_t *filter)
{
	AUTO_FREE char *copy = strdup(list);

	TRY_ALLOC(copy);
	*filter = 0;
	for (char *rest = copy; rest;)
		TRY(add_kind(strsep(&rest, ","), filter));
	if (!(*filter & ~(uint64_t)BRANCH_FILTER_LEVELS))
		*filter |= BRANCH_FILTER_ANY;
	return NULL;
}
