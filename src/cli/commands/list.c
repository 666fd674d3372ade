#include "cli/command.h"
#include "cli/console.h"
#include "record/events/listing.h"

static const struct flag flags[] = {
	{ "all", .type = FLAG_SWITCH, .offset = offsetof(struct listing_options, all),
	  .help = "also show the events that you cannot sample here" },
	{ "json", 'j', FLAG_SWITCH, offsetof(struct listing_options, json), .help = "write JSON" },
	{ "desc", 'd', FLAG_HARMLESS },
	{ "long-desc", 'v', FLAG_HARMLESS },
	{ "no-desc", .type = FLAG_REFUSED, .help = "Use --json to get the names alone." },
	{ "raw-dump", .type = FLAG_REFUSED, .help = "Use --json to get the names alone." },
	{ "details", .type = FLAG_HARMLESS },
	{ "deprecated", .type = FLAG_REFUSED,
	  .help = "perfline has no tables of vendors' events." },
	{ "cputype", .type = FLAG_REFUSED, .help = "Give a pattern, such as cpu_atom/." },
	{ "unit", .type = FLAG_REFUSED, .help = "Give a pattern, such as cpu_atom/." },
	{ 0 },
};

static struct error *run(struct invocation *invocation)
{
	struct listing_options *options = invocation->settings;
	CLEANUP(event_sources_deinit) struct event_sources sources = EVENT_SOURCES(NULL);
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	CLEANUP(notices_deinit) struct notices notices = { 0 };

	options->patterns = (const char *const *)invocation->operands;
	TRY(events_print_listing(&sources, options, &text, &notices));
	TRY(output_flush(&text));
	output_bytes(options->json ? console_output() : console_paged_output(), text.bytes,
		     text.size);
	TRY(console_finish());
	console_notices(&notices);
	return NULL;
}

const struct command list_command = {
	.name = "list",
	.summary = "show the events that you can sample on this machine",
	.usage = "[FLAGS] [KIND|PATTERN...]",
	.description = "Shows the events that this machine has and that this user may sample, by "
		       "the names that record -e takes.\n\n"
		       "A KIND is hw, sw, cache, pmu or tracepoint. A PATTERN is a part of a name, "
		       "or a whole name with wildcards.",
	.examples = (const char *const[]){ "perfline list", "perfline list sw hw",
					   "perfline list 'sched:*'", NULL },
	.groups = (const struct flag_group[]){ { .flags = flags }, { 0 } },
	.operands = OPERANDS_ANYWHERE,
	.settings_size = sizeof(struct listing_options),
	.run = run,
};
