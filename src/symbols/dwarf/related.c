#include "symbols/dwarf/related.h"

#include <dwarf.h>

#include "base/text.h"
#include "symbols/find/debuginfod.h"
#include "symbols/find/search.h"

/* The length of the directory part of `path`, with its slash. */
static int directory_length(const char *path)
{
	return (int)(text_base_name(path) - path);
}

static void note_missing(struct symbols *symbols, const char *path)
{
	const char *name = texts_keep(&symbols->texts, text_base_name(path));
	const char *first = symbols->missing_dwarf;

	symbols->missing_dwarf_count++;
	/* By name, so that the notice is the same for any number of threads. */
	while (name && (!first || strcmp(name, first) < 0) &&
	       !atomic_compare_exchange_weak(&symbols->missing_dwarf, &first, name))
		continue;
}

struct supplement_link {
	const char *path; /* NULL if there is no link */
	struct build_id id;
};

/* The standard's form, which stands in both files. */
static struct supplement_link read_debug_sup(struct elf_file *file)
{
	struct elf_bytes bytes = elf_file_contents(file, elf_file_section(file, ".debug_sup"));
	struct cursor cursor = cursor_over(bytes.bytes, bytes.size, file->swap);

	cursor_bytes(&cursor, 3); /* the version, and which of the two files this is */
	const char *path = cursor_string(&cursor);
	struct cursor id = cursor_slice(&cursor, read_uleb(&cursor));

	return (struct supplement_link){ path, build_id_from_bytes(id.at, cursor_left(&id)) };
}

static struct supplement_link read_link(struct elf_file *file)
{
	struct elf_bytes bytes =
		elf_file_contents(file, elf_file_section(file, ".gnu_debugaltlink"));
	struct cursor cursor = cursor_over(bytes.bytes, bytes.size, false);
	const char *path = cursor_string(&cursor);

	if (!path)
		return read_debug_sup(file);
	return (struct supplement_link){ path,
					 build_id_from_bytes(cursor.at, cursor_left(&cursor)) };
}

/* Takes over `candidate`, which may be NULL. */
static struct elf_file *check_supplement(struct elf_file *candidate, const struct build_id *wanted)
{
	AUTO(elf_file) struct elf_file *file = candidate;

	if (!file)
		return NULL;
	struct build_id id = file->build_id.size ? file->build_id : read_debug_sup(file).id;

	return build_id_equal(&id, wanted) ? TAKE(file) : NULL;
}

static struct elf_file *find_supplement(struct dwarf *dwarf)
{
	struct symbols *symbols = dwarf->symbols;
	struct supplement_link link = read_link(dwarf->main.elf);

	if (!link.path || !link.id.size)
		return NULL;
	/* A relative path starts where the debug file really lies, not at a link to it. */
	AUTO_FREE char *real = realpath(dwarf->main.elf->path, NULL);
	const char *near = real ?: "";
	struct elf_file *named = link.path[0] == '/' ? search_open("%s%s", symbols->root, link.path)
						     : search_open("%.*s%s", directory_length(near),
								   near, link.path);

	struct elf_file *found = check_supplement(named, &link.id)
		       ?: search_open_by_id(&link.id, "%s/usr/lib/debug/.build-id/%s.debug",
					    symbols->root, build_id_to_path(&link.id).text)
		       ?: debuginfod_fetch(symbols->debuginfod, DEBUGINFOD_DEBUG_FILE, &link.id);

	if (!found)
		note_missing(symbols, link.path);
	return found;
}

static struct elf_file *find_package(struct dwarf *dwarf)
{
	return search_open("%s.dwp", dwarf->program_path)
		       ?: search_open("%s.dwp", dwarf->main.elf->path);
}

static struct dwarf_file *load_related(struct dwarf *dwarf, struct related_file *related,
				       struct elf_file *(*find)(struct dwarf *dwarf),
				       const char *suffix)
{
	if (once_begin(&related->once)) {
		dwarf_file_init(&related->file, dwarf,
				search_keep_related(dwarf->symbols, find(dwarf)), suffix);
		once_end(&related->once);
	}
	return &related->file;
}

struct dwarf_file *dwarf_supplement(struct dwarf *dwarf)
{
	return load_related(dwarf, &dwarf->supplement, find_supplement, "");
}

/* The row of a unit in a package's hash table, from 1; or 0. */
static uint32_t find_row(struct cursor ids, struct cursor rows, uint32_t slots, uint64_t id)
{
	uint64_t slot = id;

	for (uint32_t tries = 0; tries < slots; tries++, slot += id >> 32 | 1) {
		slot &= slots - 1;
		cursor_seek(&ids, slot * sizeof(uint64_t));
		cursor_seek(&rows, slot * sizeof(uint32_t));
		uint32_t row = cursor_u32(&rows);

		if (!row || cursor_u64(&ids) == id)
			return row;
	}
	return 0;
}

static bool find_in_package(struct elf_file *package, uint64_t id, struct contributions *where)
{
	static const struct {
		uint32_t column;
		enum dwarf_section section;
	} known[] = {
		{ DW_SECT_INFO, SECTION_INFO },
		{ DW_SECT_ABBREV, SECTION_ABBREV },
		{ DW_SECT_STR_OFFSETS, SECTION_STR_OFFSETS },
		{ DW_SECT_RNGLISTS, SECTION_RNGLISTS },
	};
	struct elf_bytes bytes =
		elf_file_contents(package, elf_file_section(package, ".debug_cu_index"));
	struct cursor index = cursor_over(bytes.bytes, bytes.size, package->swap);

	cursor_u32(&index); /* version */
	uint64_t columns = cursor_u32(&index);

	cursor_u32(&index); /* units */
	uint32_t slots = cursor_u32(&index);
	struct cursor ids = cursor_slice(&index, (uint64_t)slots * sizeof(uint64_t));
	struct cursor rows = cursor_slice(&index, (uint64_t)slots * sizeof(uint32_t));
	struct cursor heads = cursor_slice(&index, columns * sizeof(uint32_t));
	uint32_t row = index.failed ? 0 : find_row(ids, rows, slots, id);

	cursor_array(&index, (row - 1) * columns, sizeof(uint32_t));
	while (row && cursor_left(&heads)) {
		uint32_t column = cursor_u32(&heads);
		uint32_t offset = cursor_u32(&index);

		for (size_t i = 0; i < ARRAY_SIZE(known); i++)
			if (known[i].column == column)
				where->offsets[known[i].section] = offset;
	}
	return row && !index.failed;
}

static bool adopt_split(struct unit *skeleton, struct dwarf_file *file,
			const struct contributions *where)
{
	struct unit *unit = unit_create(file, where, skeleton);

	if (unit && unit->split_id == skeleton->split_id)
		skeleton->split = unit;
	else
		unit_destroy(unit);
	return skeleton->split;
}

static bool adopt_from_section(struct unit *skeleton, const struct elf_section *info)
{
	struct dwarf_file *file = &skeleton->split_file;

	file->sections[SECTION_INFO] = info;
	file->listed = (struct once){ 0 };
	for (size_t i = 0; i < dwarf_file_count_units(file); i++) {
		struct contributions where = { .offsets[SECTION_INFO] =
						       file->units.items[i].start };

		if (adopt_split(skeleton, file, &where))
			return true;
	}
	dwarf_file_deinit(file);
	return false;
}

/* Takes over `elf`, which may be NULL. */
static bool adopt_split_file(struct unit *skeleton, struct elf_file *elf)
{
	struct dwarf *dwarf = skeleton->file->dwarf;
	struct dwarf_file *file = &skeleton->split_file;

	dwarf_file_init(file, dwarf, search_keep_related(dwarf->symbols, elf), ".dwo");
	const struct elf_section *first = file->sections[SECTION_INFO];

	/* GCC gives each type unit a section of this name, and puts the compile unit's last. */
	for (size_t i = first ? file->elf->section_count : 0; i--;) {
		const struct elf_section *section = &file->elf->sections[i];

		if (!strcmp(section->name, first->name) && adopt_from_section(skeleton, section))
			return true;
	}
	elf_file_destroy(TAKE(file->elf));
	return false;
}

void unit_find_split(struct unit *skeleton)
{
	struct dwarf *dwarf = skeleton->file->dwarf;
	const char *name = unit_string(skeleton, entry_value(&skeleton->root, FIELD_SPLIT_NAME));
	struct contributions where = { 0 };

	if (!name)
		return;
	struct dwarf_file *package = load_related(dwarf, &dwarf->package, find_package, ".dwo");

	if (package->elf && find_in_package(package->elf, skeleton->split_id, &where) &&
	    adopt_split(skeleton, package, &where))
		return;
	const char *directory =
		unit_string(skeleton, entry_value(&skeleton->root, FIELD_DIRECTORY));
	const char *program = dwarf->program_path;

	if (name[0] == '/' || !directory)
		directory = "";
	if (!adopt_split_file(skeleton,
			      search_open("%s%s/%s", dwarf->symbols->root, directory, name)) &&
	    !adopt_split_file(skeleton,
			      search_open("%.*s%s", directory_length(program), program, name)) &&
	    !adopt_split_file(skeleton, search_open("%.*s%s", directory_length(program), program,
						    text_base_name(name))))
		note_missing(dwarf->symbols, name);
}
