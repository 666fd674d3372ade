#include "symbols/names/ada.h"

#include "base/formats/demangle.h"

#define RUNTIME_PREFIX "__gnat_"

bool ada_add_aliases(const struct elf_symtab *symtab, struct texts *texts,
		     struct symbol_table *table)
{
	if (texts->keep_mangled || !symtab->names.size ||
	    !memmem(symtab->names.bytes, symtab->names.size, RUNTIME_PREFIX,
		    strlen(RUNTIME_PREFIX)))
		return true;
	for (size_t i = 0, count = table->entries.count; i < count; i++) {
		struct table_entry alias = table->entries.items[i];
		AUTO_FREE char *name = alias.size ? demangle_ada(alias.name) : NULL;

		if (!name)
			continue;
		alias.name = texts_keep(texts, name);
		alias.binding = BINDING_WEAK;
		if (!alias.name || !vector_push(&table->entries, alias))
			return false;
	}
	return true;
}

bool ada_is_alias_of(const char *name, size_t length, const char *other, size_t other_length)
{
	const char *dot = memchr(name, '.', length);
	size_t unit = dot ? (size_t)(dot - name) : 0;

	return unit && unit + 2 <= other_length && !memcmp(name, other, unit) &&
	       !memcmp(other + unit, "__", 2);
}
