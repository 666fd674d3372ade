#include "profile/formats/text/counts.h"

#include <ctype.h>

#define DIGITS "0123456789"
#define BILLION UINT64_C(1000000000)
/* The share of the total that rounding may move. */
#define ROUNDING_MAX 0.001

enum {
	COUNT_LENGTH_MAX = 64,
	EXPONENT_MAX = 400,
	FRACTION_DIGITS = 9,
};

bool count_is_meant(struct text_span word)
{
	return span_is_of(word, DIGITS ".,eE+-") && isdigit((unsigned char)word.end[-1]) &&
	       !isalpha((unsigned char)*word.start) && *word.start != ',';
}

static struct error *bad_count(struct text_span word, const char *fault)
{
	return error_new(ERROR_FORMAT, "the count \"%.*s\" %s",
			 (int)MIN(span_size(word), COUNT_LENGTH_MAX), word.start, fault);
}

static struct text_span take_digits(struct text_span *rest)
{
	const char *start = rest->start;

	while (rest->start < rest->end && isdigit((unsigned char)*rest->start))
		rest->start++;
	return (struct text_span){ start, rest->start };
}

static char take_one_of(struct text_span *rest, const char *characters)
{
	return rest->start < rest->end && strchr(characters, *rest->start) ? *rest->start++ : '\0';
}

/* Counts through the digits before and after the point. There are zeros on both sides. */
static unsigned digit_at(struct text_span whole, struct text_span fraction, ptrdiff_t index)
{
	if (index < 0 || (size_t)index >= span_size(whole) + span_size(fraction))
		return 0;
	if ((size_t)index < span_size(whole))
		return (unsigned)(whole.start[index] - '0');
	return (unsigned)(fraction.start[(size_t)index - span_size(whole)] - '0');
}

struct error *count_parse(struct text_span word, struct folded_count *count)
{
	struct text_span rest = word, whole = take_digits(&rest);
	char point = take_one_of(&rest, ".,");
	struct text_span fraction = take_digits(&rest);
	bool has_exponent = take_one_of(&rest, "eE");
	bool shrinks = has_exponent && take_one_of(&rest, "+-") == '-';
	uint64_t exponent = 0;

	if (*word.start == '-')
		return bad_count(word, "is negative");
	if ((has_exponent && !span_to_number(take_digits(&rest), 10, &exponent)) ||
	    exponent > EXPONENT_MAX || span_size(rest))
		return bad_count(word, "is no plain number");
	if (point == ',' && span_size(fraction) == 3 && span_size(whole) <= 3 &&
	    *word.start != '0' && !has_exponent)
		return bad_count(word, "may have a decimal comma, or one between thousands");
	ptrdiff_t places = (ptrdiff_t)span_size(whole) + (shrinks ? -1 : 1) * (ptrdiff_t)exponent;

	*count = (struct folded_count){ 0 };
	for (ptrdiff_t i = 0; i < places; i++)
		if (__builtin_mul_overflow(count->whole, 10, &count->whole) ||
		    __builtin_add_overflow(count->whole, digit_at(whole, fraction, i),
					   &count->whole))
			return error_new(ERROR_LIMIT, "the count is past the limit of 2^63");
	for (ptrdiff_t i = 0; (point || shrinks) && i < FRACTION_DIGITS; i++)
		count->billionths = 10 * count->billionths + digit_at(whole, fraction, places + i);
	return NULL;
}

void fractions_deinit(struct fractions *fractions)
{
	interner_deinit(&fractions->stacks);
	vector_deinit(&fractions->billionths);
}

struct error *fractions_add(struct fractions *fractions, const struct importer *importer,
			    uint32_t billionths)
{
	uint32_t id;

	TRY_ALLOC(interner_add(&fractions->stacks, importer->stack.items,
			       importer->stack.count * sizeof(uint32_t), &id));
	if (id == fractions->billionths.count)
		TRY_ALLOC(vector_push(&fractions->billionths, 0));
	fractions->billionths.items[id] =
		saturating_add(fractions->billionths.items[id], billionths);
	return NULL;
}

static const struct count_unit {
	const char *name; /* of the event */
	uint64_t billionths;
} units[] = {
	{ "samples", BILLION },
	{ "thousandths", 1000000 },
	{ "millionths", 1000 },
	{ "billionths", 1 },
};

static uint64_t rounded(uint64_t billionths, uint64_t unit)
{
	return billionths / unit + (billionths % unit >= (unit + 1) / 2);
}

/* The largest that is fine enough. */
static const struct count_unit *choose_unit(const struct fractions *fractions, uint64_t whole)
{
	for (const struct count_unit *unit = units;; unit++) {
		double total = (double)whole * (double)BILLION, moved = 0;

		vector_for_each(part, &fractions->billionths) {
			uint64_t over = *part % unit->billionths;

			total += (double)*part;
			moved += (double)MIN(over, unit->billionths - over);
		}
		if (moved <= total * ROUNDING_MAX)
			return unit;
	}
}

static struct error *refine(struct profile *profile, const struct count_unit *from,
			    const struct count_unit *to)
{
	uint64_t scale = from->billionths / to->billionths;

	if (profile->unfiltered_weights.items[0] > INT64_MAX / scale)
		return importer_sum_too_large();
	profile->unfiltered_weights.items[0] *= scale;
	vector_for_each(row, &profile->rows)
		row->weight *= scale;
	TRY_ALLOC(profile->events.items[0].name = interner_string(&profile->strings, to->name));
	return NULL;
}

static const struct count_unit *unit_of(const struct profile *profile)
{
	for (size_t i = 0; profile->events.count == 1 && i < ARRAY_SIZE(units); i++)
		if (!strcmp(profile->events.items[0].name, units[i].name))
			return &units[i];
	return NULL;
}

struct error *import_share_unit(struct profile *a, struct profile *b)
{
	const struct count_unit *of_a = unit_of(a), *of_b = unit_of(b);

	if (!of_a || !of_b || of_a == of_b)
		return NULL;
	return of_a < of_b ? refine(a, of_a, of_b) : refine(b, of_b, of_a);
}

static struct error *change_unit(struct importer *importer, const struct count_unit *unit)
{
	struct profile *profile = importer->profile;

	TRY(refine(profile, units, unit));
	importer->total_weight = profile->unfiltered_weights.items[0];
	TRY_ALLOC(notices_add(&profile->notices, NULL,
			      "the counts have fractions, so they are taken in %s", unit->name));
	return NULL;
}

struct error *fractions_settle(const struct fractions *fractions, struct importer *importer,
			       uint32_t label)
{
	const struct count_unit *unit = choose_unit(fractions, importer->total_weight);

	if (unit != units)
		TRY(change_unit(importer, unit));
	else if (fractions->billionths.count)
		TRY_ALLOC(
			notices_add(&importer->profile->notices, NULL,
				    "the counts are rounded to whole numbers, which moves at most "
				    "%g%% of their sum",
				    100 * ROUNDING_MAX));
	for (uint32_t id = 0; id < fractions->billionths.count; id++) {
		const struct interned *stack = &fractions->stacks.keys.items[id];
		uint64_t part = fractions->billionths.items[id];

		importer->stack.count = 0;
		TRY_ALLOC(vector_extend(&importer->stack, stack->size / sizeof(uint32_t)));
		memcpy(importer->stack.items, stack->bytes, stack->size);
		TRY(importer_add_row(
			importer,
			(struct profile_row){ .label = label,
					      .samples = rounded(part, BILLION),
					      .weight = rounded(part, unit->billionths) }));
	}
	return NULL;
}
