#include "symbols/dwarf/scopes.h"

#include <dwarf.h>

#include "symbols/dwarf/ranges.h"
#include "symbols/dwarf/related.h"
#include "symbols/object.h"
#include "symbols/sorted.h"

#define NESTING_MAX 1024
/* From an inlined copy to its abstract function and on to its declaration takes two or three. */
#define ORIGINS_MAX 8

/* The innermost function around the entries of one level. */
struct scope_level {
	uint32_t scope;
	uint32_t depth;
	uint32_t parent; /* the offset of the entry that holds them */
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

static bool is_undeclared(const struct abbreviation *abbreviation)
{
	const uint32_t telling =
		1U << FIELD_NAME | 1U << FIELD_LINKAGE_NAME | 1U << FIELD_DECLARED_LINE;

	return abbreviation->tag == DW_TAG_subprogram &&
	       (abbreviation->fields & telling) == 1U << FIELD_NAME;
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
		if (nesting > 1 && is_undeclared(abbreviation) &&
		    !vector_push(&scopes->members,
				 (struct undeclared_member){ offset, level.parent }))
			return;
		if (abbreviation->tag == DW_TAG_subprogram)
			level = (struct scope_level){ 0 };
		if (is_function_with_code(abbreviation, level)) {
			entry_read(table, abbreviation, &cursor, &entry);
			if (!add_scope(scopes, &ranges, &entry, offset, &level))
				return;
		} else {
			entry_skip(table, abbreviation, &cursor);
		}
		level.parent = (uint32_t)offset;
		if (abbreviation->has_children && ++nesting < NESTING_MAX)
			levels[nesting] = level;
	} while (nesting && nesting < NESTING_MAX && cursor_left(&cursor));
}

struct scopes *unit_scopes(struct unit *unit)
{
	struct scopes *scopes = &unit->scopes;

	if (once_begin(&unit->scopes_once)) {
		unit_find_split(unit);
		scopes->unit = unit->split ?: unit;
		if (scopes->unit->size <= UINT32_MAX)
			walk_entries(scopes, scopes->unit);
		spans_finish(&scopes->spans);
		once_end(&unit->scopes_once);
	}
	return scopes;
}

const struct lines *unit_lines(struct unit *unit)
{
	if (once_begin(&unit->lines_once)) {
		lines_read(&unit->lines, unit);
		once_end(&unit->lines_once);
	}
	return &unit->lines;
}

/* Each unit spells the path of a header in its own way. */
static const char *plain_path(const struct unit *unit, const char *path)
{
	if (!path || (*path != '.' && !strstr(path, "/.")))
		return path;
	AUTO_FREE char *copy = strdup(path);

	return copy ? texts_keep(&unit->file->dwarf->symbols->texts, text_tidy_path(copy)) : path;
}

/* `home` holds the scope, or is the skeleton of the unit that does. */
static struct source_frame follow_origins(struct unit *home, uint64_t offset)
{
	struct source_frame found = { 0 };
	struct unit *unit = home->scopes.unit;
	bool in_class = false;

	for (int hops = 0; unit && hops < ORIGINS_MAX; hops++) {
		const struct abbreviations *table = unit_abbreviations(unit);
		struct cursor cursor = unit_cursor(unit, offset);
		const struct abbreviation *abbreviation = entry_begin(table, &cursor);
		struct unit *owner = unit == home->scopes.unit ? home
				     : unit->skeleton	       ? NULL
							       : unit;
		struct dwarf_entry entry;

		if (!abbreviation)
			break;
		entry_read(table, abbreviation, &cursor, &entry);
		if (!found.linkage_name && !in_class)
			found.linkage_name =
				unit_string(unit, entry_value(&entry, FIELD_LINKAGE_NAME));
		if (!found.function && !in_class)
			found.function = unit_string(unit, entry_value(&entry, FIELD_NAME));
		if (!found.declared_line)
			found.declared_line = (uint32_t)entry_number(&entry, FIELD_DECLARED_LINE);
		if (!found.declared_file && owner && entry_value(&entry, FIELD_DECLARED_FILE))
			found.declared_file = lines_path(unit_lines(owner),
							 entry_number(&entry, FIELD_DECLARED_FILE));
		if (found.linkage_name && found.declared_file)
			break;
		const struct undeclared_member *member =
			owner && !found.declared_line && is_undeclared(abbreviation)
				? vector_last_up_to(&unit_scopes(owner)->members, offset)
				: NULL;

		in_class = member && member->start == offset;
		if (in_class)
			offset = member->parent;
		else
			unit = unit_reference(unit, entry_value(&entry, FIELD_ORIGIN), &offset);
	}
	return found;
}

void scope_describe(struct unit *unit, struct dwarf_scope *scope, struct source_frame *frame)
{
	const char *name = scope->name;

	if (!name) {
		struct source_frame found = follow_origins(unit, scope->entry);

		scope->declared_line = found.declared_line;
		scope->declared_file = plain_path(unit, found.declared_file);
		scope->name = name = found.linkage_name ?: found.function ?: "";
	}
	frame->function = *name ? name : NULL;
	frame->declared_file = scope->declared_file;
	frame->declared_line = scope->declared_line;
}

void scopes_deinit(struct scopes *scopes)
{
	vector_deinit(&scopes->list);
	vector_deinit(&scopes->members);
	spans_deinit(&scopes->spans);
}
