#include "symbols/names/table.h"

#include "base/text.h"
#include "symbols/sorted.h"

#define PAGE UINT64_C(4096)
/* A linker may fold thousands of equal functions into one. */
#define ALIASES_BYTES_MAX (64 * KIB)

static bool covers(const struct table_entry *entry, uint64_t address)
{
	return address - entry->start < entry->size;
}

/* Of the aliases in one ELF table, only the last is given a size, and so wins over the others. */
static void size_the_unsized(struct table_entry *entries, size_t count)
{
	uint64_t next_start = ALIGN_UP(entries[count - 1].start, PAGE) + PAGE;

	for (size_t i = count; i--;) {
		struct table_entry *entry = &entries[i];
		const struct table_entry *next = i + 1 < count ? entry + 1 : NULL;
		bool has_alias = next && next->start == entry->start;

		if (next && !has_alias)
			next_start = next->start;
		if (!entry->size && (!has_alias || next->dynamic != entry->dynamic))
			entry->size = (uint32_t)MIN(next_start - entry->start, UINT32_MAX);
	}
}

/* nasm calls a local label "FUNCTION.LABEL", and one of a macro "..@NUMBER.LABEL". */
static bool is_local_label_of(const char *label, const char *function)
{
	return text_starts_with(label, "..@") ||
	       (text_starts_with(label, function) && label[strlen(function)] == '.');
}

/* Gives the number of entries that are left. */
static size_t drop_inner_labels(struct table_entry *entries, size_t count)
{
	uint64_t covered_until = 0;
	size_t kept = 0;

	for (size_t first = 0, end; first < count; first = end) {
		uint64_t start = entries[first].start;
		bool is_inside = start < covered_until;

		for (end = first; end < count && entries[end].start == start; end++)
			covered_until =
				MAX(covered_until, saturating_add(start, entries[end].size));
		for (size_t i = first; i < end; i++) {
			const struct table_entry *entry = &entries[i];
			/* At a function's start, one that is exported is an alias. */
			bool is_covered = is_inside || (start < covered_until &&
							entry->binding == BINDING_LOCAL);

			if (!entry->is_label ||
			    !(is_covered ||
			      (kept && !entries[kept - 1].size &&
			       is_local_label_of(entry->name, entries[kept - 1].name))))
				entries[kept++] = *entry;
		}
	}
	return kept;
}

static void link_enclosing(struct table_entry *entries, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		size_t enclosing = i;

		while (enclosing && !covers(&entries[enclosing - 1], entries[i].start))
			enclosing = entries[enclosing - 1].enclosing;
		entries[i].enclosing = (uint32_t)enclosing & TABLE_ENTRIES_MAX;
	}
}

bool symbol_table_finish(struct symbol_table *table, struct texts *texts)
{
	size_t count = table->entries.count;

	if (!count)
		return true;
	table->texts = texts;
	if (count > TABLE_ENTRIES_MAX || !vector_sort_by_start(&table->entries) ||
	    !(table->aliases = calloc(count, sizeof(*table->aliases))) ||
	    (texts && !(table->shown = calloc(count, sizeof(*table->shown))))) {
		symbol_table_deinit(table);
		return false;
	}
	table->entries.count = count = drop_inner_labels(table->entries.items, count);
	size_the_unsized(table->entries.items, count);
	link_enclosing(table->entries.items, count);
	return true;
}

static const char *shown_name(const struct symbol_table *table, const struct table_entry *entry)
{
	if (!table->texts)
		return entry->name;
	return texts_demangle(table->texts, entry->name,
			      &table->shown[entry - table->entries.items]);
}

static bool later_alias_wins(const struct symbol_table *table, const struct table_entry *earlier,
			     const struct table_entry *later)
{
	if (!earlier->size != !later->size)
		return later->size;
	if (earlier->binding != later->binding)
		return later->binding > earlier->binding;
	const char *first = shown_name(table, earlier);
	const char *second = shown_name(table, later);
	int order = COMPARE(strspn(first, "_"), strspn(second, "_"))
			    ?: COMPARE(strlen(second), strlen(first));

	if (order)
		return order > 0;
	/* Before Linux 4.17 each system call had such an alias. */
	return text_starts_with(first, "SyS") || text_starts_with(first, "compat_SyS");
}

static const struct table_entry *first_alias(const struct symbol_table *table,
					     const struct table_entry *entry)
{
	while (entry > table->entries.items && entry[-1].start == entry->start)
		entry--;
	return entry;
}

static const struct table_entry *best_alias(const struct symbol_table *table,
					    const struct table_entry *entry)
{
	const struct table_entry *end = table->entries.items + table->entries.count;
	const struct table_entry *best = first_alias(table, entry);

	for (entry = best + 1; entry < end && entry->start == best->start; entry++)
		if (later_alias_wins(table, best, entry))
			best = entry;
	return best;
}

static char *join_aliases(const struct symbol_table *table, const struct table_entry *alias,
			  const char *known)
{
	const struct table_entry *end = table->entries.items + table->entries.count;
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	for (uint64_t start = alias->start;
	     alias < end && alias->start == start && text.size < ALIASES_BYTES_MAX; alias++) {
		if (!strcmp(alias->name, known))
			continue;
		output_printf(&text, "%s\n", alias->name);
		if (shown_name(table, alias) != alias->name)
			output_printf(&text, "%s\n", shown_name(table, alias));
	}
	return text.errno_value ? NULL : strndup(text.bytes ?: "", text.size);
}

static const char *aliases_of(const struct symbol_table *table, const struct table_entry *entry)
{
	const struct table_entry *first = first_alias(table, entry);
	_Atomic(char *) *cache = &table->aliases[entry - table->entries.items];

	if (first == vector_last(&table->entries) || first[1].start != first->start)
		return NULL;
	if (!*cache) {
		char *joined = join_aliases(table, first, entry->name), *none = NULL;

		if (!atomic_compare_exchange_strong(cache, &none, joined))
			free(joined);
	}
	return *cache && **cache ? *cache : NULL;
}

static struct symbol to_symbol(const struct symbol_table *table, const struct table_entry *entry)
{
	return (struct symbol){ shown_name(table, entry), entry->name, entry->start, entry->size,
				aliases_of(table, entry) };
}

bool symbol_table_find(const struct symbol_table *table, uint64_t address, struct symbol *symbol)
{
	const struct table_entry *best = NULL;

	for (size_t place = vector_count_up_to(&table->entries, address); place;) {
		const struct table_entry *entry = &table->entries.items[place - 1];

		if (covers(entry, address) && (!best || best->start != entry->start)) {
			best = best_alias(table, entry);
			if (covers(best, address)) {
				*symbol = to_symbol(table, best);
				return true;
			}
		}
		place = entry->enclosing;
	}
	return false;
}

bool symbol_table_has_alone(const struct symbol_table *table, const struct symbol *symbol,
			    uint64_t bias)
{
	uint64_t start = symbol->start - bias;
	const struct table_entry *last =
		vector_last_up_to(&table->entries, saturating_add(start, symbol->size - 1));

	if (!last || last->start != start)
		return false;
	const struct table_entry *best = best_alias(table, last);

	return best->name == symbol->linkage_name && best->size == symbol->size;
}

bool symbol_table_find_name(const struct symbol_table *table, const char *name,
			    struct symbol *symbol)
{
	vector_for_each(entry, &table->entries) {
		if (strcmp(entry->name, name) != 0 && strcmp(shown_name(table, entry), name) != 0)
			continue;
		*symbol = to_symbol(table, entry);
		if (!symbol->size)
			symbol->size = best_alias(table, entry)->size;
		return true;
	}
	return false;
}

void symbol_table_deinit(struct symbol_table *table)
{
	for (size_t i = 0; table->aliases && i < table->entries.count; i++)
		free(table->aliases[i]);
	free((void *)TAKE(table->aliases));
	vector_deinit(&table->entries);
	free((void *)table->shown);
	table->shown = NULL;
}
