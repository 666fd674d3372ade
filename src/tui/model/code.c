#include "tui/model/code.h"

void code_page_deinit(struct code_page *page)
{
	annotation_deinit(&page->annotation);
	vector_deinit(&page->rows);
	vector_deinit(&page->jumps);
}

struct error *code_page_load(struct code_page *page, const struct annotate_request *request,
			     const struct annotate_options *options)
{
	CLEANUP(annotation_deinit) struct annotation other = { 0 };
	struct annotate_options with_source = *options;

	with_source.no_source = false;
	TRY(annotation_init(&other, request, &with_source));
	struct annotation fresh = other;

	other = page->annotation;
	page->annotation = fresh;
	return listing_rows_fill(&page->rows, &page->annotation, !options->no_source);
}

struct error *code_page_show_source(struct code_page *page, bool with_source)
{
	const struct annotated_instruction *current = code_page_current(page);

	TRY(listing_rows_fill(&page->rows, &page->annotation, with_source));
	if (current)
		code_page_go_to(page, (uint32_t)(current - page->annotation.instructions.items));
	return NULL;
}

const struct annotated_instruction *code_page_current(const struct code_page *page)
{
	if (page->scroll.cursor >= page->rows.count)
		return NULL;
	return &page->annotation.instructions
			.items[page->rows.items[page->scroll.cursor].instruction];
}

void code_page_go_to(struct code_page *page, uint32_t instruction)
{
	for (size_t i = 0; i < page->rows.count; i++)
		if (page->rows.items[i].instruction == instruction)
			page->scroll.cursor = i;
}

static bool is_inlined_from(const struct annotated_instruction *instruction, const char *function)
{
	for (const struct inlined_call *call = instruction->inlined; call; call = call->caller)
		if (function_is_called(&(struct function_names){ call->function }, function,
				       strlen(function)))
			return true;
	return false;
}

static bool is_hotter(const struct annotated_instruction *a, const struct annotated_instruction *b)
{
	return a->amount.weight != b->amount.weight ? a->amount.weight > b->amount.weight : a < b;
}

void code_page_go_to_hottest(struct code_page *page, const char *inlined)
{
	const struct annotated_instruction *best = NULL;

	vector_for_each(instruction, &page->annotation.instructions)
		if ((!inlined || is_inlined_from(instruction, inlined)) &&
		    (!best || is_hotter(instruction, best)))
			best = instruction;
	if (best)
		code_page_go_to(page, (uint32_t)(best - page->annotation.instructions.items));
	else if (inlined)
		code_page_go_to_hottest(page, NULL);
}

void code_page_go_by_heat(struct code_page *page, bool hotter)
{
	const struct annotated_instruction *current = code_page_current(page), *best = NULL;

	if (!current)
		return;
	vector_for_each(instruction, &page->annotation.instructions)
		if (instruction->amount.samples && instruction != current &&
		    is_hotter(instruction, current) == hotter &&
		    (!best || is_hotter(instruction, best) != hotter))
			best = instruction;
	if (best)
		code_page_go_to(page, (uint32_t)(best - page->annotation.instructions.items));
	else
		code_page_go_to_hottest(page, NULL);
}
