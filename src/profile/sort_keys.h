/* What rows may be grouped and ordered by: the keys of --sort, --fields and --group-by. Every view
 * takes a key's names, titles and place in a label from the one table here. */
#pragma once

#include "profile/profile.h"

enum sort_key {
	/* The values of --group-by come first, so that they index `grouping_names`. */
	SORT_UNSET,
	SORT_NONE,
	SORT_PROCESS,
	SORT_PROGRAM, /* all images of one name */
	SORT_THREAD,
	SORT_HOST,
	SORT_TITLE, /* a process without one goes by its program */
	GROUPING_COUNT,
	/* The start of a name means the first from here on that has it, as in perf. */
	SORT_OVERHEAD = GROUPING_COUNT,
	SORT_CHILDREN,
	SORT_SAMPLES,
	SORT_PERIOD,
	SORT_PID, /* as in perf, the thread */
	SORT_COMM,
	SORT_DSO,
	SORT_SYMBOL,
	SORT_CPU,
	SORT_SRCLINE,
	SORT_SRCFILE,
	SORT_IMAGE,
	SORT_ACTIVITY,
	SORT_TRACE,
	SORT_DSO_FROM,
	SORT_DSO_TO,
	SORT_SYMBOL_FROM,
	SORT_SYMBOL_TO,
	SORT_MISPREDICT,
	SORT_ABORT,
	SORT_IN_TX,
	SORT_CYCLES,
	SORT_CORE_TYPE,
	SORT_WAKER,
	SORT_KEY_COUNT,
};

enum key_source {
	KEY_OF_LABEL,
	KEY_OF_FRAME,
	KEY_OF_BRANCH,
	KEY_MEASURE, /* orders rows, and tells none apart */
};

struct key_kind {
	const char *name; /* for --sort and --fields; NULL if they do not take it */
	const char *title;
	enum key_source source;
	int width; /* on the terminal's screens, unless it is the last */
	const char *perf_title; /* in perf's tables, if it is another */
	int perf_width; /* the least there, if more than the title's */
	bool ragged; /* not padded at the end of a line there */
	/* Offsets in a struct profile_label, or 0 where the key has no such part. */
	size_t text;
	size_t number;
	size_t identity; /* an id in the timeline, which tells apart tasks with one number */
};

extern const struct key_kind key_kinds[SORT_KEY_COUNT];
/* By key, as --group-by takes them, and ended by NULL. */
extern const char *const grouping_names[GROUPING_COUNT + 1];

static inline bool key_is_measure(enum sort_key key)
{
	return key_kinds[key].source == KEY_MEASURE;
}

static inline bool key_is_thread(enum sort_key key)
{
	return key == SORT_THREAD || key == SORT_PID;
}

/* The label's name under a key, without any id. NULL if unknown, or if the key has none. */
static inline const char *key_text(enum sort_key key, const struct profile_label *label)
{
	size_t offset = key_kinds[key == SORT_TITLE && !label->title ? SORT_PROGRAM : key].text;

	return offset ? *(const char *const *)((const char *)label + offset) : NULL;
}

/* Whether the label has a name of its own under a key. */
static inline bool key_is_known(enum sort_key key, const struct profile_label *label)
{
	return key == SORT_TITLE ? label->title : key_text(key, label);
}

/* The field at a key's `number` or `identity`. -1 if unknown, or if the key has none. */
static inline int32_t label_field(const struct profile_label *label, size_t offset)
{
	return offset ? *(const int32_t *)((const char *)label + offset) : -1;
}

struct sort_keys {
	enum sort_key items[SORT_KEY_COUNT];
	size_t count;
	bool extends_defaults; /* the list began with + */
};

#define DEFAULT_SORT_KEYS ((struct sort_keys){ { SORT_COMM, SORT_DSO, SORT_SYMBOL }, 3 })

/* Replaces the list by one such as "comm,dso,sym". The start of a name will do. */
MUST_USE struct error *sort_keys_parse(struct sort_keys *keys, const char *text);
/* These skip a key that is there already. */
void sort_keys_add(struct sort_keys *keys, enum sort_key key);
void sort_keys_add_all(struct sort_keys *keys, const struct sort_keys *more);
bool sort_keys_have(const struct sort_keys *keys, enum sort_key key);
