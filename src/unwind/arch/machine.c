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

uint64_t machine_sample_bit(const struct machine *machine, unsigned number)
{
	for (unsigned bit = 0; bit < machine->sampled_count; bit++)
		if (machine->sampled[bit] == number)
			return UINT64_C(1) << bit;
	return 0;
}

static uint64_t all_ones(const struct machine *machine)
{
	return machine->word_size == 8 ? UINT64_MAX : UINT32_MAX;
}

void machine_forget_withheld(const struct machine *machine, struct registers *registers)
{
	if (!machine->withheld)
		return;
	for (uint64_t left = machine->withheld & registers->known; left; left &= left - 1)
		if (registers->values[__builtin_ctzll(left)] != all_ones(machine))
			return;
	registers->known &= ~machine->withheld;
	/* Before Linux 4.18 it withholds the frame pointer too. */
	if (registers->values[machine->frame_pointer] == all_ones(machine))
		register_forget(registers, machine->frame_pointer);
}

bool machine_load(const struct machine *machine, uint64_t mask, const uint64_t *values,
		  struct registers *registers)
{
	uint64_t width = all_ones(machine);

	*registers = (struct registers){ 0 };
	for (; mask; mask &= mask - 1, values++) {
		unsigned bit = (unsigned)__builtin_ctzll(mask);

		if (bit < machine->sampled_count && machine->sampled[bit] != NO_REGISTER)
			register_set(registers, machine->sampled[bit], *values & width);
		else if (bit == VECTOR_GRANULE && machine->has_vector_granule)
			registers->vector_granule = *values;
	}
	return register_get(registers, machine->instruction_pointer, &registers->ip) &&
	       registers->known >> machine->stack_pointer & 1;
}
