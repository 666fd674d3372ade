/* The text of `perf script`. A sample is one line, or a head and the lines of its call chain. */
#include <inttypes.h>

#include "base/containers/map.h"
#include "base/text.h"
#include "profile/formats/importer.h"
#include "profile/formats/text/script_syntax.h"

#define SIDE_RECORD "PERF_RECORD_"
#define KERNEL_START UINT64_C(0xffff000000000000)

enum {
	LINES_TO_RECOGNISE = 20
};

/* A distinct line of a call chain. */
struct known_line {
	uint64_t address;
	const char *symbol; /* NULL if it has none */
	uint32_t frame; /* as a real one */
	bool inlined;
};

struct chain_entry {
	uint32_t line; /* an id in `texts` */
	bool inlined;
};

struct script_reader {
	struct importer *importer;
	struct interner texts;
	VECTOR(struct known_line) lines; /* by text */
	struct map process_names; /* by pid */
	struct output scratch;
	uint64_t samples;
	bool has_heads;
	enum head_evidence evidence; /* the best so far */
	uint64_t head_line;
	uint64_t skipped;
	uint64_t first_skipped;

	/* Of the sample being read. */
	bool is_open;
	bool is_flat; /* its frame stood in its head */
	bool is_indented; /* the last frame of its chain was */
	bool follows_gap; /* the last line was empty */
	struct profile_row row;
	VECTOR(struct chain_entry) chain;
};

static void reader_deinit(struct script_reader *reader)
{
	interner_deinit(&reader->texts);
	vector_deinit(&reader->lines);
	map_deinit(&reader->process_names);
	output_deinit(&reader->scratch);
	vector_deinit(&reader->chain);
}

/* Gives the profile's copy, or NULL for a span that is empty or says that nothing is known. */
static struct error *keep(struct script_reader *reader, struct text_span span, const char **text)
{
	struct interner *strings = &reader->importer->profile->strings;
	uint32_t id;

	*text = NULL;
	TRY(importer_check_name(span_size(span)));
	if (!span_size(span) ||
	    (span_size(span) == strlen(IMPORT_UNKNOWN) && span_starts_with(span, IMPORT_UNKNOWN)))
		return NULL;
	TRY_ALLOC(interner_add(strings, span.start, span_size(span), &id));
	*text = interner_key(strings, id);
	return NULL;
}

static struct error *add_frame(struct script_reader *reader, const struct known_line *line,
			       struct profile_function function, uint32_t *frame)
{
	struct profile *profile = reader->importer->profile;
	uint32_t id;

	reader->scratch.size = 0;
	if (!line->symbol && line->address)
		output_printf(&reader->scratch, "0x%" PRIx64, line->address);
	else if (!line->symbol)
		output_string(&reader->scratch, IMPORT_UNKNOWN);
	function.named = line->symbol;
	TRY_ALLOC(function.name = line->symbol ?: output_text(&reader->scratch));
	TRY(profile_add_function(profile, function, &id));
	return profile_add_frame(
		profile, (struct profile_frame){ id, .offset = line->symbol ? 0 : line->address },
		frame);
}

static struct error *know_line(struct script_reader *reader, const struct script_frame *frame,
			       struct known_line *line)
{
	struct profile_function function = { 0 };
	struct profile_object object = {
		.doubt_cause = "the text of perf script does not name them",
		.doubt_remedy = "run perf script again where the symbols are",
	};

	*line = (struct known_line){ frame->address, .inlined = frame->inlined };
	TRY(keep(reader, frame->symbol, &line->symbol));
	TRY(keep(reader, frame->object, &object.path));
	object.path = object.path ?: IMPORT_UNKNOWN;
	object.name = importer_object_name(object.path);
	object.kind = frame->address >= KERNEL_START ? CODE_KERNEL : importer_kind_of(object.path);
	TRY(profile_add_object(reader->importer->profile, object, &function.object));
	return add_frame(reader, line, function, &line->frame);
}

/* `*is_frame` is false for a line of another kind. */
static struct error *push_line(struct script_reader *reader, struct text_span text, bool *is_frame)
{
	struct script_frame frame;
	uint32_t id;

	*is_frame = interner_find(&reader->texts, text.start, span_size(text), &id);
	if (!*is_frame && (*is_frame = script_parse_frame(text, &frame))) {
		TRY_ALLOC(vector_push(&reader->lines, (struct known_line){ 0 }) &&
			  interner_add(&reader->texts, text.start, span_size(text), &id));
		TRY(know_line(reader, &frame, &reader->lines.items[id]));
	}
	if (!*is_frame)
		return NULL;
	TRY(importer_check_depth(reader->chain.count));
	TRY_ALLOC(vector_push(&reader->chain,
			      ((struct chain_entry){ id, reader->lines.items[id].inlined })));
	return NULL;
}

/* An inlined frame names no object: it has that of the real one at its address. perf also marks a
 * real function as inlined if its symbol has another name, and then no such frame follows. */
static struct error *build_stack(struct script_reader *reader)
{
	struct importer *importer = reader->importer;
	const struct known_line *host = NULL;

	importer->stack.count = 0;
	TRY_ALLOC(vector_extend(&importer->stack, reader->chain.count));
	for (size_t i = reader->chain.count; i--;) {
		const struct known_line *line = &reader->lines.items[reader->chain.items[i].line];

		if (!reader->chain.items[i].inlined || !host || host->address != line->address) {
			importer->stack.items[i] = (host = line)->frame;
			continue;
		}
		uint32_t object = profile_function_of(importer->profile, host->frame)->object;

		TRY(add_frame(reader, line, (struct profile_function){ object, .inlined = true },
			      &importer->stack.items[i]));
	}
	return NULL;
}

static struct error *close_sample(struct script_reader *reader)
{
	static const char nowhere[] = "0";
	bool is_frame;

	if (!reader->is_open)
		return NULL;
	reader->is_open = false;
	reader->samples++;
	reader->importer->profile->has_stacks |= reader->chain.count && !reader->is_flat;
	if (!reader->chain.count)
		TRY(push_line(reader, (struct text_span){ nowhere, nowhere + 1 }, &is_frame));
	TRY(build_stack(reader));
	reader->chain.count = 0;
	return importer_add_row(reader->importer, reader->row);
}

static struct error *add_event(struct script_reader *reader, const struct script_head *head,
			       uint32_t *id)
{
	struct profile_event event = { 0 };
	bool is_clock = span_starts_with(head->event, "cpu-clock") ||
			span_starts_with(head->event, "task-clock");

	TRY(keep(reader, head->event, &event.name));
	event.name = event.name ?: head->has_period ? "events" : "samples";
	event.unit = is_clock && head->has_period ? UNIT_NANOSECONDS : UNIT_COUNT;
	return profile_add_event(reader->importer->profile, event, id);
}

/* The text names only threads. A process goes by the first of its own that was seen. */
static struct error *name_process(struct script_reader *reader, struct profile_label *label)
{
	label->process_name = label->image_name = label->comm;
	if (label->pid < 0 || !label->comm)
		return NULL;
	struct map_entry *known = map_insert(&reader->process_names, (uint32_t)label->pid);

	TRY_ALLOC(known);
	known->pointer = known->pointer ?: (void *)label->comm;
	label->process_name = known->pointer;
	return NULL;
}

static struct error *open_sample(struct script_reader *reader, const struct script_head *head)
{
	struct profile *profile = reader->importer->profile;
	struct profile_label label = profile_blank_label(0);

	TRY(close_sample(reader));
	TRY(add_event(reader, head, &label.event));
	TRY(keep(reader, head->comm, &label.comm));
	label.pid = head->pid;
	label.tid = head->tid;
	label.cpu = (uint32_t)head->cpu;
	TRY(name_process(reader, &label));
	reader->row =
		(struct profile_row){ .samples = 1, .weight = head->has_period ? head->period : 1 };
	TRY(profile_add_label(profile, label, &reader->row.label));
	if (head->time) {
		profile->start_time = MIN(profile->start_time ?: head->time, head->time);
		profile->end_time = MAX(profile->end_time, head->time);
	}
	reader->is_open = true;
	reader->is_flat = false;
	return span_size(head->frame) ? push_line(reader, head->frame, &reader->is_flat) : NULL;
}

static const char *find_side_record(struct text_span line)
{
	return memmem(line.start, span_size(line), SIDE_RECORD, strlen(SIDE_RECORD));
}

/* As --show-mmap-events and its like print them. Only a loss matters here. */
static bool take_side_record(struct script_reader *reader, struct text_span line)
{
	const char *mark = find_side_record(line);
	struct text_span record = { mark, line.end };
	uint64_t *lost = &reader->importer->profile->lost_samples, count;

	if (mark && span_starts_with(record, SIDE_RECORD "LOST") &&
	    span_to_number(span_take_last(&record), 10, &count))
		*lost = MIN(saturating_add(*lost, count), INT64_MAX);
	return mark;
}

/* With the field srcline, "  parse.c:12" or "  libc.so.6[1f00]" follows each frame. */
static bool take_source_line(struct script_reader *reader, struct text_span line)
{
	bool is_inlined = span_ends_with(line, " (inlined)");

	if (!reader->chain.count || !span_starts_with(line, "  ") || line.start[2] == ' ')
		return false;
	line.end -= is_inlined ? strlen(" (inlined)") : 0;
	line = span_trimmed(line);
	if (span_holds(line, ' ') && *line.start != '/')
		return false;
	vector_last(&reader->chain)->inlined |= is_inlined;
	return true;
}

/* Without its tab, a frame can pass for a head that has nothing but a frame. */
static bool is_bare_frame(const struct script_head *head)
{
	return !span_size(head->comm) && !span_size(head->event) && !head->time && head->tid < 0 &&
	       head->cpu < 0 && !head->has_period;
}

static struct error *read_chain_line(struct script_reader *reader, struct text_span line,
				     bool *is_frame)
{
	struct script_head blank = { .pid = -1, .tid = -1, .cpu = -1 };
	bool is_indented = span_trimmed(line).start > line.start;

	if (!reader->is_open && !reader->has_heads)
		TRY(open_sample(reader, &blank));
	*is_frame = false;
	/* A word such as "dd" or "Bad" passes for an address too. */
	if (!reader->is_open || reader->is_flat ||
	    (reader->chain.count && reader->is_indented && !is_indented))
		return NULL;
	TRY(push_line(reader, span_trimmed(line), is_frame));
	if (*is_frame)
		reader->is_indented = is_indented;
	return NULL;
}

static void skip_line(struct script_reader *reader, uint64_t number)
{
	reader->first_skipped = reader->skipped++ ? MIN(reader->first_skipped, number) : number;
}

static struct error *read_other_line(struct script_reader *reader, struct text_span line,
				     uint64_t number, bool *is_known)
{
	struct script_head head;
	bool is_head = script_parse_head(line, &head);
	bool in_chain = reader->is_open && !reader->is_flat;

	*is_known = true;
	if (take_side_record(reader, line))
		return close_sample(reader);
	if (is_head && in_chain && is_bare_frame(&head))
		is_head = false;
	if (is_head && head.evidence >= reader->evidence) {
		/* What passed for a head was a title, or a warning of perf's. */
		if (head.evidence > reader->evidence && reader->is_open && !reader->chain.count) {
			reader->is_open = false;
			skip_line(reader, reader->head_line);
		}
		reader->has_heads = true;
		reader->evidence = head.evidence;
		reader->head_line = number;
		return open_sample(reader, &head);
	}
	if (take_source_line(reader, line))
		return NULL;
	*is_known = false;
	return in_chain ? read_chain_line(reader, line, is_known) : NULL;
}

static bool is_full_head(const struct script_head *head)
{
	return head->time && head->tid >= 0 && span_size(head->event);
}

/* A thread's name may start with a # too. */
static bool is_comment(struct text_span line)
{
	struct script_head head;

	return *line.start == '#' && (span_starts_with(line, "# ") ||
				      !script_parse_head(line, &head) || !is_full_head(&head));
}

static struct error *read_line(void *context, struct text_span line, uint64_t number)
{
	struct script_reader *reader = context;
	bool is_known = true, follows_gap = reader->follows_gap;

	reader->follows_gap = !span_size(line);
	/* Where there are heads they part the samples, since an editor may add or drop empty lines.
	 */
	if (!span_size(line))
		return reader->has_heads ? NULL : close_sample(reader);
	if (script_is_chain_line(line))
		TRY(read_chain_line(reader, line, &is_known));
	else if (!is_comment(line))
		TRY(read_other_line(reader, line, number, &is_known));
	if (!is_known)
		skip_line(reader, number);
	/* It stands where a head would, so frames after it are not those of the last sample. */
	if (follows_gap && reader->chain.count && (!is_known || is_comment(line)))
		return close_sample(reader);
	return NULL;
}

bool script_recognise(const struct import_source *source)
{
	struct line_walk walk = lines_at_hand(source);
	struct text_span line;
	struct script_head head;

	for (int seen = 0; seen < LINES_TO_RECOGNISE && lines_next(&walk, &line);) {
		if (!span_size(line) || is_comment(line))
			continue;
		struct text_span rest = line;
		bool may_be_folded = span_is_of(span_take_last(&rest), "0123456789.,");

		seen++;
		line.start += script_is_chain_line(line);
		bool is_head = script_parse_head(line, &head);

		/* The fields of a tracepoint may end in a number too. */
		if (is_head && is_full_head(&head) && !span_holds(head.comm, ';') &&
		    !find_side_record(line))
			return true;
		if (may_be_folded && span_holds(line, ';'))
			return false;
		if (is_head && !may_be_folded && (head.time || span_size(head.frame)))
			return true;
	}
	return false;
}

struct error *script_read(struct importer *importer)
{
	CLEANUP(reader_deinit)
	struct script_reader reader = { importer, .scratch = OUTPUT_TO_MEMORY };

	importer->recognised = true;
	TRY(lines_for_each(&importer->source, read_line, &reader));
	TRY(close_sample(&reader));
	if (!reader.samples)
		return error_with_remedy(
			error_new(ERROR_FORMAT, "it is the text of perf script, and has no sample"),
			"Make it again with plain `perf script`, or read the perf.data itself.");
	if (reader.skipped)
		TRY_ALLOC(notices_add(
			&importer->profile->notices,
			"If samples are missing, make the file with plain `perf script`.",
			"skipped %" PRIu64 " line%s outside of any sample, from line %" PRIu64,
			reader.skipped, text_plural(reader.skipped), reader.first_skipped));
	return NULL;
}
