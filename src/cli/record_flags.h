/* The flags of every command that records, and the running of a recording under signals.
 *
 *	struct recorder_options options;
 *	TRY(record_options(&settings->record, invocation, &options));
 *	options.path = ...;
 *	TRY(record_run(&options, false, &outcome));
 */
#pragma once

#include "cli/command.h"
#include "cli/signals.h"
#include "record/recorder.h"

/* All zeros gives the defaults. */
struct record_settings {
	struct words events;
	struct recorder_options options; /* but for the events and the command */
};

/* Each is for a struct record_settings. */
extern const struct flag sampling_flags[]; /* -e -F -c -g --call-graph -m -D --duration... */
extern const struct flag target_flags[]; /* -p -t -u -a -C -G */
extern const struct flag off_cpu_flags[]; /* --off-cpu */

/* Whether any of `target_flags` was given. */
bool record_has_target(const struct record_settings *settings);

/* The options that the settings mean, with the operands as the command. They
 * point into both arguments. It is an error if there is nothing to record. */
MUST_USE struct error *record_options(const struct record_settings *settings,
				      const struct invocation *invocation,
				      struct recorder_options *options);

/* Stops `recorder` on the signals of signals.h, until signals_release(). */
void record_catch_signals(struct recorder *recorder);

/* Shows those that have come since the last call. */
void record_show_notices(struct recorder *recorder);

/* What to do about a recording that came out empty. */
extern const char record_no_samples_remedy[];

struct record_outcome {
	struct recorder_totals totals;
	int exit_status; /* as recorder_exit_status(); set after a failure too */
};

/* Records to the end with the signals caught, and shows the notices unless `quiet`. */
MUST_USE struct error *record_run(const struct recorder_options *options, bool quiet,
				  struct record_outcome *outcome);
