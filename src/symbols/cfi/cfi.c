#include "symbols/cfi/cfi.h"

#include "base/workers.h"
#include "symbols/cfi/plt.h"
#include "symbols/cfi/table.h"
#include "symbols/go/go.h"
#include "symbols/object.h"

enum {
	/* The dynamic loader's entry, which has no tables, calls the constructors within this. */
	ENTRY_CODE_SIZE = 96
};

struct unwind_tables {
	struct elf_file *file;
	struct cfi_table eh_frame;
	struct cfi_table debug_frame;
	uint8_t *loaded_by_segment;

	/* Finding a separate debug file costs much, so it waits for the first miss. */
	pthread_mutex_t lock;
	bool tried_separate;
	struct cfi_table separate;
};

static struct cfi_section describe(const struct elf_file *file, const void *bytes, size_t size,
				   uint64_t address)
{
	return (struct cfi_section){ .bytes = bytes,
				     .size = size,
				     .address = address,
				     .is_64_bit = file->is_64_bit,
				     .swap = file->swap };
}

static bool load_section(struct cfi_table *table, struct elf_file *file, bool is_debug_frame)
{
	const struct elf_section *found =
		elf_file_section(file, is_debug_frame ? ".debug_frame" : ".eh_frame");

	if (!found)
		return false;
	struct elf_bytes contents = elf_file_contents(file, found);
	struct cfi_section section = describe(file, contents.bytes, contents.size, found->address);

	section.is_debug_frame = is_debug_frame;
	return cfi_table_init(table, &section);
}

/* The bytes of the file from `offset` to the end of their loadable segment. */
static uint64_t rest_of_segment(const struct elf_file *file, uint64_t offset)
{
	for (size_t i = 0; i < file->segment_count && offset < file->size; i++) {
		const struct elf_segment *segment = &file->segments[i];

		if (segment->type == PT_LOAD && offset - segment->offset < segment->file_size)
			return MIN(segment->file_size - (offset - segment->offset),
				   file->size - offset);
	}
	return 0;
}

/* In a file without section headers, only the index that the run time uses tells of .eh_frame. */
static bool load_by_segment(struct unwind_tables *tables)
{
	struct elf_file *file = tables->file;
	const struct elf_segment *index = elf_file_segment(file, PT_GNU_EH_FRAME);
	uint8_t head[12];
	uint64_t address, offset;

	if (!index || !elf_file_read(file, index->offset, head, sizeof(head)))
		return false;
	struct cfi_section section = describe(file, head, sizeof(head), index->address);

	if (!cfi_locate_frames(&section, &address) ||
	    !elf_file_address_to_offset(file, address, &offset))
		return false;
	uint64_t size = rest_of_segment(file, offset);

	if (!size || size > 256 * MIB)
		return false;
	tables->loaded_by_segment = malloc((size_t)size);
	section = describe(file, tables->loaded_by_segment, (size_t)size, address);
	return section.bytes &&
	       elf_file_read(file, offset, tables->loaded_by_segment, section.size) &&
	       cfi_table_init(&tables->eh_frame, &section);
}

static void *load_tables(struct object *object)
{
	struct elf_file *file = object_elf(object);
	struct unwind_tables *tables = file ? malloc(sizeof(*tables)) : NULL;

	if (!tables)
		return NULL;
	*tables = (struct unwind_tables){ .file = file, .lock = PTHREAD_MUTEX_INITIALIZER };
	if (!load_section(&tables->eh_frame, file, false))
		load_by_segment(tables);
	load_section(&tables->debug_frame, file, true);
	return tables;
}

static void destroy_tables(void *pointer)
{
	struct unwind_tables *tables = pointer;

	cfi_table_deinit(&tables->eh_frame);
	cfi_table_deinit(&tables->debug_frame);
	cfi_table_deinit(&tables->separate);
	free(tables->loaded_by_segment);
	free(tables);
}

/* The tables, and the address that they know `offset` by. */
static struct unwind_tables *tables_at(struct object *object, uint64_t offset, uint64_t *address)
{
	struct unwind_tables *tables = object_cfi_slot(object, load_tables, destroy_tables);

	return tables && elf_file_offset_to_address(tables->file, offset, address) ? tables : NULL;
}

static const struct cfi_table *separate_table(struct object *object, struct unwind_tables *tables)
{
	LOCKED(&tables->lock);

	if (!tables->tried_separate && !tables->debug_frame.functions.count) {
		WATCH_OBJECT(object);
		struct elf_file *file = object_debug_elf(object);

		if (file)
			load_section(&tables->separate, file, true);
	}
	tables->tried_separate = true;
	return &tables->separate;
}

bool cfi_find_rule(struct object *object, uint64_t offset, struct frame_rule *rule)
{
	if (go_has_code_at((struct location){ object, offset }))
		return go_find_rule((struct location){ object, offset }, rule);
	uint64_t address;
	struct unwind_tables *tables = tables_at(object, offset, &address);

	/* A PLT goes by its code, which tells the same for every linker. */
	return tables && (plt_find_rule(tables->file, offset, rule) ||
			  cfi_table_rule(&tables->eh_frame, address, rule) ||
			  cfi_table_rule(&tables->debug_frame, address, rule) ||
			  cfi_table_rule(separate_table(object, tables), address, rule));
}

bool cfi_function_bounds(struct object *object, uint64_t offset, uint64_t *start, uint64_t *size)
{
	uint64_t address;
	const struct unwind_tables *tables = tables_at(object, offset, &address);

	if (!tables)
		return false;
	const struct cfi_function *function =
		cfi_table_function(&tables->eh_frame, address)
			?: cfi_table_function(&tables->debug_frame, address);

	if (!function || address - function->start > offset)
		return false;
	*start = offset - (address - function->start);
	*size = function->size;
	return true;
}

bool cfi_is_near_entry(struct object *object, uint64_t offset)
{
	uint64_t address;
	const struct unwind_tables *tables = tables_at(object, offset, &address);

	return tables && tables->file->entry && address - tables->file->entry < ENTRY_CODE_SIZE;
}
