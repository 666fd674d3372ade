#include "view/script/locations.h"

#include <inttypes.h>

#include "analysis/resolve/frames.h"
#include "base/containers/memory.h"
#include "base/text.h"

enum {
	RECENT_BITS = 16,
	FRAME_BATCH = 64,
	/* Past this, all is forgotten, so that memory does not follow the size of the input. */
	TEXT_BYTES_MAX = 16 * MIB,

	FIELDS_OF_LOCATION = FIELD_SYM | FIELD_SYMOFF | FIELD_DSO | FIELD_SRCLINE,
	/* A style is the fields of the location and, in bits that those leave free, the following.
	 */
	STYLE_FORM_MASK = 3,
	STYLE_IN_KERNEL = 1 << 2,
	STYLE_IS_RETURN = 1 << 3,
	STYLE_UNWOUND = 1 << 4,
	STYLE_IN_USE = 1 << 5,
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

struct location_text {
	struct location_key key;
	uint32_t size;
	const char *bytes;
};

/* Texts are kept by location, which all processes share. In front of that stands a table by address
 * that spares the search of the address space. */
struct location_texts {
	struct recent_location
		recent[1 << RECENT_BITS]; /* first, so that none lies across two lines */
	const struct script_options *options;
	struct map texts; /* by the hash of the key: the last that had it */
	struct arena arena;
	/* The few texts that make up most of the output, close together. */
	struct arena of_callers;
	struct output draft;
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
	map_deinit(&locations->texts);
	arena_deinit(&locations->arena);
	arena_deinit(&locations->of_callers);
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

/* NULL when short of memory. */
static const struct location_text *text_by_location(struct location_texts *locations,
						    struct location location, uint32_t style,
						    struct arena *room)
{
	struct location_key key = { (uintptr_t)location.object, location.offset,
				    location.generation, style };
	uint64_t hash =
		hash_number(key.object ^ map_pair(style, key.generation) << 24) + key.offset;
	struct location_text *text = map_pointer(&locations->texts, hash);
	struct output *draft = &locations->draft;

	if (text && !memcmp(&text->key, &key, sizeof(key)))
		return text;
	if (locations->arena.total + locations->of_callers.total > TEXT_BYTES_MAX) {
		forget_texts(locations);
		memset(locations->recent, 0, sizeof(locations->recent));
	}
	draft->size = 0;
	write_location(locations, location, style);
	if (!output_text(draft) || !(text = arena_new(&locations->arena, struct location_text)))
		return NULL;
	*text = (struct location_text){ key, (uint32_t)draft->size,
					arena_copy(room, draft->bytes, draft->size) };
	return text->bytes && map_set_pointer(&locations->texts, hash, text) ? text : NULL;
}

static struct error *print_unfamiliar(struct location_texts *locations,
				      const struct resolved_sample *resolved,
				      struct stack_address at, uint32_t style,
				      struct recent_location *recent, struct output *output)
{
	struct recent_location found = { at.address, address_space(resolved, &at), .style = style };
	const struct location_text *text;
	struct location location;

	/* Where perf has unwound the stack itself, it shows the last byte of the call. */
	if (at.unwound && at.is_return) {
		at.address--;
		style &= ~(uint32_t)STYLE_IS_RETURN;
	}
	location = address_location(resolved, &at);
	TRY_ALLOC(
		text = text_by_location(locations, location, style,
					at.is_return ? &locations->of_callers : &locations->arena));
	output_bytes(output, text->bytes, text->size);
	found.bytes = text->bytes;
	found.size = text->size;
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

/* In passes, so that the misses of the processor's cache overlap. */
static struct error *print_batch(struct location_texts *locations,
				 const struct resolved_sample *resolved,
				 const struct stack_address *addresses, size_t count,
				 uint32_t shared_style, struct output *text)
{
	struct {
		struct recent_location *recent;
		const struct space *space;
		uint32_t style;
	} frames[FRAME_BATCH];

	for (size_t i = 0; i < count; i++) {
		frames[i].space = address_space(resolved, &addresses[i]);
		frames[i].style = style_of(&addresses[i], shared_style);
		frames[i].recent =
			slot_of(locations, addresses[i].address, frames[i].space, frames[i].style);
		__builtin_prefetch(frames[i].recent);
	}
	for (size_t i = 0; i < count; i++) {
		uintptr_t bytes = (uintptr_t)frames[i].recent->bytes;

		__builtin_prefetch((const void *)bytes);
		__builtin_prefetch((const void *)(bytes + frames[i].recent->size - 1));
	}
	for (size_t i = 0; i < count; i++) {
		struct recent_location *recent = frames[i].recent;

		if (LIKELY(recent->address == addresses[i].address &&
			   recent->space == frames[i].space && recent->style == frames[i].style))
			output_bytes(text, recent->bytes, recent->size);
		else
			TRY(print_unfamiliar(locations, resolved, addresses[i], frames[i].style,
					     recent, text));
	}
	return NULL;
}

struct error *location_texts_print(struct location_texts *locations,
				   const struct resolved_sample *resolved,
				   const struct stack_address *addresses, size_t count,
				   enum location_form form, uint32_t fields, struct output *text)
{
	uint32_t shared_style = (fields & FIELDS_OF_LOCATION) | form | STYLE_IN_USE;

	for (size_t done = 0; done < count; done += FRAME_BATCH)
		TRY(print_batch(locations, resolved, addresses + done,
				MIN(count - done, FRAME_BATCH), shared_style, text));
	return NULL;
}
