#include "cli/console.h"
#include "cli/input.h"
#include "cli/personality.h"
#include "cli/record_flags.h"
#include "cli/suspension.h"
#include "tui/live/frames.h"
#include "tui/tui.h"

#define SHORTEST_INTERVAL (50 * NS_PER_MS)
#define LONGEST_INTERVAL (3600 * NS_PER_SECOND)

struct top_settings {
	struct record_settings record;
	struct live_options live;
	struct frames_options frames;
	bool zero;
	bool stdio;
};

static struct error *parse_keys(void *field, const char *value)
{
	struct sort_keys *keys = field;
	struct sort_keys typed;

	TRY(sort_keys_parse(&typed, value));
	*keys = typed.extends_defaults ? DEFAULT_SORT_KEYS : (struct sort_keys){ 0 };
	for (size_t i = 0; i < typed.count; i++) {
		enum sort_key key = typed.items[i];

		if (!key_kinds[key].identity && !sort_keys_have(&DEFAULT_SORT_KEYS, key))
			return error_with_remedy(
				error_new(ERROR_ARGUMENT, "top cannot sort by %s",
					  key_kinds[key].name),
				"Its keys are comm, pid, tid, process, image, dso and sym.");
		sort_keys_add(keys, key);
	}
	return NULL;
}

#define AT(field) offsetof(struct top_settings, field)

static const struct flag top_flags[] = {
	{ "delay", 'd', FLAG_DURATION, AT(frames.interval), "TIME",
	  "the time between frames (default: 2 seconds)" },
	{ "half-life", 0, FLAG_DURATION, AT(live.half_life), "TIME",
	  "the time in which a sample loses half its weight (default: 4 seconds)" },
	{ "zero", 'z', FLAG_SWITCH, AT(zero), NULL, "show only the samples since the last frame" },
	{ "sort", 's', FLAG_CUSTOM, AT(frames.keys), "KEYS",
	  "group the rows by these keys (default: comm,dso,sym)", .parse = parse_keys },
	{ "children", 0, FLAG_SWITCH, AT(frames.order_by_inclusive), NULL,
	  "order by the weight with all callees" },
	WHOLE_NAMES_FLAG(AT(live.whole_names)),
	{ "stdio", 0, FLAG_SWITCH, AT(stdio), NULL, "print text, even on a terminal" },
	{ "frames", 0, FLAG_NUMBER, AT(frames.count), "N", "print this many frames, and end" },
	{ "entries", 'E', FLAG_NUMBER, AT(frames.rows), "N",
	  "print this many rows a frame, or 0 for all (default: 20)" },
	{ "limit", 0, FLAG_NUMBER, AT(frames.rows), "N",
	  "the same, as `perfline report` calls it" },
	{ "comms", 0, FLAG_TEXT, AT(live.filter.comms), "NAMES",
	  "only threads while they have these names" },
	{ "dsos", 0, FLAG_TEXT, AT(live.filter.objects), "FILES",
	  "only samples in these programs or libraries" },
	{ "symbols", 0, FLAG_TEXT, AT(live.filter.symbols), "NAMES",
	  "only samples in these functions" },

	{ "tui", 0, FLAG_HARMLESS },
	{ "ignore-vmlinux", 0, FLAG_HARMLESS },
	{ "demangle-kernel", 0, FLAG_HARMLESS },
	{ "hide_kernel_symbols", 'K', FLAG_REFUSED, .help = "Use --all-user." },
	{ "hide_user_symbols", 'U', FLAG_REFUSED, .help = "Use --all-kernel." },
	{ "show-nr-samples", 'n', FLAG_REFUSED, .help = "Samples fade, so top shows shares." },
	{ "show-total-period", 0, FLAG_REFUSED, .help = "Samples fade, so top shows shares." },
	{ "percent-limit", 0, FLAG_REFUSED, .help = "Use --entries." },
	{ "count-filter", 'f', FLAG_REFUSED, .help = "Use --entries." },
	{ "sym-annotate", 0, FLAG_REFUSED, .help = "Press Enter on the function." },
	{ "fields", 0, FLAG_REFUSED, .help = "Use --sort." },
	{ "dump-symtab", 'D', FLAG_REFUSED },
	{ "vmlinux", 'k', FLAG_REFUSED },
	{ "branch-any", 'b', FLAG_REFUSED },
	{ "branch-filter", 'j', FLAG_REFUSED },
	{ "hierarchy", 0, FLAG_REFUSED },
	{ "overwrite", 0, FLAG_REFUSED },
	{ "realtime", 'r', FLAG_REFUSED },
	{ 0 },
};

static void set_defaults(void *untyped)
{
	struct top_settings *settings = untyped;

	settings->record.options = our_personality->recording;
	settings->frames.keys = DEFAULT_SORT_KEYS;
	settings->frames.interval = 2 * NS_PER_SECOND;
	settings->frames.rows = 20;
	settings->live.half_life = 4 * NS_PER_SECOND;
}

static struct error *watch(struct live *live, const struct top_settings *settings)
{
	const struct frames_options *frames = &settings->frames;

	TRY(live_start(live));
	if (settings->stdio) {
		suspension_catch(live_recorder(live));
		record_show_notices(live_recorder(live));
		TRY(frames_print(live, frames, console_output()));
	} else {
		TRY(tui_top(
			live, frames->interval,
			&(struct tui_options){ frames->keys, frames->order_by_inclusive,
					       .annotate.whole_names = settings->live.whole_names,
					       .on_screen = suspension_catch }));
	}
	TRY(live_finish(live));
	record_show_notices(live_recorder(live));
	return NULL;
}

static struct error *run_top(struct invocation *invocation)
{
	struct top_settings *settings = invocation->settings;
	AUTO(live) struct live *live = NULL;

	if (settings->frames.interval < SHORTEST_INTERVAL ||
	    settings->frames.interval > LONGEST_INTERVAL)
		return error_new(ERROR_ARGUMENT, "--delay must be from 50ms to 1h");
	if (!invocation->operand_count && !record_has_target(&settings->record))
		settings->record.options.targets.all_cpus = true;
	/* With no file there is no later reader to unwind. */
	if (settings->record.options.call_graph == CALL_GRAPH_RAW)
		settings->record.options.call_graph = CALL_GRAPH_UNWOUND;
	if (settings->zero)
		settings->live.half_life = 0;
	settings->stdio = settings->stdio || settings->frames.count || !tui_is_possible();
	TRY(record_options(&settings->record, invocation, &settings->live.recorder));
	settings->live.recorder.silence_command = !settings->stdio;
	TRY(live_create(&settings->live, &live));
	record_catch_signals(live_recorder(live));
	struct error *error = watch(live, settings);

	error_destroy(live_finish(live));
	suspension_release();
	signals_release();
	invocation->exit_status = recorder_exit_status(live_recorder(live));
	return error;
}

const struct command top_command = {
	.name = "top",
	.summary = "watch where the time goes, live",
	.usage = "[FLAGS] [-- COMMAND [ARGUMENT...]]",
	.description =
		"Samples a command, running processes, a cgroup or, with none of these, the "
		"whole machine, and shows the recent past as `perfline report` does on a "
		"terminal. It writes no file. Press ? for the keys.\n\n"
		"With --stdio or --frames, or into a pipe, it prints one table after another.",
	.examples = (const char *const[]){ "perfline top -- make", "perfline top -p 812",
					   "perfline top -a --stdio --frames 3 -d 1", NULL },
	.groups = (const struct flag_group[]){ { NULL, top_flags },
					       { "Targets", target_flags, AT(record) },
					       { "Sampling", sampling_flags, AT(record) },
					       { 0 } },
	.operands = OPERANDS_COMMAND,
	.settings_size = sizeof(struct top_settings),
	.defaults = set_defaults,
	.run = run_top,
};
