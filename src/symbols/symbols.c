/* The set of objects: one for each identity. */
#include "symbols/symbols.h"

#include <errno.h>
#include <fcntl.h>

#include "base/containers/hash.h"
#include "base/file.h"
#include "base/workers.h"
#include "symbols/dwarf/dwarf.h"
#include "symbols/find/capture.h"
#include "symbols/find/debuginfod.h"
#include "symbols/jit/image.h"
#include "symbols/kernel/kernel.h"
#include "symbols/names/naming.h"
#include "symbols/object.h"
#include "symbols/stored/stored.h"

static bool copy_option(struct symbols *symbols, const char **copy, const char *text)
{
	*copy = text && *text ? arena_string(&symbols->arena, text) : NULL;
	return *copy || !text || !*text;
}

static bool find_build_id_cache(struct symbols *symbols)
{
	const char *chosen = getenv("PERF_BUILDID_DIR");
	const char *home = symbols->options.symfs ?: getenv("HOME");

	if (chosen && *chosen && !symbols->options.symfs)
		return copy_option(symbols, &symbols->build_id_cache, chosen);
	if (!home)
		return true;
	symbols->build_id_cache = arena_printf(&symbols->arena, "%s/.debug", home);
	return symbols->build_id_cache;
}

struct error *symbols_add_stored_names(struct symbols *symbols, const struct names_part *part)
{
	struct error *error = stored_names_add(&symbols->stored, part, &symbols->texts);

	if (!error)
		return symbols_add_stored_runtimes(symbols);
	if (error->kind == ERROR_NO_MEMORY)
		return error;
	symbols->stored_problem = texts_keep(&symbols->texts, error->message);
	error_destroy(error);
	TRY_ALLOC(symbols->stored_problem);
	return NULL;
}

static bool load_simpleperf_names(struct symbols *symbols, const struct simpleperf_section *section)
{
	bool damaged;

	symbols->simpleperf = simpleperf_names_create(section, &symbols->texts, &damaged);
	if (damaged)
		symbols->stored_problem = "some of the names stored in the recording are damaged";
	return symbols->simpleperf;
}

static struct error *check_paths(const struct symbols_options *options)
{
	if (options->kallsyms && access(options->kallsyms, R_OK))
		return error_with_remedy(
			error_from_errno(errno, "cannot read %s", options->kallsyms),
			"Give --kallsyms a copy of the recorded machine's /proc/kallsyms.");
	if (options->symfs && access(options->symfs, F_OK))
		return error_with_remedy(
			error_from_errno(errno, "cannot look in %s", options->symfs),
			"Give --symfs a directory that stands for the recorded machine's /.");
	return NULL;
}

struct error *symbols_create(const struct symbols_options *options, struct symbols **created)
{
	AUTO(symbols) struct symbols *symbols = calloc(1, sizeof(*symbols));

	TRY_ALLOC(symbols);
	struct symbols_options *own = &symbols->options;

	own->architecture = options->architecture;
	own->no_demangle = symbols->texts.keep_mangled = options->no_demangle;
	TRY_ALLOC(copy_option(symbols, &own->symfs, options->symfs));
	TRY_ALLOC(copy_option(symbols, &own->kallsyms, options->kallsyms));
	TRY_ALLOC(copy_option(symbols, &own->kernel_release, options->kernel_release));
	TRY(check_paths(own));
	TRY_ALLOC(find_build_id_cache(symbols));
	symbols->root = own->symfs ?: "";
	storage_budget_init(&symbols->budget);
	TRY_ALLOC(symbols->kernel = kernel_sources_create());
	TRY_ALLOC(symbols->jit = jit_images_create(symbols->root));
	symbols->jit->budget = &symbols->budget;
	if (!own->symfs && !options->no_debuginfod && debuginfod_is_configured())
		TRY_ALLOC(symbols->debuginfod = debuginfod_create());
	if (options->stored_names)
		TRY(symbols_add_stored_names(
			symbols,
			&(struct names_part){ options->stored_names, options->stored_names_size,
					      options->stored_names_version }));
	if (options->simpleperf.size)
		TRY_ALLOC(load_simpleperf_names(symbols, &options->simpleperf));
	*created = TAKE(symbols);
	return NULL;
}

static void object_destroy(struct object *object)
{
	if (object->cfi)
		object->destroy_cfi(object->cfi);
	dwarf_destroy(object->dwarf);
	free(object->go);
	map_deinit(&object->runtime_functions);
	symbol_table_deinit(&object->own_names);
	symbol_table_deinit(&object->stubs);
	elf_file_destroy(object->main.file);
	elf_file_destroy(object->debug.file);
	elf_file_destroy(object->fetched.file);
	elf_file_destroy(object->embedded.file);
	arena_deinit(&object->arena);
	free(object);
}
DEFINE_AUTO(object);

void symbols_destroy(struct symbols *symbols)
{
	if (!symbols)
		return;
	vector_for_each(object, &symbols->objects)
		object_destroy(*object);
	kernel_sources_destroy(symbols->kernel);
	jit_images_destroy(symbols->jit);
	stored_names_destroy(symbols->stored);
	simpleperf_names_destroy(symbols->simpleperf);
	debuginfod_destroy(symbols->debuginfod);
	vector_deinit(&symbols->objects);
	interner_deinit(&symbols->identities);
	map_deinit(&symbols->by_build_id);
	texts_deinit(&symbols->texts);
	arena_deinit(&symbols->arena);
	free(symbols);
}

const char *symbols_stored_names_problem(const struct symbols *symbols)
{
	return symbols->stored_problem;
}

void object_write_identity(struct output *output, enum object_kind kind,
			   const struct object_key *key)
{
	const uint64_t numbers[] = {
		kind,	    key->major,	 key->minor,  key->inode,	  key->generation,
		key->start, key->length, key->offset, (uint32_t)key->pid, key->build_id.size,
	};

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		output_uleb128(output, numbers[i]);
	output_bytes(output, key->build_id.bytes, key->build_id.size);
	output_string(output, key->path);
}

static bool note_shared_build_id(struct symbols *symbols, struct object *object)
{
	const struct object_key *key = &object->key;

	if (!key->inode || !key->build_id.size)
		return true;
	uint64_t hash = hash_bytes(key->path, strlen(key->path),
				   hash_bytes(key->build_id.bytes, key->build_id.size, 0));
	struct map_entry *entry = map_insert(&symbols->by_build_id, hash);

	if (!entry)
		return false;
	struct object *first = entry->pointer;

	if (!first)
		entry->pointer = object;
	else if (first->key.inode != key->inode)
		first->build_id_in_doubt = object->build_id_in_doubt = true;
	return true;
}

/* Where an object comes from, if not from a mapping. */
enum object_origin {
	FROM_MAPPING,
	FROM_USER,
	FROM_KSYMBOL,
};

static const struct object_ops other_object_ops = { .doubt = object_file_doubt };

static const struct object_ops *const ops_by_kind[] = {
	[OBJECT_FILE] = &native_object_ops,	[OBJECT_KERNEL] = &native_object_ops,
	[OBJECT_MODULE] = &native_object_ops,	[OBJECT_VDSO] = &native_object_ops,
	[OBJECT_JIT] = &jit_object_ops,		[OBJECT_OTHER] = &other_object_ops,
	[OBJECT_RUNTIME] = &runtime_object_ops,
};

static struct object *new_object(struct symbols *symbols, enum object_kind kind,
				 const struct object_key *key, enum object_origin origin)
{
	AUTO(object) struct object *object = calloc(1, sizeof(*object));

	if (!object)
		return NULL;
	object->symbols = symbols;
	object->id = symbols->next_id++;
	object->kind = kind;
	object->ops = ops_by_kind[kind];
	object->named_by_user = origin == FROM_USER;
	object->is_own_symbol = origin == FROM_KSYMBOL;
	object->key = *key;
	object->key.path = arena_string(&object->arena, key->path);
	if (!object->key.path ||
	    !name_object(kind, &object->key, &object->arena, &object->path, &object->name))
		return NULL;
	if (kind == OBJECT_JIT || (kind == OBJECT_OTHER && path_is_jitdump(key->path))) {
		object->jit = jit_images_find(symbols->jit, key->pid, key->image_start,
					      kind == OBJECT_JIT ? NULL : object->key.path);
		if (!object->jit)
			return NULL;
	}
	if (symbols->stored && origin == FROM_MAPPING)
		object->stored = stored_names_find(symbols->stored, kind, key);
	if (kind == OBJECT_KERNEL)
		kernel_sources_note(symbols->kernel, object);
	return TAKE(object);
}

static struct error *find_object(struct symbols *symbols, enum object_kind kind,
				 const struct object_key *key, enum object_origin origin,
				 struct object **object)
{
	WATCH_SHORTAGE(&symbols->ran_short);
	CLEANUP(output_deinit) struct output identity = OUTPUT_TO_MEMORY;
	uint32_t id;

	output_uleb128(&identity, origin);
	output_uleb128(&identity, key->image_start);
	object_write_identity(&identity, kind, key);
	TRY(output_flush(&identity));
	LOCKED(&symbols->lock);

	if (interner_find(&symbols->identities, identity.bytes, identity.size, &id)) {
		*object = symbols->objects.items[id];
		object_keep(*object);
		return NULL;
	}
	TRY_ALLOC(vector_reserve(&symbols->objects, 1));
	TRY_ALLOC(*object = new_object(symbols, kind, key, origin));
	if (!interner_add(&symbols->identities, identity.bytes, identity.size, &id)) {
		object_destroy(TAKE(*object));
		return error_no_memory();
	}
	symbols->objects.items[symbols->objects.count++] = *object;
	TRY_ALLOC(note_shared_build_id(symbols, *object));
	return NULL;
}

struct error *symbols_find_object(struct symbols *symbols, enum object_kind kind,
				  const struct object_key *key, struct object **object)
{
	return find_object(symbols, kind, key, FROM_MAPPING, object);
}

struct object *symbols_next_at_path(struct symbols *symbols, const char *path,
				    const struct build_id *build_id, size_t *position)
{
	LOCKED(&symbols->lock);

	while (*position < symbols->objects.count) {
		struct object *object = symbols->objects.items[(*position)++];

		if (!strcmp(object->path, path) && build_id_equal(&object->key.build_id, build_id))
			return object;
	}
	return NULL;
}

void object_keep(struct object *object)
{
	atomic_store_explicit(&object->idle_retirements, 0, memory_order_relaxed);
}

void symbols_hold(struct symbols *symbols)
{
	LOCKED(&symbols->lock);

	symbols->holders++;
}

void symbols_release(struct symbols *symbols)
{
	LOCKED(&symbols->lock);

	symbols->holders--;
}

/* A compiler is mapped by no process now and then, and is costly to load again. */
static bool is_due(const struct object *object)
{
	const unsigned patience = 3;

	if (object->jit)
		return object->idle_retirements && !jit_image_is_followed(object->jit);
	return object->kind == OBJECT_FILE && object->idle_retirements >= patience;
}

struct error *symbols_retire(struct symbols *symbols)
{
	CLEANUP(interner_deinit) struct interner identities = { 0 };
	size_t kept = 0;
	uint32_t id;
	LOCKED(&symbols->lock);

	if (symbols->holders)
		return NULL;
	for (size_t i = 0; i < symbols->objects.count; i++) {
		const struct interned *key = &symbols->identities.keys.items[i];

		if (!is_due(symbols->objects.items[i]))
			TRY_ALLOC(interner_add(&identities, key->bytes, key->size, &id));
	}
	interner_deinit(&symbols->identities);
	symbols->identities = identities;
	identities = (struct interner){ 0 };
	map_clear(&symbols->by_build_id);
	vector_for_each(object, &symbols->objects) {
		if (is_due(*object)) {
			if ((*object)->jit)
				jit_image_release((*object)->jit, (*object)->key.path);
			object_destroy(*object);
			continue;
		}
		(*object)->idle_retirements++;
		symbols->objects.items[kept++] = *object;
	}
	symbols->objects.count = kept;
	vector_for_each(object, &symbols->objects)
		TRY_ALLOC(note_shared_build_id(symbols, *object));
	return NULL;
}

/* They may depend on the first mapping of code, which is no part of a file's identity. */
static void place_simpleperf_names(struct object *object, const struct object_key *mapping)
{
	LOCKED(&object->symbols->lock);

	if (object->has_mapped_code)
		return;
	object->has_mapped_code = mapping->executable;
	object->from_simpleperf =
		simpleperf_names_find(object->symbols->simpleperf, object->kind, mapping);
}

struct error *symbols_object(struct symbols *symbols, const struct object_key *key,
			     struct object **object)
{
	struct object_key whole = *key;

	whole.path = key->path ?: "";
	enum object_kind kind = kind_of_key(&whole);
	struct object_key essentials = key_essentials(kind, &whole);

	TRY(find_object(symbols, kind, &essentials, FROM_MAPPING, object));
	if (symbols->simpleperf)
		place_simpleperf_names(*object, &whole);
	return NULL;
}

struct error *symbols_open_file(struct symbols *symbols, const char *path, struct object **object)
{
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path);

	if (fd < 0 && errno == EINVAL)
		return error_new(ERROR_FORMAT, "%s is not a regular file", path);
	if (fd < 0)
		return error_from_errno(errno, "cannot open %s", path);
	TRY(find_object(symbols, OBJECT_FILE, &(struct object_key){ .path = path }, FROM_USER,
			object));
	if (object_elf(*object))
		return NULL;
	return error_with_remedy(error_new(ERROR_FORMAT, "%s is not an ELF file", path),
				 "Name a program or a shared library. For a script, name its "
				 "interpreter.");
}

struct error *symbols_kernel_code(struct symbols *symbols, const char *name, uint64_t address,
				  uint64_t length, struct object **object)
{
	struct object_key key = {
		.path = name, .in_kernel = true, .start = address, .length = length
	};

	return find_object(symbols, OBJECT_MODULE, &key, FROM_KSYMBOL, object);
}

uint32_t object_id(const struct object *object)
{
	return object->id;
}

uint64_t object_start(const struct object *object)
{
	return object->key.start;
}

enum object_kind object_kind(const struct object *object)
{
	return object->kind;
}

const char *object_path(const struct object *object)
{
	return object->path;
}

const char *object_name(const struct object *object)
{
	return object->name;
}

const struct object_key *object_recorded_key(const struct object *object)
{
	return &object->key;
}

bool object_is_own_symbol(const struct object *object)
{
	return object->is_own_symbol;
}

bool object_has_ended(const struct object *object)
{
	return object->kind == OBJECT_JIT && !jit_image_is_followed(object->jit);
}

struct build_id object_build_id(const struct object *object)
{
	return object->key.build_id;
}
