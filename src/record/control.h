/* perf's --control: commands that another program writes to a descriptor, one a line, and the
 * acknowledgements that go back. It knows nothing of events: the caller polls `fd`, carries out
 * each command, and only then acknowledges it. No call here blocks.
 *
 *	while (control_next(&control, &command)) {
 *		if (carry_out(&command))
 *			control_acknowledge(&control);
 *	}
 */
#pragma once

#include "base/error.h"

/* So that a client that never pauses cannot keep its reader from ending. */
#define CONTROL_COMMANDS_AT_A_TIME 64

enum control_verb {
	CONTROL_ENABLE, /* all events, or the one that the argument names */
	CONTROL_DISABLE,
	CONTROL_SNAPSHOT,
	CONTROL_EVLIST, /* the argument is -v, -g or -F */
	CONTROL_STOP,
	CONTROL_PING,
	CONTROL_UNKNOWN, /* as in perf, it is not acknowledged */
};

/* As a delay: the events stay off until a command enables them. */
#define CONTROL_UNTIL_ENABLED UINT64_MAX

enum {
	CONTROL_LINE_MAX = 256 /* a longer line is an unknown command */
};

/* The texts hold until the next call of control_next(). */
struct control_command {
	enum control_verb verb;
	const char *argument; /* NULL if there is none */
	const char *line;
};

struct control {
	int fd; /* -1 without a channel, and once its last writer has closed it */
	int ack_fd; /* or -1 */
	char line[CONTROL_LINE_MAX];
	size_t length; /* of the line so far, which may be more than was kept of it */
};

#define NO_CONTROL ((struct control){ .fd = -1, .ack_fd = -1 })

/* `channel` is "fifo:COMMANDS[,ACKS]" or "fd:COMMANDS[,ACKS]". Descriptors are copied, so open it
 * before any other file. Needs control_deinit() after a failure too. */
MUST_USE struct error *control_open(struct control *control, const char *channel);
void control_deinit(struct control *control);

/* False if no whole command has come, or after so many bytes without one that the caller should
 * look to its other duties. */
bool control_next(struct control *control, struct control_command *command);
/* An acknowledgement for which nobody makes room is dropped. */
void control_acknowledge(const struct control *control);
