/* What perf's -g says about the call graph under each row. */
#pragma once

#include "base/error.h"

enum graph_style {
	GRAPH_ABSOLUTE, /* shares of the whole profile */
	GRAPH_FRACTAL, /* shares of the parent */
	GRAPH_FLAT,
	GRAPH_FOLDED,
	GRAPH_NONE,
};

enum graph_order {
	GRAPH_ORDER_DEFAULT, /* callers first with inclusive weights, else callees first */
	GRAPH_CALLER_FIRST,
	GRAPH_CALLEE_FIRST,
};

enum graph_key {
	GRAPH_BY_FUNCTION,
	GRAPH_BY_ADDRESS,
	GRAPH_BY_SRCLINE,
};

enum graph_value {
	GRAPH_PERCENT,
	GRAPH_PERIOD,
	GRAPH_COUNT,
};

struct graph_options {
	bool given;
	enum graph_style style;
	enum graph_order order;
	enum graph_key key;
	enum graph_value value;
	double min_percent;
	uint64_t print_limit; /* of the branches at each fork; 0 for all */
};

#define GRAPH_DEFAULTS ((struct graph_options){ .min_percent = 0.5 })

/* Applies a list such as "graph,0.5,caller". Of two numbers, the second is the print limit. */
MUST_USE struct error *graph_options_parse(struct graph_options *options, const char *text);
