/* One function's annotation with a cursor in it. All zeros is an empty one. */
#pragma once

#include "tui/model/scroll.h"
#include "view/annotate/listing.h"

struct code_page {
	struct annotation annotation;
	struct listing_rows rows;
	struct scroll scroll;
	VECTOR(uint32_t) jumps; /* the instructions from which jumps were followed */
};

void code_page_deinit(struct code_page *page);

/* The request may point into the page. The cursor keeps its row. */
MUST_USE struct error *code_page_load(struct code_page *page,
				      const struct annotate_request *request,
				      const struct annotate_options *options);
/* Lists the rows anew, and keeps the cursor on its instruction. */
MUST_USE struct error *code_page_show_source(struct code_page *page, bool with_source);

/* NULL if there are no rows. */
const struct annotated_instruction *code_page_current(const struct code_page *page);
void code_page_go_to(struct code_page *page, uint32_t instruction);
/* Only code inlined from `inlined` counts, unless that is NULL. */
void code_page_go_to_hottest(struct code_page *page, const char *inlined);
/* To the instruction with the next most samples, or with `hotter` the other way. */
void code_page_go_by_heat(struct code_page *page, bool hotter);
