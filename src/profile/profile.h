/* Weights on interned stacks, with labels. Every aggregate view derives from a profile.
 * It owns all that it points to, and equal texts in it have equal addresses. Ids are indexes. */
#pragma once

#include "base/cleanup.h"
#include "base/containers/interner.h"
#include "base/error.h"
#include "base/notices.h"
#include "types/build_id.h"
#include "types/function_names.h"
#include "types/stack_end.h"

#define PROFILE_NONE UINT32_MAX
/* The lone frame of weight that was counted, and never sampled. */
#define PROFILE_NOT_SAMPLED "[not sampled]"

enum code_kind {
	CODE_USER,
	CODE_KERNEL,
	CODE_JIT,
	CODE_UNMAPPED,
	CODE_PYTHON,
	CODE_JAVA,
	CODE_JAVASCRIPT,
	CODE_KIND_COUNT,
};

/* Its functions come from source that a runtime executes, and have no instructions to show. */
static inline bool code_is_of_runtime(enum code_kind kind)
{
	return kind >= CODE_PYTHON;
}

struct profile_object {
	const char *path;
	const char *name; /* short, as in a report */
	struct build_id build_id;
	enum code_kind kind;
	/* Why some of its functions have no name, and what to do. NULL if all have one. */
	const char *doubt_cause;
	const char *doubt_remedy;
};

struct profile_function {
	uint32_t object;
	const char *name; /* never NULL: "0x..." where not `named`; see namesakes.h */
	const char *linkage_name; /* may be NULL */
	uint64_t start; /* its offset in the object; 0 for a function that is only inlined */
	bool named;
	bool inlined; /* the inlined copies of a function are apart from its real one */
	uint32_t line; /* this and the next two as in struct function_names */
	const char *file;
	const char *aliases;
	const char *plain_name; /* `name` without what tells it from its namesakes */
	const char *short_name; /* NULL unless profile_shorten_names() has set it */
};

/* For text that people read. */
static inline const char *profile_short_name(const struct profile_function *function)
{
	return function->short_name ?: function->name;
}

static inline struct profile_function
profile_function_from(uint32_t object, const struct function_names *names, bool inlined)
{
	return (struct profile_function){ object,	names->name, names->linkage_name,
					  names->start, names->name, inlined,
					  names->line,	names->file, names->aliases };
}

static inline struct function_names profile_function_names(const struct profile_function *function)
{
	return (struct function_names){ function->plain_name, function->linkage_name,
					function->aliases,    function->file,
					function->line,	      function->start };
}

/* A function at one location. Inlined frames come before the real frame with their offset. */
struct profile_frame {
	uint32_t function;
	uint32_t line; /* 0 if unknown or not asked for */
	const char *file; /* NULL if so */
	uint64_t offset; /* in the function's object; for a caller, of the last byte of its call */
};

enum weight_unit {
	UNIT_COUNT,
	UNIT_NANOSECONDS,
	UNIT_BYTES,
};

/* By unit, as JSON and pprof files have them. */
extern const char *const unit_names[UNIT_BYTES + 1];

struct profile_event {
	const char *name;
	enum weight_unit unit;
};

/* As that of folded stacks: its samples are of nothing that it tells. */
static inline bool profile_event_is_nameless(const struct profile_event *event)
{
	return !strcmp(event->name, "samples");
}

enum activity {
	ACTIVITY_RUNNING,
	ACTIVITY_BLOCKED,
	ACTIVITY_RUNNABLE,
};

/* By activity. pprof files hold these words too. */
extern const char *const activity_names[ACTIVITY_RUNNABLE + 1];

/* Who ran, and in what setting. A text that is unknown is NULL. */
struct profile_label {
	uint32_t event;
	enum activity activity;
	int32_t pid; /* -1 if unknown */
	int32_t tid;
	const char *comm; /* the thread's name at the time */
	const char *process_name; /* that of the process's last image */
	const char *image_name; /* the base name of the program */
	const char *title; /* that the process had written over its arguments at the time */
	const char *host;
	const char *core_type; /* such as "cpu_atom", where the cores are of several kinds */
	const char *trace; /* a tracepoint's fields as text, if they were asked for */
	const char *waker; /* who ended a wait, likewise */
	/* Ids in the timeline that the profile came from, or PROFILE_NONE. */
	uint32_t task;
	uint32_t process;
	uint32_t image;
	/* PROFILE_NONE unless asked for. */
	uint32_t cpu;
	uint32_t slice;
};

struct profile_row {
	const uint32_t *frames; /* leaf first */
	uint32_t label;
	uint16_t depth; /* at least 1 */
	uint8_t end; /* enum stack_end */
	uint64_t samples;
	uint64_t weight; /* the sum of periods, in the event's unit */
};

struct profile_rows {
	struct profile_row *items;
	size_t count;
	size_t capacity;
};

/* One of the samples that a row sums up. */
struct profile_sample {
	uint64_t time; /* of a wait: its start */
	uint64_t weight;
	uint32_t row;
	uint32_t cpu; /* or PROFILE_NONE */
	/* No sample: a thread's time after its last one, or the rest of a wait that was cut. */
	bool is_only_time;
};

enum {
	PROFILE_DEPTH_MAX = UINT16_MAX
};

/* Read the fields freely. Add to it through the functions below. */
struct profile {
	VECTOR(struct profile_event) events;
	VECTOR(struct profile_object) objects;
	VECTOR(struct profile_function) functions;
	VECTOR(struct profile_frame) frames;
	VECTOR(struct profile_label) labels;
	struct profile_rows rows; /* two may have the same label and stack: add them up */
	VECTOR(struct profile_sample) samples; /* only if asked for; in the order of the input */
	/* By event: the weight before any filter but those by time and CPU, against which perf
	 * takes shares.
	 */
	VECTOR(uint64_t) unfiltered_weights;
	VECTOR(uint64_t) unfiltered_samples; /* likewise */

	bool has_stacks; /* false: each row has its owner alone */
	bool has_waits; /* it was recorded with --off-cpu, and its weights are durations */
	uint64_t start_time; /* of the first and last sample; both 0 if unknown */
	uint64_t end_time;
	uint64_t slice_duration; /* slice n starts at start_time + n * slice_duration */
	uint64_t recorded_samples; /* before any filter; 0 if unknown */
	uint64_t lost_samples; /* records of any type */
	uint64_t doubtful_samples; /* taken after a loss, and before the tasks were read again */
	/* Why there is a PROFILE_NOT_SAMPLED, and what to do: constant texts, or NULL. */
	const char *unsampled_cause;
	const char *unsampled_remedy;
	uint64_t throttles;
	uint64_t thinned_samples; /* left out by the recorder; others carry their weight */
	uint64_t inferred_execs;
	uint64_t doubtful_execs;
	uint32_t stack_copy_size; /* 0 if stacks were not copied */
	uint32_t ending; /* one more than the exit status of its command; 0 if unknown */
	struct notices notices;
	unsigned threads; /* how many may work on it at once; 0 for one */

	struct arena arena;
	struct interner strings;
	struct profile_index *index;
};

MUST_USE struct error *profile_create(struct profile **profile);
void profile_destroy(struct profile *profile);
DEFINE_AUTO(profile);

/* Each gives the id of an equal item, adding a copy if there is none. */
MUST_USE struct error *profile_add_event(struct profile *profile, struct profile_event event,
					 uint32_t *id);
MUST_USE struct error *profile_add_object(struct profile *profile, struct profile_object object,
					  uint32_t *id);
MUST_USE struct error *profile_add_function(struct profile *profile,
					    struct profile_function function, uint32_t *id);
MUST_USE struct error *profile_add_frame(struct profile *profile, struct profile_frame frame,
					 uint32_t *id);
MUST_USE struct error *profile_add_label(struct profile *profile, struct profile_label label,
					 uint32_t *id);
/* Adds to the row with that label, stack and end, or copies a new one. */
MUST_USE struct error *profile_add_row(struct profile *profile, const struct profile_row *row);
/* In place of profile_add_event(), where events must keep their ids though two have one name. */
MUST_USE struct error *profile_append_event(struct profile *profile, struct profile_event event);

/* Call this after changing `rows` in any other way. */
void profile_rows_changed(struct profile *profile);

/* Whether the event's weights are time on and off the CPU. Other events of a profile with waits
 * count only what they are named for. */
bool profile_event_has_waits(const struct profile *profile, uint32_t event);

/* 0 if unknown. */
static inline uint64_t profile_unfiltered_weight(const struct profile *profile, uint32_t event)
{
	return event < profile->unfiltered_weights.count ? profile->unfiltered_weights.items[event]
							 : 0;
}

/* A label of `event` with all else unknown. */
struct profile_label profile_blank_label(uint32_t event);

static inline const struct profile_function *profile_function_of(const struct profile *profile,
								 uint32_t frame)
{
	return &profile->functions.items[profile->frames.items[frame].function];
}

static inline const struct profile_object *profile_object_of(const struct profile *profile,
							     uint32_t frame)
{
	return &profile->objects.items[profile_function_of(profile, frame)->object];
}

static inline const struct profile_label *profile_label_of(const struct profile *profile,
							   const struct profile_row *row)
{
	return &profile->labels.items[row->label];
}

static inline bool profile_function_is_called(const struct profile_function *function,
					      const char *name)
{
	struct function_names names = profile_function_names(function);

	return !strcmp(function->name, name) || function_is_called(&names, name, strlen(name));
}
