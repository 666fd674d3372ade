#include "analysis/file/build_ids.h"
#include "cli/copy.h"
#include "cli/input.h"

struct inject_settings {
	struct input_settings input;
	const char *output;
	bool build_ids;
	bool jit; /* a copy is all that it takes */
};

#define AT(field) offsetof(struct inject_settings, field)

static const struct flag inject_flags[] = {
	{ "input", 'i', FLAG_PATH, AT(input.path), "FILE",
	  "read this file (default: standard input)" },
	{ "output", 'o', FLAG_PATH, AT(output), "FILE",
	  "write this file (default: standard output)" },
	{ "build-ids", 'b', FLAG_SWITCH, AT(build_ids), NULL,
	  "add the build id of each mapped file that is still in place" },
	{ "jit", 'j', FLAG_SWITCH, AT(jit), NULL,
	  "for scripts written for perf: perfline names JIT code without it" },
	{ "buildid-all", 0, FLAG_SWITCH, AT(build_ids) },
	{ "force", 'f', FLAG_HARMLESS },
	{ "ignore-vmlinux", 0, FLAG_HARMLESS },
	REFUSED("sched-stat", 's', "`perfline record --off-cpu` shows where threads wait."),
	REFUSED("itrace", 0, NULL),
	REFUSED("strip", 0, NULL),
	REFUSED("known-build-ids", 0, NULL),
	REFUSED("guest-data", 0, NULL),
	REFUSED("guestmount", 0, NULL),
	REFUSED("kallsyms", 0, NULL),
	REFUSED("vmlinux", 'k', NULL),
	REFUSED("vm-time-correlation", 0, NULL),
	REFUSED("verbose", 'v', NULL),
	{ 0 },
};

static void set_defaults(void *untyped)
{
	struct inject_settings *settings = untyped;

	settings->input.path = settings->output = "-";
}

static struct error *run_inject(struct invocation *invocation)
{
	const struct inject_settings *settings = invocation->settings;
	AUTO(analysis) struct analysis *analysis = NULL;
	AUTO_VECTOR struct build_id_list ids = { 0 };

	TRY(copy_check_output(settings->input.path, settings->output));
	TRY(input_analysis(&settings->input, &analysis));

	struct recording copy = *analysis->recording;

	if (settings->build_ids) {
		TRY(build_ids_list(analysis, BUILD_IDS_COMPLETED, &ids));
		copy.header.build_ids.items = ids.items;
		copy.header.build_ids.count = ids.count;
	}
	return copy_write(&copy, settings->output, &analysis->progress);
}

const struct command inject_command = {
	.name = "inject",
	.summary = "copy a recording with its build ids, for scripts written for perf",
	.usage = "[FLAGS]",
	.description = "Copies a recording, and with -b completes its list of build ids. perfline "
		       "reads jitdumps and perf maps as they are, so --jit writes no ELF files and "
		       "changes no sample.",
	.examples = (const char *const[]){ "perfline inject --jit -i perf.data -o jit.data", NULL },
	.groups = (const struct flag_group[]){ { NULL, inject_flags }, { 0 } },
	.settings_size = sizeof(struct inject_settings),
	.defaults = set_defaults,
	.run = run_inject,
};
