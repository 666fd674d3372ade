/* The flags that all readers share, and the opening of what they name. */
#pragma once

#include "analysis/aggregate/aggregate.h"
#include "cli/command.h"

struct input_settings {
	/* NULL: perf.data, or standard input if that is a pipe and there is none. */
	const char *path;
	const char *symfs;
	const char *kallsyms;
	enum tristate demangle;
	bool interpreter_frames;
	uint64_t threads;
	const char *since;
	const char *until;
};

/* For a struct input_settings. The second lacks -i, for commands that take files as operands. */
extern const struct flag input_flags[];
#define symbol_flags (input_flags + 1)
/* For a struct filter. */
extern const struct flag filter_flags[];

/* For a bool at that offset. */
#define WHOLE_NAMES_FLAG(offset)                                                            \
	{                                                                                   \
		"whole-names", 0, FLAG_SWITCH, offset, NULL,                                \
			"show long names of functions whole, with their template arguments" \
	}

struct analysis_options input_options(const struct input_settings *settings);

/* Opens a recording, and shows its notices. */
MUST_USE struct error *input_analysis(const struct input_settings *settings,
				      struct analysis **analysis);

/* perf's --header, which dates a recording by the last change of its file. */
void input_print_header(const struct input_settings *settings, const struct recording *recording,
			struct output *output);

/* Ends the output, and shows what had to be guessed while naming the samples of `analysis`. */
MUST_USE struct error *input_finish(const struct analysis *analysis);

/* The profile of a recording, or of a pprof or folded file. `analysis` is NULL for the last two. */
struct input {
	struct analysis *analysis;
	struct profile *profile;
	struct analysis_options opening;
};

/* Shows the notices too. Needs input_deinit() after a failure too. */
MUST_USE struct error *input_init(struct input *input, const struct input_settings *settings,
				  const struct aggregate_options *options);
/* The same in two steps, for options that depend on the recording. */
MUST_USE struct error *input_open(struct input *input, const struct input_settings *settings,
				  const struct aggregate_options *options);
MUST_USE struct error *input_aggregate(struct input *input,
				       const struct aggregate_options *options);
void input_deinit(struct input *input);

/* For perf's own text, where -S knows only real functions and has let nothing through. */
void input_suggest_inlines(void);
