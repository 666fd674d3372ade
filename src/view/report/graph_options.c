#include "view/report/graph_options.h"

#include <math.h>

#include "base/cleanup.h"
#include "base/text.h"

static const char *const styles[] = { "graph", "fractal", "flat", "folded", "none", NULL };
static const char *const orders[] = { "", "caller", "callee", NULL };
static const char *const keys[] = { "function", "address", "srcline", NULL };
static const char *const values[] = { "percent", "period", "count", NULL };

/* The index of the first choice that starts with `word`, or -1. */
static int find_choice(const char *const *choices, const char *word)
{
	for (int i = 0; choices[i]; i++)
		if (text_starts_with(choices[i], word))
			return i;
	return -1;
}

static bool apply_choice(struct graph_options *options, const char *word)
{
	int style = find_choice(styles, word), order = find_choice(orders, word);
	int key = find_choice(keys, word), value = find_choice(values, word);

	if (style >= 0)
		options->style = (enum graph_style)style;
	else if (order >= 0)
		options->order = (enum graph_order)order;
	else if (key >= 0)
		options->key = (enum graph_key)key;
	else if (value >= 0)
		options->value = (enum graph_value)value;
	else
		return false;
	return true;
}

static bool apply_number(struct graph_options *options, const char *word, bool is_first)
{
	char *end;

	if (!is_first)
		return text_to_number(word, &options->print_limit);
	options->min_percent = strtod(word, &end);
	return !*end && isfinite(options->min_percent) && options->min_percent >= 0;
}

struct error *graph_options_parse(struct graph_options *options, const char *text)
{
	AUTO_FREE char *copy = strdup(text);
	unsigned numbers = 0;
	char *rest = NULL;

	TRY_ALLOC(copy);
	options->given = true;
	for (char *word = strtok_r(copy, ",", &rest); word; word = strtok_r(NULL, ",", &rest))
		if (!apply_choice(options, word) && !apply_number(options, word, !numbers++))
			return error_with_remedy(
				error_new(ERROR_ARGUMENT, "a call graph has no setting \"%s\"",
					  word),
				"Give any of: graph, fractal, flat, folded or none; a least "
				"percentage; caller or callee; function, address or srcline; "
				"percent, period or count.");
	return NULL;
}
