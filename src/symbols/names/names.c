/* The function at a location. */
#include "symbols/names/names.h"

#include "symbols/cfi/cfi.h"
#include "symbols/dwarf/dwarf.h"
#include "symbols/elf/plt.h"
#include "symbols/elf/symtab.h"
#include "symbols/find/search.h"
#include "symbols/go/go.h"
#include "symbols/jit/image.h"
#include "symbols/kernel/kernel.h"
#include "symbols/names/ada.h"
#include "symbols/stored/stored.h"

struct elf_file *object_symtab_elf(struct object *object)
{
	static struct elf_file *(*const sources[])(struct object *) = {
		object_debug_elf,
		object_elf,
		object_fetched_elf,
		object_embedded_elf,
	};

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		struct elf_file *file = sources[i](object);

		if (elf_symtab_section(file, SHT_SYMTAB))
			return file;
	}
	return NULL;
}

static void load_file_names(struct object *object)
{
	struct elf_file *main = object_elf(object);

	if (!main)
		return;
	const struct elf_file *mapped = object->key.in_kernel ? NULL : main;
	struct elf_symtab full = elf_symtab_open(object_symtab_elf(object), SHT_SYMTAB);
	struct elf_symtab exported = elf_symtab_open(main, SHT_DYNSYM);
	struct symbol_table *table = &object->own_names;

	object->has_full_names = full.count;
	if (!elf_symtab_fill(&full, mapped, table) || !elf_symtab_fill(&exported, mapped, table) ||
	    !ada_add_aliases(full.count ? &full : &exported, &object->symbols->texts, table) ||
	    !symbol_table_finish(table, mapped ? &object->symbols->texts : NULL))
		symbol_table_deinit(table);
}

static void load_names(struct object *object)
{
	object->names = &object->own_names;
	if (!object->key.in_kernel) {
		load_file_names(object);
	} else if (!kernel_load_names(object)) {
		load_file_names(object);
		object->bias = object->kind == OBJECT_KERNEL ? kernel_image_bias(object)
							     : object->key.start;
	}
}

const struct symbol_table *object_names(struct object *object)
{
	if (once_begin(&object->names_once)) {
		load_names(object);
		once_end(&object->names_once);
	}
	return object->names;
}

static bool find_stub(struct object *object, uint64_t offset, struct symbol *symbol)
{
	if (once_begin(&object->stubs_once)) {
		if (!elf_plt_fill(object_elf(object), object->names, &object->symbols->texts,
				  &object->stubs) ||
		    !symbol_table_finish(&object->stubs, NULL))
			symbol_table_deinit(&object->stubs);
		once_end(&object->stubs_once);
	}
	return symbol_table_find(&object->stubs, offset, symbol);
}

static bool object_find_symbol(struct object *object, uint64_t offset, struct symbol *symbol)
{
	const struct symbol_table *names = object_names(object);
	bool found = symbol_table_find(names, offset - object->bias, symbol);

	if (found)
		symbol->start += object->bias;
	if (object->kind != OBJECT_FILE || !object->main.file)
		return found;
	const struct elf_section *stubs = elf_plt_section(object->main.file, offset);

	/* _init has no size, and so seems to reach over the stubs that follow it. */
	if (stubs && (!found || symbol->start < stubs->offset))
		return find_stub(object, offset, symbol) || found;
	return found;
}

static struct jit_image *jit_image_of(struct object *object)
{
	if (object->stored)
		stored_object_restore_jit(object->stored, object->jit);
	return object->jit;
}

uint32_t object_generation(struct object *object, uint64_t address, uint64_t time)
{
	WATCH_OBJECT(object);
	if (!object || object->kind != OBJECT_JIT)
		return 0;
	return jit_image_generation(jit_image_of(object), address, time);
}

static bool jit_symbol(struct location location, struct symbol *symbol)
{
	return jit_image_symbol(jit_image_of(location.object), location.offset, location.generation,
				symbol);
}

static void jit_prepare(struct object *object, UNUSED unsigned tables)
{
	jit_image_generation(jit_image_of(object), 0, 0);
}

const struct object_ops jit_object_ops = {
	.symbol = jit_symbol,
	.prepare = jit_prepare,
	.doubt = jit_doubt,
};

/* A stripped Go program may still export a few symbols, of which some have no size. */
static bool find_in_file(struct location location, struct symbol *symbol)
{
	object_names(location.object);
	return (!location.object->has_full_names && go_symbol(location, symbol)) ||
	       object_find_symbol(location.object, location.offset, symbol) ||
	       go_symbol(location, symbol);
}

static bool native_symbol(struct location location, struct symbol *symbol)
{
	struct object *object = location.object;

	/* Where the recorder found no name, debug files may have been installed since. */
	if (object->stored && stored_object_function(object->stored, location.offset, symbol) &&
	    symbol->name)
		return true;
	return simpleperf_table_find(&object->from_simpleperf, location.offset, symbol) ||
	       find_in_file(location, symbol);
}

static void native_prepare(struct object *object, unsigned tables)
{
	if (object->stored) {
		stored_object_prepare(object->stored);
		return;
	}
	if (tables & OBJECT_NAMES)
		object_names(object);
	if ((tables & OBJECT_LINES) && object_dwarf(object))
		dwarf_prepare(object->dwarf);
}

const struct object_ops native_object_ops = {
	.symbol = native_symbol,
	.source = native_source,
	.prepare = native_prepare,
	.doubt = native_doubt,
	.mangles_names = true,
};

bool location_symbol(struct location location, struct symbol *symbol)
{
	WATCH_OBJECT(location.object);
	return location.object && location.object->ops->symbol &&
	       location.object->ops->symbol(location, symbol);
}

static bool code_section_begins_in(const struct elf_file *file, const struct symbol *symbol)
{
	for (size_t i = 0; file && i < file->section_count; i++)
		if (file->sections[i].flags & SHF_EXECINSTR &&
		    file->sections[i].offset - symbol->start - 1 < symbol->size - 1)
			return true;
	return false;
}

static bool is_go_function(struct location location, const struct symbol *symbol)
{
	struct symbol found;

	return go_symbol(location, &found) && found.start == symbol->start;
}

/* Each source of native_symbol() can speak only for the code that none before it names. */
bool symbol_owns_range(struct object *object, const struct symbol *symbol, uint64_t first,
		       uint64_t last)
{
	const struct simpleperf_table *simpleperf = &object->from_simpleperf;

	if (object->ops != &native_object_ops)
		return false;
	if (object->stored)
		return stored_object_owns_range(object->stored, symbol, first, last);
	if (simpleperf->symbols)
		return symbol_table_has_alone(simpleperf->symbols, symbol, simpleperf->bias);
	if (!object->has_full_names && object->go)
		return is_go_function((struct location){ object, first }, symbol) &&
		       is_go_function((struct location){ object, last }, symbol);
	return !(object->kind == OBJECT_FILE &&
		 code_section_begins_in(object->main.file, symbol)) &&
	       symbol_table_has_alone(object_names(object), symbol, object->bias);
}

bool location_function(struct location location, struct symbol *symbol)
{
	struct object *object = location.object;

	if (location_symbol(location, symbol))
		return true;
	if (!object || !object_kind_has_file_offsets(object->kind))
		return false;
	if (object->stored && stored_object_function(object->stored, location.offset, symbol))
		return true;
	*symbol = (struct symbol){ 0 };
	return cfi_function_bounds(object, location.offset, &symbol->start, &symbol->size);
}

/* Of two aliases, the public one has fewer underscores, or is what the other was derived from. */
static bool is_better_known(const char *name, size_t length, const char *other, size_t other_length)
{
	int order = COMPARE(strspn(name, "_"), strspn(other, "_"));

	if (ada_is_alias_of(name, length, other, other_length))
		return true;
	return order ? order < 0
		     : length < other_length && memmem(other, other_length, name, length);
}

const char *symbol_known_name(struct object *object, const struct symbol *symbol)
{
	if (!object_kind_has_file_offsets(object->kind) || symbol->name != symbol->linkage_name)
		return symbol->name;
	const char *best = symbol->name;
	size_t whole = strlen(best), length = symbol_unversioned_length(best, whole);

	for (const char *alias = symbol->aliases, *end; alias && *alias; alias = end + !!*end) {
		end = strchrnul(alias, '\n');
		size_t size = symbol_unversioned_length(alias, (size_t)(end - alias));

		if (size && is_better_known(alias, size, best, length)) {
			best = alias;
			length = size;
		}
	}
	if (best == symbol->name && length == whole)
		return best;
	struct texts *texts = &object->symbols->texts;

	return texts_demangle(texts, texts_keep_part(texts, best, length), NULL) ?: symbol->name;
}

void object_prepare(struct object *object, unsigned tables)
{
	WATCH_OBJECT(object);
	if (object->ops->prepare)
		object->ops->prepare(object, tables);
}
