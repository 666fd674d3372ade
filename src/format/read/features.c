#include "base/text.h"
#include "format/events/tracing_data.h"
#include "format/parts/piece.h"
#include "format/parts/recorder.h"
#include "format/read/opening.h"

/* Each leaves its cursor failed if the section is damaged, and keeps what came before. */
typedef struct error *section_reader(struct opening *opening, struct cursor *section);

static const char *take_text(struct cursor *section)
{
	struct cursor field = cursor_slice(section, cursor_u32(section));
	const char *text = cursor_left(&field) ? cursor_string(&field) : "";

	if (field.failed)
		cursor_fail(section);
	return section->failed ? NULL : text;
}

struct error *features_add_build_ids(struct opening *opening, struct cursor *records)
{
	while (cursor_left(records)) {
		cursor_u32(records); /* the type, which old writers leave 0 */
		uint16_t misc = cursor_u16(records);
		struct cursor body = cursor_slice(
			records, cursor_u16(records) - (uint64_t)sizeof(struct wire_record_header));
		struct recorded_build_id entry = { .pid = (int32_t)cursor_u32(&body),
						   .cpumode = misc & WIRE_MISC_CPUMODE_MASK };
		const uint8_t *id = cursor_bytes(&body, CONTAINER_BUILD_ID_FIELD);
		const char *path = cursor_string(&body);

		if (!id || !path) {
			cursor_fail(records);
			break;
		}
		entry.id = build_id_from_bytes(id, misc & WIRE_MISC_BUILD_ID_SIZE
							   ? MIN(id[BUILD_ID_MAX], BUILD_ID_MAX)
							   : BUILD_ID_MAX);
		entry.path = arena_string(opening_arena(opening), path);
		TRY_ALLOC(entry.path && vector_push(&opening->recording->header.build_ids, entry));
	}
	return NULL;
}

static struct error *read_cpu_counts(struct opening *opening, struct cursor *section)
{
	opening->recording->header.cpus_available = cursor_u32(section);
	opening->recording->header.cpus_online = cursor_u32(section);
	return NULL;
}

static struct error *read_command_line(struct opening *opening, struct cursor *section)
{
	struct recording_header *header = &opening->recording->header;

	for (uint32_t count = cursor_u32(section); count; count--) {
		const char *word = take_text(section);

		if (!word)
			break;
		TRY_ALLOC(vector_push(&header->command_line, word));
	}
	/* Old versions leave no other sign. */
	if (header->command_line.count &&
	    text_starts_with(text_base_name(header->command_line.items[0]), "simpleperf"))
		header->from_simpleperf = true;
	return NULL;
}

static struct error *read_event_names(struct opening *opening, struct cursor *section)
{
	struct schema *schema = &opening->recording->schema;
	uint32_t count = cursor_u32(section);
	uint32_t attr_size = cursor_u32(section);

	for (size_t i = 0; i < count && i < schema->events.count; i++) {
		cursor_bytes(section, attr_size);
		uint32_t ids = cursor_u32(section);
		const char *name = take_text(section);

		if (!name)
			break;
		if (*name)
			schema->events.items[i]->name = name;
		cursor_array(section, ids, 8);
	}
	return NULL;
}

static struct error *read_groups(struct opening *opening, struct cursor *section)
{
	struct schema *schema = &opening->recording->schema;
	uint64_t first_free = 0;

	for (uint32_t count = cursor_u32(section); count && take_text(section); count--) {
		uint32_t leader = cursor_u32(section);
		uint64_t end = leader + (uint64_t)cursor_u32(section);

		if (leader < first_free || end > schema->events.count) {
			cursor_fail(section);
			break;
		}
		for (size_t member = leader; member < end; member++)
			schema->events.items[member]->leader = leader;
		first_free = end;
	}
	return NULL;
}

/* A line for each event: "name,type,config". */
static struct error *name_simpleperf_events(struct schema *schema, const char *lines)
{
	vector_for_each(event, &schema->events) {
		size_t length = strcspn(lines, ",\n");

		if (!length)
			break;
		const char *name = arena_substring(&schema->arena, lines, length);

		TRY_ALLOC(name);
		(*event)->name = name;
		lines += strcspn(lines, "\n");
		lines += *lines != '\0';
	}
	return NULL;
}

static struct error *read_simpleperf_meta(struct opening *opening, struct cursor *section)
{
	const char *events = "";

	while (cursor_left(section)) {
		const char *key = cursor_string(section);
		const char *value = cursor_string(section);

		if (!key || !value)
			break;
		if (!strcmp(key, "event_type_info"))
			events = value;
		else if (!strcmp(key, "simpleperf_version"))
			opening->recording->header.tool_version = value;
	}
	return name_simpleperf_events(&opening->recording->schema, events);
}

static struct error *read_tracing_data(struct opening *opening, struct cursor *section)
{
	CLEANUP(tracing_data_deinit) struct tracing_data data = { 0 };
	struct recording_header *header = &opening->recording->header;

	TRY(tracing_data_init(&data, section->at, cursor_left(section)));
	if (data.damaged) {
		cursor_fail(section);
		return NULL;
	}
	header->tracing_data = section->at;
	header->tracing_data_size = cursor_left(section);
	return tracing_data_describe(&data, &opening->recording->schema);
}

static struct error *read_clock(struct opening *opening, struct cursor *section)
{
	struct wall_clock *clock = &opening->recording->header.clock;
	struct clock_anchor anchor;

	if (cursor_u32(section) != CONTAINER_CLOCK_DATA_VERSION)
		return NULL;
	clock->clock_id = cursor_u32(section);
	anchor.time_of_day = cursor_u64(section);
	anchor.time = cursor_u64(section);
	TRY_ALLOC(section->failed || wall_clock_add(clock, anchor));
	return NULL;
}

/* Gives the number of parts, which is 0 in a section of a newer version. */
static uint32_t take_parts_head(struct cursor *section, uint32_t *version)
{
	const char *magic = cursor_bytes(section, MAGIC_SIZE);

	/* Another tool may have picked the same bit. */
	if (!magic || memcmp(magic, PARTS_MAGIC, MAGIC_SIZE) != 0)
		cursor_fail(section);
	section->swap = HOST_IS_BIG_ENDIAN;
	*version = cursor_u32(section);
	return *version > PARTS_VERSION ? 0 : cursor_u32(section);
}

static bool take_part(struct cursor *section, struct part *part)
{
	*part = (struct part){ .kind = cursor_u32(section) };
	part->version = cursor_u32(section);
	uint64_t size = cursor_u64(section);

	part->bytes = cursor_bytes(section, size);
	part->size = (size_t)size;
	if (section->failed)
		return false;
	cursor_bytes(section, -size % 8);
	return true;
}

static struct error *read_parts(struct opening *opening, struct cursor *section)
{
	uint32_t version, count = take_parts_head(section, &version);

	if (version > PARTS_VERSION)
		opening->unknown_parts_version = version;
	for (struct part part; count && take_part(section, &part); count--)
		if (part.kind != PART_INDEX)
			TRY_ALLOC(vector_push(&opening->recording->header.parts, part));
	return NULL;
}

bool features_find_part(const struct opening *opening, enum part_kind kind, struct part *part)
{
	const struct stored_section *stored = &opening->sections[FEATURE_PARTS];
	struct cursor section = cursor_over(stored->bytes, stored->size, false);
	uint32_t version, count = take_parts_head(&section, &version);

	for (; count && take_part(&section, part); count--)
		if (part->kind == kind)
			return true;
	return false;
}

#define TEXT(field) NULL, offsetof(struct recording_header, field)

/* In the order in which they apply. One without a reader is a text of the header. */
static const struct known_feature {
	enum feature_id id;
	section_reader *read;
	size_t text;
} known_features[] = {
	{ FEATURE_BUILD_ID, features_add_build_ids },
	{ FEATURE_HOSTNAME, TEXT(hostname) },
	{ FEATURE_OS_RELEASE, TEXT(kernel_release) },
	{ FEATURE_VERSION, TEXT(tool_version) },
	{ FEATURE_ARCH, TEXT(machine) },
	{ FEATURE_NR_CPUS, read_cpu_counts },
	{ FEATURE_CPU_DESCRIPTION, TEXT(cpu_description) },
	{ FEATURE_COMMAND_LINE, read_command_line },
	{ FEATURE_EVENT_DESCRIPTIONS, read_event_names },
	{ FEATURE_GROUPS, read_groups },
	{ FEATURE_SIMPLEPERF_META, read_simpleperf_meta },
	{ FEATURE_TRACING_DATA, read_tracing_data },
	{ FEATURE_CLOCK_DATA, read_clock },
	{ FEATURE_PARTS, read_parts },
};

static struct error *apply_known(struct opening *opening, const struct known_feature *feature)
{
	const struct stored_section *stored = &opening->sections[feature->id];
	struct cursor section = cursor_over(stored->bytes, stored->size, opening->swap);

	if (!stored->size)
		return NULL;
	if (feature->read) {
		TRY(feature->read(opening, &section));
	} else {
		const char *text = take_text(&section);

		if (text && *text)
			memcpy((char *)&opening->recording->header + feature->text, &text,
			       sizeof(text));
	}
	if (section.failed)
		TRY_ALLOC(vector_push(&opening->recording->form.damaged_features, feature->id));
	return NULL;
}

static struct error *note_other(struct opening *opening, uint32_t id)
{
	const struct stored_section *stored = &opening->sections[id];
	struct recording *recording = opening->recording;
	/* These tell how the records were stored, which no longer holds for a copy. */
	bool of_storage =
		id == FEATURE_AUXTRACE || id == FEATURE_DIRECTORY || id == FEATURE_COMPRESSED;

	if (id >= FEATURE_SIMPLEPERF_FIRST && id <= FEATURE_SIMPLEPERF_LAST)
		recording->header.from_simpleperf = true;
	if (id == FEATURE_SIMPLEPERF_FILES || id == FEATURE_SIMPLEPERF_PROTO_FILES)
		recording->header.simpleperf_files =
			(struct feature){ id, stored->bytes, stored->size };
	for (size_t i = 0; i < ARRAY_SIZE(known_features); i++)
		if (known_features[i].id == id)
			return NULL;
	if (id <= FEATURE_LAST_OF_PERF && id && !of_storage && !opening->swap)
		TRY_ALLOC(vector_push(&recording->header.other_features,
				      (struct feature){ id, stored->bytes, stored->size }));
	else if (id > FEATURE_LAST_OF_PERF &&
		 (id < FEATURE_SIMPLEPERF_FIRST || id > FEATURE_SIMPLEPERF_LAST))
		TRY_ALLOC(vector_push(&recording->form.unknown_features, id));
	return NULL;
}

/* A cut or killed file does not name its machine. Its stacks can still be unwound, since the set of
 * registers that perf asks for is different on each. */
static enum architecture architecture_from_registers(const struct schema *schema)
{
	const uint64_t x86_64 = 0xff0fff, aarch64 = (UINT64_C(1) << 33) - 1;
	const uint64_t aarch64_vector_granule = UINT64_C(1) << 46;

	vector_for_each(event, &schema->events) {
		uint64_t registers = (*event)->attr.sample_regs_user;

		if (registers == x86_64)
			return ARCHITECTURE_X86_64;
		if ((registers & ~aarch64_vector_granule) == aarch64)
			return ARCHITECTURE_AARCH64;
	}
	return ARCHITECTURE_UNKNOWN;
}

/* Adds the parts from among the records, and finds what the recording covers. */
static struct error *apply_parts(struct opening *opening)
{
	struct recording *recording = opening->recording;
	const struct recording_totals *totals = &recording->totals;
	struct piece piece = { .samples = totals->samples,
			       .unfinished = recording->form.unfinished };
	struct recorder_part recorder;

	TRY(part_records_decode(&opening->part_records, !recording_part(recording, PART_NAMES),
				opening_arena(opening), &recording->header));
	vector_for_each(part, &recording->header.parts)
		if (part->kind == PART_PIECE)
			TRY(piece_part_decode(part, &recording->header.clock, &piece));
	recorder_part_decode(recording_part(recording, PART_RECORDER), &recorder);
	recording->covered.first = piece.start_time ?: recorder.start_time ?: totals->first_sample_time;
	recording->covered.last =
		MAX(recorder.end_time ?: totals->last_time, recording->covered.first);
	piece.end_time = recording->covered.last;
	if (opening->swap)
		piece.carried_size = 0;
	if (piece.carried_size)
		TRY_ALLOC(piece.carried = arena_copy(opening_arena(opening), piece.carried,
						     piece.carried_size));
	if (piece.start_time)
		TRY_ALLOC(vector_push(&recording->pieces, piece));
	return NULL;
}

struct error *features_apply(struct opening *opening)
{
	struct recording_header *header = &opening->recording->header;

	for (size_t i = 0; i < ARRAY_SIZE(known_features); i++)
		TRY(apply_known(opening, &known_features[i]));
	for (uint32_t id = 0; id < FEATURE_COUNT; id++)
		if (opening->sections[id].present)
			TRY(note_other(opening, id));
	header->architecture = header->machine
				       ? architecture_from_name(header->machine)
				       : architecture_from_registers(&opening->recording->schema);
	return apply_parts(opening);
}
