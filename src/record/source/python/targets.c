#include "record/source/python/targets.h"

#include "base/workers.h"

void python_targets_add(struct python_targets *targets, const struct python_target *target)
{
	LOCKED(&targets->mutex);
	targets->slots[(uint32_t)target->pid % PYTHON_TARGET_SLOTS] = *target;
	targets->latest = target->process;
}

bool python_targets_guess(struct python_targets *targets, int32_t pid,
			  struct python_process *process)
{
	LOCKED(&targets->mutex);
	const struct python_target *target = &targets->slots[(uint32_t)pid % PYTHON_TARGET_SLOTS];

	*process = target->pid == pid ? target->process : targets->latest;
	return process->runtime;
}
