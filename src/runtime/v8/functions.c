#include "runtime/v8/functions.h"

#include <ctype.h>

#include "base/text.h"
#include "runtime/v8/text.h"

enum {
	SCOPE_HAS_NAME = 3 << 12,
	SCOPE_HAS_INFERRED_NAME = 1 << 14,
	/* From this many locals on, their names lie in one table of their own. */
	SCOPE_MAX_INLINE_NAMES = 75,
	DEBUG_INFO_SCRIPT = 24,
	MAX_FAILURES = 4,
};

void v8_functions_deinit(struct v8_functions *functions)
{
	map_deinit(&functions->scripts);
	map_deinit(&functions->functions);
	map_deinit(&functions->failures);
	arena_deinit(&functions->arena);
}

uint32_t v8_function_line(const struct v8_function *function, int32_t position)
{
	const struct v8_script *script = function->script;

	if (position < 0 || !script->line_count)
		return 0;
	size_t index = PARTITION_POINT(script->line_count - 1, i,
				       script->line_starts[i] <= (uint32_t)position);
	int64_t line = (int64_t)index + 1 + script->line_offset;

	return line > 0 ? (uint32_t)line : 0;
}

/* An ES module is named by a URL. */
static void url_to_path(char *name)
{
	static const char scheme[] = "file:///";
	char *out = name;

	if (!text_starts_with(name, scheme))
		return;
	for (const char *in = name + strlen(scheme) - 1; *in && *in != '?' && *in != '#'; in++) {
		if (*in == '%' && isxdigit((uint8_t)in[1]) && isxdigit((uint8_t)in[2])) {
			*out++ = (char)strtol((char[]){ in[1], in[2], '\0' }, NULL, 16);
			in += 2;
		} else {
			*out++ = *in;
		}
	}
	*out = '\0';
}

static bool read_path(struct v8_heap *heap, uint64_t object, char path[V8_TEXT_SIZE])
{
	const struct v8_layout *layout = heap->layout;
	int32_t source_url = layout->script_lazy_positions + 2 * V8_WORD;

	if (!v8_read_text(heap, v8_field(heap, object, layout->script_name), path))
		return false;
	if (!*path && layout->script_lazy_positions &&
	    !v8_read_text(heap, v8_field(heap, object, source_url), path))
		return false;
	url_to_path(path);
	return true;
}

/* A source cannot be read while the collector moves it, so one failure does not cost its lines. */
static bool may_try_again(struct v8_functions *functions, uint64_t object, uint64_t id)
{
	struct v8_heap *heap = functions->heap;
	uint64_t source = v8_field(heap, object, heap->layout->script_source);
	struct map_entry *failures = map_insert(&functions->failures, id);

	if (!v8_allocated(heap, failures) || v8_type(heap, source) < 0)
		return true;
	return ++failures->value < MAX_FAILURES;
}

static struct v8_script *read_script(struct v8_functions *functions, uint64_t object, uint64_t id)
{
	struct v8_heap *heap = functions->heap;
	const struct v8_layout *layout = heap->layout;
	AUTO_VECTOR struct v8_lines lines = { 0 };
	char path[V8_TEXT_SIZE];

	if (!read_path(heap, object, path))
		return NULL;
	bool has_lines = v8_read_lines(heap, v8_field(heap, object, layout->script_source), &lines);

	if (!has_lines && may_try_again(functions, object, id))
		return NULL;
	struct v8_script script = {
		.path = arena_string(&functions->arena, *path ? path : "[eval]"),
		.line_starts = lines.count ? arena_copy(&functions->arena, lines.items,
							lines.count * sizeof(*lines.items))
					   : NULL,
		.line_count = has_lines ? lines.count + 1 : 0,
		.line_offset = v8_smi(v8_field(heap, object, layout->script_name + V8_WORD)),
		.known_since = functions->host->now(functions->host->context),
	};
	struct v8_script *kept = arena_copy(&functions->arena, &script, sizeof(script));

	if (!v8_allocated(heap, kept && script.path && (script.line_starts || !lines.count)))
		return NULL;
	return v8_type(heap, object) == layout->script_type ? kept : NULL;
}

static uint64_t scope_slot(const struct v8_heap *heap, uint64_t scope, int64_t index)
{
	return v8_field(heap, scope, (1 + index) * V8_WORD);
}

/* Its own name, else the one that the parser took from what it was assigned to. */
static bool read_scope(struct v8_heap *heap, uint64_t scope, char name[V8_TEXT_SIZE],
		       int32_t *position)
{
	const struct v8_layout *layout = heap->layout;
	bool is_newer = layout->version.scope_starts_with_position;
	uint64_t first = scope_slot(heap, scope, 0);
	uint32_t flags = is_newer ? (uint32_t)first : (uint32_t)v8_smi(first);
	int64_t locals = v8_smi(scope_slot(heap, scope, layout->scope_local_count_index));
	int64_t slot = layout->scope_locals_index + locals +
		       (locals < SCOPE_MAX_INLINE_NAMES ? locals : 1);

	*name = '\0';
	if (flags & SCOPE_HAS_NAME) {
		if (!v8_read_text(heap, scope_slot(heap, scope, slot), name))
			return false;
		slot += 2;
	}
	if (flags & SCOPE_HAS_INFERRED_NAME) {
		if (!*name && !v8_read_text(heap, scope_slot(heap, scope, slot), name))
			return false;
		slot++;
	}
	*position = v8_smi(
		scope_slot(heap, scope, is_newer ? layout->scope_local_count_index + 1 : slot));
	return v8_type(heap, scope) == layout->scope_type;
}

static struct v8_function *read_function(struct v8_functions *functions, uint64_t shared,
					 struct v8_script *script)
{
	struct v8_heap *heap = functions->heap;
	struct v8_function function = { .script = script };
	char name[V8_TEXT_SIZE];
	int32_t position;

	if (!read_scope(heap, v8_field(heap, shared, heap->layout->shared_scope), name, &position))
		return NULL;
	const struct runtime_frame frame = {
		.language = LANGUAGE_JAVASCRIPT,
		.function = *name ? name : "(anonymous)",
		.file = script->path,
		.declared_line = v8_function_line(&function, position),
	};

	if (!v8_allocated(heap, functions->host->name(functions->host->context, &frame,
						      &function.address)))
		return NULL;
	struct v8_function *kept = arena_copy(&functions->arena, &function, sizeof(function));

	v8_allocated(heap, kept);
	return kept;
}

/* The script's number and the function's within it, or 0. */
static uint64_t read_key(struct v8_heap *heap, uint64_t shared, uint64_t *script)
{
	const struct v8_layout *layout = heap->layout;
	uint32_t literal = v8_field32(heap, shared, layout->shared_flags + 4);

	*script = v8_field(heap, shared, layout->shared_script);
	if (v8_type(heap, shared) != layout->shared_type)
		return 0;
	if (v8_type(heap, *script) != layout->script_type) {
		/* Up to V8 11, a debugger or coverage puts an object of its own between. */
		*script = v8_field(heap, *script, DEBUG_INFO_SCRIPT);
		if (v8_type(heap, *script) != layout->script_type)
			return 0;
	}
	int32_t id = v8_smi(v8_field(heap, *script, layout->script_line_ends + V8_WORD));

	return id > 0 ? map_pair((uint32_t)id, literal) : 0;
}

const struct v8_function *v8_function_of(struct v8_functions *functions, uint64_t shared)
{
	struct v8_heap *heap = functions->heap;
	uint64_t object, key = read_key(heap, shared, &object);
	struct v8_function *function = map_pointer(&functions->functions, key);

	if (!key || function)
		return function;
	struct v8_script *script = map_pointer(&functions->scripts, key >> 32);

	if (!script)
		script = read_script(functions, object, key >> 32);
	function = script ? read_function(functions, shared, script) : NULL;
	/* What was freed while we read it must not be kept under its numbers. */
	if (!function || read_key(heap, shared, &object) != key)
		return NULL;
	v8_allocated(heap, map_set_pointer(&functions->scripts, key >> 32, script) &&
				   map_set_pointer(&functions->functions, key, function));
	return function;
}
