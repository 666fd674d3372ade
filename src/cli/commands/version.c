#include "cli/console.h"
#include "cli/edition.h"
#include "cli/personality.h"

static const struct flag version_flags[] = {
	{ "build-options", 0, FLAG_SWITCH, 0, NULL, "also list what it can do, as perf does" },
	{ 0 },
};

/* By perf's names, which programs look for before they choose their flags. */
static const struct {
	const char *name;
	bool is_on;
	const char *macro;
} build_options[] = {
	{ "dwarf", true, "DWARF" },
	{ "libbfd", false, "LIBBFD" },
	{ "libelf", true, "LIBELF" },
	{ "libnuma", false, "LIBNUMA" },
	{ "libperl", false, "LIBPERL" },
	{ "libpython", false, "LIBPYTHON" },
	{ "libtraceevent", true, "LIBTRACEEVENT" },
	{ "libunwind", false, "LIBUNWIND" },
	{ "dwarf-unwind", true, "DWARF_UNWIND" },
	{ "zlib", true, "ZLIB" },
	{ "lzma", true, "LZMA" },
	{ "aio", true, "AIO" },
	{ "zstd", true, "ZSTD" },
	{ "libpfm4", false, "LIBPFM" },
};

static struct error *run_version(struct invocation *invocation)
{
	const bool *lists_options = invocation->settings;
	struct output *output = console_output();

	output_printf(output, "%s\n", our_personality->version);
	for (size_t i = 0; *lists_options && i < ARRAY_SIZE(build_options); i++)
		output_printf(output, "%22s: [ %s ]  # HAVE_%s_SUPPORT\n", build_options[i].name,
			      build_options[i].is_on ? "on " : "OFF", build_options[i].macro);
	if (!our_personality->perf_layouts)
		output_string(output, edition_note);
	return NULL;
}

const struct command version_command = {
	.name = "version",
	.summary = "print the version",
	.usage = "[FLAGS]",
	.description = "Prints the version, as --version does.",
	.examples = (const char *const[]){ "perfline version --build-options", NULL },
	.groups = (const struct flag_group[]){ { NULL, version_flags }, { 0 } },
	.settings_size = sizeof(bool),
	.run = run_version,
};
