#include "symbols/kernel/kernel.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/text.h"
#include "symbols/elf/expand.h"
#include "symbols/elf/symtab.h"
#include "symbols/find/search.h"
#include "symbols/kernel/kallsyms.h"

#define MODULE_FILE_MAX (256 * MIB)
#define PAGE 4096

/* In the order of trying: perf's copy takes a tenth of the time of the kernel's own list. */
enum list_source {
	LIST_GIVEN,
	LIST_CACHED,
	LIST_RUNNING,
	LIST_SOURCES,
};

struct kernel_sources {
	_Atomic(struct object *) recorded;
	struct {
		struct once once;
		struct kallsyms list;
	} lists[LIST_SOURCES];
};

struct kernel_sources *kernel_sources_create(void)
{
	return calloc(1, sizeof(struct kernel_sources));
}

void kernel_sources_destroy(struct kernel_sources *sources)
{
	for (size_t i = 0; sources && i < LIST_SOURCES; i++)
		kallsyms_deinit(&sources->lists[i].list);
	free(sources);
}

void kernel_sources_note(struct kernel_sources *sources, struct object *kernel)
{
	if (!sources->recorded)
		sources->recorded = kernel;
}

static struct build_id recorded_build_id(const struct symbols *symbols)
{
	const struct object *kernel = symbols->kernel->recorded;

	return kernel ? kernel->key.build_id : (struct build_id){ 0 };
}

struct build_id kernel_notes_build_id(const char *path)
{
	CLEANUP(output_deinit) struct output notes = OUTPUT_TO_MEMORY;
	size_t offset;

	error_destroy(file_read_path(AT_FDCWD, path, MIB, &notes));
	return elf_notes_build_id(notes.bytes, notes.size, false, &offset);
}

bool kernel_is_running(struct symbols *symbols)
{
	struct build_id recorded = recorded_build_id(symbols);
	const struct symbols_options *options = &symbols->options;
	struct utsname host;

	if (recorded.size) {
		struct build_id running = kernel_notes_build_id("/sys/kernel/notes");

		if (running.size)
			return build_id_equal(&recorded, &running);
	}
	if (options->architecture != ARCHITECTURE_UNKNOWN &&
	    options->architecture != architecture_of_host())
		return false;
	return !options->kernel_release ||
	       (!uname(&host) && !strcmp(host.release, options->kernel_release));
}

static void read_list(struct symbols *symbols, enum list_source source, struct kallsyms *list)
{
	struct build_id id = recorded_build_id(symbols);
	char path[PATH_MAX];

	if (symbols->options.kallsyms) {
		if (source == LIST_GIVEN)
			kallsyms_read(list, open(symbols->options.kallsyms, O_RDONLY | O_CLOEXEC));
	} else if (source == LIST_CACHED) {
		if (id.size && symbols->build_id_cache &&
		    snprintf(path, sizeof(path), "%s/[kernel.kallsyms]/%s/kallsyms",
			     symbols->build_id_cache,
			     build_id_to_text(&id).text) < (int)sizeof(path))
			kallsyms_read(list, file_open_regular(AT_FDCWD, path));
	} else if (source == LIST_RUNNING) {
		if (!symbols->options.symfs && kernel_is_running(symbols))
			kallsyms_read(list, file_open_regular(AT_FDCWD, "/proc/kallsyms"));
	}
}

static const struct kallsyms *list_from(struct symbols *symbols, enum list_source source)
{
	struct once *once = &symbols->kernel->lists[source].once;
	struct kallsyms *list = &symbols->kernel->lists[source].list;

	if (once_begin(once)) {
		read_list(symbols, source, list);
		once_end(once);
	}
	return list;
}

bool kernel_addresses_are_hidden(struct symbols *symbols)
{
	return list_from(symbols, LIST_RUNNING)->hidden;
}

/* The kernel's mapping is named after a symbol, and has that symbol's address as its offset. Every
 * boot moves the kernel, and this tells by how much. NULL if the recording does not say. */
static const char *anchor_of(const struct object_key *key)
{
	const char *bracket = strchr(key->path, ']');

	return bracket && bracket[1] && key->offset ? bracket + 1 : NULL;
}

static bool place_kernel(struct object *object, enum list_source source,
			 const struct kallsyms *list)
{
	const struct object_key *key = &object->key;
	const char *anchor = anchor_of(key);
	uint64_t address;

	if (text_starts_with(key->path, "__entry_")) {
		/* Linux 4.15 to 4.19 ran a copy of the code at the offset. */
		object->bias = key->start - key->offset;
		return source != LIST_CACHED;
	}
	if (!anchor)
		return source != LIST_CACHED;
	if (!kallsyms_address(list, anchor, &address))
		return source == LIST_GIVEN;
	/* With no build id to go by, only the same address shows that it is the same kernel. */
	if (address != key->offset && source == LIST_RUNNING && !key->build_id.size)
		return false;
	object->bias = key->offset - address;
	return true;
}

static bool loaded_module_differs(const struct object *object)
{
	char path[PATH_MAX];

	if (!object->key.build_id.size || object->name[0] != '[')
		return false;
	snprintf(path, sizeof(path), "/sys/module/%.*s/notes/.note.gnu.build-id",
		 (int)strcspn(object->name + 1, "]"), object->name + 1);
	struct build_id loaded = kernel_notes_build_id(path);

	return loaded.size && !build_id_equal(&loaded, &object->key.build_id);
}

/* A list from another boot has the module elsewhere, and is of no use. */
static bool place_module(struct object *object, enum list_source source,
			 const struct kallsyms *list)
{
	uint64_t lowest;

	if (kallsyms_fill_module(list, object->name, &object->own_names, &lowest) &&
	    (source == LIST_GIVEN ||
	     (lowest - object->key.start < PAGE && !loaded_module_differs(object))) &&
	    symbol_table_finish(&object->own_names, NULL))
		return true;
	symbol_table_deinit(&object->own_names);
	return false;
}

static bool name_after_itself(struct object *object)
{
	struct table_entry entry = {
		.start = object->key.start,
		.name = object->key.path,
		.size = (uint32_t)MIN(object->key.length, UINT32_MAX),
	};

	return vector_push(&object->own_names.entries, entry) &&
	       symbol_table_finish(&object->own_names, NULL);
}

bool kernel_load_names(struct object *object)
{
	if (object->is_own_symbol)
		return name_after_itself(object);
	if (text_starts_with(object->key.path, "[guest."))
		return false;
	for (enum list_source source = 0; source < LIST_SOURCES; source++) {
		const struct kallsyms *list = list_from(object->symbols, source);

		if (object->kind == OBJECT_MODULE) {
			if (place_module(object, source, list))
				return true;
		} else if (list->kernel.entries.count && place_kernel(object, source, list)) {
			object->names = &list->kernel;
			return true;
		}
	}
	return false;
}

struct elf_file *kernel_find_image(struct object *object)
{
	static const struct {
		const char *before, *after;
	} places[] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/usr/lib/debug/boot/vmlinux-", ".debug" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	const struct symbols *symbols = object->symbols;
	const char *release = symbols->options.kernel_release;
	const struct build_id *id = &object->key.build_id;

	if (!anchor_of(&object->key))
		return NULL;
	struct elf_file *file = search_open_by_id(id, "%s/usr/lib/debug/.build-id/%s.debug",
						  symbols->root, build_id_to_path(id).text);

	for (size_t i = 0; !file && release && i < ARRAY_SIZE(places); i++)
		file = search_open_by_id(id, "%s%s%s%s", symbols->root, places[i].before, release,
					 places[i].after);
	return file ?: search_open_by_id(id, "%s/boot/vmlinux", symbols->root)
		       ?: search_cache(symbols, id, "elf");
}

static uint64_t find_image_bias(struct object *object)
{
	struct elf_symtab symtab = elf_symtab_open(object_elf(object), SHT_SYMTAB);
	const char *anchor = anchor_of(&object->key);

	for (size_t i = 0; anchor && i < symtab.count; i++) {
		struct elf_symbol symbol = elf_symtab_symbol(&symtab, i);

		if (!strcmp(symbol.name, anchor))
			return object->key.offset - symbol.value;
	}
	/* A stripped image starts with its text, where the anchor is. */
	const struct elf_section *text =
		symtab.file ? elf_file_section(symtab.file, ".text") : NULL;

	return text ? object->key.offset - text->address : 0;
}

uint64_t kernel_image_bias(struct object *object)
{
	if (once_begin(&object->kernel_bias_once)) {
		object->kernel_bias = find_image_bias(object);
		once_end(&object->kernel_bias_once);
	}
	return object->kernel_bias;
}

static struct elf_file *open_packed_module(const char *path)
{
	CLEANUP(output_deinit) struct output packed = OUTPUT_TO_MEMORY;
	size_t size;

	error_destroy(file_read_path(AT_FDCWD, path, MODULE_FILE_MAX, &packed));
	uint8_t *bytes = expand_file(packed.bytes, packed.size, &size);

	return bytes ? elf_file_from_memory(bytes, size, path) : NULL;
}

struct elf_file *kernel_find_module(struct object *object)
{
	const struct symbols *symbols = object->symbols;
	const struct object_key *key = &object->key;
	AUTO(elf_file) struct elf_file *file = NULL;
	char path[PATH_MAX];

	/* The path holds the kernel's release, but a module may be built again for the same. */
	if (key->path[0] == '/' && (key->build_id.size || symbols->options.symfs) &&
	    snprintf(path, sizeof(path), "%s%s", symbols->root, key->path) < (int)sizeof(path))
		file = text_ends_with(path, ".ko") ? search_open("%s", path)
						   : open_packed_module(path);
	if (file && (!key->build_id.size || build_id_equal(&file->build_id, &key->build_id)))
		return TAKE(file);
	return search_cache(symbols, &key->build_id, "elf");
}
