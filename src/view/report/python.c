/* The hottest functions of a Python program. Its interpreter does all their work, so among
 * native functions they have next to no time of their own. */
#include "base/formats/text_table.h"
#include "base/text.h"
#include "view/report/views.h"

#define INTERPRETER "_PyEval_EvalFrameDefault"
#define PREFIX "py::" /* of the names that python -X perf gives */

enum {
	FUNCTIONS_SHOWN = 5,
	/* Below this share, Python is only a helper of what was profiled. */
	PERCENT_AT_LEAST = 20,
};

enum role {
	ROLE_NONE,
	ROLE_INTERPRETER,
	ROLE_PYTHON,
	ROLE_READ, /* by the recorder, so the table has it */
};

struct python {
	const struct profile *profile;
	uint8_t *roles; /* by function */
	uint64_t *weights; /* by function: of the stacks in which it is the innermost of Python's */
	uint64_t named;
	uint64_t interpreted;
	bool any_read;
};

static bool find_roles(struct python *python)
{
	bool any = false;

	for (size_t id = 0; id < python->profile->functions.count; id++) {
		const struct profile_function *function = &python->profile->functions.items[id];
		const char *name = function->name;

		if (python->profile->objects.items[function->object].kind == CODE_PYTHON)
			python->roles[id] = ROLE_READ;
		else if (text_starts_with(name, PREFIX))
			python->roles[id] = ROLE_PYTHON;
		else if (!strcmp(name, INTERPRETER))
			python->roles[id] = ROLE_INTERPRETER;
		any |= python->roles[id] == ROLE_INTERPRETER;
	}
	for (size_t id = 0; any && id < python->profile->objects.count; id++)
		python->any_read |= python->profile->objects.items[id].kind == CODE_PYTHON;
	return any;
}

static void add_stack(struct python *python, const struct profile_row *stack)
{
	bool interpreted = false;

	for (size_t i = 0; i < stack->depth; i++) {
		uint32_t function = python->profile->frames.items[stack->frames[i]].function;

		if (python->roles[function] == ROLE_READ)
			return;
		interpreted |= python->roles[function] == ROLE_INTERPRETER;
		if (python->roles[function] == ROLE_PYTHON) {
			python->weights[function] += stack->weight;
			python->named += stack->weight;
			return;
		}
	}
	python->interpreted += interpreted ? stack->weight : 0;
}

static void print_hottest(struct python *python, uint64_t whole, struct output *output)
{
	struct text_column columns[] = {
		{ "Self" },
		{ "Python function, with the native code that it runs", .left = true },
	};
	struct text_table table = TEXT_TABLE(columns);

	for (size_t shown = 0; shown < FUNCTIONS_SHOWN; shown++) {
		size_t best = 0;

		for (size_t id = 0; id < python->profile->functions.count; id++)
			if (python->weights[id] > python->weights[best])
				best = id;
		if (!python->weights[best])
			break;
		output_printf(text_table_cell(&table), "%6.2f%%",
			      percent_of(python->weights[best], whole));
		text_table_add(&table, python->profile->functions.items[best].name);
		python->weights[best] = 0;
	}
	text_table_print(&table, output);
	output_char(output, '\n');
}

struct error *python_print(const struct profile *profile, uint32_t event, uint64_t whole,
			   struct output *output)
{
	AUTO_FREE uint8_t *roles = calloc(profile->functions.count + 1, sizeof(*roles));
	AUTO_FREE uint64_t *weights = calloc(profile->functions.count + 1, sizeof(*weights));
	struct python python = { profile, roles, weights };

	TRY_ALLOC(roles && weights);
	if (!find_roles(&python))
		return NULL;
	vector_for_each(stack, &profile->rows)
		if (profile_label_of(profile, stack)->event == event)
			add_stack(&python, stack);
	double unnamed = percent_of(python.interpreted, whole);

	if (percent_of(python.named, whole) >= PERCENT_AT_LEAST)
		print_hottest(&python, whole, output);
	else if (unnamed >= PERCENT_AT_LEAST && python.any_read)
		output_printf(output,
			      "%.1f%% is in Python whose frames were not read. Record for longer, "
			      "or as root.\n\n",
			      unnamed);
	else if (unnamed >= PERCENT_AT_LEAST)
		output_string(output,
			      "To see Python's own functions, use `perfline record` without "
			      "--no-runtime-frames, or run Python 3.12 or later with -X perf.\n\n");
	return NULL;
}
