#include "cli/control.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/console.h"
#include "view/info/event_list.h"

struct error *control_parse_delay(void *field, const char *value)
{
	if (!strcmp(value, "-1"))
		*(uint64_t *)field = CONTROL_UNTIL_ENABLED;
	else if (!text_to_duration(value, NS_PER_MS, field))
		return error_with_remedy(error_new(ERROR_ARGUMENT, "\"%s\" is no delay", value),
					 "Give milliseconds, a time such as 2s, or -1 to wait for "
					 "\"enable\" from --control.");
	return NULL;
}

static enum event_list_detail detail_of(const char *argument)
{
	static const char *const flags[] = {
		[EVENT_LIST_RATES] = "-F",
		[EVENT_LIST_ATTRS] = "-v",
		[EVENT_LIST_GROUPS] = "-g",
	};

	for (enum event_list_detail detail = 0; detail < ARRAY_SIZE(flags); detail++)
		if (argument && flags[detail] && !strcmp(argument, flags[detail]))
			return detail;
	return EVENT_LIST_NAMES;
}

void control_tell(const struct schema *events, const struct control_command *command, bool is_done)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_FD(STDERR_FILENO);
	bool switches = command->verb == CONTROL_ENABLE || command->verb == CONTROL_DISABLE;
	const char *state = command->verb == CONTROL_ENABLE ? "enabled" : "disabled";

	if (command->verb == CONTROL_UNKNOWN)
		console_notice("The commands are enable, disable, snapshot, evlist, stop and ping.",
			       "\"%s\" is no command of --control", command->line);
	else if (switches && !is_done)
		console_notice("The command evlist names the events.", "there is no event \"%s\"",
			       command->argument ?: "");
	else if (switches && command->argument)
		output_line(&text, "Event %s %s", command->argument, state);
	else if (switches)
		output_line(&text, "Events %s", state);
	else if (command->verb == CONTROL_EVLIST)
		event_list_print(events, detail_of(command->argument), &text);
	error_destroy(output_flush(&text));
}
