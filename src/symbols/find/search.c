#include "symbols/find/search.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "symbols/elf/expand.h"
#include "symbols/elf/symtab.h"
#include "symbols/find/capture.h"
#include "symbols/find/debuginfod.h"
#include "symbols/kernel/kernel.h"

PRINTF(1, 0) static struct elf_file *open_formatted(const char *format, va_list arguments)
{
	WATCH_SHORTAGE(NULL);
	char path[PATH_MAX];

	if (vsnprintf(path, sizeof(path), format, arguments) >= (int)sizeof(path))
		return NULL;
	return elf_file_from_fd(file_open_regular(AT_FDCWD, path), path);
}

struct elf_file *search_open(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	struct elf_file *file = open_formatted(format, arguments);

	va_end(arguments);
	return file;
}

struct elf_file *search_open_by_id(const struct build_id *id, const char *format, ...)
{
	va_list arguments;

	if (!id->size)
		return NULL;
	va_start(arguments, format);
	AUTO(elf_file) struct elf_file *file = open_formatted(format, arguments);

	va_end(arguments);
	return file && build_id_equal(&file->build_id, id) ? TAKE(file) : NULL;
}

struct elf_file *search_keep(struct symbols *symbols, struct elf_file *file)
{
	if (file)
		storage_settle(&file->storage, &symbols->budget, file->path);
	return file;
}

struct elf_file *search_keep_related(struct symbols *symbols, struct elf_file *file)
{
	if (search_keep(symbols, file) && symbols->budget.is_live && file->storage.path)
		storage_let_go(&file->storage);
	return file;
}

struct build_id_path build_id_to_path(const struct build_id *id)
{
	struct build_id_text hex = build_id_to_text(id);
	struct build_id_path path;

	snprintf(path.text, sizeof(path.text), "%.2s/%s", hex.text, id->size ? hex.text + 2 : "");
	return path;
}

struct elf_file *search_cache(const struct symbols *symbols, const struct build_id *id,
			      const char *name)
{
	const char *cache = symbols->build_id_cache;
	struct build_id_path entry = build_id_to_path(id);

	if (!cache)
		return NULL;
	struct elf_file *file =
		search_open_by_id(id, "%s/.build-id/%s/%s", cache, entry.text, name);

	/* Before perf 4.8 the entry was the file itself. */
	if (!file && strcmp(name, "debug") != 0)
		file = search_open_by_id(id, "%s/.build-id/%s", cache, entry.text);
	return file;
}

uint32_t file_stamp(const struct stat *status)
{
	const uint64_t mixer = UINT64_C(0x9e3779b97f4a7c15);
	uint64_t written = clock_nanoseconds(status->st_mtim);

	return (uint32_t)((written * mixer + (uint64_t)status->st_size) * mixer >> 32) | 1;
}

/* The device is not compared: overlayfs and btrfs give stat() another than they give a mapping.
 * overlayfs may also set the high bits of the inode. */
static bool has_recorded_inode(const struct object_key *key, const struct elf_file *file)
{
	/* File systems differ on whether this is an int or a long. */
	union {
		unsigned int value;
		long room;
	} generation = { .room = 0 };

	if ((uint32_t)file->storage.status.st_ino != (uint32_t)key->inode)
		return false;
	if (key->generation >> 32 && key->generation >> 32 != file_stamp(&file->storage.status))
		return false;
	return !(uint32_t)key->generation ||
	       ioctl(file->storage.fd, FS_IOC_GETVERSION, &generation) || !generation.value ||
	       generation.value == (uint32_t)key->generation;
}

static bool is_mapped_file(const struct object *object, const struct elf_file *file)
{
	const struct object_key *key = &object->key;

	if (key->build_id.size && !build_id_equal(&key->build_id, &file->build_id))
		return false;
	if (key->build_id.size && !object->build_id_in_doubt)
		return true;
	/* A symfs holds copies. */
	return !key->inode || object->symbols->options.symfs || has_recorded_inode(key, file);
}

struct elf_file *search_check_mapped(struct object *object, int fd, const char *path)
{
	enum file_problem problem = errno == EACCES ? FILE_FORBIDDEN : FILE_MISSING;

	if (storage_budget_check(&object->symbols->budget, fd) < 0 &&
	    (errno == EMFILE || errno == ENFILE))
		problem = FILE_NO_DESCRIPTOR;
	WATCH_OBJECT(object);
	AUTO(elf_file) struct elf_file *file = elf_file_from_fd(fd, path);

	if (file && is_mapped_file(object, file))
		return TAKE(file);
	if (fd >= 0)
		problem = file ? FILE_DIFFERENT : FILE_NOT_ELF;
	object->problem = MAX(object->problem, problem);
	return NULL;
}

static struct elf_file *find_by_build_id(struct object *object, const char *name_in_cache)
{
	struct symbols *symbols = object->symbols;
	const struct build_id *id = &object->key.build_id;

	if (!id->size || object->build_id_in_doubt)
		return NULL;
	return search_cache(symbols, id, name_in_cache)
		       ?: search_open_by_id(id, "%s/usr/lib/.build-id/%s", symbols->root,
					    build_id_to_path(id).text)
		       ?: debuginfod_fetch(symbols->debuginfod, DEBUGINFOD_PROGRAM, id);
}

static struct elf_file *find_mapped_file(struct object *object)
{
	const char *root = object->named_by_user ? "" : object->symbols->root;
	char path[PATH_MAX];
	struct elf_file *file = NULL;

	if (snprintf(path, sizeof(path), "%s%s%s", root,
		     *root && object->key.path[0] != '/' ? "/" : "",
		     object->key.path) < (int)sizeof(path))
		file = search_check_mapped(object, file_open_regular(AT_FDCWD, path), path);
	return file ?: find_by_build_id(object, "elf");
}

static struct elf_file *own_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const uint8_t *image = (const uint8_t *)getauxval(AT_SYSINFO_EHDR);

	if (!image)
		return NULL;
	const Elf64_Ehdr *wide = (const void *)image;
	const Elf32_Ehdr *narrow = (const void *)image;
	size_t size = image[EI_CLASS] == ELFCLASS64
			      ? (size_t)wide->e_shoff + wide->e_shnum * sizeof(Elf64_Shdr)
			      : narrow->e_shoff + narrow->e_shnum * sizeof(Elf32_Shdr);
	void *copy = malloc(size);

	return copy ? elf_file_from_memory(memcpy(copy, image, size), size, "[vdso]") : NULL;
}

static struct elf_file *find_vdso(struct object *object)
{
	const struct object_key *key = &object->key;
	AUTO(elf_file) struct elf_file *own = object->symbols->options.symfs ? NULL : own_vdso();
	bool is_64_bit = key->start;

	if (own && own->is_64_bit == is_64_bit &&
	    (key->build_id.size ? build_id_equal(&key->build_id, &own->build_id)
				: kernel_is_running(object->symbols)))
		return TAKE(own);
	AUTO(elf_file) struct elf_file *copy = find_by_build_id(object, "vdso");

	return copy && copy->is_64_bit == is_64_bit ? TAKE(copy) : NULL;
}

static struct elf_file *find_main_file(struct object *object)
{
	switch (object->kind) {
	case OBJECT_FILE:
		return find_mapped_file(object);
	case OBJECT_VDSO:
		return find_vdso(object);
	case OBJECT_KERNEL:
		return kernel_find_image(object);
	case OBJECT_MODULE:
		return object->is_own_symbol ? NULL : kernel_find_module(object);
	default:
		return NULL;
	}
}

static struct elf_file *load_once(struct object *object, struct lazy_file *lazy,
				  struct elf_file *(*find)(struct object *object))
{
	if (once_begin(&lazy->once)) {
		WATCH_OBJECT(object);
		lazy->file = search_keep(object->symbols, find(object));
		once_end(&lazy->once);
	}
	return lazy->file;
}

struct elf_file *object_elf(struct object *object)
{
	return load_once(object, &object->main, find_main_file);
}

static bool has_checksum(struct elf_file *file, uint32_t expected)
{
	uint8_t block[16 * KIB];
	uLong checksum = 0;

	for (uint64_t at = 0; at < file->size; at += sizeof(block)) {
		size_t size = (size_t)MIN(sizeof(block), file->size - at);

		if (!elf_file_read(file, at, block, size))
			return false;
		checksum = crc32(checksum, block, (uInt)size);
	}
	return checksum == expected;
}

struct debug_link {
	char bytes[NAME_MAX + 9];
	const char *name; /* NULL if there is no link */
	uint32_t checksum;
};

static void read_debug_link(const struct elf_file *main, struct debug_link *link)
{
	const struct elf_section *section = elf_file_section(main, ".gnu_debuglink");

	link->name = NULL;
	if (!section || section->size > sizeof(link->bytes) ||
	    !storage_read(&main->storage, section->offset, link->bytes, (size_t)section->size))
		return;
	struct cursor cursor = cursor_over(link->bytes, (size_t)section->size, main->swap);
	const char *name = cursor_string(&cursor);

	cursor_seek(&cursor, ALIGN_UP(cursor_offset(&cursor), 4));
	link->checksum = cursor_u32(&cursor);
	link->name = cursor.failed ? NULL : name;
}

/* Takes over `candidate`, which may be NULL. */
static struct elf_file *check_debug_file(const struct elf_file *main, const struct debug_link *link,
					 struct elf_file *candidate)
{
	AUTO(elf_file) struct elf_file *file = candidate;

	if (!file || same_file(&file->storage.status, &main->storage.status) ||
	    (!elf_symtab_section(file, SHT_SYMTAB) && !elf_file_section(file, ".debug_info")))
		return NULL;
	if (main->build_id.size ? build_id_equal(&main->build_id, &file->build_id)
				: link->name && has_checksum(file, link->checksum))
		return TAKE(file);
	return NULL;
}

struct elf_file *search_debug_file(const struct elf_file *main, const char *root, const char *path)
{
	const char *base = text_base_name(path);
	int length = (int)(base - path);
	struct elf_file *file = NULL;
	struct debug_link link;

	read_debug_link(main, &link);
	if (main->build_id.size)
		file = check_debug_file(main, &link,
					search_open("%s/usr/lib/debug/.build-id/%s.debug", root,
						    build_id_to_path(&main->build_id).text));
	const struct {
		const char *above, *below, *name, *suffix;
	} places[] = {
		{ "", "", link.name, "" },
		{ "", ".debug/", link.name, "" },
		{ "/usr/lib/debug", "", link.name, "" },
		{ "/usr/lib/debug", "", base, ".debug" },
		{ "/usr/lib/debug", "", base, "" },
		{ "", ".debug/", base, "" },
	};

	for (size_t i = 0; !file && i < ARRAY_SIZE(places); i++)
		if (places[i].name)
			file = check_debug_file(main, &link,
						search_open("%s%s%.*s%s%s%s", root, places[i].above,
							    length, path, places[i].below,
							    places[i].name, places[i].suffix));
	return file;
}

static struct elf_file *find_debug_file(struct object *object)
{
	const struct elf_file *main = object_elf(object);
	const char *root = object->named_by_user ? "" : object->symbols->root;

	return search_debug_file(main, root, object->key.path)
		       ?: search_cache(object->symbols, &main->build_id, "debug");
}

struct elf_file *object_debug_elf(struct object *object)
{
	/* The main file comes first, as in object_capture(), or each could wait for the other. */
	return object_elf(object) ? load_once(object, &object->debug, find_debug_file) : NULL;
}

static struct elf_file *fetch_debug_file(struct object *object)
{
	const struct elf_file *main = object_elf(object);

	return main ? debuginfod_fetch(object->symbols->debuginfod, DEBUGINFOD_DEBUG_FILE,
				       &main->build_id)
		    : NULL;
}

struct elf_file *object_fetched_elf(struct object *object)
{
	return load_once(object, &object->fetched, fetch_debug_file);
}

static struct elf_file *expand_embedded_file(struct object *object)
{
	struct elf_file *main = object_elf(object);

	if (!main)
		return NULL;
	struct elf_bytes packed = elf_file_contents(main, elf_file_section(main, ".gnu_debugdata"));
	size_t size;
	uint8_t *bytes = expand_file(packed.bytes, packed.size, &size);

	return bytes ? elf_file_from_memory(bytes, size, main->path) : NULL;
}

struct elf_file *object_embedded_elf(struct object *object)
{
	return load_once(object, &object->embedded, expand_embedded_file);
}

void *object_cfi_slot(struct object *object, void *(*load)(struct object *object),
		      void (*destroy)(void *tables))
{
	if (once_begin(&object->cfi_once)) {
		WATCH_OBJECT(object);
		object->cfi = load(object);
		object->destroy_cfi = destroy;
		once_end(&object->cfi_once);
	}
	return object->cfi;
}
