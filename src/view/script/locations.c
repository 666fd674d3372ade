#include "view/script/locations.h"

#include <inttypes.h>

#include "analysis/resolve/frames.h"
#include "base/containers/memory.h"
#include "base/text.h"

enum {
	RECENT_BITS = 16,
	/* Past this, all is forgotten, so that memory does not follow the size of the input. */
	TEXT_BYTES_MAX = 12 * MIB,

	FIELDS_OF_LOCATION = FIELD_SYM | FIELD_SYMOFF | FIELD_DSO | FIELD_SRCLINE,
	/* A style is the fields of the location and, in bits that those leave free, the following.
	 */
	STYLE_FORM_MASK = 3,
	STYLE_IN_KERNEL = 1 << 2,
	STYLE_IS_RETURN = 1 << 3,
	STYLE_UNWOUND = 1 << 4,
	STYLE_IN_USE = 1 << 5,
};

struct location_text {
	const char *bytes;
	uint32_t size;
};

struct recent_location {
	uint64_t address;
	const struct space *space;
	const char *bytes;
	uint32_t size;
	uint32_t style;
};

struct location_key {
	uint64_t object;
	uint64_t offset;
	uint32_t generation;
	uint32_t style;
};

/* Texts are kept by location, which all processes share. In front of that stands a table by address
 * that spares the search of the address space. */
struct location_texts {
	const struct script_options *options;
	struct interner keys;
	VECTOR(struct location_text) texts; /* by the id of the key */
	struct arena arena;
	struct output draft;
	struct recent_location recent[1 << RECENT_BITS];
};

struct error *location_texts_create(const struct script_options *options,
				    struct location_texts **locations)
{
	TRY_ALLOC(*locations = memory_large_zeroed(1, sizeof(**locations)));
	(*locations)->options = options;
	(*locations)->draft = OUTPUT_TO_MEMORY;
	return NULL;
}

static void forget_texts(struct location_texts *locations)
{
	interner_deinit(&locations->keys);
	vector_deinit(&locations->texts);
	arena_deinit(&locations->arena);
}

void location_texts_destroy(struct location_texts *locations)
{
	forget_texts(locations);
	output_deinit(&locations->draft);
	free(locations);
}

/* One line in the making. */
struct shown_location {
	struct location location;
	uint64_t start; /* of its real function */
	uint32_t style;
	bool full_source_path;
};

static void write_symbol(struct output *text, const struct shown_location *shown, const char *name)
{
	if (!name) {
		output_string(text, "[unknown]");
		return;
	}
	output_escaped(text, name);
	if (shown->style & FIELD_SYMOFF) {
		output_string(text, "+0x");
		output_hex(text, shown->location.offset - shown->start, 0);
	}
}

static void write_file(struct output *text, const struct shown_location *shown)
{
	struct object *object = shown->location.object;

	output_char(text, '(');
	output_escaped(text, object ? object_path(object) : "[unknown]");
	output_char(text, ')');
}

static void write_source_line(struct output *text, const struct shown_location *shown,
			      const struct location_frame *source)
{
	if (!shown->location.object)
		return;
	output_string(text, "\n  ");
	if (source->file) {
		output_escaped(text, shown->full_source_path ? source->file
							     : text_base_name(source->file));
		output_char(text, ':');
		output_unsigned(text, source->line, 0);
	} else {
		output_escaped(text, object_name(shown->location.object));
		output_printf(text, "[%" PRIx64 "]", shown->location.offset);
	}
}

static void write_suffix(struct output *text, const struct shown_location *shown,
			 const struct location_frame *source, bool inlined)
{
	if (shown->style & FIELD_SYM) {
		output_char(text, ' ');
		write_symbol(text, shown, source->function.name);
	}
	if (shown->style & FIELD_DSO && !inlined) {
		output_char(text, ' ');
		write_file(text, shown);
	}
	if (shown->style & FIELD_SRCLINE)
		write_source_line(text, shown, source);
	if (inlined)
		output_string(text, " (inlined)");
}

static unsigned frames_flags(enum script_inlines inlines, uint32_t style)
{
	bool expands = (style & STYLE_FORM_MASK) == LOCATION_FRAME &&
		       (inlines == SCRIPT_INLINES_ALL ||
			(inlines == SCRIPT_INLINES_UNWOUND && style & STYLE_UNWOUND));

	return FRAMES_PERF_NAMES | FRAMES_PERF_SCRIPT | (expands ? FRAMES_INLINES : 0) |
	       (style & FIELD_SRCLINE ? FRAMES_LINES : 0);
}

static void write_location(struct location_texts *locations, struct location location,
			   uint32_t style)
{
	struct shown_location shown = { location, 0, style, locations->options->full_source_path };
	enum location_form form = style & STYLE_FORM_MASK;
	struct location_frame frames[SOURCE_FRAMES_MAX];
	struct output *text = &locations->draft;
	size_t count;

	if (form == LOCATION_FILE) {
		write_file(text, &shown);
		return;
	}
	if (!(style & (FIELD_SYM | FIELD_SRCLINE)) && form != LOCATION_FRAME)
		location.object = NULL; /* which spares loading its symbols */
	count = location_frames(location, style & STYLE_IS_RETURN,
				frames_flags(locations->options->inlines, style), frames);
	shown.start = frames[count - 1].function.start;
	if (form == LOCATION_SYMBOL) {
		write_symbol(text, &shown, style & FIELD_SYM ? frames->function.name : NULL);
		return;
	}
	if (form == LOCATION_SUFFIX) {
		write_suffix(text, &shown, frames, false);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		output_char(text, '\t');
		output_hex(text, location.offset, 16);
		write_suffix(text, &shown, &frames[i], i + 1 < count);
		output_char(text, '\n');
	}
}

static struct error *text_by_location(struct location_texts *locations, struct location location,
				      uint32_t style, struct location_text *text)
{
	struct location_key key = { (uintptr_t)location.object, location.offset,
				    location.generation, style };
	uint32_t id;

	if (interner_find(&locations->keys, &key, sizeof(key), &id)) {
		*text = locations->texts.items[id];
		return NULL;
	}
	if (locations->arena.total + locations->keys.arena.total > TEXT_BYTES_MAX) {
		forget_texts(locations);
		memset(locations->recent, 0, sizeof(locations->recent));
	}
	locations->draft.size = 0;
	write_location(locations, location, style);
	TRY_ALLOC(output_text(&locations->draft));
	text->size = (uint32_t)locations->draft.size;
	TRY_ALLOC(text->bytes =
			  arena_substring(&locations->arena, locations->draft.bytes, text->size));
	TRY_ALLOC(vector_push(&locations->texts, *text));
	TRY_ALLOC(interner_add(&locations->keys, &key, sizeof(key), &id));
	return NULL;
}

static struct error *print_unfamiliar(struct location_texts *locations,
				      const struct resolved_sample *resolved,
				      struct stack_address at, uint32_t style,
				      struct recent_location *recent, struct output *output)
{
	struct recent_location found = { at.address, address_space(resolved, &at), .style = style };
	struct location_text text = { 0 };
	struct location location;

	/* Where perf has unwound the stack itself, it shows the last byte of the call. */
	if (at.unwound && at.is_return) {
		at.address--;
		style &= ~(uint32_t)STYLE_IS_RETURN;
	}
	location = address_location(resolved, &at);
	TRY(text_by_location(locations, location, style, &text));
	output_bytes(output, text.bytes, text.size);
	found.bytes = text.bytes;
	found.size = text.size;
	/* What stands at an address of JIT code depends on the time. */
	if (!location.object || object_kind(location.object) != OBJECT_JIT)
		*recent = found;
	return NULL;
}

static inline uint32_t style_of(const struct stack_address *at, uint32_t shared_style)
{
	return shared_style | (at->in_kernel ? STYLE_IN_KERNEL : 0) |
	       (at->is_return ? STYLE_IS_RETURN : 0) | (at->unwound ? STYLE_UNWOUND : 0);
}

static inline struct recent_location *slot_of(struct location_texts *locations, uint64_t address,
					      const struct space *space, uint32_t style)
{
	uint64_t key = address + ((uint64_t)(uintptr_t)space << 12) + ((uint64_t)style << 40);

	return &locations->recent[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS)];
}

struct error *location_texts_print(struct location_texts *locations,
				   const struct resolved_sample *resolved,
				   const struct stack_address *addresses, size_t count,
				   enum location_form form, uint32_t fields, struct output *text)
{
	uint32_t shared_style = (fields & FIELDS_OF_LOCATION) | form | STYLE_IN_USE;

	/* So that the misses of the processor's cache overlap. */
	for (const struct stack_address *at = addresses; at < addresses + count; at++)
		__builtin_prefetch(slot_of(locations, at->address, address_space(resolved, at),
					   style_of(at, shared_style)));
	for (const struct stack_address *at = addresses; at < addresses + count; at++) {
		const struct space *space = address_space(resolved, at);
		uint32_t style = style_of(at, shared_style);
		struct recent_location *recent = slot_of(locations, at->address, space, style);

		if (LIKELY(recent->address == at->address && recent->space == space &&
			   recent->style == style))
			output_bytes(text, recent->bytes, recent->size);
		else
			TRY(print_unfamiliar(locations, resolved, *at, style, recent, text));
	}
	return NULL;
}
