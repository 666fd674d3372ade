/* Puts a page together, and makes it coarser until it is small enough. */
#include "view/page/drawing.h"
#include "view/page/template.h"

enum {
	/* Beyond this the timeline would be of little use, and other things give way. */
	SLICE_SHIFT_USEFUL = 4,
	SLICE_SHIFT_MAX = 10,
	TAGS_BYTES = 256,
};

static void write_base64(struct output *output, const uint8_t *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < size; at += 3) {
		size_t left = size - at;
		uint32_t bits = (uint32_t)bytes[at] << 16 | (left > 1 ? bytes[at + 1] << 8 : 0) |
				(left > 2 ? bytes[at + 2] : 0);
		const char text[] = { digits[bits >> 18], digits[bits >> 12 & 63],
				      left > 1 ? digits[bits >> 6 & 63] : '=',
				      left > 2 ? digits[bits & 63] : '=' };

		output_bytes(output, text, sizeof(text));
	}
}

/* False if nothing is left to give up. */
static bool coarsen(struct drawing_limits *limits, const struct drawing *drawing)
{
	bool has_slices = drawing->runs->profile->slice_duration && !drawing->options->diff;

	if (has_slices && limits->slice_shift < SLICE_SHIFT_USEFUL) {
		limits->slice_shift += 2;
		return true;
	}
	if (limits->nodes <= 1 && !limits->sources && limits->slice_shift == SLICE_SHIFT_MAX)
		return false;
	if (limits->nodes <= 1)
		limits->slice_shift = MIN(limits->slice_shift + 2, SLICE_SHIFT_MAX);
	limits->nodes = (uint32_t)drawing->nodes.count / 4;
	limits->sources /= 4;
	return true;
}

/* Either writes the page and sets `*done`, or makes `limits` tighter. */
static struct error *try_page(const struct page_options *options, struct drawing_limits *limits,
			      struct output *output, bool *done)
{
	const char *head = (const char *)page_template_head,
		   *tail = (const char *)page_template_tail;
	CLEANUP(drawing_deinit) struct drawing drawing = { 0 };
	CLEANUP(output_deinit) struct output description = OUTPUT_TO_MEMORY;
	CLEANUP(output_deinit) struct output cells = OUTPUT_TO_MEMORY;

	TRY(drawing_init(&drawing, options, *limits));
	TRY(tree_build(&drawing, SORT_NONE));
	TRY(description_write(&drawing, &description));
	TRY(cells_write(&drawing, &cells));
	size_t size =
		strlen(head) + description.size + cells.size / 3 * 4 + strlen(tail) + TAGS_BYTES;

	*done = size <= limits->size || !coarsen(limits, &drawing);
	if (!*done)
		return NULL;
	output_string(output, head);
	output_string(output, "<script id=\"description\" type=\"application/json\">");
	output_bytes(output, description.bytes, description.size);
	output_string(output, "</script>\n<script id=\"stacks\" type=\"text/plain\">");
	write_base64(output, (const uint8_t *)cells.bytes, cells.size);
	output_string(output, "</script>\n");
	output_string(output, tail);
	return NULL;
}

struct error *page_write_html(const struct page_options *options, struct output *output)
{
	struct drawing_limits limits = drawing_limits_of(options);

	for (bool done = false; !done;)
		TRY(try_page(options, &limits, output, &done));
	return NULL;
}
