#include "symbols/runtime/functions.h"

#include "base/workers.h"
#include "symbols/object.h"
#include "symbols/stored/stored.h"

struct runtime_function {
	const char *name;
	const char *file;
	uint32_t declared_line;
};

/* Recordings store these. */
static const char *const object_paths[LANGUAGE_COUNT] = {
	[LANGUAGE_PYTHON] = "[python]",
	[LANGUAGE_JAVA] = "[java]",
	[LANGUAGE_JAVASCRIPT] = "[javascript]",
};

struct error *symbols_add_runtime(struct symbols *symbols, enum language language)
{
	struct object *object;

	TRY(symbols_find_object(symbols, OBJECT_RUNTIME,
				&(struct object_key){ .path = object_paths[language] }, &object));
	symbols->runtimes[language] = object;
	return NULL;
}

struct error *symbols_add_stored_runtimes(struct symbols *symbols)
{
	for (enum language language = 0; symbols->stored && language < LANGUAGE_COUNT; language++) {
		struct stored_object *stored =
			stored_names_find(symbols->stored, OBJECT_RUNTIME,
					  &(struct object_key){ .path = object_paths[language] });

		if (!stored)
			continue;
		TRY(symbols_add_runtime(symbols, language));
		/* An earlier part may have made the object. The latest leads to all of them. */
		symbols->runtimes[language]->stored = stored;
	}
	return NULL;
}

struct object *symbols_runtime(const struct symbols *symbols, enum language language)
{
	return symbols->runtimes[language];
}

bool symbols_have_runtimes(const struct symbols *symbols)
{
	for (enum language language = 0; language < LANGUAGE_COUNT; language++)
		if (symbols->runtimes[language])
			return true;
	return false;
}

enum language object_language(const struct object *object)
{
	enum language language = 0;

	assert(object->kind == OBJECT_RUNTIME);
	while (language + 1 < LANGUAGE_COUNT && strcmp(object->path, object_paths[language]) != 0)
		language++;
	return language;
}

/* FNV-1a. Unlike the hashes of our tables it is the same in every build, so recordings agree. */
static uint64_t digest_text(uint64_t digest, const char *text)
{
	do
		digest = (digest ^ (uint8_t)*text) * UINT64_C(0x100000001b3);
	while (*text++);
	return digest;
}

static uint64_t first_start(const struct runtime_function *function)
{
	uint64_t digest = UINT64_C(0xcbf29ce484222325) + function->declared_line;

	digest = digest_text(digest_text(digest, function->file ?: ""), function->name);
	return runtime_address_offset((digest ^ digest >> 32) << RUNTIME_LINE_BITS);
}

static bool is_same(const struct runtime_function *a, const struct runtime_function *b)
{
	return a->name == b->name && a->file == b->file && a->declared_line == b->declared_line;
}

struct error *symbols_runtime_address(struct symbols *symbols, const struct runtime_frame *frame,
				      uint64_t *address)
{
	struct object *object = symbols->runtimes[frame->language];
	struct runtime_function function = { .declared_line = frame->declared_line };

	assert(object);
	TRY_ALLOC(function.name = texts_keep(&symbols->texts, frame->function));
	TRY_ALLOC(!frame->file || (function.file = texts_keep(&symbols->texts, frame->file)));
	uint64_t start = first_start(&function);
	const struct runtime_function *holder;
	LOCKED(&symbols->lock);

	while ((holder = map_pointer(&object->runtime_functions, start)) &&
	       !is_same(holder, &function))
		start = runtime_address_offset(start + RUNTIME_FUNCTION_SIZE);
	if (!holder) {
		void *copy = arena_copy(&object->arena, &function, sizeof(function));

		TRY_ALLOC(copy && map_set_pointer(&object->runtime_functions, start, copy));
	}
	*address = runtime_address_at_line(runtime_address(frame->language, start), frame->line);
	return NULL;
}

static const struct runtime_function *function_at(struct location location)
{
	LOCKED(&location.object->symbols->lock);

	return map_pointer(&location.object->runtime_functions,
			   runtime_address_at_line(location.offset, 0));
}

/* A declaration tells these functions apart, so they have no linkage name. */
static bool find_symbol(struct location location, struct symbol *symbol)
{
	struct stored_object *stored = location.object->stored;
	const struct runtime_function *function = stored ? NULL : function_at(location);

	if (function)
		*symbol = (struct symbol){ .name = function->name,
					   .start = runtime_address_at_line(location.offset, 0),
					   .size = RUNTIME_FUNCTION_SIZE };
	else if (!stored || !stored_object_function(stored, location.offset, symbol))
		return false;
	symbol->linkage_name = NULL;
	return symbol->name;
}

static size_t find_source(struct location location, struct source_frame *frames,
			  UNUSED bool line_alone)
{
	const struct runtime_function *function = function_at(location);

	if (!function)
		return 0;
	frames[0] = (struct source_frame){
		.function = function->name,
		.file = function->file,
		.line = (uint32_t)(location.offset % RUNTIME_FUNCTION_SIZE),
		.declared_line = function->declared_line,
		.declared_file = function->file,
	};
	return 1;
}

static struct object_doubt explain(struct object *object)
{
	if (object->runtime_functions.count)
		return (struct object_doubt){
			"the code was thrown away, or its process ended, before it could be read",
			"its callers still show where the time went"
		};
	return (struct object_doubt){ "the recording lacks the names of some runtime frames",
				      "let the recorder end normally" };
}

const struct object_ops runtime_object_ops = {
	.symbol = find_symbol,
	.source = find_source,
	.doubt = explain,
};
