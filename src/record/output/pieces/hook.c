#include "record/output/pieces/hook.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/text.h"
#include "base/workers.h"

enum {
	RUNNING_AT_ONCE = 4,
	WAITING_AT_MOST = 64,
	LAST_WAIT_MS = 3000,
	LAST_WAIT_STEP_MS = 10,
};

void pieces_warn(const struct piece_options *options, const char *remedy, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *message = text_format(format, arguments);
	va_end(arguments);
	if (message && options->warn)
		options->warn(message, remedy);
}

/* A command that names its argument gets it there, and any other at its end. */
static char *script_for(const char *command)
{
	static const char *const uses[] = { "$1", "${1", "$@", "${@", "$*", "${*" };
	int length = (int)strlen(command);
	char *script;

	for (size_t i = 0; i < ARRAY_SIZE(uses); i++)
		if (strstr(command, uses[i]))
			return strdup(command);
	/* After a last ; or &, the path would be run as a command. */
	while (length && strchr(" \t\r\n;&", command[length - 1]))
		length--;
	if (length && command[length - 1] == '\\' && command[length])
		length++;
	return asprintf(&script, "%.*s \"$1\"%s", length, command,
			strchr(command + length, '&') ? " &" : "") < 0
		       ? NULL
		       : script;
}

/* In a process group of its own, so that Ctrl-C ends the recording and not the last upload. Gives
 * 0, or the errno. */
static int spawn(const char *command, struct hook_run *run)
{
	AUTO_FREE char *script = script_for(command);
	char *const words[] = { (char *)"sh", (char *)"-c", script, (char *)"sh", run->path, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;

	if (!script)
		return ENOMEM;
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
	posix_spawn_file_actions_init(&actions);
	int cause =
		posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0)
			?: posix_spawn(&run->pid, "/bin/sh", &actions, &attributes, words, environ);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return cause;
}

static void skip(const struct piece_hook *hook, const struct hook_run *run)
{
	pieces_warn(hook->options, "Make it quicker, or the pieces longer.",
		    "the command for pieces is too slow, and did not get %s", run->path);
}

/* False if it is over already. */
static bool start(const struct piece_hook *hook, struct hook_run *run)
{
	if (access(run->path, F_OK)) {
		skip(hook, run);
		return false;
	}
	int cause = spawn(hook->options->command, run);

	if (cause)
		pieces_warn(hook->options, NULL, "cannot run the command for %s: %s", run->path,
			    strerror(cause));
	return !cause;
}

static bool still_runs(const struct piece_hook *hook, const struct hook_run *run)
{
	int status = 0;

	if (!waitpid(run->pid, &status, WNOHANG))
		return true;
	if (status)
		pieces_warn(hook->options, NULL, "the command for %s %s %d", run->path,
			    WIFSIGNALED(status) ? "was ended by signal" : "failed with status",
			    WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
	return false;
}

/* Gives how many run or wait. */
static size_t reap_and_start(struct piece_hook *hook, size_t at_once)
{
	size_t kept = 0;
	LOCKED(&hook->mutex);

	for (size_t i = 0; i < hook->runs.count; i++) {
		struct hook_run run = hook->runs.items[i];
		bool stays = true;

		if (run.pid) {
			stays = still_runs(hook, &run);
		} else if (kept < at_once) {
			stays = start(hook, &run);
		} else if (hook->runs.count - i > WAITING_AT_MOST) {
			skip(hook, &run);
			stays = false;
		}
		if (stays)
			hook->runs.items[kept++] = run;
		else
			free(run.path);
	}
	return hook->runs.count = kept;
}

void piece_hook_poll(struct piece_hook *hook)
{
	reap_and_start(hook, RUNNING_AT_ONCE);
}

static struct error *enqueue(struct piece_hook *hook, const char *path)
{
	char *copy;
	LOCKED(&hook->mutex);

	TRY_ALLOC(vector_reserve(&hook->runs, 1));
	/* A path must not pass for a flag. */
	TRY_ALLOC(asprintf(&copy, "%s%s", *path == '-' ? "./" : "", path) >= 0);
	hook->runs.items[hook->runs.count++] = (struct hook_run){ copy };
	return NULL;
}

struct error *piece_hook_add(struct piece_hook *hook, const char *path)
{
	if (hook->options->closed)
		hook->options->closed(path);
	if (hook->options->command)
		TRY(enqueue(hook, path));
	piece_hook_poll(hook);
	return NULL;
}

void piece_hook_finish(struct piece_hook *hook)
{
	size_t left = reap_and_start(hook, SIZE_MAX);

	for (int waited = 0; left && waited < LAST_WAIT_MS; waited += LAST_WAIT_STEP_MS) {
		poll(NULL, 0, LAST_WAIT_STEP_MS);
		left = reap_and_start(hook, SIZE_MAX);
	}
	if (left)
		pieces_warn(hook->options, NULL, "the command still runs for %zu piece%s", left,
			    text_plural(left));
}

void piece_hook_deinit(struct piece_hook *hook)
{
	vector_for_each(run, &hook->runs)
		free(run->path);
	vector_deinit(&hook->runs);
}
