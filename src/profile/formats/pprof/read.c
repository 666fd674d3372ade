/* Reads the sample types and the samples of a pprof file. */
#include <math.h>

#include "base/text.h"
#include "profile/formats/pprof/tables.h"

#define FILE_SIZE_MAX (1024 * MIB)
#define COLUMNS_MAX 4096
/* References may expand to the first, and the second for each byte of the file. */
#define BUDGET_BASE (256 * MIB)
#define BUDGET_PER_BYTE 256
#define NO_COLUMN SIZE_MAX

static const struct pprof_unit {
	const char *name;
	enum weight_unit unit;
	uint64_t scale;
} units[] = {
	{ "nanoseconds", UNIT_NANOSECONDS, 1 },
	{ "microseconds", UNIT_NANOSECONDS, NS_PER_US },
	{ "milliseconds", UNIT_NANOSECONDS, NS_PER_MS },
	{ "seconds", UNIT_NANOSECONDS, NS_PER_SECOND },
	{ "bytes", UNIT_BYTES, 1 },
	{ "kilobytes", UNIT_BYTES, KIB },
	{ "megabytes", UNIT_BYTES, MIB },
	{ NULL, UNIT_COUNT, 1 },
};

/* An event, and where its numbers stand among a sample's values. */
struct measure {
	const char *name;
	const struct pprof_unit *unit;
	size_t weight_column;
	size_t samples_column;
	/* Else they are estimated from a count and the amount of what it counts, as Go's
	 * inuse_objects and inuse_space. Either may be NULL, and one is this measure. */
	const struct measure *count;
	const struct measure *amount;
	uint32_t event;
	uint32_t decrease; /* the event of its negative values, if it has any */
};

struct pprof_reader {
	struct importer *importer;
	struct pprof_tables tables;
	VECTOR(struct cursor) types;
	uint64_t default_type;
	struct cursor period_type;
	uint64_t period; /* 0 if unknown */
	struct measure sampled; /* what the period is of */
	VECTOR(struct measure) measures;
	bool has_negatives[COLUMNS_MAX];
	size_t column; /* while those are looked for */
	/* Of the sample being read. */
	VECTOR(uint64_t) values; /* without their signs */
	bool is_negative[COLUMNS_MAX];
	struct profile_label label;
	size_t location_count;
	uint8_t end;
};

static void reader_deinit(struct pprof_reader *reader)
{
	pprof_tables_deinit(&reader->tables);
	vector_deinit(&reader->types);
	vector_deinit(&reader->measures);
	vector_deinit(&reader->values);
}

static bool holds_message(uint32_t field)
{
	return field <= PPROF_STRING || field == PPROF_PERIOD_TYPE;
}

/* The format has no magic number. Text does not have its fields, nor bytes as low as its tags. */
bool pprof_recognise(const void *head, size_t size)
{
	struct cursor message = cursor_over(head, size, false);
	struct proto_field field;
	size_t known = 0;
	bool binary = false;

	while (known < 16 && proto_next(&message, &field)) {
		if (field.number > PPROF_DEFAULT_TYPE + 1 && field.number < PPROF_LOST_SAMPLES)
			return false;
		if (field.number != PPROF_COMMENT && field.number <= PPROF_DEFAULT_TYPE &&
		    field.has_bytes != holds_message(field.number))
			return false;
		known++;
	}
	for (size_t i = 0; i < cursor_offset(&message); i++)
		binary |= message.start[i] < '\t';
	return known >= 2 && binary;
}

static struct error *read_top_field(struct pprof_reader *reader, const struct proto_field *field)
{
	struct profile *profile = reader->importer->profile;
	uint64_t count = MIN(field->value, INT64_MAX);

	if (holds_message(field->number) && !field->has_bytes)
		return pprof_damage("a field has the wrong type");
	switch (field->number) {
	case PPROF_SAMPLE_TYPE:
		if (reader->types.count == COLUMNS_MAX)
			return error_new(ERROR_LIMIT,
					 "it has more than the limit of %d sample types",
					 COLUMNS_MAX);
		TRY_ALLOC(vector_push(&reader->types, field->bytes));
		break;
	case PPROF_DEFAULT_TYPE:
		reader->default_type = field->value;
		break;
	case PPROF_PERIOD_TYPE:
		reader->period_type = field->bytes;
		break;
	case PPROF_PERIOD:
		reader->period = field->value <= INT64_MAX ? field->value : 0;
		break;
	case PPROF_DURATION:
		profile->end_time = field->value <= INT64_MAX ? field->value : 0;
		break;
	case PPROF_LOST_SAMPLES:
		profile->lost_samples = count;
		break;
	case PPROF_THROTTLES:
		profile->throttles = count;
		break;
	case PPROF_THINNED_SAMPLES:
		profile->thinned_samples = count;
		break;
	case PPROF_INFERRED_EXECS:
		profile->inferred_execs = count;
		break;
	case PPROF_DOUBTFUL_EXECS:
		profile->doubtful_execs = count;
		break;
	case PPROF_STACK_COPY_SIZE:
		profile->stack_copy_size = (uint32_t)MIN(count, UINT16_MAX);
		break;
	default:
		return pprof_tables_add(&reader->tables, field);
	}
	return NULL;
}

static struct error *read_type(struct pprof_reader *reader, struct cursor message, size_t column,
			       struct measure *measure)
{
	struct proto_numbers type;
	const char *unit;

	*measure = (struct measure){ .unit = units,
				     .weight_column = column,
				     .samples_column = NO_COLUMN };
	if (!proto_read_numbers(message, &type))
		return pprof_damage("a sample type is malformed");
	TRY(pprof_string(&reader->tables, proto_number(&type, PPROF_TYPE_NAME), &measure->name));
	TRY(pprof_string(&reader->tables, proto_number(&type, PPROF_TYPE_UNIT), &unit));
	if (!measure->name)
		measure->name = IMPORT_UNKNOWN;
	while (measure->unit->name && (!unit || strcmp(measure->unit->name, unit) != 0))
		measure->unit++;
	return NULL;
}

static bool counts_samples_of(const struct measure *counter, const struct measure *measure)
{
	if (counter->samples_column != NO_COLUMN || counter->unit->unit != UNIT_COUNT)
		return false;
	if (!counter->weight_column && !strcmp(counter->name, PPROF_SAMPLES))
		return true;
	return text_starts_with(counter->name, measure->name) &&
	       !strcmp(counter->name + strlen(measure->name), "_" PPROF_SAMPLES);
}

static struct error *find_measures(struct pprof_reader *reader)
{
	for (size_t column = 0; column < reader->types.count; column++) {
		struct measure measure;

		TRY(read_type(reader, reader->types.items[column], column, &measure));
		if (column && counts_samples_of(vector_last(&reader->measures), &measure)) {
			measure.samples_column = column - 1;
			reader->measures.count--;
		}
		TRY_ALLOC(vector_push(&reader->measures, measure));
	}
	return NULL;
}

static bool has_period(const struct pprof_reader *reader, const struct measure *measure)
{
	return reader->period && measure && measure->unit->unit == reader->sampled.unit->unit &&
	       (measure->unit->unit != UNIT_COUNT || !strcmp(measure->name, reader->sampled.name));
}

static struct error *pair_measures(struct pprof_reader *reader)
{
	struct measure *count = NULL; /* the measure before, if it is one */

	TRY(read_type(reader, reader->period_type, NO_COLUMN, &reader->sampled));
	vector_for_each(measure, &reader->measures) {
		if (measure->samples_column != NO_COLUMN) {
			count = NULL;
		} else if (measure->unit->unit == UNIT_COUNT) {
			measure->count = count = measure;
		} else {
			measure->amount = measure;
			measure->count = count;
			if (count)
				count->amount = measure;
			else if (!has_period(reader, measure))
				TRY_ALLOC(notices_add(
					&reader->importer->profile->notices, NULL,
					"the file has neither a period nor a count for %s, so each of its stacks is taken for one sample",
					measure->name));
			count = NULL;
		}
	}
	return NULL;
}

static double value_of(const struct pprof_reader *reader, const struct measure *measure)
{
	return measure ? (double)reader->values.items[measure->weight_column] *
				 (double)measure->unit->scale
		       : 0;
}

/* Writers scale their samples up to the whole, which this undoes. A heap profiler samples an object
 * of s bytes with the chance 1 - exp(-s / period): small ones by their bytes, and a large one once.
 */
static uint64_t estimate_samples(const struct pprof_reader *reader, const struct measure *measure)
{
	double period = (double)reader->period * (double)reader->sampled.unit->scale;
	double count = value_of(reader, measure->count), amount = value_of(reader, measure->amount);
	double samples;

	if (has_period(reader, measure->amount) && amount > 0)
		samples = count > 0 && measure->amount->unit->unit == UNIT_BYTES
				  ? -count * expm1(-amount / count / period)
				  : amount / period;
	else if (has_period(reader, measure->count) && reader->period > 1 &&
		 strcmp(measure->count->name, PPROF_SAMPLES) != 0)
		samples = count / period;
	else
		return measure->count ? reader->values.items[measure->count->weight_column] : 0;
	return (uint64_t)MIN(round(samples), 0x1p62);
}

static bool is_signed(const struct pprof_reader *reader, const struct measure *measure)
{
	return reader->has_negatives[measure->weight_column];
}

/* No view can show a negative weight, so a measure that has some becomes two events. */
static struct error *add_event(struct pprof_reader *reader, struct measure *measure)
{
	struct profile *profile = reader->importer->profile;
	struct profile_event event = { measure->name, measure->unit->unit }, decrease = event;

	if (!is_signed(reader, measure))
		return profile_add_event(profile, event, &measure->event);
	TRY_ALLOC((event.name = arena_printf(&profile->arena, "%s_increase", measure->name)) &&
		  (decrease.name = arena_printf(&profile->arena, "%s_decrease", measure->name)));
	TRY(profile_add_event(profile, event, &measure->event));
	return profile_add_event(profile, decrease, &measure->decrease);
}

static struct error *tell_of_negatives(struct pprof_reader *reader)
{
	const struct measure *last = NULL;
	size_t count = 0;

	vector_for_each(measure, &reader->measures) {
		count += is_signed(reader, measure);
		last = is_signed(reader, measure) ? measure : last;
	}
	TRY_ALLOC(!last ||
		  notices_add(&reader->importer->profile->notices, "Choose one with --event.",
			      "%s has negative values, so it is two events: %s_increase and "
			      "%s_decrease%s",
			      last->name, last->name, last->name,
			      count > 1 ? "; likewise the other types that have some" : ""));
	return NULL;
}

/* A view of one event takes the first, so that is the file's default: by pprof's rule, its last. */
static struct error *add_events(struct pprof_reader *reader)
{
	const char *default_name;

	if (!reader->measures.count)
		return pprof_damage("it has no sample type");
	struct measure *first = vector_last(&reader->measures);

	TRY(pprof_string(&reader->tables, reader->default_type, &default_name));
	vector_for_each(measure, &reader->measures)
		if (default_name && !strcmp(measure->name, default_name))
			first = measure;
	TRY(add_event(reader, first));
	vector_for_each(measure, &reader->measures)
		TRY(add_event(reader, measure));
	return tell_of_negatives(reader);
}

static int32_t label_id(const char *text, uint64_t number)
{
	if (text && !text_to_number(text, &number))
		return -1;
	return number <= INT32_MAX ? (int32_t)number : -1;
}

/* Labels that are not ours are dropped, and their samples add up. */
static struct error *read_label(struct pprof_reader *reader, struct cursor message)
{
	struct profile_label *label = &reader->label;
	struct proto_numbers numbers;
	const char *key, *text;

	if (!proto_read_numbers(message, &numbers))
		return pprof_damage("a label is malformed");
	TRY(pprof_string(&reader->tables, proto_number(&numbers, PPROF_LABEL_KEY), &key));
	TRY(pprof_string(&reader->tables, proto_number(&numbers, PPROF_LABEL_TEXT), &text));
	if (!key)
		return NULL;
	if (!strcmp(key, PPROF_KEY_HOST))
		label->host = text;
	else if (!strcmp(key, PPROF_KEY_CORE_TYPE))
		label->core_type = text;
	else if (!strcmp(key, PPROF_KEY_PROCESS))
		label->process_name = text;
	else if (!strcmp(key, PPROF_KEY_IMAGE))
		label->image_name = text;
	else if (!strcmp(key, PPROF_KEY_THREAD))
		label->comm = text;
	else if (!strcmp(key, PPROF_KEY_PID))
		label->pid = label_id(text, proto_number(&numbers, PPROF_LABEL_NUMBER));
	else if (!strcmp(key, PPROF_KEY_TID))
		label->tid = label_id(text, proto_number(&numbers, PPROF_LABEL_NUMBER));
	else if (text && !strcmp(key, PPROF_KEY_ACTIVITY))
		for (size_t i = 0; i < ARRAY_SIZE(activity_names); i++)
			if (!strcmp(text, activity_names[i]))
				label->activity = (enum activity)i;
	return NULL;
}

static struct error *take_location(struct pprof_reader *reader, uint64_t id)
{
	reader->location_count++;
	return pprof_push_location(&reader->tables, id);
}

static struct error *take_value(struct pprof_reader *reader, uint64_t value)
{
	if (reader->values.count == reader->types.count)
		return pprof_damage("a sample has too many values");
	reader->is_negative[reader->values.count] = value > INT64_MAX;
	TRY_ALLOC(vector_push(&reader->values, value > INT64_MAX ? -value : value));
	return NULL;
}

static struct error *note_sign(struct pprof_reader *reader, uint64_t value)
{
	if (reader->column < COLUMNS_MAX)
		reader->has_negatives[reader->column++] |= value > INT64_MAX;
	return NULL;
}

/* Repeated numbers come one by one, or packed. */
static struct error *read_repeated(struct pprof_reader *reader, struct proto_field *field,
				   struct error *(*take)(struct pprof_reader *, uint64_t))
{
	if (!field->has_bytes)
		return take(reader, field->value);
	while (cursor_left(&field->bytes)) {
		uint64_t number = cursor_uleb128(&field->bytes);

		if (field->bytes.failed)
			return pprof_damage("a sample is malformed");
		TRY(take(reader, number));
	}
	return NULL;
}

static struct error *find_negatives(struct pprof_reader *reader, struct cursor sample)
{
	struct proto_field field;

	reader->column = 0;
	while (proto_next(&sample, &field))
		if (field.number == PPROF_SAMPLE_VALUES)
			TRY(read_repeated(reader, &field, note_sign));
	return NULL;
}

static struct error *add_measure(struct pprof_reader *reader, const struct measure *measure)
{
	uint64_t value = reader->values.items[measure->weight_column];
	struct profile_row row = { .end = reader->end };

	if (__builtin_mul_overflow(value, measure->unit->scale, &row.weight))
		row.weight = UINT64_MAX;
	if (measure->samples_column != NO_COLUMN)
		row.samples = reader->values.items[measure->samples_column];
	else if (value)
		row.samples = estimate_samples(reader, measure) ?: 1;
	if (!row.samples && !row.weight)
		return NULL;
	reader->label.event =
		reader->is_negative[measure->weight_column] ? measure->decrease : measure->event;
	TRY(pprof_charge_stack(&reader->tables));
	TRY(profile_add_label(reader->importer->profile, reader->label, &row.label));
	return importer_add_row(reader->importer, row);
}

static struct error *read_sample_fields(struct pprof_reader *reader, struct cursor message)
{
	struct proto_field field;

	while (proto_next(&message, &field)) {
		if (field.number == PPROF_SAMPLE_LOCATIONS)
			TRY(read_repeated(reader, &field, take_location));
		else if (field.number == PPROF_SAMPLE_VALUES)
			TRY(read_repeated(reader, &field, take_value));
		else if (field.number == PPROF_SAMPLE_LABEL)
			TRY(read_label(reader, field.bytes));
		else if (field.number == PPROF_SAMPLE_STACK_END && field.value < STACK_END_COUNT)
			reader->end = (uint8_t)field.value;
	}
	if (message.failed || reader->values.count != reader->types.count)
		return pprof_damage("a sample is malformed");
	return NULL;
}

static struct error *read_sample(struct pprof_reader *reader, struct cursor message)
{
	struct profile_label *label = &reader->label;

	reader->importer->stack.count = reader->values.count = reader->location_count = 0;
	reader->end = STACK_END_UNKNOWN;
	*label = profile_blank_label(0);
	TRY(read_sample_fields(reader, message));
	if (!reader->location_count)
		TRY(pprof_push_location(&reader->tables, 0));
	TRY(pprof_charge_stack(&reader->tables));
	reader->importer->profile->has_stacks |= reader->location_count > 1;
	/* A merged profile knows programs and no tasks. Views and filters go by the tasks' names.
	 */
	if (label->pid < 0 && !label->comm && !label->process_name)
		label->comm = label->process_name = label->image_name;
	vector_for_each(measure, &reader->measures)
		TRY(add_measure(reader, measure));
	return NULL;
}

struct error *pprof_read(struct importer *importer)
{
	CLEANUP(reader_deinit)
	struct pprof_reader reader = { .importer = importer, .tables.importer = importer };
	const struct output *file = &importer->source.window;
	struct proto_field field;

	TRY(import_source_fill(&importer->source, FILE_SIZE_MAX + 1));
	if (file->size > FILE_SIZE_MAX)
		return error_with_remedy(
			error_new(ERROR_LIMIT, "unpacked, it is larger than the limit of 1 GiB"),
			"Make the profile of fewer recordings, or with a filter.");
	reader.tables.budget = BUDGET_BASE + (uint64_t)file->size * BUDGET_PER_BYTE;

	struct cursor message = cursor_over(file->bytes, file->size, false);

	while (proto_next(&message, &field)) {
		TRY(read_top_field(&reader, &field));
		if (field.number == PPROF_SAMPLE)
			TRY(find_negatives(&reader, field.bytes));
	}
	if (message.failed)
		return pprof_damage("it ends early, or a field is malformed");
	TRY(find_measures(&reader));
	TRY(pair_measures(&reader));
	TRY(add_events(&reader));
	cursor_seek(&message, 0);
	while (proto_next(&message, &field))
		if (field.number == PPROF_SAMPLE)
			TRY(read_sample(&reader, field.bytes));
	return NULL;
}
