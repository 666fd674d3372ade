/* A command and its flags, as tables. Parsing, help, manual pages and completions all read them. */
#pragma once

#include "base/containers/vector.h"
#include "base/error.h"

/* Each says the type of the field that it sets. */
enum flag_type {
	FLAG_SWITCH, /* bool; --no-NAME clears it */
	FLAG_TRISTATE, /* enum tristate; --NAME and --no-NAME */
	FLAG_TEXT, /* const char * */
	FLAG_PATH, /* const char *, completed as a file */
	FLAG_LIST, /* struct words: one for each time it is given */
	FLAG_CHOICE, /* an enum or int: the index in `choices`, where "" cannot be chosen */
	FLAG_NUMBER, /* uint64_t */
	FLAG_REAL, /* double, not negative; may end in % */
	FLAG_DURATION, /* uint64_t nanoseconds; a bare number is seconds */
	FLAG_CUSTOM, /* whatever `parse` takes */
	FLAG_HARMLESS, /* perf's, and asks for what we do anyway */
	FLAG_REFUSED, /* perf's, and not ours; `help` says what to do instead */
};

enum tristate {
	TRISTATE_UNSET,
	TRISTATE_YES,
	TRISTATE_NO,
};

struct words {
	const char **items;
	size_t count;
	size_t capacity;
};

struct flag {
	const char *name; /* without dashes; may be NULL if there is a letter */
	char letter;
	enum flag_type type;
	size_t offset; /* of its field in the group's struct */
	const char *value; /* its value's name in help, such as "FILE"; NULL if it takes none */
	const char *help; /* lower case, no full stop; NULL hides an alias */
	/* Makes the value optional: it is this at the end, or before a word that starts with "-".
	 * Where a command to run may follow, such a value must be joined to its flag.
	 */
	const char *fallback;
	const char *const *choices; /* ends with NULL; with any type, also for completion */
	struct error *(*parse)(void *field, const char *value);
};

/* A flag of perf's that we lack. */
#define REFUSED(name, letter, instead)                       \
	{                                                    \
		name, letter, FLAG_REFUSED, 0, NULL, instead \
	}

struct flag_group {
	const char *title; /* NULL for the command's own flags */
	const struct flag *flags; /* ends with { 0 } */
	size_t offset; /* of the group's struct in the command's settings */
};

struct invocation {
	void *settings; /* zeroed, then given to `defaults`, then set by the flags */
	char **operands; /* the words that are no flags, ended by NULL */
	size_t operand_count;
	bool after_dashes; /* the operands came after "--" */
	char **argv; /* the whole command line */
	int exit_status; /* for the command to set; if it is 0, an error makes it 1 */
};

enum operands {
	OPERANDS_NONE,
	OPERANDS_ANYWHERE, /* flags may follow them */
	OPERANDS_COMMAND, /* the first one ends the flags */
};

struct command {
	const char *name;
	const char *summary; /* one line, lower case */
	const char *usage; /* what follows "perfline NAME" */
	const char *description; /* paragraphs, apart by blank lines */
	const char *const *examples; /* command lines; ends with NULL */
	const struct flag_group *groups; /* ends with { 0 }; of two equal flags the first wins */
	enum operands operands;
	size_t settings_size;
	void (*defaults)(void *settings); /* may be NULL */
	struct error *(*run)(struct invocation *invocation);
};

/* Every command, ended by NULL. The file commands/NAME.c defines NAME_command, with an underscore
 * for a dash. */
extern const struct command *const commands[];

const struct command *command_by_name(const char *name);
/* The error for a name that is no command: with what to use instead, if it is one of perf's. */
MUST_USE struct error *command_unknown(const char *name);
