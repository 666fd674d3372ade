#include "symbols/stored/simpleperf.h"

#include "base/containers/arena.h"
#include "base/formats/proto.h"

#define UNKNOWN_OFFSET UINT64_MAX

enum file_type {
	TYPE_KERNEL,
	TYPE_MODULE,
	TYPE_ELF,
	TYPE_DEX,
};

/* The fields of the message for a file, and of that for a symbol. */
enum {
	FILE_PATH = 1,
	FILE_TYPE = 2,
	FILE_FIRST_ADDRESS = 3,
	FILE_SYMBOL = 4,
	FILE_OF_ELF = 6,
	FILE_OF_MODULE = 7,
	SYMBOL_ADDRESS = 1,
	SYMBOL_SIZE = 2,
	SYMBOL_NAME = 3,
};

struct listed_file {
	const char *path;
	uint64_t type;
	uint64_t first_address; /* of its code */
	uint64_t first_offset; /* where that lies in the file, or in a module's memory */
	struct symbol_table symbols;
};

struct simpleperf_names {
	struct interner paths;
	VECTOR(struct listed_file) files; /* by the id of the path */
	struct arena arena;
};

/* Only sampled symbols are listed, so one without a size must not reach to the next. */
static bool add_symbol(struct simpleperf_names *names, struct listed_file *file, uint64_t address,
		       uint64_t size, struct cursor name)
{
	struct table_entry entry = { .start = address, .size = (uint32_t)MIN(size, UINT32_MAX) };

	if (!size || !cursor_left(&name))
		return true;
	entry.name = arena_substring(&names->arena, (const char *)name.at, cursor_left(&name));
	return entry.name && vector_push(&file->symbols.entries, entry);
}

/* The readers give false when short of memory, and leave their cursor failed at damage. */
static bool read_plain_file(struct simpleperf_names *names, struct cursor *cursor,
			    struct listed_file *file)
{
	file->path = arena_string(&names->arena, cursor_string(cursor) ?: "");
	file->type = cursor_u32(cursor);
	file->first_address = cursor_u64(cursor);
	for (uint32_t count = cursor_u32(cursor); count && !cursor->failed; count--) {
		uint64_t address = cursor_u64(cursor);
		uint32_t size = cursor_u32(cursor);
		const char *name = cursor_string(cursor) ?: "";

		if (!add_symbol(names, file, address, size, cursor_over(name, strlen(name), false)))
			return false;
	}
	if (file->type != TYPE_DEX && cursor_left(cursor) >= sizeof(uint64_t))
		file->first_offset = cursor_u64(cursor);
	return file->path;
}

/* Gives an empty field if the message lacks it. */
static struct proto_field field_of(struct cursor message, uint32_t number)
{
	struct proto_field field;

	while (proto_next(&message, &field))
		if (field.number == number)
			return field;
	return (struct proto_field){ .bytes = cursor_over(NULL, 0, false) };
}

static bool read_proto_file(struct simpleperf_names *names, struct cursor *cursor,
			    struct listed_file *file)
{
	struct cursor path = field_of(*cursor, FILE_PATH).bytes;

	file->path = arena_substring(&names->arena, (const char *)path.at, cursor_left(&path));
	for (struct proto_field field; proto_next(cursor, &field);) {
		if (field.number == FILE_TYPE)
			file->type = field.value;
		else if (field.number == FILE_FIRST_ADDRESS)
			file->first_address = field.value;
		else if (field.number == FILE_OF_ELF || field.number == FILE_OF_MODULE)
			file->first_offset = field_of(field.bytes, 1).value;
		else if (field.number == FILE_SYMBOL &&
			 !add_symbol(names, file, field_of(field.bytes, SYMBOL_ADDRESS).value,
				     field_of(field.bytes, SYMBOL_SIZE).value,
				     field_of(field.bytes, SYMBOL_NAME).bytes))
			return false;
	}
	return file->path;
}

/* Takes over the file's symbols, unless its path is known already. */
static bool keep_file(struct simpleperf_names *names, struct listed_file *file, struct texts *texts)
{
	uint32_t id;

	if (!symbol_table_finish(&file->symbols, file->type > TYPE_MODULE ? texts : NULL) ||
	    !vector_reserve(&names->files, 1) ||
	    !interner_add(&names->paths, file->path, strlen(file->path), &id))
		return false;
	if (id == names->files.count) {
		names->files.items[names->files.count++] = *file;
		file->symbols = (struct symbol_table){ 0 };
	}
	return true;
}

struct simpleperf_names *simpleperf_names_create(const struct simpleperf_section *section,
						 struct texts *texts, bool *damaged)
{
	struct simpleperf_names *names = calloc(1, sizeof(*names));
	struct cursor files = cursor_over(section->bytes, section->size, HOST_IS_BIG_ENDIAN);

	*damaged = false;
	while (names && cursor_left(&files) && !*damaged) {
		struct cursor entry = cursor_slice(&files, cursor_u32(&files));
		struct listed_file file = { .first_offset = UNKNOWN_OFFSET };
		bool has_memory = section->is_protobuf ? read_proto_file(names, &entry, &file)
						       : read_plain_file(names, &entry, &file);

		*damaged = entry.failed;
		if (!has_memory || (!*damaged && !keep_file(names, &file, texts)))
			simpleperf_names_destroy(TAKE(names));
		symbol_table_deinit(&file.symbols);
	}
	return names;
}

void simpleperf_names_destroy(struct simpleperf_names *names)
{
	if (!names)
		return;
	vector_for_each(file, &names->files)
		symbol_table_deinit(&file->symbols);
	vector_deinit(&names->files);
	interner_deinit(&names->paths);
	arena_deinit(&names->arena);
	free(names);
}

static const struct listed_file *find_file(const struct simpleperf_names *names, const char *path)
{
	uint32_t id;

	return interner_find(&names->paths, path, strlen(path), &id) ? &names->files.items[id]
								     : NULL;
}

static struct simpleperf_table table_in_kernel(const struct simpleperf_names *names,
					       const struct listed_file *file,
					       const struct object_key *key)
{
	if (file && file->type == TYPE_MODULE && file->symbols.entries.count &&
	    file->first_offset != UNKNOWN_OFFSET)
		return (struct simpleperf_table){ &file->symbols, key->start + file->first_offset -
									  file->first_address };
	/* A module whose file was not at hand is listed with the kernel. */
	file = find_file(names, "[kernel.kallsyms]");
	return (struct simpleperf_table){ file ? &file->symbols : NULL };
}

struct simpleperf_table simpleperf_names_find(const struct simpleperf_names *names,
					      enum object_kind kind, const struct object_key *key)
{
	const struct listed_file *file = find_file(names, key->path);

	if (key->in_kernel)
		return table_in_kernel(names, file, key);
	if (!file || !object_kind_has_file_offsets(kind))
		return (struct simpleperf_table){ 0 };
	uint64_t mapped_from = kind == OBJECT_VDSO ? 0 : key->offset;

	if (key->has_absolute_symbols)
		return (struct simpleperf_table){ &file->symbols, mapped_from - key->start };
	if (file->type != TYPE_ELF)
		return (struct simpleperf_table){ file->type == TYPE_DEX ? &file->symbols : NULL };
	/* Old versions take it that the code starts where its mapping does. */
	uint64_t first = file->first_offset != UNKNOWN_OFFSET ? file->first_offset : mapped_from;

	return (struct simpleperf_table){ &file->symbols, first - file->first_address };
}

bool simpleperf_table_find(const struct simpleperf_table *table, uint64_t offset,
			   struct symbol *symbol)
{
	if (!table->symbols || !symbol_table_find(table->symbols, offset - table->bias, symbol))
		return false;
	symbol->start += table->bias;
	return true;
}
