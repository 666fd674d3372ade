#include <inttypes.h>

#include "base/cursor.h"
#include "symbols/elf/expand.h"
#include "symbols/find/capture.h"
#include "symbols/object.h"
#include "symbols/sorted.h"
#include "symbols/stored/tables.h"

#define STORED_NAMES_MAX (1024 * MIB)

struct stored_names {
	VECTOR(uint8_t *) contents; /* of each part */
	struct interner identities;
	VECTOR(struct stored_object *) by_identity;
	struct arena arena;
};

static struct error *damaged(void)
{
	return error_new(ERROR_FORMAT, "the names stored in the recording are damaged");
}

static struct cursor read_sized(struct cursor *cursor)
{
	return cursor_slice(cursor, cursor_uleb128(cursor));
}

/* A time of 0 is none. */
static uint64_t shifted(const struct stored_object *object, uint64_t time)
{
	return time ? saturating_add(time, object->time_shift) : 0;
}

static struct error *read_entry(struct stored_names *names, struct cursor *cursor,
				const struct names_part *part, struct texts *texts)
{
	struct cursor identity = read_sized(cursor);
	struct stored_object *object = arena_new(&names->arena, struct stored_object);
	uint32_t id;

	TRY_ALLOC(object);
	object->texts = texts;
	object->version = part->version;
	object->time_shift = part->time_shift;
	object->start_time = part->start_time;
	object->image_start = shifted(object, cursor_uleb128(cursor));
	object->stored = object->body = read_sized(cursor);
	if (cursor->failed || !cursor_left(&identity))
		return damaged();
	TRY_ALLOC(vector_reserve(&names->by_identity, 1));
	TRY_ALLOC(interner_add(&names->identities, identity.at, cursor_left(&identity), &id));
	object->kind = cursor_u8(&identity);
	object->keeps_names_mangled = !object_kind_has_file_offsets(object->kind);
	if (id == names->by_identity.count)
		names->by_identity.items[names->by_identity.count++] = NULL;
	object->twin = names->by_identity.items[id];
	names->by_identity.items[id] = object;
	return NULL;
}

static struct error *read_directory(struct stored_names *names, const struct names_part *part,
				    struct texts *texts)
{
	struct cursor packed = cursor_over(part->bytes, part->size, false);
	uint64_t size = cursor_uleb128(&packed);

	if (size > STORED_NAMES_MAX)
		return error_new(ERROR_LIMIT,
				 "the names stored in the recording are past the limit of 1 GiB");
	TRY_ALLOC(vector_reserve(&names->contents, 1));
	errno = 0;
	uint8_t *bytes = expand_exactly(PACKING_ZSTD, packed.at, cursor_left(&packed), size);

	TRY_ALLOC(bytes || errno != ENOMEM);
	names->contents.items[names->contents.count++] = bytes;
	if (packed.failed || !bytes)
		return damaged();
	for (struct cursor cursor = cursor_over(bytes, (size_t)size, false); cursor_left(&cursor);)
		TRY(read_entry(names, &cursor, part, texts));
	return NULL;
}

struct error *stored_names_add(struct stored_names **names, const struct names_part *part,
			       struct texts *texts)
{
	if (!part->version || part->version > STORED_NAMES_VERSION)
		return error_new(ERROR_UNSUPPORTED,
				 "the names in the recording are stored in version %" PRIu32
				 ", and this perfline reads up to version %d",
				 part->version, STORED_NAMES_VERSION);
	if (!*names)
		TRY_ALLOC(*names = calloc(1, sizeof(**names)));
	return read_directory(*names, part, texts);
}

static void drop_tables(struct stored_object *object)
{
	vector_deinit(&object->functions);
	vector_deinit(&object->frames);
	vector_deinit(&object->locations);
}

void stored_names_destroy(struct stored_names *names)
{
	if (!names)
		return;
	vector_for_each(first, &names->by_identity)
		for (struct stored_object *object = *first; object; object = object->twin)
			drop_tables(object);
	vector_deinit(&names->by_identity);
	interner_deinit(&names->identities);
	arena_deinit(&names->arena);
	vector_for_each(bytes, &names->contents)
		free(*bytes);
	vector_deinit(&names->contents);
	free(names);
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

static struct stored_object *find_exactly(const struct stored_names *names, enum object_kind kind,
					  const struct object_key *key)
{
	CLEANUP(output_deinit) struct output identity = OUTPUT_TO_MEMORY;
	uint32_t id;

	object_write_identity(&identity, kind, key);
	if (identity.errno_value ||
	    !interner_find(&names->identities, identity.bytes, identity.size, &id))
		return NULL;
	/* A reader sees all records at once, and may date an image otherwise than the recorder. */
	struct stored_object *nearest = names->by_identity.items[id];

	for (struct stored_object *object = nearest->twin;
	     object && nearest->image_start != key->image_start; object = object->twin)
		if (distance(object->image_start, key->image_start) <
		    distance(nearest->image_start, key->image_start))
			nearest = object;
	nearest->latest = names->by_identity.items[id];
	return nearest;
}

struct stored_object *stored_names_find(const struct stored_names *names, enum object_kind kind,
					const struct object_key *key)
{
	struct stored_object *object = find_exactly(names, kind, key);
	struct object_key without_id = *key;

	if (object || !key->build_id.size || (kind == OBJECT_FILE && !key->inode))
		return object;
	/* The id is from the recording's header, which was written after the names. */
	without_id.build_id = (struct build_id){ 0 };
	return find_exactly(names, kind, &without_id);
}

/* A number from 0 to `limit`. */
static uint32_t read_up_to(struct cursor *cursor, size_t limit)
{
	uint64_t number = cursor_uleb128(cursor);

	if (number <= MIN(limit, UINT32_MAX))
		return (uint32_t)number;
	cursor_fail(cursor);
	return 0;
}

/* Every item takes three bytes or more. */
static size_t read_count(struct cursor *cursor)
{
	return read_up_to(cursor, cursor_left(cursor) / 3);
}

static const char *read_text(const struct stored_object *object, struct cursor *cursor)
{
	uint32_t stored_at = read_up_to(cursor, cursor_left(&object->strings));

	return stored_at ? (const char *)object->strings.at + stored_at - 1 : NULL;
}

static bool read_functions(struct stored_object *object, struct cursor *cursor)
{
	size_t count = read_count(cursor);
	uint64_t start = 0;

	if (count && !vector_extend(&object->functions, count))
		return false;
	vector_for_each(function, &object->functions) {
		function->start = start += cursor_uleb128(cursor);
		function->size = cursor_uleb128(cursor);
		function->linkage_name = read_text(object, cursor);
		if (object->version > 1)
			function->aliases = read_text(object, cursor);
	}
	return true;
}

static bool read_frames(struct stored_object *object, struct cursor *cursor)
{
	size_t count = read_count(cursor);

	if (count && !vector_extend(&object->frames, count))
		return false;
	vector_for_each(frame, &object->frames) {
		size_t index = (size_t)(frame - object->frames.items);

		frame->source.function = read_text(object, cursor);
		frame->source.file = read_text(object, cursor);
		frame->source.line = read_up_to(cursor, UINT32_MAX);
		uint32_t back = read_up_to(cursor, index);

		frame->caller = back ? (uint32_t)index - back + 1 : 0;
		if (object->version > 1) {
			frame->source.declared_file = read_text(object, cursor);
			frame->source.declared_line = read_up_to(cursor, UINT32_MAX);
		}
	}
	return true;
}

static bool read_locations(struct stored_object *object, struct cursor *cursor)
{
	size_t count = read_count(cursor);
	uint64_t offset = 0;

	if (count && !vector_extend(&object->locations, count))
		return false;
	vector_for_each(stored_at, &object->locations) {
		stored_at->start = offset += cursor_uleb128(cursor);
		stored_at->function = read_up_to(cursor, object->functions.count);
		stored_at->frame = read_up_to(cursor, object->frames.count);
		stored_at->had_lines = object->frames.count;
	}
	return true;
}

static void decode(struct stored_object *object)
{
	struct cursor *cursor = &object->body;

	object->strings = read_sized(cursor);
	if (cursor_left(&object->strings) && object->strings.end[-1])
		cursor_fail(cursor);
	object->doubt.cause = read_text(object, cursor);
	object->doubt.remedy = read_text(object, cursor) ?: "";
	if (object->kind == OBJECT_JIT)
		return;
	if (read_functions(object, cursor) && read_frames(object, cursor) &&
	    read_locations(object, cursor) && !cursor->failed)
		return;
	drop_tables(object);
	object->doubt = (struct object_doubt){ "the names stored in the recording are damaged",
					       "read it on the machine that recorded it" };
}

static void decode_twins(struct stored_object *object)
{
	bool has_twins = false, is_whole = true;

	for (struct stored_object *twin = object->latest; twin; twin = twin->twin) {
		if (twin == object)
			continue;
		/* A copy, since a twin may be found under another key. */
		struct stored_object other = { .kind = twin->kind,
					       .version = twin->version,
					       .body = twin->stored };

		decode(&other);
		if (!object->doubt.cause)
			object->doubt = other.doubt;
		is_whole = is_whole && stored_tables_absorb(object, &other);
		drop_tables(&other);
		has_twins = true;
	}
	if (has_twins && !(is_whole && stored_tables_settle(object)))
		drop_tables(object);
}

/* `number` if that function covers the offset, else 0. */
static size_t if_covering(const struct stored_object *object, size_t number, uint64_t offset)
{
	const struct stored_function *function =
		number ? &object->functions.items[number - 1] : NULL;

	return function && offset - function->start < function->size ? number : 0;
}

static bool do_functions_suffice(const struct stored_object *object)
{
	size_t started = 0;

	vector_for_each(location, &object->locations) {
		while (started < object->functions.count &&
		       object->functions.items[started].start <= location->start)
			started++;
		if (if_covering(object, started, location->start) !=
		    if_covering(object, location->function, location->start))
			return false;
	}
	return true;
}

void stored_object_prepare(struct stored_object *object)
{
	if (once_begin(&object->decoded)) {
		decode(object);
		if (object->kind != OBJECT_JIT)
			decode_twins(object);
		object->functions_suffice = do_functions_suffice(object);
		once_end(&object->decoded);
	}
}

static const struct stored_location *find_place(struct stored_object *object, uint64_t offset)
{
	stored_object_prepare(object);
	const struct stored_location *stored_at = vector_last_up_to(&object->locations, offset);

	return stored_at && stored_at->start == offset ? stored_at : NULL;
}

bool stored_object_function(struct stored_object *object, uint64_t offset, struct symbol *symbol)
{
	stored_object_prepare(object);
	/* There are far more locations than functions to search. */
	const struct stored_location *stored_at =
		object->functions_suffice ? NULL : find_place(object, offset);
	size_t number = if_covering(object,
				    stored_at ? stored_at->function
					      : vector_count_up_to(&object->functions, offset),
				    offset);

	if (!number)
		return false;
	struct stored_function *function = &object->functions.items[number - 1];
	const char *name = function->linkage_name;

	*symbol = (struct symbol){
		.name = object->keeps_names_mangled
				? name
				: texts_demangle(object->texts, name, &function->name),
		.linkage_name = name,
		.start = function->start,
		.size = function->size,
		.aliases = function->aliases,
	};
	return true;
}

bool stored_object_owns_range(struct stored_object *object, const struct symbol *symbol,
			      uint64_t first, uint64_t last)
{
	stored_object_prepare(object);
	size_t number = vector_count_up_to(&object->functions, last);
	const struct stored_function *function =
		number ? &object->functions.items[number - 1] : NULL;

	if (!function || function->start != symbol->start || function->size != symbol->size ||
	    function->linkage_name != symbol->linkage_name)
		return false;
	for (size_t i = vector_count_up_to(&object->locations, last);
	     i && object->locations.items[i - 1].start >= first; i--)
		if (object->locations.items[i - 1].function != number)
			return false;
	return true;
}

uint64_t stored_object_place_in(struct stored_object *object, uint64_t start)
{
	if (find_place(object, start))
		return start;
	size_t next = vector_count_up_to(&object->locations, start);
	uint32_t number =
		next < object->locations.count ? object->locations.items[next].function : 0;

	return number && object->functions.items[number - 1].start == start
		       ? object->locations.items[next].start
		       : start;
}

size_t stored_object_source(struct stored_object *object, uint64_t offset,
			    struct source_frame *frames, size_t limit)
{
	const struct stored_location *stored_at = find_place(object, offset);
	size_t count = 0;

	for (uint32_t number = stored_at ? stored_at->frame : 0; number && count < limit;) {
		frames[count++] = object->frames.items[number - 1].source;
		number = object->frames.items[number - 1].caller;
	}
	return count;
}

bool stored_object_had_lines(struct stored_object *object, uint64_t offset)
{
	const struct stored_location *stored_at = find_place(object, offset);

	return stored_at && stored_at->had_lines;
}

struct object_doubt stored_object_doubt(struct stored_object *object)
{
	stored_object_prepare(object);
	return object->doubt;
}

struct dated_code {
	uint64_t start; /* its time, to sort by */
	struct jit_code code;
};

struct dated_codes {
	VECTOR(struct dated_code) list;
};

static void read_history(const struct stored_object *object, struct cursor *cursor,
			 struct dated_codes *codes)
{
	uint64_t time = 0;

	for (size_t count = read_count(cursor); count--;) {
		time += cursor_uleb128(cursor);
		struct jit_code code = { .time = shifted(object, time) };

		code.start = cursor_uleb128(cursor);
		code.size = cursor_uleb128(cursor);
		code.name = read_text(object, cursor);
		if (!code.name ||
		    !vector_push(&codes->list, (struct dated_code){ code.time, code }))
			return;
	}
}

/* A later piece may come from another recorder, which has not seen the image start. */
static bool is_of_image(const struct stored_object *twin, const struct stored_object *found,
			const struct jit_image *image)
{
	if (!twin->start_time)
		return twin->image_start == found->image_start;
	return jit_image_at(image, MAX(twin->image_start, twin->start_time)) == image;
}

void stored_object_restore_jit(struct stored_object *object, struct jit_image *image)
{
	struct dated_codes codes[JIT_SOURCES] = { 0 };

	if (!once_begin(&image->loaded))
		return;
	for (const struct stored_object *twin = object->latest; twin; twin = twin->twin) {
		struct stored_object copy = { .kind = OBJECT_JIT,
					      .time_shift = twin->time_shift,
					      .body = twin->stored };

		if (!is_of_image(twin, object, image))
			continue;
		decode(&copy);
		image->born = cursor_uleb128(&copy.body);
		for (size_t source = 0; source < JIT_SOURCES; source++)
			read_history(&copy, &copy.body, &codes[source]);
	}
	for (size_t source = 0; source < JIT_SOURCES; source++) {
		bool is_whole = vector_sort_by_start(&codes[source].list);

		vector_for_each(dated, &codes[source].list)
			is_whole =
				is_whole && jit_history_add(&image->histories[source], dated->code,
							    strlen(dated->code.name));
		vector_deinit(&codes[source].list);
	}
	/* A JVM is often asked for its map only after the recording. */
	jit_image_read_files(image);
	once_end(&image->loaded);
}
