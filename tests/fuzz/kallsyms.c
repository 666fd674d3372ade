/* Any bytes as a list of the kernel's symbols. */
#include "symbols/kernel/kallsyms.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	CLEANUP(kallsyms_deinit) struct kallsyms list = { 0 };
	CLEANUP(symbol_table_deinit) struct symbol_table module = { 0 };
	struct symbol symbol;
	uint64_t lowest;

	kallsyms_parse(&list, memcpy(malloc(size + 1), bytes, size), size);
	vector_for_each(entry, &list.kernel.entries)
		if (entry->size && (!symbol_table_find(&list.kernel, entry->start, &symbol) ||
				    symbol.start != entry->start || strchr(symbol.name, '\n')))
			abort();
	if (list.modules.count &&
	    (!kallsyms_fill_module(&list, list.modules.items[0].module, &module, &lowest) ||
	     !symbol_table_finish(&module, NULL)))
		abort();
	return 0;
}
