/* Folded stacks: a line is "root;caller;leaf COUNT", or has two counts, or is a comment. */
#include <inttypes.h>
#include <strings.h>

#include "base/text.h"
#include "profile/formats/text/counts.h"
#include "profile/formats/text/folded_layout.h"

#define MEND_IT "Mend that line. A folded line is like \"main;work 12\"."

/* The endings by which flame graph tools mark kinds of frames. */
static const struct mark {
	const char *suffix;
	const char *object;
	enum code_kind kind;
	bool inlined;
} marks[] = {
	{ "_[k]", "[kernel]", CODE_KERNEL },
	{ "_[j]", "[jit]", CODE_JIT },
	{ "_[i]", IMPORT_UNKNOWN, CODE_USER, .inlined = true },
	{ "", IMPORT_UNKNOWN, CODE_USER },
};

struct folded_reader {
	struct importer *importer;
	struct folded_layout layout;
	uint32_t label;
	uint64_t commented_stacks;
	struct fractions fractions;
	struct interner names;
	VECTOR(uint32_t) frames; /* by id in `names` */
	struct output name;
};

static void reader_deinit(struct folded_reader *reader)
{
	interner_deinit(&reader->names);
	vector_deinit(&reader->frames);
	output_deinit(&reader->name);
	fractions_deinit(&reader->fractions);
}

static struct error *add_frame(struct folded_reader *reader, const char *text, uint32_t *frame)
{
	struct profile *profile = reader->importer->profile;
	const struct mark *mark = marks;

	while (!text_ends_with(text, mark->suffix))
		mark++;
	reader->name.size = 0;
	output_bytes(&reader->name, text, strlen(text) - strlen(mark->suffix));

	struct profile_function function = { .name = output_text(&reader->name),
					     .inlined = mark->inlined };
	struct profile_object object = {
		.path = mark->object,
		.name = mark->object,
		.kind = mark->kind,
		.doubt_cause = "the folded file does not name them",
		.doubt_remedy = "make it again where the symbols are",
	};

	TRY_ALLOC(function.name);
	if (!*function.name)
		function.name = IMPORT_UNKNOWN;
	function.named = strcmp(function.name, IMPORT_UNKNOWN) != 0;
	TRY(profile_add_object(profile, object, &function.object));

	uint32_t id;

	TRY(profile_add_function(profile, function, &id));
	return profile_add_frame(profile, (struct profile_frame){ .function = id }, frame);
}

static struct error *push_frame(struct folded_reader *reader, const char *name, size_t size)
{
	struct importer *importer = reader->importer;
	uint32_t id;

	TRY(importer_check_name(size));
	TRY(importer_check_depth(importer->stack.count));
	TRY_ALLOC(interner_add(&reader->names, name, size, &id));
	if (id == reader->frames.count) {
		TRY_ALLOC(vector_push(&reader->frames, 0));
		TRY(add_frame(reader, interner_key(&reader->names, id), &reader->frames.items[id]));
	}
	TRY_ALLOC(vector_push(&importer->stack, reader->frames.items[id]));
	return NULL;
}

static struct error *read_stack(struct folded_reader *reader, const char *start, const char *end)
{
	reader->importer->stack.count = 0;
	for (const char *mark; (mark = memrchr(start, ';', (size_t)(end - start))); end = mark) {
		TRY(push_frame(reader, mark + 1, (size_t)(end - mark - 1)));
		reader->importer->profile->has_stacks = true;
	}
	return push_frame(reader, start, (size_t)(end - start));
}

bool folded_has_two_counts(const struct import_source *source)
{
	return folded_layout_of(source).has_two_counts;
}

/* As a spreadsheet has it below a table. */
static bool is_sum(const struct folded_reader *reader, struct text_span stack, uint64_t count)
{
	return reader->layout.place != COUNT_LAST_WORD && count == reader->importer->total_weight &&
	       span_size(stack) == strlen("total") &&
	       !strncasecmp(stack.start, "total", strlen("total"));
}

static struct error *read_line(void *context, struct text_span line, uint64_t number)
{
	struct folded_reader *reader = context;
	struct importer *importer = reader->importer;
	struct folded_line parts;
	const char *fault = folded_split(&reader->layout, line, &parts);
	struct folded_count count = { 0 };

	if (!folded_is_content(line) || number < reader->layout.first_line) {
		reader->commented_stacks +=
			!fault && span_holds(line, ';') && !span_starts_with(line, "# ");
		return NULL;
	}
	bool is_before =
		reader->layout.has_two_counts && importer->options->column == COLUMN_BEFORE;
	struct error *error =
		fault ? error_new(ERROR_FORMAT, "%s", fault)
		      : count_parse(is_before ? parts.count_before : parts.count, &count);

	if (error)
		return error->kind == ERROR_FORMAT ? error_with_remedy(error, MEND_IT) : error;
	if (is_sum(reader, parts.stack, count.whole)) {
		TRY_ALLOC(notices_add(&importer->profile->notices, NULL,
				      "line %" PRIu64 " is left out, as the sum of those above it",
				      number));
		return NULL;
	}
	TRY(read_stack(reader, parts.stack.start, parts.stack.end));
	importer->recognised |= span_size(parts.stack) != 0;
	if (count.billionths)
		TRY(fractions_add(&reader->fractions, importer, count.billionths));
	return importer_add_row(importer, (struct profile_row){ .label = reader->label,
								.samples = count.whole,
								.weight = count.whole });
}

static bool add_notices(const struct folded_reader *reader, struct notices *notices)
{
	const struct folded_layout *layout = &reader->layout;

	if (layout->first_line &&
	    !notices_add(notices, NULL, "what stands before line %" PRIu64 " is taken for a title",
			 layout->first_line))
		return false;
	if (layout->has_doubtful_title &&
	    !notices_add(notices, "If it is a title, put a # before it.",
			 "the first line is taken for a stack of one frame, and its count"))
		return false;
	if (reader->commented_stacks &&
	    !notices_add(notices, NULL,
			 "%" PRIu64 " stack%s with a # in front, left out as comments",
			 reader->commented_stacks, text_plural(reader->commented_stacks)))
		return false;
	return !layout->has_two_counts || reader->importer->options->column ||
	       notices_add(notices, "To compare the two counts, run `perfline diff FILE`.",
			   "each line has two counts, as in a diff; this is of the second");
}

struct error *folded_read(struct importer *importer)
{
	CLEANUP(reader_deinit)
	struct folded_reader reader = { importer, folded_layout_of(&importer->source),
					.name = OUTPUT_TO_MEMORY };
	uint32_t event;

	TRY(profile_add_event(importer->profile, (struct profile_event){ "samples", UNIT_COUNT },
			      &event));
	TRY(profile_add_label(importer->profile, profile_blank_label(event), &reader.label));
	TRY(lines_for_each(&importer->source, read_line, &reader));
	if (!importer->recognised)
		return error_new(ERROR_FORMAT, "it holds no stack");
	TRY_ALLOC(add_notices(&reader, &importer->profile->notices));
	return fractions_settle(&reader.fractions, importer, reader.label);
}
