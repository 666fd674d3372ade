#include "symbols/dwarf/scopes.h"

#include <dwarf.h>

#include "symbols/dwarf/ranges.h"

#define NESTING_MAX 1024
/* From an inlined copy to its abstract function and on to its declaration takes two or three. */
#define ORIGINS_MAX 8

/* The innermost function around the entries of one level. */
struct scope_level {
	uint32_t scope;
	uint32_t depth;
};

/* A linker moves the functions that it drops to address 0. What was inlined far into one of them
 * then seems to lie in live code, so it counts only inside a function that is live itself. */
static bool is_function_with_code(const struct abbreviation *abbreviation,
				  struct scope_level around)
{
	return (abbreviation->tag == DW_TAG_subprogram ||
		(abbreviation->tag == DW_TAG_inlined_subroutine && around.scope)) &&
	       (abbreviation->fields & (1U << FIELD_HIGH_PC | 1U << FIELD_RANGES));
}

/* `level` is that of the entry before, and that of its children after. */
static bool add_scope(struct scopes *scopes, struct range_reader *ranges,
		      const struct dwarf_entry *entry, size_t offset, struct scope_level *level)
{
	struct dwarf_scope scope = {
		.entry = (uint32_t)offset,
		.caller = level->scope,
		.call_file = (uint32_t)entry_number(entry, FIELD_CALL_FILE),
		.call_line = (uint32_t)entry_number(entry, FIELD_CALL_LINE),
	};

	if (!vector_push(&scopes->list, scope))
		return false;
	struct scope_level inside = { (uint32_t)scopes->list.count, level->depth + 1 };
	size_t spans_before = scopes->spans.added.count;

	if (!ranges_add(ranges, scopes->unit, entry,
			(struct dwarf_span){ .owner = inside.scope, .depth = inside.depth }))
		return false;
	if (level->scope || scopes->spans.added.count > spans_before)
		*level = inside;
	return true;
}

static void walk_entries(struct scopes *scopes, struct unit *unit)
{
	const struct abbreviations *table = unit_abbreviations(unit);
	struct cursor cursor = unit_cursor(unit, unit->first_entry);
	struct range_reader ranges = { &scopes->spans, 4 * cursor_left(&cursor) + 64 * KIB };
	struct scope_level levels[NESTING_MAX];
	size_t nesting = 0;

	levels[0] = (struct scope_level){ 0 };
	do {
		size_t offset = cursor_offset(&cursor);
		const struct abbreviation *abbreviation = entry_begin(table, &cursor);
		struct scope_level level = levels[nesting];
		struct dwarf_entry entry;

		if (!abbreviation) {
			nesting -= nesting > 0;
			continue;
		}
		if (abbreviation->tag == DW_TAG_subprogram)
			level = (struct scope_level){ 0 };
		if (is_function_with_code(abbreviation, level)) {
			entry_read(table, abbreviation, &cursor, &entry);
			if (!add_scope(scopes, &ranges, &entry, offset, &level))
				return;
		} else {
			entry_skip(table, abbreviation, &cursor);
		}
		if (abbreviation->has_children && ++nesting < NESTING_MAX)
			levels[nesting] = level;
	} while (nesting && nesting < NESTING_MAX && cursor_left(&cursor));
}

void scopes_read(struct scopes *scopes, struct unit *unit)
{
	scopes->unit = unit;
	if (unit->size <= UINT32_MAX)
		walk_entries(scopes, unit);
	spans_finish(&scopes->spans);
}

static const char *find_name(struct unit *unit, uint64_t offset)
{
	const char *name = NULL;

	for (int hops = 0; unit && hops < ORIGINS_MAX; hops++) {
		const struct abbreviations *table = unit_abbreviations(unit);
		struct cursor cursor = unit_cursor(unit, offset);
		const struct abbreviation *abbreviation = entry_begin(table, &cursor);
		struct dwarf_entry entry;

		if (!abbreviation)
			break;
		entry_read(table, abbreviation, &cursor, &entry);
		const char *linkage_name =
			unit_string(unit, entry_value(&entry, FIELD_LINKAGE_NAME));

		if (linkage_name)
			return linkage_name;
		name = name ?: unit_string(unit, entry_value(&entry, FIELD_NAME));
		unit = unit_reference(unit, entry_value(&entry, FIELD_ORIGIN), &offset);
	}
	return name;
}

const char *scope_name(const struct scopes *scopes, struct dwarf_scope *scope)
{
	const char *name = atomic_load_explicit(&scope->name, memory_order_acquire);

	if (!name) {
		name = find_name(scopes->unit, scope->entry) ?: "";
		atomic_store_explicit(&scope->name, name, memory_order_release);
	}
	return *name ? name : NULL;
}

void scopes_deinit(struct scopes *scopes)
{
	vector_deinit(&scopes->list);
	spans_deinit(&scopes->spans);
}
