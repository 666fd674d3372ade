/* What a recorder does on the commands of its control channel. */
#include "analysis/live/clock.h"
#include "base/text.h"
#include "record/state.h"

/* For a user who may not sample the kernel, the names have gained the modifier u. */
static bool is_called(const struct plan *plan, const char *name, const char *typed)
{
	if (!text_starts_with(name, typed))
		return false;
	name += strlen(typed);
	return !*name || (plan->kernel_denied && !strcmp(name + (*name == ':'), "u"));
}

static bool switch_events(struct recorder *recorder, const char *name, bool on)
{
	uint64_t now = record_clock_now(recorder->plan.clock_offset);
	bool is_found = !name && sampler_switch(&recorder->sampler, NULL, on);

	vector_for_each(event, &recorder->file_schema.events)
		if (name && (is_called(&recorder->plan, (*event)->name, name) ||
			     is_called(&recorder->plan, (*event)->logical_name, name)))
			is_found |= sampler_switch(&recorder->sampler, (*event)->name, on);
	if (!is_found)
		return false;
	if (on && !recorder->sampling_since)
		recorder_note_sampling(recorder, now);
	return true;
}

static bool carry_out(struct recorder *recorder, const struct control_command *command)
{
	switch (command->verb) {
	case CONTROL_ENABLE:
	case CONTROL_DISABLE:
		return switch_events(recorder, command->argument, command->verb == CONTROL_ENABLE);
	case CONTROL_STOP:
		recorder->was_told_to_stop = true;
		return true;
	default:
		return command->verb != CONTROL_UNKNOWN;
	}
}

void recorder_obey(struct recorder *recorder)
{
	struct control_command command;

	for (unsigned count = 0;
	     count < CONTROL_COMMANDS_AT_A_TIME && !recorder->was_told_to_stop &&
	     control_next(&recorder->control, &command);
	     count++) {
		bool is_done = carry_out(recorder, &command);

		if (recorder->options.on_control)
			recorder->options.on_control(recorder, &command, is_done);
		if (command.verb != CONTROL_UNKNOWN)
			control_acknowledge(&recorder->control);
	}
}
