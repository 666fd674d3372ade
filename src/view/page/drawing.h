/* What a page or a picture is made from: the rows of one or two profiles, placed in a call tree of
 * limited size. Inside src/view/page only. */
#pragma once

#include "base/containers/map.h"
#include "base/formats/json.h"
#include "view/page/page.h"

enum page_frame_kind {
	FRAME_USER,
	FRAME_KERNEL,
	FRAME_JIT,
	FRAME_PYTHON,
	FRAME_JAVA,
	FRAME_JAVASCRIPT,
	FRAME_UNNAMED,
	FRAME_GROUP,
	FRAME_MERGED,
	FRAME_KIND_COUNT,
};

struct drawn_function {
	const char *name;
	const char *object;
	enum page_frame_kind kind;
	bool inlined;
	const char *short_name; /* NULL for what is no code */
	bool has_no_row; /* in a diff of some functions only */
	/* Of the stacks in which only merged frames hold it: their weight in each run, and in a
	 * diff the variance of that. */
	uint64_t hidden[DIFF_SIDES];
	double hidden_variance;
	uint32_t number; /* in the page; set by description_write() */
};

/* Who ran: a label without its slice. */
struct page_source {
	struct profile_label label;
	enum diff_side side;
	bool is_merged; /* it stands for several light ones, and keeps only some of their ids */
	uint32_t root; /* the node that its stacks hang from */
};

struct node {
	uint32_t parent;
	uint32_t function;
};

/* Where a row's stack leaves the tree. Its owner is always kept: in the tree, or as the leaf. */
struct placement {
	uint32_t node : 30;
	uint32_t merged : 1; /* frames are missing between the node and the leaf */
	uint32_t cut : 1; /* the leaf owns a wait, and the kernel's frames below it are missing */
	uint32_t leaf; /* a function, or PROFILE_NONE if the stack ends at the node */
};

struct page_run {
	const struct profile *profile;
	uint32_t event;
	uint32_t *function_of_frame;
	uint32_t *source_of_label; /* PROFILE_NONE for a label that is not drawn */
	struct placement *placements; /* by row */
	uint64_t *frame_weights; /* as an owner */
	uint64_t weight;
	uint64_t merged_weight;
	double sample_weight; /* in a diff: see diff_sample_weight() */
	bool has_other_events;
};

struct drawing_limits {
	size_t size;
	uint32_t nodes;
	uint32_t sources;
	unsigned slice_shift; /* two to this power of the profile's slices make one of the page's */
};

/* What did not fit, besides frames. */
struct omissions {
	size_t sources;
	size_t from_lanes; /* those of them that count in no lane */
	size_t functions;
	size_t whole_names;
	size_t long_names;
	size_t processes;
	size_t marks;
	size_t stalls;
};

struct drawing {
	const struct page_options *options;
	struct drawing_limits limits;
	struct page_run runs[DIFF_SIDES];
	size_t run_count;
	VECTOR(struct drawn_function) functions;
	VECTOR(struct page_source) sources;
	VECTOR(struct node) nodes; /* 0 is the root, and a parent comes before its children */
	uint32_t *slots; /* a hash table of nodes, by parent and function */
	size_t slot_mask;
	size_t slots_used;
	struct interner short_names;
	struct map thread_names; /* by tid, where there is no timeline */
	struct omissions omitted;
	struct arena arena;
};

#define drawing_for_each_run(run, drawing) \
	for (__auto_type run = (drawing)->runs; run < (drawing)->runs + (drawing)->run_count; run++)

/* drawing.c: lists the functions and the sources. Call drawing_deinit() after a failure too. */
struct drawing_limits drawing_limits_of(const struct page_options *options);
MUST_USE struct error *drawing_init(struct drawing *drawing, const struct page_options *options,
				    struct drawing_limits limits);
void drawing_deinit(struct drawing *drawing);

/* names.c: gives each function its short name. */
MUST_USE struct error *names_shorten(struct drawing *drawing);
/* How much of a short name comes before the function's own, as "std::map<>::" does. */
size_t names_scope_length(const char *name);

/* sources.c: lists who ran, and weighs the runs. */
MUST_USE struct error *sources_find(struct drawing *drawing);
/* Never SORT_UNSET. */
enum sort_key drawing_grouping(const struct drawing *drawing);
/* As `report` names the group. NULL if short of memory. */
const char *drawing_group_name(struct drawing *drawing, enum sort_key grouping,
			       const struct page_source *source);

/* Which holder of its id it is, from 1. */
unsigned task_life(const struct task *task);
unsigned process_life(const struct process *process);

static inline const struct profile_event *drawing_event(const struct drawing *drawing)
{
	return &drawing->runs->profile->events.items[drawing->runs->event];
}

/* The variance that a row adds to a diff. */
static inline double page_run_variance(const struct page_run *run, const struct profile_row *row)
{
	struct diff_amounts amounts = { 0 };

	diff_amounts_add(&amounts, DIFF_BEFORE, row, profile_label_of(run->profile, row)->activity,
			 run->sample_weight);
	return amounts.variance;
}

/* tree.c: fills the tree and places every row. With groups, each gets a node under the root. */
MUST_USE struct error *tree_build(struct drawing *drawing, enum sort_key grouping);

/* The parts of the page's data, which web/data/profile.js reads. The description comes first. */
MUST_USE struct error *description_write(struct drawing *drawing, struct output *output);
MUST_USE struct error *functions_write(struct drawing *drawing, struct interner *texts,
				       struct json *json);
MUST_USE struct error *lanes_write(struct drawing *drawing, struct json *json);
MUST_USE struct error *stalls_write(struct drawing *drawing, struct json *json);
MUST_USE struct error *cells_write(const struct drawing *drawing, struct output *output);

/* notes.c: the doubts of the profiles, and all that was left out of the drawing so far. */
MUST_USE struct error *notes_gather(const struct drawing *drawing, struct notices *notes);
