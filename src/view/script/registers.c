#include "types/registers.h"

#include <inttypes.h>

#include "view/script/printer.h"

void print_registers(struct output *text, struct sampled_registers registers,
		     enum architecture architecture)
{
	if (!registers.abi)
		return;
	output_printf(text, " ABI:%" PRIu64 " ", registers.abi);
	for (uint64_t mask = registers.mask; mask; mask &= mask - 1)
		output_printf(text, "%5s:0x%" PRIx64 " ",
			      register_name(architecture, (unsigned)__builtin_ctzll(mask)).text,
			      *registers.values++);
}
