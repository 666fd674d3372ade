/* The page's list of functions, heaviest first, with their files and hottest lines. Each is
 * [name, short name, its scope's length, kind, object, flags, file, hidden, line, its weight...].
 * The short name is "" if it is the name. In a diff, `hidden` is [before, after, variance]. */
#include "view/page/drawing.h"

enum {
	NAME_BYTES_MAX = 8000,
	FUNCTION_INLINED = 1,
	FUNCTION_HAS_NO_ROW = 2,
	LINES_MAX = 5,
	/* The list may take this part of the page. */
	PAGE_PARTS = 3,
};

static const char *const kind_names[FRAME_KIND_COUNT] = {
	[FRAME_USER] = "user",	     [FRAME_KERNEL] = "kernel", [FRAME_JIT] = "jit",
	[FRAME_UNNAMED] = "unnamed", [FRAME_GROUP] = "group",	[FRAME_MERGED] = "merged",
	[FRAME_PYTHON] = "python",   [FRAME_JAVA] = "java",	[FRAME_JAVASCRIPT] = "javascript",
};

struct line {
	const char *file;
	uint32_t function;
	uint32_t number;
	uint64_t weight;
};

struct page_ranked_function {
	uint64_t weight;
	uint32_t id;
	const struct line *lines;
	size_t line_count;
};

static int compare_places(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return COMPARE(a->function, b->function) ?: COMPARE(a->number, b->number)
						  ?: strcmp(a->file, b->file);
}

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return COMPARE(a->function, b->function) ?: COMPARE(b->weight, a->weight)
						  ?: compare_places(a, b);
}

static int compare_functions(const void *left, const void *right)
{
	const struct page_ranked_function *a = left, *b = right;

	return COMPARE(b->weight, a->weight) ?: COMPARE(a->id, b->id);
}

/* Puts a line after the first `count`, or adds it to the last of them. Gives the new count. */
static size_t append_line(struct line *lines, size_t count, struct line line)
{
	if (count && !compare_places(&lines[count - 1], &line))
		lines[count - 1].weight += line.weight;
	else
		lines[count++] = line;
	return count;
}

/* In a diff they are those of the second run. `lines` has room for one for each of its frames. */
static void find_lines(const struct page_run *run, struct line *lines,
		       struct page_ranked_function *ranks)
{
	size_t count = 0, distinct = 0;

	for (size_t i = 0; i < run->profile->frames.count; i++) {
		const struct profile_frame *frame = &run->profile->frames.items[i];
		struct line line = { frame->file, run->function_of_frame[i], frame->line,
				     run->frame_weights[i] };

		if (frame->file)
			count = append_line(lines, count, line);
	}
	qsort(lines, count, sizeof(*lines), compare_places);
	for (size_t i = 0; i < count; i++)
		distinct = append_line(lines, distinct, lines[i]);
	qsort(lines, distinct, sizeof(*lines), compare_lines);
	for (size_t i = 0; i < distinct; i++)
		if (!ranks[lines[i].function].line_count++)
			ranks[lines[i].function].lines = &lines[i];
}

/* Roughly by total weight: recursion counts several times, which does no harm to an order. */
static struct error *weigh(const struct drawing *drawing, struct page_ranked_function *ranks)
{
	AUTO_FREE uint64_t *totals = calloc(drawing->nodes.count, sizeof(*totals));

	TRY_ALLOC(totals);
	drawing_for_each_run(run, drawing) {
		for (size_t i = 0; i < run->profile->rows.count; i++) {
			struct placement place = run->placements[i];

			totals[place.node] += run->profile->rows.items[i].weight;
			if (place.leaf != PROFILE_NONE)
				ranks[place.leaf].weight += run->profile->rows.items[i].weight;
		}
		for (size_t i = 0; i < run->profile->frames.count; i++)
			ranks[run->function_of_frame[i]].weight += run->frame_weights[i];
	}
	for (size_t id = drawing->nodes.count - 1; id; id--) {
		totals[drawing->nodes.items[id].parent] += totals[id];
		ranks[drawing->nodes.items[id].function].weight += totals[id];
	}
	for (uint32_t id = 0; id < drawing->functions.count; id++) {
		ranks[id].id = id;
		for (size_t side = 0; side < DIFF_SIDES; side++)
			ranks[id].weight += drawing->functions.items[id].hidden[side];
	}
	return NULL;
}

static const char *cut_name(struct drawing *drawing, const char *name)
{
	int length = NAME_BYTES_MAX;

	if (strnlen(name, NAME_BYTES_MAX + 1) <= NAME_BYTES_MAX)
		return name;
	/* Not inside a character. */
	while (length && (name[length] & 0xc0) == 0x80)
		length--;
	drawing->omitted.long_names++;
	return arena_printf(&drawing->arena, "%.*s...", length, name);
}

struct function_writer {
	struct drawing *drawing;
	struct interner *texts;
	struct json *json;
	size_t text_bytes;
	bool has_room_for_whole_names;
};

static struct error *write_text(struct function_writer *writer, const char *text)
{
	size_t known = interner_count(writer->texts);
	uint32_t id;

	TRY_ALLOC(interner_add(writer->texts, text, strlen(text), &id));
	if (id == known)
		writer->text_bytes += strlen(text);
	json_unsigned(writer->json, NULL, id);
	return NULL;
}

static void write_hidden(const struct function_writer *writer,
			 const struct drawn_function *function)
{
	struct json *json = writer->json;

	if (!writer->drawing->options->diff) {
		json_unsigned(json, NULL, function->hidden[0]);
		return;
	}
	json_begin_array(json, NULL);
	for (size_t side = 0; side < DIFF_SIDES; side++)
		json_unsigned(json, NULL, function->hidden[side]);
	json_real(json, NULL, function->hidden_variance);
	json_end_array(json);
}

static struct error *write_function(struct function_writer *writer,
				    const struct drawn_function *function, const struct line *lines,
				    size_t line_count)
{
	struct json *json = writer->json;
	const char *brief = function->short_name ?: function->name;
	bool has_both = strcmp(brief, function->name) != 0;

	if (has_both && !writer->has_room_for_whole_names) {
		writer->drawing->omitted.whole_names++;
		has_both = false;
	}
	const char *name = cut_name(writer->drawing, has_both ? function->name : brief);

	TRY_ALLOC(name);
	json_begin_array(json, NULL);
	json_string(json, NULL, name);
	json_string(json, NULL, has_both ? brief : "");
	json_unsigned(json, NULL, names_scope_length(has_both ? brief : name));
	json_string(json, NULL, kind_names[function->kind]);
	TRY(write_text(writer, function->object));
	json_unsigned(json, NULL,
		      function->inlined * FUNCTION_INLINED |
			      function->has_no_row * FUNCTION_HAS_NO_ROW);
	TRY(write_text(writer, line_count ? lines->file : ""));
	write_hidden(writer, function);
	for (size_t i = 0; i < MIN(line_count, LINES_MAX); i++) {
		if (i && (!lines[i].weight || lines[i].file != lines->file))
			continue;
		json_unsigned(json, NULL, lines[i].number);
		json_unsigned(json, NULL, lines[i].weight);
	}
	json_end_array(json);
	return NULL;
}

struct error *functions_write(struct drawing *drawing, struct interner *texts, struct json *json)
{
	static const struct drawn_function others = { "[other functions]", "", FRAME_UNNAMED };
	const struct page_run *last = &drawing->runs[drawing->run_count - 1];
	size_t count = drawing->functions.count;
	AUTO_FREE struct page_ranked_function *ranks = calloc(count, sizeof(*ranks));
	AUTO_FREE struct line *lines = calloc(last->profile->frames.count + 1, sizeof(*lines));
	struct function_writer writer = { drawing, texts, json };
	size_t room = drawing->limits.size / PAGE_PARTS, end = json->output->size + room;
	uint32_t written = 0;

	TRY_ALLOC(ranks && lines);
	TRY(weigh(drawing, ranks));
	find_lines(last, lines, ranks);
	qsort(ranks, count, sizeof(*ranks), compare_functions);
	json_begin_array(json, "functions");
	for (const struct page_ranked_function *rank = ranks; rank < ranks + count && rank->weight;
	     rank++) {
		struct drawn_function *function = &drawing->functions.items[rank->id];

		function->number = written;
		if (json->output->size + writer.text_bytes > end) {
			drawing->omitted.functions++;
			continue;
		}
		writer.has_room_for_whole_names =
			json->output->size + writer.text_bytes < end - room / 2;
		TRY(write_function(&writer, function, rank->lines, rank->line_count));
		written++;
	}
	if (drawing->omitted.functions)
		TRY(write_function(&writer, &others, NULL, 0));
	json_end_array(json);
	return NULL;
}
