/* A flame graph of a profile or of a diff: as one page that needs nothing else, or as a picture. */
#pragma once

#include "analysis/weights/waits/list.h"
#include "base/output.h"
#include "format/recording.h"
#include "format/wall_clock.h"
#include "profile/diff/diff.h"
#include "timeline/timeline.h"

enum {
	/* What to ask for in aggregate_options: a few pixels each, across a screen. */
	PAGE_SLICES = 400,
	PAGE_SIZE_MAX = 9500000,
	PAGE_NODES_MAX = 200000,
};

struct page_flag {
	const char *name; /* without dashes */
	const char *value; /* NULL if it takes none */
};

/* What `report` or `diff` must be given to read what is drawn. The page adds its own filters. */
struct page_command {
	const char *files[DIFF_SIDES]; /* only a diff has the second */
	bool is_file_removed;
	VECTOR(struct page_flag) flags;
	VECTOR(struct time_span) times; /* what --time among them lets through */
};

struct page_options {
	/* One of these two. Of a profile with several events, the first with samples is drawn. */
	const struct profile *profile;
	const struct diff *diff;
	const struct timeline *timeline; /* that `profile` came from; may be NULL */
	const struct wall_clock *clock; /* likewise */
	const struct wait_list *waits; /* likewise */
	const struct page_command *command; /* likewise */
	/* Tasks that began in the recording get a lane even without samples. */
	bool unsampled_tasks;
	const char *title;
	enum sort_key group_by; /* if unset: by image where there are several */
	unsigned threads;
	size_t size_max; /* in bytes; 0 for PAGE_SIZE_MAX */
	uint32_t nodes_max; /* distinct call paths; 0 for PAGE_NODES_MAX */
};

MUST_USE struct error *page_write_html(const struct page_options *options, struct output *output);
MUST_USE struct error *page_write_svg(const struct page_options *options, struct output *output);
