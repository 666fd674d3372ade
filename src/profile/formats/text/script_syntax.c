#include "profile/formats/text/script_syntax.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define INLINED "(inlined)"

enum {
	/* With the space before it. No id is padded as far. */
	PERIOD_WIDTH = 11,
	ADDRESS_WIDTH = 16,
	/* A thread's name has at most 63 bytes, and few fields come before the event. */
	HEAD_WORDS_MAX = 40,
};

/* Counts the spaces before a word too. */
static size_t width_of(struct text_span word, const char *line_start)
{
	while (word.start > line_start && word.start[-1] == ' ')
		word.start--;
	return span_size(word);
}

static bool is_address(struct text_span word, const char *line_start)
{
	return span_size(word) <= ADDRESS_WIDTH && span_is_of(word, HEX_DIGITS) &&
	       width_of(word, line_start) >= ADDRESS_WIDTH;
}

static bool parse_id(struct text_span word, int32_t *id)
{
	uint64_t number;

	if (span_size(word) == 2 && span_starts_with(word, "-1"))
		*id = -1;
	else if (span_to_number(word, 10, &number) && number <= INT32_MAX)
		*id = (int32_t)number;
	else
		return false;
	return true;
}

static bool parse_ids(struct text_span word, struct script_head *head)
{
	const char *slash = memchr(word.start, '/', span_size(word));
	int32_t pid = -1;

	if ((slash && !parse_id((struct text_span){ word.start, slash }, &pid)) ||
	    !parse_id((struct text_span){ slash ? slash + 1 : word.start, word.end }, &head->tid))
		return false;
	head->pid = pid;
	return true;
}

static bool parse_cpu(struct text_span word, struct script_head *head)
{
	return span_starts_with(word, "[") && span_ends_with(word, "]") &&
	       (parse_id((struct text_span){ word.start + 1, word.end - 1 }, &head->cpu) ||
		span_starts_with(word, "[-01]"));
}

static bool parse_time(struct text_span word, uint64_t *time)
{
	const char *point = memchr(word.start, '.', span_size(word));
	uint64_t seconds, fraction;

	if (!point || !span_ends_with(word, ":"))
		return false;
	struct text_span decimals = { point + 1, word.end - 1 };

	if (span_size(decimals) < 3 || span_size(decimals) > 9 ||
	    !span_to_number((struct text_span){ word.start, point }, 10, &seconds) ||
	    !span_to_number(decimals, 10, &fraction) || seconds >= INT64_MAX / NS_PER_SECOND)
		return false;
	for (size_t places = span_size(decimals); places < 9; places++)
		fraction *= 10;
	*time = seconds * NS_PER_SECOND + fraction;
	return true;
}

/* Reads what stands before the time, from its end. What is left is the thread's name. */
static bool parse_origin(struct text_span origin, struct script_head *head)
{
	struct text_span rest = origin, word = span_take_last(&rest);
	bool has_any = false;

	if (span_is_of(word, "KUHGgMESp"))
		word = span_take_last(&rest);
	if (parse_cpu(word, head)) {
		has_any = true;
		origin = rest;
		word = span_take_last(&rest);
	}
	if (parse_ids(word, head)) {
		has_any = true;
		origin = rest;
	}
	head->comm = span_trimmed(origin);
	return has_any;
}

/* Without a time, the period is told from an id by its width alone. */
static bool parse_untimed(struct text_span front, struct script_head *head)
{
	struct text_span rest = front, word = span_take_last(&rest);

	head->has_period =
		width_of(word, front.start) >= PERIOD_WIDTH - (rest.end == front.start) &&
		span_to_number(word, 10, &head->period);
	return parse_origin(head->has_period ? rest : front, head) || head->has_period;
}

static struct text_span find_frame(struct text_span text)
{
	struct text_span rest = text, frame = { text.end, text.end }, word;

	/* The address of the data, if there is one, comes before that of the code. */
	while (span_size(word = span_take_first(&rest)))
		if (is_address(word, text.start))
			frame.start = word.start;
	rest = text;
	/* Text that was pasted may have lost its padding. */
	if (!span_size(frame) && span_ends_with(text, ")") &&
	    span_is_of(span_take_first(&rest), HEX_DIGITS))
		return span_trimmed(text);
	return frame;
}

static void parse_after_time(struct text_span rest, struct script_head *head)
{
	struct text_span after = rest, word = span_take_first(&after), next = after;

	if (!is_address(word, rest.start) || span_ends_with(span_take_first(&next), ":"))
		head->has_period = span_to_number(word, 10, &head->period);
	if (head->has_period) {
		rest = after;
		word = span_take_first(&after);
	}
	if (span_ends_with(word, ":")) {
		head->event = (struct text_span){ word.start, word.end - 1 };
		rest = after;
	}
	head->rest = rest;
}

static bool parse_timed(struct text_span line, struct script_head *head)
{
	struct text_span rest = line, word;

	for (int i = 0; i < HEAD_WORDS_MAX && span_size(word = span_take_first(&rest)); i++) {
		if (!parse_time(word, &head->time))
			continue;
		parse_origin((struct text_span){ line.start, word.start }, head);
		parse_after_time(rest, head);
		return true;
	}
	return false;
}

/* A word of a thread's name may end in a colon too, but follows no number and is not the last. */
static bool parse_by_event(struct text_span line, struct script_head *head)
{
	struct text_span rest = line, word;

	for (int i = 0; i < HEAD_WORDS_MAX && span_size(word = span_take_first(&rest)); i++) {
		struct text_span after = rest, next = span_take_first(&after);

		if (!span_ends_with(word, ":") || span_size(word) < 2)
			continue;
		if (parse_untimed((struct text_span){ line.start, word.start }, head) ||
		    is_address(next, rest.start) || (i && !span_size(next))) {
			head->event = (struct text_span){ word.start, word.end - 1 };
			head->rest = rest;
			return true;
		}
	}
	return false;
}

/* No symbol starts with a digit, as the ids after a thread's name do. */
static bool starts_symbol(struct text_span text)
{
	struct text_span word = span_take_first(&text);

	return span_size(word) && !span_is_of(word, DIGITS "/-");
}

bool script_parse_head(struct text_span line, struct script_head *head)
{
	struct text_span none = { line.end, line.end };

	*head = (struct script_head){ none, none, none, -1, -1, -1, .frame = none };
	bool is_timed = parse_timed(line, head);

	if (is_timed || parse_by_event(line, head)) {
		head->frame = find_frame(head->rest);
		head->evidence = is_timed ? EVIDENCE_TIME : EVIDENCE_EVENT_OR_FRAME;
		return true;
	}
	struct text_span rest = line, word, address = none;

	/* A thread's name such as "cc" is padded like an address. */
	while (span_size(word = span_take_first(&rest)))
		if (is_address(word, line.start) && starts_symbol(rest))
			address = word;
	head->frame = (struct text_span){ address.start, line.end };
	head->evidence = span_size(head->frame) ? EVIDENCE_EVENT_OR_FRAME : EVIDENCE_IDS;
	return parse_untimed((struct text_span){ line.start, address.start }, head) ||
	       span_size(head->frame);
}

/* The parentheses at the end, which may hold more of them: "(/tmp/a (deleted))". */
static const char *last_group(struct text_span text)
{
	size_t depth = 0;

	for (const char *at = text.end; span_ends_with(text, ")") && at-- > text.start;) {
		depth += *at == ')';
		if (*at == '(' && !--depth)
			return at == text.start || at[-1] == ' ' ? at : NULL;
	}
	return NULL;
}

static struct text_span without_offset(struct text_span text)
{
	const char *plus = memrchr(text.start, '+', span_size(text));
	struct text_span offset = { plus ? plus + 1 : text.end, text.end };

	if (span_starts_with(offset, "0x") &&
	    span_is_of((struct text_span){ offset.start + strlen("0x"), text.end }, HEX_DIGITS))
		text.end = plus;
	return text;
}

bool script_parse_frame(struct text_span line, struct script_frame *frame)
{
	*frame = (struct script_frame){ .object = { line.end, line.end } };
	if (!span_to_number(span_take_first(&line), 16, &frame->address))
		return false;
	line = span_trimmed(line);
	for (const char *open; !span_size(frame->object) && (open = last_group(line));) {
		struct text_span group = { open, line.end };
		struct text_span before = span_trimmed((struct text_span){ line.start, open });

		if (span_starts_with(group, INLINED) && !frame->inlined)
			frame->inlined = true;
		else if (open[1] == '/' || open[1] == '[' ||
			 without_offset(before).end < before.end)
			frame->object =
				without_offset((struct text_span){ open + 1, line.end - 1 });
		else
			break;
		line = before;
	}
	frame->symbol = without_offset(line);
	return true;
}

bool script_is_chain_line(struct text_span line)
{
	struct text_span rest = line;

	return span_starts_with(line, "\t") && span_is_of(span_take_first(&rest), HEX_DIGITS);
}
