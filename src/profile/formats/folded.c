/* Folded stacks: a line is "root;caller;leaf COUNT". */
#include <inttypes.h>

#include "base/text.h"
#include "profile/formats/importer.h"

#define LINE_SIZE_MAX (16 * MIB)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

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
	uint32_t label;
	uint64_t line_number;
	struct interner names;
	VECTOR(uint32_t) frames; /* by id in `names` */
	struct output name;
};

static void reader_deinit(struct folded_reader *reader)
{
	interner_deinit(&reader->names);
	vector_deinit(&reader->frames);
	output_deinit(&reader->name);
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

	if (size > IMPORT_NAME_MAX)
		return error_new(ERROR_LIMIT, "a name is longer than the limit of 1 MiB");
	if (importer->stack.count == PROFILE_DEPTH_MAX)
		return error_new(ERROR_LIMIT, "the stack is deeper than the limit of %d frames",
				 PROFILE_DEPTH_MAX);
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

static bool is_blank(char character)
{
	return character == ' ' || character == '\t' || character == '\r';
}

static const char *without_blanks(const char *start, const char *end)
{
	while (end > start && is_blank(end[-1]))
		end--;
	return end;
}

/* Takes the last word off the line. */
static struct error *read_count(const char *start, const char **end, uint64_t *count)
{
	const char *digits = *end;

	while (digits > start && digits[-1] >= '0' && digits[-1] <= '9')
		digits--;
	if (digits == *end || digits == start || !is_blank(digits[-1]))
		return error_new(ERROR_FORMAT, "it does not end in a space and a whole count");
	*count = 0;
	for (const char *digit = digits; digit < *end; digit++)
		if (__builtin_mul_overflow(*count, 10, count) ||
		    __builtin_add_overflow(*count, *digit - '0', count))
			return error_new(ERROR_LIMIT, "the count is past the limit of 2^63");
	*end = without_blanks(start, digits);
	return NULL;
}

static struct error *read_line(struct folded_reader *reader, const char *start, const char *end)
{
	struct profile_row row = { .label = reader->label };

	if ((size_t)(end - start) > LINE_SIZE_MAX)
		return error_new(ERROR_LIMIT, "it is longer than the limit of 16 MiB");
	/* Not only on the first line: folded files are often joined with cat. */
	if (end - start >= 3 && !memcmp(start, BYTE_ORDER_MARK, 3))
		start += 3;
	end = without_blanks(start, end);
	if (start == end)
		return NULL;
	if (memchr(start, 0, (size_t)(end - start)) || memchr(start, '\r', (size_t)(end - start)))
		return error_new(ERROR_FORMAT, "it holds a NUL or a lone carriage return");
	TRY(read_count(start, &end, &row.samples));
	while (start < end && is_blank(*start))
		start++;
	TRY(read_stack(reader, start, end));
	row.weight = row.samples;
	reader->importer->recognised |= start < end;
	return importer_add_row(reader->importer, row);
}

/* Reads and consumes the whole lines of the window. */
static struct error *read_window(struct folded_reader *reader)
{
	struct import_source *source = &reader->importer->source;
	const char *start = source->window.bytes;
	const char *end = start + source->window.size;

	while (start < end) {
		const char *newline = memchr(start, '\n', (size_t)(end - start));

		if (!newline && !source->ended && (size_t)(end - start) <= LINE_SIZE_MAX)
			break;
		reader->line_number++;
		struct error *error = read_line(reader, start, newline ? newline : end);

		if (error && error->kind == ERROR_FORMAT)
			error = error_with_remedy(
				error, "Mend that line. A folded line is like \"main;work 12\".");
		if (error)
			return error_with_context(error, "line %" PRIu64, reader->line_number);
		start = newline ? newline + 1 : end;
	}
	import_source_consume(source, (size_t)(start - source->window.bytes));
	return NULL;
}

struct error *folded_read(struct importer *importer)
{
	CLEANUP(reader_deinit)
	struct folded_reader reader = { .importer = importer, .name = OUTPUT_TO_MEMORY };
	struct import_source *source = &importer->source;
	uint32_t event;

	TRY(profile_add_event(importer->profile, (struct profile_event){ "samples", UNIT_COUNT },
			      &event));
	TRY(profile_add_label(importer->profile, profile_blank_label(event), &reader.label));
	do {
		TRY(import_source_fill(source, 2 * source->window.size + 1));
		TRY(read_window(&reader));
	} while (!source->ended);
	return importer->recognised ? NULL : error_new(ERROR_FORMAT, "it holds no stack");
}
