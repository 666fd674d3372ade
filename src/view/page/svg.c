/* The still picture: no script, and a title on each frame that viewers show as a tooltip. */
#include <math.h>

#include "base/percent.h"
#include "base/text.h"
#include "view/diff/amount.h"
#include "view/page/drawing.h"

enum {
	PICTURE_WIDTH = 1200,
	MARGIN = 12,
	HEADING_HEIGHT = 56,
	ROW_HEIGHT = 18,
	NOTE_HEIGHT = 16,
	NOTE_COLUMNS = 170,
	TOOLTIP_COLUMNS = 4000,
};

#define NARROWEST_FRAME 0.5
#define COLUMN_WIDTH 6.7 /* of the 11-pixel monospace font */

static const struct {
	const char *name;
	uint32_t colours[2]; /* a function's lies between the two */
} kinds[FRAME_KIND_COUNT] = {
	[FRAME_USER] = { "user", { 0xf99c5e, 0xfac878 } },
	[FRAME_KERNEL] = { "kernel", { 0x7cc2ec, 0x98c6f0 } },
	[FRAME_JIT] = { "JIT", { 0x50be94, 0x66c9b0 } },
	[FRAME_PYTHON] = { "Python", { 0xb99cf0, 0xcfa8f2 } },
	[FRAME_JAVA] = { "Java", { 0x6cc47a, 0x8ad17c } },
	[FRAME_JAVASCRIPT] = { "JavaScript", { 0xf2e14c, 0xebe866 } },
	[FRAME_UNNAMED] = { "no symbol", { 0xd4cabf, 0xd4cabf } },
	[FRAME_GROUP] = { NULL, { 0xe0e2e6, 0xe0e2e6 } },
	[FRAME_MERGED] = { NULL, { 0xd6d8dc, 0xd6d8dc } },
};

enum {
	COLOUR_WAITING = 0xd0caec,
	COLOUR_NOISE = 0xe2e3e6,
	COLOUR_MORE = 0xf3815e,
	COLOUR_LESS = 0x5eadf3,
	COLOUR_PAPER = 0xffffff,
};

/* One for each node, and then one for the merged frames under each node. */
struct box {
	const struct drawn_function *function;
	uint32_t id;
	uint32_t parent;
	uint32_t depth;
	struct diff_amounts amounts;
	uint64_t waiting;
	uint64_t offset;
	uint64_t filled; /* by the children that have their offset */
};

static uint64_t width_of(const struct box *box)
{
	return box->amounts.weight[DIFF_BEFORE] + box->amounts.weight[DIFF_AFTER];
}

static void fill_boxes(const struct drawing *drawing, struct box *boxes)
{
	static const struct drawn_function all = { "all", "", FRAME_GROUP };
	static const struct drawn_function merged = { "merged frames", "", FRAME_MERGED };
	uint32_t count = (uint32_t)drawing->nodes.count;

	for (uint32_t id = 0; id < count; id++) {
		const struct node *node = &drawing->nodes.items[id];
		uint32_t depth = id ? boxes[node->parent].depth + 1 : 0;

		boxes[id] = (struct box){ id ? &drawing->functions.items[node->function] : &all, id,
					  node->parent, depth };
		boxes[count + id] = (struct box){ &merged, count + id, id, depth + 1 };
	}
	drawing_for_each_run(run, drawing) {
		for (size_t i = 0; i < run->profile->rows.count; i++) {
			const struct profile_row *row = &run->profile->rows.items[i];
			struct placement place = run->placements[i];
			struct box *box =
				&boxes[place.node + (place.leaf != PROFILE_NONE ? count : 0)];
			enum activity activity = profile_label_of(run->profile, row)->activity;

			if (run->source_of_label[row->label] == PROFILE_NONE)
				continue;
			diff_amounts_add(&box->amounts, (enum diff_side)(run - drawing->runs), row,
					 activity, run->sample_weight);
			box->waiting += activity == ACTIVITY_RUNNING ? 0 : row->weight;
		}
	}
	for (const struct box *box = boxes + 2 * count - 1; box > boxes; box--) {
		struct box *parent = &boxes[box->parent];

		for (size_t side = 0; side < DIFF_SIDES; side++)
			parent->amounts.weight[side] += box->amounts.weight[side];
		parent->amounts.variance += box->amounts.variance;
		parent->waiting += box->waiting;
	}
}

/* Row by row, so that a parent comes first, and the widest first within a row. */
static int compare_boxes(const void *left, const void *right)
{
	const struct box *a = *(struct box *const *)left, *b = *(struct box *const *)right;

	return COMPARE(a->depth, b->depth) ?: COMPARE(width_of(b), width_of(a)) ?: COMPARE(a->id, b->id);
}

static uint32_t blend(uint32_t from, uint32_t to, double part)
{
	uint32_t colour = 0;

	for (int shift = 0; shift < 24; shift += 8)
		colour |= (uint32_t)((from >> shift & 255) * (1 - part) +
				     (to >> shift & 255) * part + 0.5)
			  << shift;
	return colour;
}

static uint32_t colour_of(const struct drawing *drawing, const struct box *box)
{
	const struct drawn_function *function = box->function;
	const uint64_t *weight = box->amounts.weight;
	uint32_t shade = 0;

	if (drawing->options->diff) {
		double change = diff_change(&box->amounts);
		double size =
			sqrt(fabs(change) / (double)MAX(weight[DIFF_BEFORE], weight[DIFF_AFTER]));

		if (diff_is_noise(&box->amounts))
			return COLOUR_NOISE;
		return blend(COLOUR_PAPER, change > 0 ? COLOUR_MORE : COLOUR_LESS,
			     0.25 + 0.75 * size);
	}
	if (box->waiting > width_of(box) / 2 && function->kind != FRAME_GROUP)
		return COLOUR_WAITING;
	for (const char *at = function->name; *at; at++)
		shade = (shade * 31 + (uint8_t)*at) % 997;
	const uint32_t *range = kinds[function->kind].colours;

	return blend(blend(range[0], range[1], shade * 61 % 100 / 100.0), COLOUR_PAPER,
		     function->inlined ? 0.5 : 0);
}

/* At most `columns` characters. XML has no way at all to write a control character. */
static void write_text(struct output *output, const char *text, size_t columns)
{
	for (size_t column = 1; *text; column++) {
		uint32_t code = 0;
		size_t length = text_decode(text, &code);

		if (column == columns && text[MAX(length, 1)]) {
			output_string(output, "&#8230;");
			return;
		}
		if (!length || code < ' ' || code == 0xfffe || code == 0xffff)
			code = 0xfffd;
		if (code < 127 && !strchr("<>&", (int)code))
			output_char(output, (char)code);
		else
			output_printf(output, "&#%u;", (unsigned)code);
		text += MAX(length, 1);
	}
}

/* A name's scopes give way first, from the outermost. */
static void write_name(struct output *output, const struct drawn_function *function, size_t columns)
{
	const char *name = function->short_name ?: function->name;
	size_t scope = function->short_name ? names_scope_length(name) : 0, length = strlen(name);

	for (size_t at = 1; length > columns && at <= scope; at++) {
		if (!strchr(":./", name[at - 1]) || name[at] == ':')
			continue;
		bool fits = length - at < columns;

		if (fits || at == scope) {
			output_string(output, fits ? "&#8230;" : "");
			write_text(output, name + at, columns);
			return;
		}
	}
	write_text(output, name, columns);
}

static void write_figures(const struct drawing *drawing, const struct box *box, uint64_t whole,
			  struct output *output)
{
	enum weight_unit unit = drawing_event(drawing)->unit;
	const struct diff_amounts *amounts = &box->amounts;

	output_string(output, amount_text((double)amounts->weight[DIFF_BEFORE], unit).text);
	if (drawing->options->diff)
		output_printf(output, " to %s: %s (%s)%s",
			      amount_text((double)amounts->weight[DIFF_AFTER], unit).text,
			      amount_change_text(amounts, unit).text,
			      amount_growth_text(amounts).text,
			      diff_is_noise(amounts) ? ", within noise" : "");
	else if (whole)
		output_printf(output, ", %.2f%%", percent_of(width_of(box), whole));
}

static void write_box(const struct drawing *drawing, const struct box *box, uint64_t whole,
		      struct output *output)
{
	double scale = (PICTURE_WIDTH - 2 * MARGIN) / (double)whole;
	double x = MARGIN + (double)box->offset * scale, width = (double)width_of(box) * scale;
	unsigned y = HEADING_HEIGHT + box->depth * ROW_HEIGHT;
	size_t columns = (size_t)MAX(0, (width - 7) / COLUMN_WIDTH);

	output_string(output, "<g><title>");
	write_text(output, box->function->name, TOOLTIP_COLUMNS);
	output_string(output, " (");
	write_figures(drawing, box, whole, output);
	output_printf(output,
		      ")</title><rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" rx=\"2\" "
		      "fill=\"#%06x\"/>",
		      x, y, width > 3 ? width - 0.8 : width, ROW_HEIGHT - 1,
		      (unsigned)colour_of(drawing, box));
	if (columns >= 3) {
		output_printf(output, "<text x=\"%.1f\" y=\"%u\"%s>", x + 4, y + 12,
			      box->function->inlined ? " font-style=\"italic\"" : "");
		write_name(output, box->function, columns);
		output_string(output, "</text>");
	}
	output_string(output, "</g>\n");
}

static void write_key(struct output *output, double *right, const char *name, uint32_t colour)
{
	*right -= (double)strlen(name) * COLUMN_WIDTH + 26;
	output_printf(output,
		      "<rect x=\"%.0f\" y=\"35\" width=\"9\" height=\"9\" rx=\"2\" fill=\"#%06x\"/>"
		      "<text x=\"%.0f\" y=\"43\">%s</text>\n",
		      *right, (unsigned)colour, *right + 14, name);
}

static void write_heading(const struct drawing *drawing, const struct box *root,
			  struct output *output)
{
	bool present[FRAME_KIND_COUNT] = { 0 };
	double right = PICTURE_WIDTH;

	output_printf(output, "<text x=\"%d\" y=\"24\" font-size=\"15\" font-weight=\"bold\">",
		      MARGIN);
	write_text(output, drawing->options->title, NOTE_COLUMNS * 2 / 3);
	output_printf(output, "</text>\n<text x=\"%d\" y=\"43\">", MARGIN);
	write_text(output, drawing_event(drawing)->name, NOTE_COLUMNS / 4);
	output_string(output, ": ");
	write_figures(drawing, root, 0, output);
	output_string(output, "</text>\n");
	if (drawing->options->diff) {
		write_key(output, &right, "within noise", COLOUR_NOISE);
		write_key(output, &right, "less", COLOUR_LESS);
		write_key(output, &right, "more", COLOUR_MORE);
		return;
	}
	if (root->waiting)
		write_key(output, &right, "mostly waiting", COLOUR_WAITING);
	vector_for_each(function, &drawing->functions)
		present[function->kind] = true;
	for (size_t kind = FRAME_KIND_COUNT; kind--;)
		if (present[kind] && kinds[kind].name)
			write_key(output, &right, kinds[kind].name, kinds[kind].colours[0]);
}

static struct error *write_picture(const struct drawing *drawing, struct box *const *shown,
				   size_t count, bool has_narrow, struct output *output)
{
	CLEANUP(notices_deinit) struct notices notes = { 0 };
	size_t y = HEADING_HEIGHT + (shown[count - 1]->depth + 1) * ROW_HEIGHT + MARGIN / 2;

	TRY(notes_gather(drawing, &notes));
	if (has_narrow)
		TRY_ALLOC(notices_add(&notes, NULL,
				      "Frames narrower than half a pixel are left out."));
	size_t height = y + notes.list.count * NOTE_HEIGHT + MARGIN;

	output_printf(output,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
		      "viewBox=\"0 0 %d %zu\" font-family=\"monospace\" font-size=\"11\" "
		      "fill=\"#1b1b1b\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		      PICTURE_WIDTH, height, PICTURE_WIDTH, height);
	write_heading(drawing, shown[0], output);
	for (size_t i = 0; i < count; i++)
		write_box(drawing, shown[i], width_of(shown[0]), output);
	vector_for_each(note, &notes.list) {
		output_printf(output, "<text x=\"%d\" y=\"%zu\" fill=\"#666c75\">", MARGIN,
			      y += NOTE_HEIGHT);
		write_text(output, note->message, NOTE_COLUMNS);
		output_string(output, "</text>\n");
	}
	output_string(output, "</svg>\n");
	return NULL;
}

struct error *page_write_svg(const struct page_options *options, struct output *output)
{
	CLEANUP(drawing_deinit) struct drawing drawing = { 0 };
	AUTO_VECTOR VECTOR(struct box *) shown = { 0 };
	bool has_narrow = false;

	TRY(drawing_init(&drawing, options, drawing_limits_of(options)));
	TRY(tree_build(&drawing, drawing_grouping(&drawing)));
	AUTO_FREE struct box *boxes = calloc(2 * drawing.nodes.count, sizeof(*boxes));

	TRY_ALLOC(boxes && vector_push(&shown, boxes));
	fill_boxes(&drawing, boxes);
	double least = NARROWEST_FRAME * (double)width_of(boxes) / (PICTURE_WIDTH - 2 * MARGIN);

	for (struct box *box = boxes + 1; box < boxes + 2 * drawing.nodes.count; box++) {
		if ((double)width_of(box) >= least)
			TRY_ALLOC(vector_push(&shown, box));
		else if (width_of(box))
			has_narrow = true;
	}
	vector_sort(&shown, compare_boxes);
	for (size_t i = 1; i < shown.count; i++) {
		struct box *box = shown.items[i], *parent = &boxes[box->parent];

		box->offset = parent->offset + parent->filled;
		parent->filled += width_of(box);
	}
	return write_picture(&drawing, shown.items, shown.count, has_narrow, output);
}
