/* Finds the unit for an address, and joins its lines and scopes into frames. */
#include "symbols/dwarf/dwarf.h"

#include "symbols/dwarf/ranges.h"
#include "symbols/dwarf/related.h"
#include "symbols/sorted.h"

struct dwarf *dwarf_create(struct symbols *symbols, struct elf_file *file, const char *program_path)
{
	struct dwarf *dwarf = calloc(1, sizeof(*dwarf));

	if (!dwarf)
		return NULL;
	dwarf->symbols = symbols;
	dwarf->program_path = program_path;
	dwarf->code_start = UINT64_MAX;
	for (size_t i = 0; i < file->section_count; i++) {
		const struct elf_section *section = &file->sections[i];

		if (section->flags & SHF_EXECINSTR) {
			dwarf->code_start = MIN(dwarf->code_start, section->address);
			dwarf->code_end = MAX(dwarf->code_end, section->address + section->size);
		}
	}
	dwarf_file_init(&dwarf->main, dwarf, file, "");
	return dwarf;
}

void dwarf_destroy(struct dwarf *dwarf)
{
	if (!dwarf)
		return;
	dwarf_file_deinit(&dwarf->main);
	dwarf_file_deinit(&dwarf->supplement.file);
	dwarf_file_deinit(&dwarf->package.file);
	elf_file_destroy(dwarf->supplement.file.elf);
	elf_file_destroy(dwarf->package.file.elf);
	spans_deinit(&dwarf->announced);
	spans_deinit(&dwarf->unannounced);
	free(dwarf->is_announced);
	free(dwarf);
}

/* One unit's set in .debug_aranges. False when short of memory. */
static bool read_announcement(struct dwarf *dwarf, struct cursor *sets)
{
	size_t before = cursor_offset(sets);
	uint8_t offset_size;
	uint64_t length = read_initial_length(sets, &offset_size);
	size_t header = cursor_offset(sets) - before;
	struct cursor set = cursor_slice(sets, length);

	cursor_u16(&set); /* version */
	uint64_t unit_start = read_sized_number(&set, offset_size);
	size_t number = vector_count_up_to(&dwarf->main.units, unit_start);
	unsigned size = cursor_u8(&set);

	if (cursor_u8(&set) || !size || !number ||
	    dwarf->main.units.items[number - 1].start != unit_start)
		return true;
	header += cursor_offset(&set);
	cursor_bytes(&set, ALIGN_UP(header, 2 * size) - header);
	while (cursor_left(&set)) {
		struct dwarf_span span = { .start = read_sized_number(&set, size) };

		span.end = span.start + read_sized_number(&set, size);
		span.owner = (uint32_t)number;
		if (dwarf_is_code(dwarf, span.start, span.end) &&
		    !vector_push(&dwarf->announced.added, span))
			return false;
	}
	dwarf->is_announced[number - 1] = !set.failed;
	return true;
}

static void read_announced(struct dwarf *dwarf)
{
	struct cursor sets = dwarf_file_cursor(&dwarf->main, SECTION_ARANGES, 0, UINT64_MAX);

	dwarf->is_announced = calloc(dwarf_file_count_units(&dwarf->main) + 1, sizeof(bool));
	while (dwarf->is_announced && cursor_left(&sets) && read_announcement(dwarf, &sets))
		continue;
	spans_finish(&dwarf->announced);
}

/* Clang and Go write no .debug_aranges, and a program may mix their units with GCC's. */
static void read_unannounced(struct dwarf *dwarf)
{
	struct dwarf_file *file = &dwarf->main;
	struct range_reader ranges = { &dwarf->unannounced, (size_t)file->elf->size * 4 };

	for (size_t i = 0; dwarf->is_announced && i < file->units.count; i++) {
		const struct unit *unit = dwarf->is_announced[i] ? NULL : dwarf_file_unit(file, i);

		if (unit && !ranges_add(&ranges, unit, &unit->root,
					(struct dwarf_span){ .owner = (uint32_t)i + 1 }))
			break;
	}
	spans_finish(&dwarf->unannounced);
}

/* Threads tend to need a file at the same time. While one expands .debug_info, which is the largest
 * by far, another has nothing better to do than to expand the rest. */
static void open_other_sections(struct dwarf *dwarf)
{
	for (enum dwarf_section section = SECTION_INFO + 1; section < SECTION_COUNT; section++)
		dwarf_file_view(&dwarf->main, section);
}

static uint32_t find_unit_number(struct dwarf *dwarf, uint64_t address)
{
	if (once_is_under_way(&dwarf->announced_once) && once_is_under_way(&dwarf->main.listed))
		open_other_sections(dwarf);
	if (once_begin(&dwarf->announced_once)) {
		read_announced(dwarf);
		once_end(&dwarf->announced_once);
	}
	uint32_t number = spans_owner(&dwarf->announced, address);

	if (number)
		return number;
	if (once_begin(&dwarf->unannounced_once)) {
		read_unannounced(dwarf);
		once_end(&dwarf->unannounced_once);
	}
	return spans_owner(&dwarf->unannounced, address);
}

void dwarf_prepare(struct dwarf *dwarf)
{
	dwarf_file_view(&dwarf->main, SECTION_LINE);
	dwarf_file_view(&dwarf->main, SECTION_ABBREV);
	dwarf_file_count_units(&dwarf->main);
}

static struct unit *unit_at(struct dwarf *dwarf, uint64_t address)
{
	uint32_t number = find_unit_number(dwarf, address);

	return number ? dwarf_file_unit(&dwarf->main, number - 1) : NULL;
}

static struct unit *unit_with_lines(struct dwarf *dwarf, uint64_t address)
{
	struct unit *unit = unit_at(dwarf, address);

	if (unit)
		unit_lines(unit);
	return unit;
}

static struct source_frame line_in(const struct unit *unit, uint64_t address)
{
	const struct line_row *row = lines_find(&unit->lines, address);

	if (!row)
		return (struct source_frame){ 0 };
	return (struct source_frame){ .file = lines_path(&unit->lines, row->file),
				      .line = row->line };
}

bool dwarf_line(struct dwarf *dwarf, uint64_t address, struct source_frame *frame)
{
	const struct unit *unit = unit_with_lines(dwarf, address);

	if (unit)
		*frame = line_in(unit, address);
	return unit && frame->file;
}

size_t dwarf_source(struct dwarf *dwarf, uint64_t address,
		    struct source_frame frames[SOURCE_FRAMES_MAX])
{
	struct unit *unit = unit_at(dwarf, address);

	if (!unit)
		return 0;
	/* Of two threads that come together, one reads the scopes and the other the lines. */
	if (!once_is_under_way(&unit->scopes_once))
		unit_scopes(unit);
	unit_lines(unit);

	struct scopes *scopes = unit_scopes(unit);
	struct source_frame frame = line_in(unit, address);
	uint32_t number = spans_owner(&scopes->spans, address);
	size_t count = 0;

	if (!number && frame.file)
		frames[count++] = frame;
	while (number) {
		struct dwarf_scope *scope = &scopes->list.items[number - 1];

		scope_describe(unit, scope, &frame);
		/* Past the limit each takes the last place, so that the real function ends there.
		 */
		count = MIN(count + 1, (size_t)SOURCE_FRAMES_MAX);
		frames[count - 1] = frame;
		number = scope->caller;
		frame.file = number ? lines_path(&unit->lines, scope->call_file) : NULL;
		frame.line = scope->call_line;
	}
	return count;
}

bool dwarf_source_file(struct dwarf *dwarf, uint64_t address, const char *file,
		       struct source_file *details)
{
	const struct unit *unit = unit_with_lines(dwarf, address);

	if (!unit)
		return false;
	const struct lines *lines = &unit->lines;

	for (size_t i = 0; i < lines->files.list.count; i++) {
		const uint8_t *md5 = lines->files.list.items[i].md5;

		if (strcmp(lines_path(lines, i) ?: "", file) != 0)
			continue;
		*details = (struct source_file){ lines->compile_directory, .has_md5 = md5 };
		if (md5)
			memcpy(details->md5, md5, sizeof(details->md5));
		return true;
	}
	return false;
}
