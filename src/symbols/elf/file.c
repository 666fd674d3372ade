#include "symbols/elf/file.h"

#include <gelf.h>

#include "base/cursor.h"
#include "base/text.h"
#include "symbols/elf/view.h"

/* Build ids lie among the first notes. */
#define NOTES_READ_MAX (4 * KIB)

static enum architecture architecture_of_machine(unsigned machine)
{
	switch (machine) {
	case EM_X86_64:
		return ARCHITECTURE_X86_64;
	case EM_386:
		return ARCHITECTURE_X86;
	case EM_AARCH64:
		return ARCHITECTURE_AARCH64;
	case EM_ARM:
		return ARCHITECTURE_ARM;
	default:
		return ARCHITECTURE_UNKNOWN;
	}
}

static bool read_segments(struct elf_file *file, Elf *elf)
{
	size_t count;

	if (elf_getphdrnum(elf, &count) || !count || count > file->size / sizeof(Elf32_Phdr))
		return true;
	struct elf_segment *segments = arena_array(&file->arena, struct elf_segment, count);
	GElf_Phdr header;

	if (!segments)
		return false;
	file->segments = segments;
	for (size_t i = 0; i < count && gelf_getphdr(elf, (int)i, &header); i++)
		segments[file->segment_count++] = (struct elf_segment){
			.type = header.p_type,
			.flags = header.p_flags,
			.offset = header.p_offset,
			.address = header.p_vaddr,
			.file_size = header.p_filesz,
			.memory_size = header.p_memsz,
		};
	return true;
}

static bool read_sections(struct elf_file *file, Elf *elf)
{
	size_t count, names;

	if (elf_getshdrnum(elf, &count) || !count || elf_getshdrstrndx(elf, &names))
		return true;
	struct elf_section *sections = arena_array(&file->arena, struct elf_section, count);
	GElf_Shdr header;

	file->views = arena_array(&file->arena, struct elf_view, count);
	if (!sections || !file->views)
		return false;
	file->sections = sections;
	for (size_t i = 0; i < count && gelf_getshdr(elf_getscn(elf, i), &header); i++) {
		const char *name = elf_strptr(elf, names, header.sh_name) ?: "";

		name = arena_substring(&file->arena, name, strnlen(name, 255));
		if (!name)
			return false;
		sections[file->section_count++] = (struct elf_section){
			.name = name,
			.type = header.sh_type,
			.link = header.sh_link,
			.flags = header.sh_flags,
			.address = header.sh_addr,
			.offset = header.sh_offset,
			.size = header.sh_size,
			.entry_size = header.sh_entsize,
		};
	}
	return true;
}

/* What `perf inject --jit` writes has its code in a section, and may have no segment. */
static bool make_up_segment(struct elf_file *file)
{
	const struct elf_section *text = elf_file_section(file, ".text");

	if (file->segment_count || !text || file->type != ET_DYN)
		return true;
	struct elf_segment segment = {
		PT_LOAD, PF_R | PF_X, text->offset, text->address, text->size, text->size,
	};

	file->segments = arena_copy(&file->arena, &segment, sizeof(segment));
	file->segment_count = file->segments ? 1 : 0;
	return file->segments;
}

struct build_id elf_notes_build_id(const void *notes, size_t size, bool swap, size_t *offset)
{
	struct cursor cursor = cursor_over(notes, size, swap);

	while (cursor_left(&cursor)) {
		uint64_t name_size = cursor_u32(&cursor);
		uint64_t value_size = cursor_u32(&cursor);
		uint32_t type = cursor_u32(&cursor);
		const void *name = cursor_bytes(&cursor, ALIGN_UP(name_size, 4));

		*offset = cursor_offset(&cursor);
		const void *value = cursor_bytes(&cursor, value_size);

		if (cursor.failed)
			break;
		if (type == NT_GNU_BUILD_ID && name_size == 4 && !memcmp(name, "GNU", 4))
			return build_id_from_bytes(value, (size_t)value_size);
		cursor_bytes(&cursor, ALIGN_UP(value_size, 4) - value_size);
	}
	return (struct build_id){ 0 };
}

static bool read_build_id_at(struct elf_file *file, uint64_t offset, uint64_t full_size)
{
	uint8_t notes[NOTES_READ_MAX];
	size_t size = (size_t)MIN(full_size, sizeof(notes));
	size_t place = 0;

	if (!elf_file_read(file, offset, notes, size))
		return false;
	file->build_id = elf_notes_build_id(notes, size, file->swap, &place);
	file->storage.mark.offset = offset + place;
	file->storage.mark.size = file->build_id.size;
	memcpy(file->storage.mark.bytes, file->build_id.bytes, file->build_id.size);
	return file->build_id.size;
}

static void read_build_id(struct elf_file *file)
{
	for (size_t i = 0; i < file->section_count; i++) {
		const struct elf_section *section = &file->sections[i];

		if (section->type == SHT_NOTE &&
		    read_build_id_at(file, section->offset, section->size))
			return;
	}
	for (size_t i = 0; i < file->segment_count; i++) {
		const struct elf_segment *segment = &file->segments[i];

		if (segment->type == PT_NOTE &&
		    read_build_id_at(file, segment->offset, segment->file_size))
			return;
	}
}

static Elf *begin_libelf(const struct elf_file *file)
{
	elf_version(EV_CURRENT);
	if (file->storage.memory)
		return elf_memory((char *)file->storage.memory, (size_t)file->size);
	return elf_begin(file->storage.fd, ELF_C_READ, NULL);
}

static bool read_headers(struct elf_file *file, Elf *elf)
{
	GElf_Ehdr header;

	if (!elf || elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &header))
		return false;
	file->type = header.e_type;
	file->machine = header.e_machine;
	file->architecture = architecture_of_machine(header.e_machine);
	file->is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
	file->swap = (header.e_ident[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN;
	file->entry = header.e_entry;
	if (!read_segments(file, elf) || !read_sections(file, elf) || !make_up_segment(file))
		return false;
	read_build_id(file);
	return true;
}

static struct elf_file *open_storage(struct storage *storage, const char *path)
{
	AUTO(elf_file) struct elf_file *file = calloc(1, sizeof(*file));
	char magic[SELFMAG];

	if (!file) {
		storage_deinit(storage);
		return NULL;
	}
	file->storage = *storage;
	file->size = storage->size;
	file->modified = storage->status.st_mtime;
	file->path = arena_string(&file->arena, path);
	if (!file->path || !elf_file_read(file, 0, magic, SELFMAG) ||
	    memcmp(magic, ELFMAG, SELFMAG) != 0)
		return NULL;
	Elf *elf = begin_libelf(file);
	bool read = read_headers(file, elf);

	elf_end(elf);
	return read ? TAKE(file) : NULL;
}

struct elf_file *elf_file_from_fd(int fd, const char *path)
{
	struct storage storage;

	return fd >= 0 && storage_init_fd(&storage, fd) ? open_storage(&storage, path) : NULL;
}

struct elf_file *elf_file_from_memory(void *bytes, size_t size, const char *path)
{
	struct storage storage;

	storage_init_memory(&storage, bytes, size);
	return open_storage(&storage, path);
}

void elf_file_destroy(struct elf_file *file)
{
	if (!file)
		return;
	for (size_t i = 0; i < file->section_count; i++)
		elf_view_deinit(&file->views[i]);
	storage_deinit(&file->storage);
	arena_deinit(&file->arena);
	free(file);
}

const struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
	for (size_t i = 0; i < file->section_count; i++) {
		const struct elf_section *section = &file->sections[i];

		if (section->type == SHT_NOBITS || !section->size)
			continue;
		if (!strcmp(section->name, name) || (text_starts_with(section->name, ".zdebug_") &&
						     !strcmp(section->name + 2, name + 1)))
			return section;
	}
	return NULL;
}

const struct elf_segment *elf_file_segment(const struct elf_file *file, uint32_t type)
{
	for (size_t i = 0; i < file->segment_count; i++)
		if (file->segments[i].type == type)
			return &file->segments[i];
	return NULL;
}

bool elf_file_read(struct elf_file *file, uint64_t offset, void *bytes, size_t size)
{
	return storage_read(&file->storage, offset, bytes, size);
}

bool elf_file_offset_to_address(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	for (size_t i = 0; i < file->segment_count; i++) {
		const struct elf_segment *segment = &file->segments[i];

		if (segment->type == PT_LOAD && offset - segment->offset < segment->file_size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

bool elf_file_address_to_offset(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
	for (size_t i = 0; i < file->segment_count; i++) {
		const struct elf_segment *segment = &file->segments[i];

		if (segment->type == PT_LOAD && address - segment->address < segment->memory_size) {
			*offset = address - segment->address + segment->offset;
			return true;
		}
	}
	return false;
}
