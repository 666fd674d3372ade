#include "view/script/locations.h"

#include <inttypes.h>

#include "base/containers/memory.h"
#include "base/text.h"

enum {
	RECENT_BITS = 16,
	/* Past this, all is forgotten, so that memory does not follow the size of the input. */
	TEXT_BYTES_MAX = 12 * MIB,

	FIELDS_OF_PLACE = FIELD_SYM | FIELD_SYMOFF | FIELD_DSO | FIELD_SRCLINE,
	/* A style is the fields of the place and, in bits that those leave free, the following. */
	STYLE_FORM_MASK = 3,
	STYLE_IN_KERNEL = 1 << 2,
	STYLE_IS_RETURN = 1 << 3,
	STYLE_UNWOUND = 1 << 4,
	STYLE_IN_USE = 1 << 5,
};

struct place_text {
	const char *bytes;
	uint32_t size;
};

struct recent_place {
	uint64_t address;
	const struct space *space;
	const char *bytes;
	uint32_t size;
	uint32_t style;
};

struct place_key {
	uint64_t object;
	uint64_t offset;
	uint32_t generation;
	uint32_t style;
};

/* Texts are kept by location, which all processes share. In front of that stands a table by address
 * that spares the search of the address space. */
struct places {
	const struct script_options *options;
	struct interner keys;
	VECTOR(struct place_text) texts; /* by the id of the key */
	struct arena arena;
	struct output draft;
	struct recent_place recent[1 << RECENT_BITS];
};

struct error *places_create(const struct script_options *options, struct places **places)
{
	TRY_ALLOC(*places = memory_large_zeroed(1, sizeof(**places)));
	(*places)->options = options;
	(*places)->draft = OUTPUT_TO_MEMORY;
	return NULL;
}

static void forget_texts(struct places *places)
{
	interner_deinit(&places->keys);
	vector_deinit(&places->texts);
	arena_deinit(&places->arena);
}

void places_destroy(struct places *places)
{
	forget_texts(places);
	output_deinit(&places->draft);
	free(places);
}

/* One line in the making. */
struct place {
	struct location location;
	struct symbol symbol; /* its name is NULL if there is none */
	uint32_t style;
	bool full_source_path;
};

static void write_symbol(struct output *text, const struct place *place, const char *name)
{
	if (!name) {
		output_string(text, "[unknown]");
		return;
	}
	output_escaped(text, name);
	if (place->style & FIELD_SYMOFF) {
		output_string(text, "+0x");
		output_hex(text, place->location.offset - place->symbol.start, 0);
	}
}

static void write_file(struct output *text, const struct place *place)
{
	struct object *object = place->location.object;

	output_char(text, '(');
	output_escaped(text, object ? object_path(object) : "[unknown]");
	output_char(text, ')');
}

static void write_source_line(struct output *text, const struct place *place,
			      const struct source_frame *source)
{
	if (!place->location.object)
		return;
	output_string(text, "\n  ");
	if (source->file) {
		output_escaped(text, place->full_source_path ? source->file
							     : text_base_name(source->file));
		output_char(text, ':');
		output_unsigned(text, source->line, 0);
	} else {
		output_escaped(text, object_name(place->location.object));
		output_printf(text, "[%" PRIx64 "]", place->location.offset);
	}
}

static void write_suffix(struct output *text, const struct place *place,
			 const struct source_frame *source, bool inlined)
{
	if (place->style & FIELD_SYM) {
		output_char(text, ' ');
		write_symbol(text, place, inlined ? source->function : place->symbol.name);
	}
	if (place->style & FIELD_DSO && !inlined) {
		output_char(text, ' ');
		write_file(text, place);
	}
	if (place->style & FIELD_SRCLINE)
		write_source_line(text, place, source);
	if (inlined)
		output_string(text, " (inlined)");
}

static bool expands_inlines(const struct places *places, const struct place *place)
{
	enum script_inlines inlines = places->options->inlines;

	if ((place->style & STYLE_FORM_MASK) != PLACE_FRAME || !place->symbol.name)
		return false;
	return inlines == SCRIPT_INLINES_ALL ||
	       (inlines == SCRIPT_INLINES_UNWOUND && place->style & STYLE_UNWOUND);
}

/* Gives at least one frame. */
static size_t find_source(const struct places *places, const struct place *place,
			  struct source_frame frames[SOURCE_FRAMES_MAX])
{
	struct location call = place->location;
	size_t count = 0;

	if (place->style & STYLE_IS_RETURN && call.offset > place->symbol.start)
		call.offset--;
	if (expands_inlines(places, place))
		count = location_source(call, frames);
	else if (place->style & FIELD_SRCLINE && call.object)
		count = location_line(call, frames);
	if (!count)
		frames[count++] = (struct source_frame){ 0 };
	return count;
}

static void write_place(struct places *places, struct location location, uint32_t style)
{
	struct place place = { location, { 0 }, style, places->options->full_source_path };
	enum place_form form = style & STYLE_FORM_MASK;
	struct source_frame frames[SOURCE_FRAMES_MAX];
	struct output *text = &places->draft;
	size_t count;

	if (form == PLACE_FILE) {
		write_file(text, &place);
		return;
	}
	if (!location.object || !(style & FIELD_SYM || form == PLACE_FRAME) ||
	    !location_symbol(location, &place.symbol))
		place.symbol = (struct symbol){ 0 };
	if (form == PLACE_SYMBOL) {
		write_symbol(text, &place, place.symbol.name);
		return;
	}
	count = find_source(places, &place, frames);
	if (form == PLACE_SUFFIX) {
		write_suffix(text, &place, frames, false);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		output_char(text, '\t');
		output_hex(text, location.offset, 16);
		write_suffix(text, &place, &frames[i], i + 1 < count);
		output_char(text, '\n');
	}
}

static struct error *text_by_location(struct places *places, struct location location,
				      uint32_t style, struct place_text *text)
{
	struct place_key key = { (uintptr_t)location.object, location.offset, location.generation,
				 style };
	uint32_t id;

	if (interner_find(&places->keys, &key, sizeof(key), &id)) {
		*text = places->texts.items[id];
		return NULL;
	}
	if (places->arena.total + places->keys.arena.total > TEXT_BYTES_MAX) {
		forget_texts(places);
		memset(places->recent, 0, sizeof(places->recent));
	}
	places->draft.size = 0;
	write_place(places, location, style);
	TRY_ALLOC(output_text(&places->draft));
	text->size = (uint32_t)places->draft.size;
	TRY_ALLOC(text->bytes = arena_substring(&places->arena, places->draft.bytes, text->size));
	TRY_ALLOC(vector_push(&places->texts, *text));
	TRY_ALLOC(interner_add(&places->keys, &key, sizeof(key), &id));
	return NULL;
}

static struct error *print_unfamiliar(struct places *places, const struct resolved_sample *resolved,
				      struct site site, uint32_t style, struct recent_place *recent,
				      struct output *output)
{
	struct recent_place found = { site.address, site_space(resolved, &site), .style = style };
	struct place_text text = { 0 };
	struct location location;

	/* Where perf has unwound the stack itself, it shows the last byte of the call. */
	if (site.unwound && site.is_return) {
		site.address--;
		style &= ~(uint32_t)STYLE_IS_RETURN;
	}
	location = site_location(resolved, &site);
	TRY(text_by_location(places, location, style, &text));
	output_bytes(output, text.bytes, text.size);
	found.bytes = text.bytes;
	found.size = text.size;
	/* What stands at an address of JIT code depends on the time. */
	if (!location.object || object_kind(location.object) != OBJECT_JIT)
		*recent = found;
	return NULL;
}

static inline uint32_t style_of(const struct site *site, uint32_t shared_style)
{
	return shared_style | (site->in_kernel ? STYLE_IN_KERNEL : 0) |
	       (site->is_return ? STYLE_IS_RETURN : 0) | (site->unwound ? STYLE_UNWOUND : 0);
}

static inline struct recent_place *slot_of(struct places *places, uint64_t address,
					   const struct space *space, uint32_t style)
{
	uint64_t key = address + ((uint64_t)(uintptr_t)space << 12) + ((uint64_t)style << 40);

	return &places->recent[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS)];
}

struct error *places_print(struct places *places, const struct resolved_sample *resolved,
			   const struct site *sites, size_t count, enum place_form form,
			   uint32_t fields, struct output *text)
{
	uint32_t shared_style = (fields & FIELDS_OF_PLACE) | form | STYLE_IN_USE;

	/* So that the misses of the processor's cache overlap. */
	for (const struct site *site = sites; site < sites + count; site++)
		__builtin_prefetch(slot_of(places, site->address, site_space(resolved, site),
					   style_of(site, shared_style)));
	for (const struct site *site = sites; site < sites + count; site++) {
		const struct space *space = site_space(resolved, site);
		uint32_t style = style_of(site, shared_style);
		struct recent_place *recent = slot_of(places, site->address, space, style);

		if (LIKELY(recent->address == site->address && recent->space == space &&
			   recent->style == style))
			output_bytes(text, recent->bytes, recent->size);
		else
			TRY(print_unfamiliar(places, resolved, *site, style, recent, text));
	}
	return NULL;
}
