/* The columns of a report, and the lists of them that --sort and --fields take. */
#pragma once

#include "profile/table/table.h"

enum column {
	/* Measures. */
	COLUMN_OVERHEAD,
	COLUMN_CHILDREN,
	COLUMN_SAMPLES,
	COLUMN_PERIOD,
	/* Keys. */
	COLUMN_PID,
	COLUMN_COMM,
	COLUMN_DSO,
	COLUMN_SYMBOL,
	COLUMN_CPU,
	COLUMN_SRCLINE,
	COLUMN_SRCFILE,
	COLUMN_TID,
	COLUMN_PROCESS,
	COLUMN_IMAGE,
	COLUMN_HOST,
	COLUMN_ACTIVITY,
	/* Keys of a branch. */
	COLUMN_DSO_FROM,
	COLUMN_DSO_TO,
	COLUMN_SYMBOL_FROM,
	COLUMN_SYMBOL_TO,
	COLUMN_MISPREDICT,
	COLUMN_ABORT,
	COLUMN_IN_TX,
	COLUMN_CYCLES,
	COLUMN_COUNT,
};

struct column_kind {
	const char *name; /* on the command line */
	const char *title;
	int width; /* the least, if more than the title's */
	enum sort_key key; /* for the keys that a table has */
	bool ragged; /* not padded at the end of a line */
};

extern const struct column_kind column_kinds[COLUMN_COUNT];

static inline bool column_is_measure(enum column column)
{
	return column < COLUMN_PID;
}

static inline bool column_is_of_branch(enum column column)
{
	return column >= COLUMN_DSO_FROM;
}

struct columns {
	enum column items[COLUMN_COUNT];
	size_t count;
	bool extends_defaults; /* the list began with + */
};

/* Replaces the list by one such as "comm,dso,sym". The start of a name will do. */
MUST_USE struct error *columns_parse(struct columns *columns, const char *text);
/* These skip a column that is there already. */
void columns_add(struct columns *columns, enum column column);
void columns_add_all(struct columns *columns, const struct columns *more);
bool columns_have(const struct columns *columns, enum column column);
