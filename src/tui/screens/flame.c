#include "tui/keys.h"
#include "tui/screens/screen.h"

static struct error *load(struct browser *browser)
{
	return flame_load(&browser->flame, &browser->excerpt.profile);
}

static struct error *handle_key(struct browser *browser, int key)
{
	struct flame *flame = &browser->flame;

	switch (key) {
	case INPUT_ENTER:
	case 'a':
		if (flame->cursor == TREE_ROOT)
			return NULL;
		return browser_open_code(browser, flame->tree.nodes.items[flame->cursor].frame);
	case '+':
	case ' ':
		flame_zoom_in(flame);
		return NULL;
	case '-':
	case INPUT_ESCAPE:
		return flame_zoom_out(flame) || key == '-' ? NULL : browser_widen(browser);
	case 'e':
	case INPUT_END:
		for (uint32_t before = PROFILE_NONE; before != flame->cursor;) {
			before = flame->cursor;
			TRY(flame_move(flame, INPUT_DOWN));
		}
		return NULL;
	default:
		return flame_move(flame, key);
	}
}

static struct error *search(struct browser *browser, bool next)
{
	bool found = true;

	if (next)
		TRY(flame_find_next(&browser->flame, browser_search(browser), &found));
	if (!found)
		browser_say(browser, "no box is named \"%s\": screen 1 finds narrow ones too",
			    browser_search(browser));
	return NULL;
}

static enum style style_of(const struct browser *browser, uint32_t node)
{
	const struct flame *flame = &browser->flame;
	uint32_t frame = flame->tree.nodes.items[node].frame;

	if (node == flame->cursor)
		return STYLE_CURSOR;
	if (flame_node_matches(flame, node, browser_search(browser)))
		return STYLE_FLAME_MATCH;
	if (node == TREE_ROOT)
		return STYLE_FLAME;
	if (profile_object_of(flame->tree.profile, frame)->kind == CODE_KERNEL)
		return STYLE_FLAME_KERNEL;
	return function_identity(flame->tree.profile, frame, 0) & 1 ? STYLE_FLAME
								    : STYLE_FLAME_OTHER;
}

static void draw_box(const struct browser *browser, const struct flame_box *box,
		     struct canvas *canvas)
{
	const struct flame *flame = &browser->flame;
	struct pen row = { canvas, BROWSER_TOP_ROWS + (int)(box->depth - flame->top), box->x,
			   canvas->width };
	enum style style = style_of(browser, box->node);
	struct pen pen = pen_take(&row, box->width, style);

	pen_text(&pen, style == STYLE_CURSOR ? ">" : style == STYLE_FLAME_MATCH ? "*" : "|");
	if (box->node == TREE_ROOT)
		pen_text(&pen, "all");
	else if (box->width > 2)
		pen_text(&pen,
			 profile_short_name(profile_function_of(
				 flame->tree.profile, flame->tree.nodes.items[box->node].frame)));
}

static struct error *draw(struct browser *browser, struct canvas *canvas, struct pen *status)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	struct flame *flame = &browser->flame;
	uint32_t depth = (uint32_t)flame->path.count;
	uint32_t rows = (uint32_t)MAX(canvas->height - BROWSER_OWN_ROWS, 0);

	TRY(flame_lay_out(flame, canvas->width));
	/* It keeps a third of the rows for what the cursor's function calls. */
	uint32_t reach = rows - rows / 3;

	flame->top = MAX(MIN(flame->top, depth), depth >= reach ? depth - reach + 1 : 0);
	vector_for_each(box, &flame->boxes)
		if (box->depth - flame->top < rows)
			draw_box(browser, box, canvas);
	const struct tree_node *node = &flame->tree.nodes.items[flame->cursor];

	output_printf(&text, "%.2f%% ",
		      percent_of(node->total.weight, browser->excerpt.total.weight));
	if (flame->cursor == TREE_ROOT) {
		output_string(&text, "all");
	} else {
		key_write_function(flame->tree.profile, node->frame, &text);
		output_printf(&text, " in %s",
			      profile_object_of(flame->tree.profile, node->frame)->name);
	}
	pen_output(status, &text, 0);
	return NULL;
}

const struct screen flame_screen = { "arrows move  + zoom in  - zoom out  Enter annotate  / search",
				     load, handle_key, search, draw };
