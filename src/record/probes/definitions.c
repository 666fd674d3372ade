#include "record/probes/definitions.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/file.h"
#include "record/events/tracefs.h"
#include "types/probe_events.h"

#define LISTING "uprobe_events"
#define LISTING_MAX (64 * MIB)

static const char needs_root[] = "Probes need root: run it with sudo. Without, `perfline record "
				 "--off-cpu` shows where time goes, though not call by call.";

/* Gives 0, or the errno. Each write is one command. */
static PRINTF(2, 3) int command(const struct definitions *definitions, const char *format, ...)
{
	char line[256];
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	if (length < 0 || (size_t)length >= sizeof(line))
		return ENAMETOOLONG;
	return file_write_all(definitions->fd, line, (size_t)length);
}

/* Fails, and does no harm, if there is no such event or it is in use. */
static void remove_group(const struct definitions *definitions, long pid)
{
	command(definitions, "-:" PROBE_GROUP_PREFIX "%ld/" PROBE_STEP_EVENT "\n", pid);
	command(definitions, "-:" PROBE_GROUP_PREFIX "%ld/" PROBE_RETURN_EVENT "\n", pid);
}

/* The pid in the group of the next line that is one of ours, or 0 at the end. */
static long next_owner(const char **listing)
{
	const char *found = strstr(*listing, ":" PROBE_GROUP_PREFIX);

	if (!found)
		return 0;
	*listing = found + strlen(":" PROBE_GROUP_PREFIX);
	return MAX(strtol(*listing, NULL, 10), 1);
}

static struct error *read_listing(const struct definitions *definitions, struct output *listing)
{
	TRY(file_read_path(definitions->sources.tracefs_fd, LISTING, LISTING_MAX, listing));
	TRY_ALLOC(output_text(listing));
	return NULL;
}

/* Every run holds a shared lock, so with the exclusive one all that is there has been left. */
static struct error *remove_leftovers(const struct definitions *definitions)
{
	CLEANUP(output_deinit) struct output listing = OUTPUT_TO_MEMORY;
	bool is_alone = !flock(definitions->fd, LOCK_EX | LOCK_NB);
	long last = 0;

	TRY(read_listing(definitions, &listing));
	const char *rest = listing.bytes;

	for (long pid; (pid = next_owner(&rest)); last = pid)
		if (pid != last &&
		    (is_alone || pid == getpid() || (kill((pid_t)pid, 0) && errno == ESRCH)))
			remove_group(definitions, pid);
	flock(definitions->fd, LOCK_SH);
	return NULL;
}

struct error *definitions_init(struct definitions *definitions)
{
	int tracefs;

	*definitions = (struct definitions){ EVENT_SOURCES(NULL), -1 };
	snprintf(definitions->group, sizeof(definitions->group), PROBE_GROUP_PREFIX "%d",
		 (int)getpid());
	struct error *error = event_sources_tracefs(&definitions->sources, &tracefs);

	if (error)
		return error_with_remedy(
			error_with_context(error, "cannot put probes on functions"), "%s",
			needs_root);
	/* Never truncate it: that would remove everyone's probes. */
	definitions->fd = openat(tracefs, LISTING, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (definitions->fd < 0 && errno == ENOENT)
		return error_with_remedy(error_new(ERROR_UNSUPPORTED, "this kernel has no uprobes"),
					 "Use one that was built with CONFIG_UPROBE_EVENTS.");
	if (definitions->fd < 0)
		return error_with_remedy(error_from_errno(errno, "cannot put probes on functions"),
					 "%s", needs_root);
	return remove_leftovers(definitions);
}

void definitions_deinit(struct definitions *definitions)
{
	if (definitions->fd >= 0) {
		if (definitions->steps)
			remove_group(definitions, getpid());
		close(take_fd(&definitions->fd));
	}
	event_sources_deinit(&definitions->sources);
}

static struct error *refused(int errno_value)
{
	return error_with_remedy(
		error_from_errno(errno_value, "the kernel refused a probe"),
		"--calls needs Linux 5.4 or later. tracefs's error_log may say more.");
}

struct error *definitions_add(struct definitions *definitions, const char *path,
			      struct probe_site site)
{
	int failure =
		command(definitions,
			"p:%s/" PROBE_STEP_EVENT " %s:0x%" PRIx64 " sp=%%sp:x64 traits=\\%u:u64\n",
			definitions->group, path, site.offset, site.traits);

	if (failure)
		return refused(failure);
	definitions->steps++;
	if (!(site.traits & PROBE_HOOKED))
		return NULL;
	failure = command(definitions, "r:%s/" PROBE_RETURN_EVENT " %s:0x%" PRIx64 " sp=%%sp:x64\n",
			  definitions->group, path, site.offset);
	definitions->hooks += !failure;
	return failure ? refused(failure) : NULL;
}

struct error *definitions_events(struct definitions *definitions, struct arena *arena,
				 struct extra_event events[2], size_t *count)
{
	static const char *const names[] = { PROBE_STEP_EVENT, PROBE_RETURN_EVENT };

	*count = definitions->hooks ? 2 : 1;
	for (size_t i = 0; i < *count; i++) {
		const char *name = arena_printf(arena, "%s:%s", definitions->group, names[i]);
		struct event_choice choice = { 0 };

		TRY_ALLOC(name);
		TRY(tracefs_describe(&definitions->sources, name, arena, &choice));
		events[i] = (struct extra_event){ choice.attr, name, choice.format };
	}
	return NULL;
}
