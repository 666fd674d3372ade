#include "cli/help.h"
#include "cli/console.h"

static struct error *run(struct invocation *invocation)
{
	if (!invocation->operand_count) {
		help_overview(console_output());
		return NULL;
	}
	const struct command *command = command_by_name(invocation->operands[0]);

	if (!command)
		return command_unknown(invocation->operands[0]);
	help_for_command(console_output(), command);
	return NULL;
}

const struct command help_command = {
	.name = "help",
	.summary = "show the commands, or the flags of one",
	.usage = "[COMMAND]",
	.description = "Shows the commands, or the flags of one.",
	.operands = OPERANDS_ANYWHERE,
	.run = run,
};
