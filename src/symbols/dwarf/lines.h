/* The source files and lines of one unit, by address. All zeros is an empty table. */
#pragma once

#include "base/containers/vector.h"
#include "symbols/dwarf/form.h"
#include "symbols/names/texts.h"

struct unit;

struct line_file {
	struct dwarf_value name;
	uint64_t directory;
	const uint8_t *md5; /* or NULL */
	lazy_text path;
};

struct line_row {
	uint64_t start;
	uint32_t file;
	uint32_t line;
};

/* A run of code without gaps. */
struct line_sequence {
	uint64_t start;
	uint64_t end;
	size_t first_row;
	size_t row_count;
};

struct line_files {
	VECTOR(struct line_file) list; /* by the numbers that DWARF gives them */
};

struct lines {
	const struct unit *unit;
	const char *compile_directory; /* or NULL */
	struct line_files directories;
	struct line_files files;
	VECTOR(struct line_row) rows;
	VECTOR(struct line_sequence) sequences;
};

/* Keeps what comes before any damage. */
void lines_read(struct lines *lines, const struct unit *unit);
/* NULL if none covers the address. */
const struct line_row *lines_find(const struct lines *lines, uint64_t address);
/* The file's name joined to its directories, or NULL. */
const char *lines_path(const struct lines *lines, uint64_t number);
void lines_deinit(struct lines *lines);
