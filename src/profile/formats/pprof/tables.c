#include "profile/formats/pprof/tables.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

struct error *pprof_damage(const char *what)
{
	return error_with_remedy(error_new(ERROR_FORMAT, "the pprof file is damaged: %s", what),
				 "Copy or make the file again.");
}

static struct error *add_entry(struct pprof_table *table, struct cursor message)
{
	struct proto_numbers numbers;

	if (!proto_read_numbers(message, &numbers))
		return pprof_damage("an entry of a table is malformed");
	uint64_t id = proto_number(&numbers, PPROF_ID);

	if (!id || map_find(&table->by_id, id))
		return pprof_damage("an id is missing or given twice");
	TRY_ALLOC(map_set(&table->by_id, id, table->entries.count));
	TRY_ALLOC(vector_push(&table->entries, (struct pprof_entry){
						       message.at,
						       (uint32_t)cursor_left(&message),
					       }));
	return NULL;
}

static struct error *add_string(struct pprof_tables *tables, struct cursor bytes)
{
	size_t size = cursor_left(&bytes);

	if (size > IMPORT_NAME_MAX)
		return error_new(ERROR_LIMIT, "a name is longer than the limit of 1 MiB");
	if (size && !tables->strings.count)
		return pprof_damage("its first string is not empty");
	const char *text =
		size ? arena_substring(&tables->arena, (const char *)bytes.at, size) : "";

	TRY_ALLOC(text && vector_push(&tables->strings, *text ? text : NULL));
	return NULL;
}

struct error *pprof_tables_add(struct pprof_tables *tables, const struct proto_field *field)
{
	switch (field->number) {
	case PPROF_MAPPING:
		return add_entry(&tables->mappings, field->bytes);
	case PPROF_LOCATION:
		return add_entry(&tables->locations, field->bytes);
	case PPROF_FUNCTION:
		return add_entry(&tables->functions, field->bytes);
	case PPROF_STRING:
		return add_string(tables, field->bytes);
	default:
		return NULL;
	}
}

static void table_deinit(struct pprof_table *table)
{
	map_deinit(&table->by_id);
	vector_deinit(&table->entries);
}

void pprof_tables_deinit(struct pprof_tables *tables)
{
	vector_deinit(&tables->strings);
	table_deinit(&tables->mappings);
	table_deinit(&tables->locations);
	table_deinit(&tables->functions);
	vector_deinit(&tables->frames);
	arena_deinit(&tables->arena);
}

/* A small file can refer to a large thing very often. */
static struct error *charge(struct pprof_tables *tables, size_t bytes)
{
	if (bytes > tables->budget)
		return error_new(
			ERROR_LIMIT,
			"its names and stacks expand past the limit for a file of its size");
	tables->budget -= bytes;
	return NULL;
}

struct error *pprof_string(struct pprof_tables *tables, uint64_t index, const char **text)
{
	if (index >= tables->strings.count)
		return pprof_damage("it refers to a string that it lacks");
	*text = tables->strings.items[index];
	return *text ? charge(tables, strlen(*text)) : NULL;
}

static struct pprof_entry *find_entry(const struct pprof_table *table, uint64_t id)
{
	const struct map_entry *found = map_find(&table->by_id, id);

	return found ? &table->entries.items[found->value] : NULL;
}

/* Id 0 refers to nothing, and gives all zeros. */
static struct error *read_entry(struct pprof_tables *tables, const struct pprof_table *table,
				uint64_t id, struct proto_numbers *numbers)
{
	const struct pprof_entry *entry = find_entry(table, id);

	*numbers = (struct proto_numbers){ 0 };
	if (!id)
		return NULL;
	if (!entry || !proto_read_numbers(cursor_over(entry->bytes, entry->size, false), numbers))
		return pprof_damage("it refers to a mapping or a function that it lacks");
	return charge(tables, entry->size);
}

struct text_field {
	uint32_t field;
	const char **text;
};

static struct error *read_texts(struct pprof_tables *tables, const struct proto_numbers *numbers,
				const struct text_field *texts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		TRY(pprof_string(tables, proto_number(numbers, texts[i].field), texts[i].text));
	return NULL;
}

static struct error *add_object(struct pprof_tables *tables, const struct proto_numbers *mapping,
				uint32_t *id)
{
	struct profile_object object = { 0 };
	const char *build_id;
	const struct text_field texts[] = {
		{ PPROF_MAPPING_PATH, &object.path },
		{ PPROF_MAPPING_NAME, &object.name },
		{ PPROF_MAPPING_BUILD_ID, &build_id },
		{ PPROF_MAPPING_DOUBT_CAUSE, &object.doubt_cause },
		{ PPROF_MAPPING_DOUBT_REMEDY, &object.doubt_remedy },
	};
	uint64_t kind = proto_number(mapping, PPROF_MAPPING_KIND);

	TRY(read_texts(tables, mapping, texts, ARRAY_SIZE(texts)));
	if (!object.path)
		object.path = IMPORT_UNKNOWN;
	if (!object.name)
		object.name = importer_object_name(object.path);
	/* Go's own ids, for one, are not hexadecimal. */
	if (!build_id || !build_id_from_text(build_id, &object.build_id))
		object.build_id = (struct build_id){ 0 };
	if (kind && kind - 1 < CODE_KIND_COUNT) {
		object.kind = (enum code_kind)(kind - 1);
	} else {
		object.kind = importer_kind_of(object.path);
		object.doubt_cause = "the pprof file does not name them";
		object.doubt_remedy = "name them with `pprof -proto` where the binaries are";
	}
	return profile_add_object(tables->importer->profile, object, id);
}

struct imported_location {
	uint32_t object;
	uint64_t offset;
};

static struct error *add_line(struct pprof_tables *tables, struct imported_location location,
			      const struct proto_numbers *line, bool inlined)
{
	struct profile *profile = tables->importer->profile;
	struct profile_function function = { .object = location.object, .inlined = inlined };
	struct profile_frame frame = { 0 };
	struct proto_numbers entry;
	char address[24];
	uint32_t id;

	TRY(read_entry(tables, &tables->functions, proto_number(line, PPROF_LINE_FUNCTION),
		       &entry));
	const struct text_field texts[] = {
		{ PPROF_FUNCTION_NAME, &function.name },
		{ PPROF_FUNCTION_LINKAGE_NAME, &function.linkage_name },
		{ PPROF_FUNCTION_PLAIN_NAME, &function.plain_name },
		{ PPROF_FUNCTION_ALIASES, &function.aliases },
		{ PPROF_FUNCTION_DECLARED_FILE, &function.file },
	};

	TRY(read_texts(tables, &entry, texts, ARRAY_SIZE(texts)));
	function.line = (uint32_t)proto_number(&entry, PPROF_FUNCTION_DECLARED_LINE);
	function.start = inlined ? 0 : proto_number(&entry, PPROF_FUNCTION_START);
	if (function.line && !function.file)
		TRY(pprof_string(tables, proto_number(&entry, PPROF_FUNCTION_FILE),
				 &function.file));
	if (!function.name)
		function.name = function.linkage_name;
	function.named = function.name && !proto_number(&entry, PPROF_FUNCTION_UNNAMED);
	if (!function.name) {
		snprintf(address, sizeof(address), "0x%" PRIx64, location.offset);
		function.name = location.offset ? address : IMPORT_UNKNOWN;
	}
	if (tables->importer->options->lines) {
		uint64_t number = proto_number(line, PPROF_LINE_NUMBER);

		TRY(pprof_string(tables, proto_number(&entry, PPROF_FUNCTION_FILE), &frame.file));
		frame.line = number <= UINT32_MAX ? (uint32_t)number : 0;
		frame.offset = location.offset;
	}
	TRY(profile_add_function(profile, function, &frame.function));
	TRY(profile_add_frame(profile, frame, &id));
	TRY_ALLOC(vector_push(&tables->frames, id));
	return NULL;
}

static struct error *find_location(struct pprof_tables *tables, struct cursor message,
				   struct imported_location *location)
{
	struct proto_numbers numbers, mapping;

	if (!proto_read_numbers(message, &numbers))
		return pprof_damage("a location is malformed");
	TRY(read_entry(tables, &tables->mappings, proto_number(&numbers, PPROF_LOCATION_MAPPING),
		       &mapping));
	location->offset = proto_number(&numbers, PPROF_LOCATION_ADDRESS);
	if (location->offset)
		location->offset += proto_number(&mapping, PPROF_MAPPING_OFFSET) -
				    proto_number(&mapping, PPROF_MAPPING_START);
	return add_object(tables, &mapping, &location->object);
}

/* Every line but the last is of a function that was inlined into the next. */
static struct error *parse_location(struct pprof_tables *tables, struct pprof_entry *entry)
{
	const struct import_options *options = tables->importer->options;
	struct cursor message = cursor_over(entry->bytes, entry->size, false);
	struct proto_numbers line = { 0 };
	struct proto_field field;
	struct imported_location location = { 0 };
	bool has_line = false;

	TRY(find_location(tables, message, &location));
	entry->first = (uint32_t)tables->frames.count;
	while (proto_next(&message, &field)) {
		if (field.number != PPROF_LOCATION_LINE)
			continue;
		if (has_line && (options->inlines || options->filter.symbols))
			TRY(add_line(tables, location, &line, true));
		has_line = true;
		if (!proto_read_numbers(field.bytes, &line))
			return pprof_damage("a line is malformed");
	}
	TRY(add_line(tables, location, &line, false));
	entry->count = (uint32_t)tables->frames.count - entry->first;
	return NULL;
}

struct error *pprof_push_location(struct pprof_tables *tables, uint64_t id)
{
	struct importer *importer = tables->importer;
	struct pprof_entry *entry = id ? find_entry(&tables->locations, id) : &tables->nowhere;

	if (!entry)
		return pprof_damage("it refers to a location that it lacks");
	if (!entry->count)
		TRY(parse_location(tables, entry));
	if (importer->stack.count + entry->count > PROFILE_DEPTH_MAX)
		return error_new(ERROR_LIMIT, "a stack is deeper than the limit of %d frames",
				 PROFILE_DEPTH_MAX);
	TRY_ALLOC(
		vector_append(&importer->stack, tables->frames.items + entry->first, entry->count));
	return NULL;
}

struct error *pprof_charge_stack(struct pprof_tables *tables)
{
	return charge(tables, tables->importer->stack.count * sizeof(uint32_t));
}
