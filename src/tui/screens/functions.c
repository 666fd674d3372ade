#include <stdio.h>

#include "tui/keys.h"
#include "tui/screens/screen.h"

enum {
	NARROW_SCREEN = 100,
	NARROW_KEY = 12,
	DEEPEST_INDENT = 24,
};

static const struct sort_keys groupings[] = {
	{ { SORT_COMM, SORT_DSO, SORT_SYMBOL }, 3 },
	{ { SORT_DSO, SORT_SYMBOL }, 2 },
	{ { SORT_DSO }, 1 },
	{ { SORT_COMM }, 1 },
	{ { SORT_PROCESS }, 1 },
};

static struct error *load(struct browser *browser)
{
	browser->outline.search = browser->searches[SCREEN_FUNCTIONS];
	return outline_load(&browser->outline, &browser->excerpt.profile, browser->scope.event);
}

static struct error *regroup(struct browser *browser)
{
	struct sort_keys *keys = &browser->outline.keys;
	size_t next = 0;

	for (size_t i = 0; i < ARRAY_SIZE(groupings); i++)
		if (keys->count == groupings[i].count && keys->items[0] == groupings[i].items[0])
			next = (i + 1) % ARRAY_SIZE(groupings);
	*keys = groupings[next];
	browser->outline.scroll.cursor = 0;
	return load(browser);
}

static struct error *choose_object(struct browser *browser, const char *name)
{
	struct view_scope *scope = &browser->scope;

	snprintf(scope->object, sizeof(scope->object), "%s", *scope->object ? "" : name);
	return browser_rescope(browser);
}

/* A row stands for many threads, unless it is of one. */
static struct error *choose_task(struct browser *browser, const struct outline_line *line)
{
	static const enum sort_key kinds[] = { SORT_THREAD, SORT_PID, SORT_IMAGE, SORT_PROCESS,
					       SORT_COMM };
	const struct table *table = &browser->outline.table;
	const struct profile_label *label =
		&table->profile->labels.items[table->rows.items[line->row].label];

	if (browser->scope.task.kind) {
		browser->scope.task.kind = SORT_UNSET;
		return browser_rescope(browser);
	}
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (sort_keys_have(&browser->outline.keys, kinds[i])) {
			browser->scope.task = task_choice_of(label, kinds[i]);
			return browser_rescope(browser);
		}
	}
	browser_say(browser, "this row is of no one task: choose one on screen 3");
	return NULL;
}

static bool shows_key(const struct outline *outline, const struct outline_line *line,
		      enum sort_key key)
{
	return line->kind == LINE_NODE || sort_keys_have(&outline->keys, key);
}

static struct error *handle_key_on_line(struct browser *browser, const struct outline_line *line,
					int key)
{
	struct outline *outline = &browser->outline;

	switch (key) {
	case INPUT_ENTER:
	case 'a':
		if (shows_key(outline, line, SORT_SYMBOL))
			return browser_open_code(browser, line->frame);
		return outline_set_unfolded(outline, !line->unfolded);
	case '+':
	case ' ':
		return outline_set_unfolded(outline, !line->unfolded);
	case INPUT_RIGHT:
		return outline_set_unfolded(outline, true);
	case INPUT_LEFT:
	case '-':
	case 'c':
		if (line->unfolded)
			return outline_set_unfolded(outline, false);
		outline_go_to_parent(outline);
		return line->depth || key != INPUT_LEFT ? NULL : browser_widen(browser);
	case 'e':
	case 'E':
		return outline_unfold_hot_path(outline);
	case 'C':
		return outline_fold_all(outline);
	case 'd':
		if (!shows_key(outline, line, SORT_DSO) && !shows_key(outline, line, SORT_SYMBOL))
			return NULL;
		return choose_object(browser,
				     profile_object_of(outline->table.profile, line->frame)->name);
	case 't':
		return choose_task(browser, line);
	default:
		return NULL;
	}
}

static struct error *search(struct browser *browser, bool next)
{
	if (next)
		return NULL;
	browser->outline.scroll.cursor = 0;
	return outline_arrange(&browser->outline);
}

static struct error *handle_key(struct browser *browser, int key)
{
	struct outline *outline = &browser->outline;

	if (scroll_handle_key(&outline->scroll, key, outline->lines.count, browser->page))
		return NULL;
	switch (key) {
	case 's':
		outline->order = (outline->order + 1) % ORDER_COUNT;
		return search(browser, false);
	case 'o':
		return regroup(browser);
	case 'K':
		return choose_object(browser, "[kernel.kallsyms]");
	case INPUT_ESCAPE:
		return browser_widen(browser);
	default:
		return outline_current(outline)
			       ? handle_key_on_line(browser, outline_current(outline), key)
			       : NULL;
	}
}

/* The last key has all that is left. */
static struct pen take_column(struct pen *pen, const struct sort_keys *keys, size_t index)
{
	int width = key_kinds[keys->items[index]].width;

	if (index + 1 == keys->count)
		return *pen;
	if (pen->canvas->width < NARROW_SCREEN && keys->items[index] != SORT_SYMBOL)
		width = MIN(width, NARROW_KEY + (keys->items[index] == SORT_DSO));
	struct pen column = pen_take(pen, width, pen->style);

	pen_take(pen, 1, pen->style);
	return column;
}

static const char *fold_mark(const struct outline_line *line)
{
	return line->unfolded ? "- " : line->can_unfold ? "+ " : "  ";
}

static void draw_row(const struct browser *browser, const struct outline_line *line,
		     struct pen *pen, struct output *text)
{
	const struct table *table = &browser->outline.table;
	const struct table_row *row = &table->rows.items[line->row];
	const struct sort_keys *keys = &browser->outline.keys;

	pen_percent(pen, row->own.weight, table->total.weight);
	pen_percent(pen, row->inclusive.weight, table->total.weight);
	pen_samples(pen, browser, &row->own);
	pen_text(pen, fold_mark(line));
	for (size_t i = 0; i < keys->count; i++) {
		struct pen column = take_column(pen, keys, i);

		key_write_value(table, row, keys->items[i], text);
		pen_output(&column, text, i + 1 == keys->count ? browser->shift : 0);
	}
}

static void draw_branch(const struct browser *browser, const struct outline_line *line,
			struct pen *pen, struct output *text)
{
	const struct table *table = &browser->outline.table;

	pen_take(pen, 8, pen->style);
	if (line->kind == LINE_HEADING)
		pen_take(pen, 8, pen->style);
	else
		pen_percent(pen, line->amount.weight, table->total.weight);
	pen_samples(pen, browser, NULL);
	pen_take(pen, 1 + (int)MIN(line->depth, DEEPEST_INDENT), pen->style);
	if (line->kind == LINE_HEADING) {
		pen->style = pen->style == STYLE_CURSOR ? STYLE_CURSOR : STYLE_SOURCE;
		pen_text(pen, line->direction == TREE_CALLERS ? "called by" : "calls");
		return;
	}
	if (line->depth > DEEPEST_INDENT)
		pen_printf(pen, "[%u] ", (unsigned)line->depth - 1);
	pen_text(pen, fold_mark(line));
	key_write_function(table->profile, line->frame, text);
	pen_output(pen, text, browser->shift);
}

static void draw_heading(const struct browser *browser, struct canvas *canvas)
{
	static const char *const shares[] = {
		[ORDER_BY_OWN] = "  *Self   Total ",
		[ORDER_BY_INCLUSIVE] = "   Self  *Total ",
		[ORDER_BY_NAME] = "   Self   Total ",
	};
	const struct outline *outline = &browser->outline;
	struct pen pen = list_heading(browser, canvas, shares[outline->order]);

	pen_text(&pen, "  ");
	for (size_t i = 0; i < outline->keys.count; i++) {
		struct pen column = take_column(&pen, &outline->keys, i);
		bool orders = outline->order == ORDER_BY_NAME && i + 1 == outline->keys.count;

		pen_printf(&column, "%s%s", orders ? "*" : "",
			   key_kinds[outline->keys.items[i]].title);
	}
}

static struct error *draw(struct browser *browser, struct canvas *canvas, struct pen *status)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	struct outline *outline = &browser->outline;
	size_t end = list_end(browser, &outline->scroll, outline->lines.count);
	const struct outline_line *current = outline_current(outline);

	draw_heading(browser, canvas);
	for (size_t i = outline->scroll.top; i < end; i++) {
		const struct outline_line *line = &outline->lines.items[i];
		struct pen pen = list_row(canvas, &outline->scroll, i);

		(line->kind == LINE_ROW ? draw_row : draw_branch)(browser, line, &pen, &text);
	}
	if (!current)
		pen_text(status, outline->table.rows.count ? "No row matches." : "No samples.");
	else if (shows_key(outline, current, SORT_SYMBOL))
		pen_printf(status, "%s in %s",
			   profile_function_of(outline->table.profile, current->frame)->name,
			   profile_object_of(outline->table.profile, current->frame)->path);
	return NULL;
}

const struct screen functions_screen = {
	"Enter annotate  + unfold  e hot path  / search  s sort  o group", load, handle_key, search,
	draw
};
