/* An annotation as rows of text, and as JSON. */
#pragma once

#include "base/formats/json.h"
#include "view/annotate/annotate.h"

enum listing_kind {
	LISTING_INLINED, /* the instruction comes from another inlined call than the one before */
	LISTING_SOURCE, /* likewise, from another line */
	LISTING_INSTRUCTION,
};

struct listing_row {
	enum listing_kind kind;
	uint32_t instruction;
};

struct listing_rows {
	struct listing_row *items;
	size_t count;
	size_t capacity;
};

MUST_USE struct error *listing_rows_fill(struct listing_rows *rows,
					 const struct annotation *annotation, bool with_source);
/* Without the numbers, and raw: escape it on the way to a terminal. */
void listing_write_row(const struct annotation *annotation, struct listing_row row, bool raw_bytes,
		       struct output *text);
/* Without its indentation, and with spaces for tabs. */
void listing_write_source(const char *line, struct output *text);

MUST_USE struct error *annotation_print(const struct annotation *annotation,
					const struct annotate_options *options,
					struct output *output);
/* With `counts`, samples stand in place of shares. */
MUST_USE struct error *annotation_print_as_perf(const struct annotation *annotation,
						const struct annotate_options *options, bool counts,
						struct output *output);
/* As an item of the open array. */
void annotation_to_json(const struct annotation *annotation, struct json *json);
