#include "record/target/scope.h"

#include <errno.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>

#include "base/text.h"
#include "record/target/exit_fd.h"

static struct error *parse_ids(const char *text, const char *what, struct pid_list *ids)
{
	if (!text)
		return NULL;

	AUTO_FREE char *copy = strdup(text);

	TRY_ALLOC(copy);
	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		uint64_t id;

		if (!text_to_number(word, &id) || !id || id > INT32_MAX)
			return error_with_remedy(
				error_new(ERROR_ARGUMENT, "\"%s\" is no %s id", word, what),
				"Give numbers with commas between, as `pgrep -d, NAME` prints "
				"them.");
		TRY_ALLOC(vector_push(ids, (pid_t)id));
	}
	return NULL;
}

static struct error *parse_user(const char *name, uid_t *user)
{
	char strings[4096];
	struct passwd entry, *found = NULL;
	uint64_t number;

	if (text_to_number(name, &number) && number < UINT32_MAX) {
		*user = (uid_t)number;
		return NULL;
	}
	if (getpwnam_r(name, &entry, strings, sizeof(strings), &found) || !found)
		return error_with_remedy(
			error_new(ERROR_NOT_FOUND, "there is no user \"%s\"", name),
			"Give a user's name or number.");
	*user = found->pw_uid;
	return NULL;
}

static struct error *open_cgroups(struct scope *scope, const char *text)
{
	AUTO_FREE char *copy = strdup(text);

	TRY_ALLOC(copy);
	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		if (!*word)
			return error_with_remedy(
				error_new(ERROR_ARGUMENT, "a cgroup's name is empty"),
				"The root cgroup is called \"/\".");
		TRY_ALLOC(vector_push(&scope->cgroups, (struct scope_cgroup){ .fd = -1 }));

		struct scope_cgroup *cgroup = vector_last(&scope->cgroups);

		TRY_ALLOC(cgroup->name = strdup(word));
		TRY(proc_open_cgroup(&scope->proc, word, &cgroup->fd));
	}
	return NULL;
}

/* A range may span offline CPUs, as long as one is left. */
static struct error *choose_cpus(struct scope *scope, const char *text)
{
	AUTO_VECTOR struct cpu_list wanted = { 0 };

	TRY(cpu_list_online(NULL, &scope->online));
	if (text)
		TRY(cpu_list_parse(text, &wanted));
	vector_for_each(cpu, &scope->online)
		if (!text || cpu_list_has(&wanted, *cpu))
			TRY_ALLOC(vector_push(&scope->sampled, *cpu));
	if (!scope->sampled.count)
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "no CPU of \"%s\" is online", text ?: "all"),
			"/sys/devices/system/cpu/online lists those that are.");
	return NULL;
}

static struct error *choose_kind(const struct recorder_options *options, enum scope_kind *kind)
{
	const struct recorder_targets *targets = &options->targets;
	bool by_id = targets->pids || targets->tids;

	if (by_id + !!targets->user + (targets->all_cpus || targets->cgroups) > 1)
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "the targets contradict each other"),
			"Give only one of: -p and -t; -u; -a or -G.");
	if (targets->tree && !targets->pids &&
	    (by_id || targets->user || targets->all_cpus || targets->cgroups || targets->cpus))
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "--tree needs a process to start from"),
			"Give it with -p, or with a command alone.");
	if (by_id || targets->user)
		*kind = SCOPE_TASKS;
	else if (targets->cgroups)
		*kind = SCOPE_CGROUPS;
	else if (targets->all_cpus || targets->cpus)
		*kind = SCOPE_CPUS;
	else if (options->command && options->command[0])
		*kind = SCOPE_COMMAND;
	else
		return error_new(ERROR_ARGUMENT, "there is neither a command nor a target");
	return NULL;
}

static struct error *open_proc(struct scope *scope)
{
	struct error *error = proc_open(&scope->proc, NULL);

	/* The kernel itself tells all about a command that we start. */
	if (scope->kind == SCOPE_COMMAND) {
		error_destroy(error);
		return NULL;
	}
	if (error || proc_is_our_namespace(&scope->proc))
		return error;
	TRY_ALLOC(errno != ENOMEM);
	return error_with_remedy(
		error_new(ERROR_UNSUPPORTED, "/proc does not show this pid namespace"),
		"Mount one that does: unshare --mount --mount-proc perfline record ...");
}

struct error *scope_init(struct scope *scope, const struct recorder_options *options)
{
	const struct recorder_targets *targets = &options->targets;

	*scope = (struct scope){ .proc.fd = -1, .by_user = targets->user };
	TRY(choose_kind(options, &scope->kind));
	TRY(parse_ids(targets->pids, "process", &scope->pids));
	TRY(parse_ids(targets->tids, "thread", &scope->tids));
	if (targets->user)
		TRY(parse_user(targets->user, &scope->user));
	TRY(choose_cpus(scope, targets->cpus));
	TRY(open_proc(scope));
	return targets->cgroups ? open_cgroups(scope, targets->cgroups) : NULL;
}

void scope_deinit(struct scope *scope)
{
	vector_for_each(cgroup, &scope->cgroups) {
		free(cgroup->name);
		cleanup_close(&cgroup->fd);
	}
	vector_deinit(&scope->cgroups);
	vector_deinit(&scope->tids);
	vector_deinit(&scope->pids);
	vector_deinit(&scope->sampled);
	vector_deinit(&scope->online);
	proc_close(&scope->proc);
}

static bool all_have_ended(const struct pid_list *ids)
{
	vector_for_each(id, ids) {
		AUTO_CLOSE int fd = exit_fd_open(*id);

		if (poll(&(struct pollfd){ fd, POLLIN }, 1, 0) <= 0 &&
		    (!kill(*id, 0) || errno != ESRCH))
			return false;
	}
	return true;
}

bool scope_tasks_have_ended(const struct scope *scope)
{
	return all_have_ended(&scope->pids) && all_have_ended(&scope->tids);
}

struct error *scope_find_process(const struct scope *scope, pid_t id, const char *what, pid_t *pid)
{
	struct error *error = proc_process_of(&scope->proc, id, pid);

	if (!error || error->kind != ERROR_NOT_FOUND)
		return error;
	error_destroy(error);
	return error_with_remedy(error_new(ERROR_NOT_FOUND, "there is no %s %d", what, id), "%s",
				 proc_hides_processes(&scope->proc)
					 ? "/proc hides other users' processes here: try with sudo."
					 : "`ps -eT` lists those that run.");
}
