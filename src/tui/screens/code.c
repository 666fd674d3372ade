#include <inttypes.h>

#include "tui/screens/screen.h"

static struct code_page *current_page(const struct browser *browser)
{
	return vector_last(&browser->pages);
}

static struct error *find_leaves(const struct browser *browser, struct excerpt *leaves)
{
	const struct subject *subject = &browser->subject;
	const struct profile *profile = subject->profile;
	struct view_scope scope = browser->scope;

	if (subject->leaves)
		TRY(subject->leaves(subject->context, &profile));
	*scope.object = '\0';
	return excerpt_fill(leaves, profile, subject->family, &scope);
}

static struct error *fill_page(struct browser *browser, struct code_page *page,
			       struct annotate_request request)
{
	CLEANUP(excerpt_deinit) struct excerpt leaves = { 0 };

	TRY(find_leaves(browser, &leaves));
	request.profile = &leaves.profile;
	request.event = browser->scope.event;
	request.symbols = browser->subject.symbols;
	symbols_hold(request.symbols);
	struct error *error = code_page_load(page, &request, &browser->annotate);

	symbols_release(request.symbols);
	return error;
}

static struct error *open_page(struct browser *browser, struct annotate_request request,
			       const char *inlined)
{
	CLEANUP(code_page_deinit) struct code_page page = { 0 };

	TRY(fill_page(browser, &page, request));
	code_page_go_to_hottest(&page, inlined);
	TRY_ALLOC(vector_push(&browser->pages, page));
	page = (struct code_page){ 0 };
	if (browser->screen != SCREEN_CODE)
		browser->behind_code = browser->screen;
	browser->screen = SCREEN_CODE;
	browser->fresh[SCREEN_CODE] = true;
	browser->shift = 0;
	return NULL;
}

struct error *browser_open_code(struct browser *browser, uint32_t frame)
{
	const struct profile *profile = browser->subject.profile;
	const struct profile_function *function = profile_function_of(profile, frame);
	struct annotate_request request = { .object = profile_object_of(profile, frame),
					    .offset = profile->frames.items[frame].offset,
					    .name = function->inlined ? NULL : function->name,
					    .linkage_name = function->inlined
								    ? NULL
								    : function->linkage_name };

	if (browser->subject.symbols)
		return open_page(browser, request, function->inlined ? function->plain_name : NULL);
	browser_say(browser, "only a recording can be annotated, not a profile");
	return NULL;
}

struct error *browser_annotate(struct browser *browser, const char *symbol)
{
	AUTO_VECTOR struct annotate_choices choices = { 0 };
	const struct subject *subject = &browser->subject;
	const struct profile *profile = subject->profile;

	if (!subject->symbols)
		return annotate_lacks_recording();
	/* Only the sampled addresses tell where an inlined function is. */
	if (symbol && subject->leaves)
		TRY(subject->leaves(subject->context, &profile));
	TRY(annotate_choose(profile, subject->symbols, symbol, 1, 0, &choices));
	browser->scope.event = choices.items[0].event;
	TRY(browser_rescope(browser));
	return open_page(browser, choices.items[0], symbol);
}

static struct error *load(struct browser *browser)
{
	struct code_page *page = current_page(browser);
	const struct annotation *annotation = &page->annotation;

	return fill_page(browser, page,
			 (struct annotate_request){ .object = &annotation->object,
						    .offset = annotation->start,
						    .name = annotation->name });
}

static struct error *follow(struct browser *browser)
{
	struct code_page *page = current_page(browser);
	const struct annotated_instruction *from = code_page_current(page);

	if (from && from->target != PROFILE_NONE) {
		TRY_ALLOC(vector_push(&page->jumps,
				      (uint32_t)(from - page->annotation.instructions.items)));
		code_page_go_to(page, from->target);
	} else if (from && from->is_direct && from->target_name) {
		return open_page(browser,
				 (struct annotate_request){ .object = &page->annotation.object,
							    .offset = from->target_offset },
				 NULL);
	} else {
		browser_say(browser, "Enter follows a call or a jump that says where it goes");
	}
	return NULL;
}

static void go_back(struct browser *browser, bool all_the_way)
{
	struct code_page *page = current_page(browser);

	if (page->jumps.count && !all_the_way) {
		code_page_go_to(page, page->jumps.items[--page->jumps.count]);
		return;
	}
	do
		code_page_deinit(&browser->pages.items[--browser->pages.count]);
	while (all_the_way && browser->pages.count);
	browser->fresh[SCREEN_CODE] = false;
	if (!browser->pages.count)
		browser->screen = browser->behind_code;
}

static struct error *handle_key(struct browser *browser, int key)
{
	struct code_page *page = current_page(browser);

	if (scroll_handle_key(&page->scroll, key == ' ' ? INPUT_PAGE_DOWN : key, page->rows.count,
			      browser->page))
		return NULL;
	switch (key) {
	case INPUT_ENTER:
	case INPUT_RIGHT:
		return follow(browser);
	case INPUT_ESCAPE:
	case INPUT_LEFT:
	case 'q':
		go_back(browser, key == 'q');
		break;
	case 'H':
		code_page_go_to_hottest(page, NULL);
		break;
	case INPUT_TAB:
	case INPUT_BACK_TAB:
		code_page_go_by_heat(page, key == INPUT_BACK_TAB);
		break;
	case 's':
		browser->annotate.no_source = !browser->annotate.no_source;
		return code_page_show_source(page, !browser->annotate.no_source);
	case 'b':
		browser->annotate.raw_bytes = !browser->annotate.raw_bytes;
		break;
	default:
		break;
	}
	return NULL;
}

static void write_row(const struct browser *browser, size_t index, struct output *text)
{
	const struct code_page *page = current_page(browser);

	listing_write_row(&page->annotation, page->rows.items[index], browser->annotate.raw_bytes,
			  text);
}

static struct error *search(struct browser *browser, bool next)
{
	struct code_page *page = current_page(browser);

	return next ? search_rows(browser, &page->scroll, page->rows.count, write_row) : NULL;
}

static void draw_row(const struct browser *browser, size_t index, struct canvas *canvas,
		     struct output *text)
{
	const struct code_page *page = current_page(browser);
	struct listing_row row = page->rows.items[index];
	const struct amount *amount = &page->annotation.instructions.items[row.instruction].amount;
	const struct annotated_instruction *current = code_page_current(page);
	struct pen pen = list_row(canvas, &page->scroll, index);
	bool is_instruction = row.kind == LISTING_INSTRUCTION;

	if (is_instruction && amount->samples)
		pen_percent(&pen, amount->weight, page->annotation.amount.weight);
	else
		pen_take(&pen, 8, pen.style);
	pen_samples(&pen, browser, is_instruction && amount->samples ? amount : NULL);
	if (pen.style != STYLE_CURSOR && !is_instruction)
		pen.style = row.kind == LISTING_SOURCE ? STYLE_SOURCE : STYLE_NOTE;
	else if (pen.style != STYLE_CURSOR && current && current->target == row.instruction)
		pen.style = STYLE_HEADING;
	write_row(browser, index, text);
	pen_output(&pen, text, browser->shift);
}

static struct error *draw(struct browser *browser, struct canvas *canvas, struct pen *status)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	struct code_page *page = current_page(browser);
	const struct annotation *annotation = &page->annotation;
	size_t end = list_end(browser, &page->scroll, page->rows.count);
	const struct annotated_instruction *current = code_page_current(page);
	struct pen pen = list_heading(browser, canvas, "Percent ");

	pen_printf(&pen, "  %.2f%% %s in %s",
		   percent_of(annotation->amount.weight, annotation->whole.weight),
		   annotation_short_name(annotation, annotation->name), annotation->object.name);
	for (size_t i = page->scroll.top; i < end; i++)
		draw_row(browser, i, canvas, &text);
	if (annotation->notices.list.count) {
		status->style = STYLE_NOTE;
		pen_printf(status, "(i) %s", annotation->notices.list.items->message);
	} else if (current && current->line != PROFILE_NONE) {
		const struct annotated_line *line = &annotation->lines.items[current->line];

		pen_printf(status, "%.2f%% on line %" PRIu32 " of %s",
			   percent_of(line->amount.weight, annotation->amount.weight), line->number,
			   line->file);
	}
	return NULL;
}

const struct screen code_screen = { "Enter follow  Esc back  Tab next hottest  s source  / search",
				    load, handle_key, search, draw };
