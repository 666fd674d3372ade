#include "unwind/arch/machine.h"

const struct machine *machine_for(enum architecture architecture, bool is_64_bit)
{
	if (architecture == ARCHITECTURE_X86_64)
		return is_64_bit ? &machine_x86_64 : &machine_x86;
	if (architecture == ARCHITECTURE_X86)
		return is_64_bit ? NULL : &machine_x86;
	return architecture == ARCHITECTURE_AARCH64 && is_64_bit ? &machine_aarch64 : NULL;
}

uint64_t machine_sample_mask(const struct machine *machine)
{
	uint64_t mask = 0;

	for (unsigned bit = 0; bit < machine->sampled_count; bit++)
		mask |= (uint64_t)(machine->sampled[bit] != NO_REGISTER) << bit;
	return mask;
}

bool machine_load(const struct machine *machine, uint64_t mask, const uint64_t *values,
		  struct registers *registers)
{
	uint64_t width = machine->word_size == 8 ? UINT64_MAX : UINT32_MAX;

	*registers = (struct registers){ 0 };
	for (; mask; mask &= mask - 1, values++) {
		unsigned bit = (unsigned)__builtin_ctzll(mask);

		if (bit < machine->sampled_count && machine->sampled[bit] != NO_REGISTER)
			register_set(registers, machine->sampled[bit], *values & width);
	}
	return register_get(registers, machine->instruction_pointer, &registers->ip) &&
	       registers->known >> machine->stack_pointer & 1;
}
