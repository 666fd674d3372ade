#include "record/control.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/text.h"

enum {
	BYTES_AT_A_TIME = 4096
};

static const char *const verb_names[CONTROL_UNKNOWN] = {
	[CONTROL_ENABLE] = "enable", [CONTROL_DISABLE] = "disable", [CONTROL_SNAPSHOT] = "snapshot",
	[CONTROL_EVLIST] = "evlist", [CONTROL_STOP] = "stop",	    [CONTROL_PING] = "ping",
};

static struct error *malformed(const char *channel)
{
	return error_with_remedy(error_new(ERROR_ARGUMENT, "\"%s\" is no control channel", channel),
				 "Write fifo:COMMANDS[,ACKS] with the paths of named pipes, or "
				 "fd:COMMANDS[,ACKS] with the numbers of open descriptors.");
}

/* Opened for both ways, a FIFO neither waits for its other end nor ends when a client closes it. */
static struct error *open_fifo(const char *path, UNUSED int access, int *fd)
{
	static const char remedy[] = "Make it first, with mkfifo.";
	struct stat status;

	if (stat(path, &status))
		return error_with_remedy(error_from_errno(errno, "cannot open %s", path), remedy);
	if (!S_ISFIFO(status.st_mode))
		return error_with_remedy(error_new(ERROR_ARGUMENT, "%s is not a named pipe", path),
					 remedy);
	*fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return *fd < 0 ? error_from_errno(errno, "cannot open %s", path) : NULL;
}

static struct error *copy_descriptor(const char *text, int access, int *fd)
{
	uint64_t number;

	if (!text_to_number(text, &number) || number > INT_MAX)
		return malformed(text);

	int flags = fcntl((int)number, F_GETFL);

	/* One that is closed on exec was not handed down to us: it is one of our own. */
	if (flags < 0 || fcntl((int)number, F_GETFD) & FD_CLOEXEC ||
	    ((flags & O_ACCMODE) != access && (flags & O_ACCMODE) != O_RDWR))
		return error_with_remedy(error_new(ERROR_ARGUMENT,
						   "descriptor %s is not open for %s", text,
						   access == O_RDONLY ? "reading" : "writing"),
					 "Let this process inherit it, or use fifo:PATH.");
	*fd = fcntl((int)number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return *fd < 0 ? error_from_errno(errno, "cannot copy descriptor %s", text) : NULL;
}

struct error *control_open(struct control *control, const char *channel)
{
	bool is_fifo = text_starts_with(channel, "fifo:");

	*control = NO_CONTROL;
	if (!is_fifo && !text_starts_with(channel, "fd:"))
		return malformed(channel);

	struct error *(*open_end)(const char *, int, int *) = is_fifo ? open_fifo : copy_descriptor;
	AUTO_FREE char *copy = strdup(strchr(channel, ':') + 1);
	char *acks = copy;

	TRY_ALLOC(copy);
	const char *commands = strsep(&acks, ",");

	if (!*commands)
		return malformed(channel);
	TRY(open_end(commands, O_RDONLY, &control->fd));
	return acks && *acks ? open_end(acks, O_WRONLY, &control->ack_fd) : NULL;
}

void control_deinit(struct control *control)
{
	cleanup_close(&control->fd);
	cleanup_close(&control->ack_fd);
	*control = NO_CONTROL;
}

/* An inherited descriptor shares its flags with the client, so it cannot be made non-blocking. */
static short ready(int fd, short events)
{
	struct pollfd wait = { .fd = fd, .events = events };

	return TEMP_FAILURE_RETRY(poll(&wait, 1, 0)) > 0 ? wait.revents : 0;
}

static struct control_command parse_line(struct control *control)
{
	char *line = control->line;
	size_t length = MIN(control->length, sizeof(control->line) - 1);
	struct control_command command = { CONTROL_UNKNOWN, NULL, line };

	line[length] = '\0';
	if (length < control->length)
		return command;

	size_t verb_length = strcspn(line, " \t");
	const char *rest = line + verb_length + strspn(line + verb_length, " \t");

	for (enum control_verb verb = 0; verb < CONTROL_UNKNOWN; verb++)
		if (strlen(verb_names[verb]) == verb_length &&
		    text_starts_with(line, verb_names[verb]))
			command.verb = verb;
	command.argument = *rest ? rest : NULL;
	return command;
}

static bool take_line(struct control *control, struct control_command *command)
{
	while (control->length && control->length < sizeof(control->line) &&
	       strchr(" \t", control->line[control->length - 1]))
		control->length--;
	*command = parse_line(control);
	control->length = 0;
	return true;
}

bool control_next(struct control *control, struct control_command *command)
{
	/* Byte by byte, so that poll() tells of each command that has not been taken yet. */
	for (unsigned count = 0; count < BYTES_AT_A_TIME; count++) {
		char byte;

		if (!ready(control->fd, POLLIN))
			/* Clients leave out the newline, and perf takes that. */
			return parse_line(control).verb != CONTROL_UNKNOWN &&
			       take_line(control, command);

		ssize_t got = TEMP_FAILURE_RETRY(read(control->fd, &byte, 1));

		if (got < 0 && errno == EAGAIN)
			continue;
		if (got <= 0) {
			close(take_fd(&control->fd));
			return control->length && take_line(control, command);
		}
		if (byte == '\n' || byte == '\r' || byte == '\0') {
			if (control->length)
				return take_line(control, command);
		} else if (control->length < sizeof(control->line)) {
			control->line[control->length++] = byte;
		}
	}
	return false;
}

void control_acknowledge(const struct control *control)
{
	/* perf sends the NUL too, and clients read five bytes. */
	static const char ack[] = "ack\n";

	if (ready(control->ack_fd, POLLOUT) == POLLOUT) {
		UNUSED ssize_t sent = TEMP_FAILURE_RETRY(write(control->ack_fd, ack, sizeof(ack)));
	}
}
