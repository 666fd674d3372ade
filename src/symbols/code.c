#include "symbols/code.h"

#include <inttypes.h>

#include "symbols/elf/exports.h"
#include "symbols/elf/symtab.h"
#include "symbols/kernel/kernel.h"
#include "symbols/object.h"

enum architecture object_architecture(struct object *object)
{
	const struct elf_file *file = object_elf(object);

	return file ? file->architecture : object->symbols->options.architecture;
}

bool object_offset_to_address(struct object *object, uint64_t offset, uint64_t *address)
{
	const struct elf_file *file = object_elf(object);

	if (!file || object->kind == OBJECT_MODULE)
		return false;
	if (object->kind != OBJECT_KERNEL)
		return elf_file_offset_to_address(file, offset, address);
	*address = offset - kernel_image_bias(object);
	return true;
}

static bool find_in_file(struct object *object, const struct elf_file *file, uint64_t *offset)
{
	if (object->kind == OBJECT_KERNEL)
		return elf_file_address_to_offset(file, *offset - kernel_image_bias(object),
						  offset);
	if (object->kind != OBJECT_MODULE)
		return true;
	const struct elf_section *text = elf_file_section(file, ".text");

	if (!text || *offset - object->key.start >= text->size)
		return false;
	*offset += text->offset - object->key.start;
	return true;
}

struct error *object_read_code(struct object *object, uint64_t offset, void *bytes, size_t size)
{
	struct elf_file *file = object_elf(object);
	uint64_t in_file = offset;

	if (!file) {
		struct object_doubt doubt = object_file_doubt(object);

		return error_with_remedy(error_new(ERROR_NOT_FOUND, "%s", doubt.cause),
					 "To see its code, %s.", doubt.remedy);
	}
	if (find_in_file(object, file, &in_file) && elf_file_read(file, in_file, bytes, size))
		return NULL;
	return error_new(ERROR_FORMAT, "%s has no code at 0x%" PRIx64, file->path, offset);
}

uint64_t object_link_address(struct object *object, uint64_t offset)
{
	uint64_t address;

	return object_kind_has_file_offsets(object->kind) &&
			       object_offset_to_address(object, offset, &address)
		       ? address
		       : offset;
}

uint64_t object_link_offset(struct object *object, uint64_t address)
{
	const struct elf_file *file =
		object_kind_has_file_offsets(object->kind) ? object_elf(object) : NULL;
	uint64_t offset;

	return file && elf_file_address_to_offset(file, address, &offset) ? offset : address;
}

const char *object_file_path(struct object *object)
{
	const struct elf_file *file = object_elf(object);

	return file ? file->path : NULL;
}

int64_t object_file_time(struct object *object)
{
	const struct elf_file *file = object_elf(object);

	return file ? file->modified : 0;
}

bool object_has_section(struct object *object, const char *name)
{
	const struct elf_file *file = object_elf(object);

	return file && elf_file_section(file, name);
}

static struct error *visit_symtab(struct elf_symtab symtab, const struct elf_file *mapped,
				  function_visitor *visit, void *context)
{
	for (size_t i = 0; i < symtab.count; i++) {
		struct elf_symbol symbol = elf_symtab_symbol(&symtab, i);
		struct object_function function = {
			.linkage_name = symbol.name,
			.size = symbol.size,
			.indirect = symbol.type == STT_GNU_IFUNC,
		};

		if ((symbol.type == STT_FUNC || function.indirect) &&
		    elf_symbol_place(&symtab, &symbol, mapped, &function.start))
			TRY(visit(context, &function));
	}
	return NULL;
}

struct error *object_for_each_function(struct object *object, function_visitor *visit,
				       void *context)
{
	WATCH_OBJECT(object);
	struct elf_file *main =
		object_kind_has_file_offsets(object->kind) ? object_elf(object) : NULL;

	if (!main)
		return NULL;
	TRY(visit_symtab(elf_symtab_open(object_symtab_elf(object), SHT_SYMTAB), main, visit,
			 context));
	return visit_symtab(elf_symtab_open(main, SHT_DYNSYM), main, visit, context);
}

bool object_imports(struct object *object, const char *name)
{
	WATCH_OBJECT(object);
	struct elf_symtab symtab = elf_symtab_open(object_elf(object), SHT_DYNSYM);

	for (size_t i = 0; i < symtab.count; i++) {
		struct elf_symbol symbol = elf_symtab_symbol(&symtab, i);

		if (symbol.section == SHN_UNDEF && !strcmp(symbol.name, name))
			return true;
	}
	return false;
}

bool object_exports(struct object *object, const char *name)
{
	WATCH_OBJECT(object);
	uint64_t address;

	return elf_find_export(object_elf(object), name, &address);
}

bool object_find_variable(struct object *object, const char *name, uint64_t *address)
{
	WATCH_OBJECT(object);
	if (elf_find_export(object_elf(object), name, address))
		return true;
	struct elf_symtab symtab = elf_symtab_open(object_elf(object), SHT_SYMTAB);

	return elf_symtab_find(&symtab, name, address);
}

bool object_load_bias(struct object *object, uint64_t start, uint64_t offset, uint64_t *bias)
{
	const struct elf_file *file = object_elf(object);

	/* A mapping starts at a page, which may lie before its segment. */
	for (size_t i = 0; file && i < file->segment_count; i++) {
		const struct elf_segment *segment = &file->segments[i];

		if (segment->type == PT_LOAD && segment->flags & PF_X &&
		    offset < segment->offset + segment->file_size) {
			*bias = start - offset - (segment->address - segment->offset);
			return true;
		}
	}
	return false;
}

bool object_find_function(struct object *object, const char *name, struct symbol *symbol)
{
	WATCH_OBJECT(object);
	if (!symbol_table_find_name(object_names(object), name, symbol))
		return false;
	symbol->start += object->bias;
	return true;
}

const char *object_demangle(struct object *object, const char *linkage_name)
{
	WATCH_OBJECT(object);
	return texts_demangle(&object->symbols->texts, linkage_name, NULL);
}
