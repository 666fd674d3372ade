#include "cli/console.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/percent.h"
#include "base/text.h"
#include "base/workers.h"

#define PROGRESS_DELAY (400 * NS_PER_MS)
#define PROGRESS_INTERVAL (100 * NS_PER_MS)

static struct output standard_output = { .fd = STDOUT_FILENO };
static pid_t pager;
static bool forgoes_pager;

static struct {
	pthread_mutex_t lock;
	uint64_t due;
	bool shown;
} meter = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void write_to_stderr(struct output *text)
{
	/* There is nowhere to tell of any other failure. */
	if (text->errno_value == ENOMEM)
		fputs("perfline: out of memory, so a message is missing\n", stderr);
	error_destroy(output_flush(text));
	output_deinit(text);
}

/* Text for the user follows, so the meter's line must go. With `for_good`, it stays away. */
static void clear_progress(bool for_good)
{
	LOCKED(&meter.lock);
	struct output text = OUTPUT_TO_FD(STDERR_FILENO);

	if (meter.shown) {
		output_string(&text, "\r\033[K");
		write_to_stderr(&text);
	}
	meter.shown = false;
	if (for_good)
		meter.due = UINT64_MAX;
}

static bool show_progress(UNUSED void *context, const char *stage, uint64_t done, uint64_t total)
{
	LOCKED(&meter.lock);
	struct output text = OUTPUT_TO_FD(STDERR_FILENO);
	uint64_t now = clock_read(CLOCK_MONOTONIC);

	if (!meter.due)
		meter.due = now + PROGRESS_DELAY;
	if (now < meter.due)
		return true;
	meter.due = now + PROGRESS_INTERVAL;
	meter.shown = true;
	output_printf(&text, "\r\033[Kperfline: %s", stage);
	if (total)
		output_printf(&text, " %.0f%%", percent_of(done, total));
	/* With the cursor at the start, whatever comes next writes over the line. */
	output_string(&text, " ...\r");
	write_to_stderr(&text);
	return true;
}

static bool terminal_is_dumb(void)
{
	const char *terminal = getenv("TERM");

	return !terminal || !strcmp(terminal, "dumb");
}

struct progress console_progress(void)
{
	bool wanted = isatty(STDERR_FILENO) && !terminal_is_dumb();

	return (struct progress){ .report = wanted ? show_progress : NULL };
}

bool console_is_terminal(void)
{
	return isatty(STDOUT_FILENO);
}

bool console_has_colour(void)
{
	const char *no_colour = getenv("NO_COLOR");

	return console_is_terminal() && !terminal_is_dumb() && !(no_colour && *no_colour);
}

unsigned console_columns(void)
{
	struct winsize size;

	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) ? 0 : size.ws_col;
}

struct output *console_output(void)
{
	struct stat status;

	/* Text that goes to a file leaves the terminal to the meter. */
	if (fstat(STDOUT_FILENO, &status) || !S_ISREG(status.st_mode))
		clear_progress(true);
	return &standard_output;
}

static void start_pager(void)
{
	const char *chosen = getenv("PAGER");
	const char *fallback = "command -v less >/dev/null && exec less || exec cat";
	const char *argv[] = { "sh", "-c", chosen ? chosen : fallback, NULL };
	posix_spawn_file_actions_t actions;
	int ends[2];

	if ((chosen && !*chosen) || pipe2(ends, O_CLOEXEC))
		return;
	setenv("LESS", "FRSX", false);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
	if (posix_spawn(&pager, "/bin/sh", &actions, NULL, (char **)argv, environ)) {
		pager = 0;
		close(ends[1]);
	} else {
		standard_output.fd = ends[1];
		/* We must outlive the pager, or the shell takes the terminal from under it. */
		signal(SIGPIPE, SIG_IGN);
		signal(SIGINT, SIG_IGN);
	}
	posix_spawn_file_actions_destroy(&actions);
	close(ends[0]);
}

void console_forgo_pager(void)
{
	forgoes_pager = true;
}

struct output *console_paged_output(void)
{
	struct output *output = console_output();

	if (!pager && !forgoes_pager && console_is_terminal() && !terminal_is_dumb())
		start_pager();
	return output;
}

struct error *console_finish(void)
{
	clear_progress(false);
	struct error *error = output_flush(&standard_output);

	output_deinit(&standard_output);
	if (pager) {
		close(standard_output.fd);
		standard_output.fd = STDOUT_FILENO;
		TEMP_FAILURE_RETRY(waitpid(pager, NULL, 0));
		pager = 0;
	}
	return error;
}

static void tell(const char *message, const char *remedy)
{
	struct output text = OUTPUT_TO_FD(STDERR_FILENO);
	AUTO_FREE char *lines = remedy ? strdup(remedy) : NULL;
	char *rest = lines;

	clear_progress(false);
	output_string(&text, "perfline: ");
	output_escaped(&text, message);
	if (remedy && !lines)
		output_string(&text, "\n  Memory ran out before the remedy could be shown.");
	while (rest && *rest) {
		output_string(&text, "\n  ");
		output_escaped(&text, strsep(&rest, "\n"));
	}
	output_char(&text, '\n');
	write_to_stderr(&text);
}

void console_notice(const char *remedy, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *message = text_format(format, arguments);
	va_end(arguments);
	tell(message ?: "out of memory, so a message is missing", remedy);
}

void console_notices(const struct notices *notices)
{
	vector_for_each(notice, &notices->list)
		tell(notice->message, notice->remedy);
}

void console_error(const struct error *error)
{
	tell(error->message, error->remedy);
}

struct error *console_write_file(const char *path,
				 struct error *(*write)(void *context, struct output *),
				 void *context)
{
	if (!path || !strcmp(path, "-"))
		return write(context, console_output());
	return file_replace(path, write, context);
}
