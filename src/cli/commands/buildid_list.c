#include <fcntl.h>

#include "analysis/file/build_ids.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/input.h"
#include "symbols/kernel/kernel.h"

struct buildid_list_settings {
	struct input_settings input;
	bool with_hits;
	bool kernel;
};

#define AT(field) offsetof(struct buildid_list_settings, field)

static const struct flag buildid_list_flags[] = {
	{ "input", 'i', FLAG_PATH, AT(input.path), "FILE",
	  "a recording (default: perf.data), or a program or library" },
	{ "with-hits", 'H', FLAG_SWITCH, AT(with_hits), NULL, "only code that was sampled" },
	{ "kernel", 'k', FLAG_SWITCH, AT(kernel), NULL, "that of the running kernel" },
	{ "force", 'f', FLAG_HARMLESS },
	REFUSED("kernel-maps", 'm', NULL),
	REFUSED("verbose", 'v', NULL),
	{ 0 },
};

static struct error *print_alone(struct build_id id, const char *owner)
{
	if (!id.size)
		return error_new(ERROR_NOT_FOUND, "%s shows no build id", owner);
	output_line(console_output(), "%s", build_id_to_text(&id).text);
	return NULL;
}

static bool is_elf_file(const char *path)
{
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path);
	char magic[4];

	return fd >= 0 && read(fd, magic, sizeof(magic)) == sizeof(magic) &&
	       !memcmp(magic, "\177ELF", sizeof(magic));
}

static struct error *run_buildid_list(struct invocation *invocation)
{
	const struct buildid_list_settings *settings = invocation->settings;
	const char *path = settings->input.path;
	AUTO(analysis) struct analysis *analysis = NULL;
	AUTO_VECTOR struct build_id_list list = { 0 };
	struct build_id id;

	if (settings->kernel)
		return print_alone(kernel_notes_build_id("/sys/kernel/notes"), "this kernel");
	if (path && is_elf_file(path)) {
		TRY(build_id_of_file(path, &id));
		return print_alone(id, path);
	}
	TRY(input_analysis(&settings->input, &analysis));
	TRY(build_ids_list(analysis, settings->with_hits ? BUILD_IDS_SAMPLED : BUILD_IDS_LISTED,
			   &list));
	vector_for_each(entry, &list)
		output_line(console_output(), "%-*s %s", 2 * BUILD_ID_MAX,
			    build_id_to_text(&entry->id).text, entry->path);
	return NULL;
}

const struct command buildid_list_command = {
	.name = "buildid-list",
	.summary = "list the build ids in a recording, as perf does",
	.usage = "[FLAGS]",
	.description = "Prints the build id and the path of each program and library in a "
		       "recording. Given an ELF file, it prints that file's build id alone.",
	.examples = (const char *const[]){ "perfline buildid-list --with-hits",
					   "perfline buildid-list -i ./program", NULL },
	.groups = (const struct flag_group[]){ { NULL, buildid_list_flags }, { 0 } },
	.settings_size = sizeof(struct buildid_list_settings),
	.run = run_buildid_list,
};
