#include "symbols/dwarf/lines.h"

#include <dwarf.h>

#include "symbols/dwarf/unit.h"
#include "symbols/object.h"
#include "symbols/sorted.h"

struct line_program {
	struct cursor cursor;
	struct encoding encoding;
	uint8_t instruction_size;
	const uint8_t *operand_counts;
	unsigned first_special;
	struct {
		uint16_t address;
		int16_t line;
	} steps[256]; /* what each special opcode adds */
	struct line_row row;
	size_t first_row; /* of the sequence under way */
};

/* Before DWARF 5: lists that end with an empty name, and count from 1. */
static bool read_old_files(struct line_files *files, struct cursor *header, bool has_details)
{
	if (!vector_extend(&files->list, 1))
		return false;
	for (const char *name; (name = cursor_string(header)) && *name;) {
		struct line_file file = { .name = { .form = DW_FORM_string, .bytes = name } };

		if (has_details) {
			file.directory = read_uleb(header);
			read_uleb(header); /* time */
			read_uleb(header); /* size */
		}
		if (!vector_push(&files->list, file))
			return false;
	}
	return !header->failed;
}

static struct line_file read_file(struct cursor *header, struct cursor layout,
				  struct encoding encoding)
{
	struct line_file file = { 0 };

	while (cursor_left(&layout)) {
		uint64_t content = read_uleb(&layout);
		struct dwarf_value value =
			form_read(header, (uint32_t)read_uleb(&layout), encoding);

		if (content == DW_LNCT_path)
			file.name = value;
		else if (content == DW_LNCT_directory_index)
			file.directory = value.number;
		else if (content == DW_LNCT_MD5 && value.form == DW_FORM_data16)
			file.md5 = value.bytes;
	}
	return file;
}

static bool read_files(struct line_files *files, struct cursor *header, struct encoding encoding)
{
	unsigned columns = cursor_u8(header);
	struct cursor layout = *header;

	for (unsigned i = 0; i < 2 * columns; i++)
		read_uleb(header);
	layout.end = header->at;
	uint64_t count = read_uleb(header);

	if (count > cursor_left(header))
		return false;
	while (count-- && !header->failed)
		if (!vector_push(&files->list, read_file(header, layout, encoding)))
			return false;
	return !header->failed;
}

static bool read_opcodes(struct line_program *program, struct cursor *header)
{
	program->instruction_size = cursor_u8(header);
	if (program->encoding.version >= 4)
		cursor_u8(header); /* operations in an instruction */
	cursor_u8(header); /* whether rows start as statements */
	int line_base = (cursor_u8(header) ^ 0x80) - 0x80;
	unsigned line_range = cursor_u8(header);

	program->first_special = cursor_u8(header);
	if (!line_range || !program->first_special)
		return false;
	program->operand_counts = cursor_bytes(header, program->first_special - 1);
	for (unsigned opcode = program->first_special; opcode < 256; opcode++) {
		unsigned number = opcode - program->first_special;

		program->steps[opcode].address =
			(uint16_t)(number / line_range * program->instruction_size);
		program->steps[opcode].line = (int16_t)(line_base + (int)(number % line_range));
	}
	return !header->failed;
}

static bool read_header(struct lines *lines, struct line_program *program, uint64_t offset)
{
	const struct dwarf_file *file = lines->unit->file;
	struct encoding *encoding = &program->encoding;
	struct cursor start = dwarf_file_cursor(file, SECTION_LINE, offset, 12);
	uint64_t length = read_initial_length(&start, &encoding->offset_size);
	struct cursor *cursor = &program->cursor;

	*cursor = dwarf_file_cursor(file, SECTION_LINE, offset + cursor_offset(&start), length);
	encoding->version = cursor_u16(cursor);
	encoding->address_size = lines->unit->encoding.address_size;
	if (encoding->version >= 5)
		cursor_u16(cursor); /* the sizes of an address and a segment */
	struct cursor header =
		cursor_slice(cursor, read_sized_number(cursor, encoding->offset_size));

	if (encoding->version < 2 || encoding->version > 5 || !read_opcodes(program, &header))
		return false;
	if (encoding->version < 5)
		return read_old_files(&lines->directories, &header, false) &&
		       read_old_files(&lines->files, &header, true);
	return read_files(&lines->directories, &header, *encoding) &&
	       read_files(&lines->files, &header, *encoding);
}

/* Of the rows at one address the last counts, as for addr2line. */
static inline bool add_row(struct lines *lines, const struct line_program *program)
{
	const struct line_row *row = &program->row;

	if (lines->rows.count > program->first_row) {
		struct line_row *last = vector_last(&lines->rows);

		if (last->start == row->start)
			*last = *row;
		if (last->start >= row->start ||
		    (last->line == row->line && last->file == row->file))
			return true;
	}
	return vector_push(&lines->rows, *row);
}

static bool end_sequence(struct lines *lines, struct line_program *program)
{
	struct line_sequence sequence = {
		.end = program->row.start,
		.first_row = program->first_row,
		.row_count = lines->rows.count - program->first_row,
	};

	program->row = (struct line_row){ .file = 1, .line = 1 };
	if (sequence.row_count)
		sequence.start = lines->rows.items[sequence.first_row].start;
	if (!sequence.row_count ||
	    !dwarf_is_code(lines->unit->file->dwarf, sequence.start, sequence.end)) {
		lines->rows.count = sequence.first_row;
		return true;
	}
	program->first_row = lines->rows.count;
	return vector_push(&lines->sequences, sequence);
}

static bool run_extended(struct lines *lines, struct line_program *program)
{
	struct cursor operands = cursor_slice(&program->cursor, read_uleb(&program->cursor));
	uint8_t opcode = cursor_u8(&operands);

	if (opcode == DW_LNE_set_address)
		program->row.start = read_sized_number(&operands, (unsigned)cursor_left(&operands));
	return opcode != DW_LNE_end_sequence || end_sequence(lines, program);
}

static bool run_standard(struct lines *lines, struct line_program *program, uint8_t opcode)
{
	struct cursor *cursor = &program->cursor;
	struct line_row *row = &program->row;

	switch (opcode) {
	case 0:
		return run_extended(lines, program);
	case DW_LNS_copy:
		return add_row(lines, program);
	case DW_LNS_advance_pc:
		row->start += read_uleb(cursor) * program->instruction_size;
		break;
	case DW_LNS_advance_line:
		row->line += (uint32_t)cursor_sleb128(cursor);
		break;
	case DW_LNS_set_file:
		row->file = (uint32_t)read_uleb(cursor);
		break;
	case DW_LNS_const_add_pc:
		row->start += program->steps[255].address;
		break;
	case DW_LNS_fixed_advance_pc:
		row->start += cursor_u16(cursor);
		break;
	default:
		for (unsigned left = program->operand_counts[opcode - 1]; left; left--)
			read_uleb(cursor);
	}
	return true;
}

static void run_program(struct lines *lines, struct line_program *program)
{
	for (bool going = true; going && cursor_left(&program->cursor);) {
		uint8_t opcode = *program->cursor.at++;

		if (opcode < program->first_special) {
			going = run_standard(lines, program, opcode);
			continue;
		}
		program->row.start += program->steps[opcode].address;
		program->row.line += (uint32_t)program->steps[opcode].line;
		going = add_row(lines, program);
	}
}

void lines_read(struct lines *lines, const struct unit *unit)
{
	const struct dwarf_value *offset = entry_value(&unit->root, FIELD_LINE_TABLE);
	struct line_program program = { .row = { .file = 1, .line = 1 } };

	lines->unit = unit;
	lines->compile_directory = unit_string(unit, entry_value(&unit->root, FIELD_DIRECTORY));
	if (offset && read_header(lines, &program, offset->number))
		run_program(lines, &program);
	if (!vector_sort_by_start(&lines->sequences))
		vector_deinit(&lines->sequences);
}

const struct line_row *lines_find(const struct lines *lines, uint64_t address)
{
	const struct line_sequence *sequence = vector_last_up_to(&lines->sequences, address);

	if (!sequence || address >= sequence->end)
		return NULL;
	const struct line_row *rows = &lines->rows.items[sequence->first_row];

	return &rows[count_up_to(rows, sequence->row_count, sizeof(*rows), address) - 1];
}

static const char *join_path(const struct lines *lines, const struct line_file *file)
{
	const struct unit *unit = lines->unit;
	const char *name = unit_string(unit, &file->name);
	const char *outer = lines->compile_directory;
	const char *inner = NULL;

	if (!name || name[0] == '/')
		return name;
	if (file->directory < lines->directories.list.count)
		inner = unit_string(unit, &lines->directories.list.items[file->directory].name);
	/* In DWARF 5, directory 0 is the compile directory itself. */
	if (inner && *inner && (inner[0] == '/' || !file->directory))
		outer = NULL;
	outer = outer ?: "";
	inner = inner ?: "";
	return texts_printf(&unit->file->dwarf->symbols->texts, "%s%s%s%s%s", outer,
			    *outer ? "/" : "", inner, *inner ? "/" : "", name);
}

const char *lines_path(const struct lines *lines, uint64_t number)
{
	if (number >= lines->files.list.count)
		return NULL;
	struct line_file *file = &lines->files.list.items[number];
	const char *path = atomic_load_explicit(&file->path, memory_order_acquire);

	if (!path) {
		path = join_path(lines, file);
		atomic_store_explicit(&file->path, path, memory_order_release);
	}
	return path;
}

void lines_deinit(struct lines *lines)
{
	vector_deinit(&lines->directories.list);
	vector_deinit(&lines->files.list);
	vector_deinit(&lines->rows);
	vector_deinit(&lines->sequences);
}
