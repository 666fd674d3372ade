#include "record/output/names.h"

#include <time.h>

#include "base/workers.h"
#include "format/parts/in_stream.h"
#include "record/output/noted.h"
#include "symbols/find/capture.h"

struct name_gatherer {
	struct symbols *symbols;
	struct name_store *store;
	struct map seen; /* by object id: its struct noted_offsets */
	VECTOR(struct object *) objects;
	struct output bytes;

	bool tried_thread;
	bool has_thread;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t wake;
	bool stopping;
	bool makes_checkpoints;
	VECTOR(struct output) checkpoints; /* that the thread has made */
	bool is_hurried;
};

struct error *name_gatherer_create(struct symbols *symbols, bool makes_checkpoints,
				   struct name_gatherer **gatherer)
{
	AUTO_FREE struct name_gatherer *made = calloc(1, sizeof(*made));

	TRY_ALLOC(made);
	made->symbols = symbols;
	made->makes_checkpoints = makes_checkpoints;
	made->bytes = OUTPUT_TO_MEMORY;
	made->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	made->wake = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
	TRY(name_store_create(symbols, &made->store));
	*gatherer = TAKE(made);
	return NULL;
}

static bool rest(struct name_gatherer *gatherer)
{
	LOCKED(&gatherer->lock);
	struct timespec until;

	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_sec++;
	if (!gatherer->stopping && !gatherer->is_hurried)
		pthread_cond_timedwait(&gatherer->wake, &gatherer->lock, &until);
	gatherer->is_hurried = false;
	return !gatherer->stopping;
}

/* One that fails for want of memory costs names only if the recorder is then killed. */
static void make_checkpoint(struct name_gatherer *gatherer)
{
	struct output bytes = OUTPUT_TO_MEMORY;
	struct error *error = name_store_write_fresh(gatherer->store, &bytes);
	LOCKED(&gatherer->lock);

	if (error || bytes.errno_value || !bytes.size ||
	    !vector_push(&gatherer->checkpoints, bytes))
		output_deinit(&bytes);
	error_destroy(error);
}

static void *load_tables(void *context)
{
	struct name_gatherer *gatherer = context;

	do {
		symbols_hold(gatherer->symbols);
		if (gatherer->makes_checkpoints)
			make_checkpoint(gatherer);
		else
			name_store_work_ahead(gatherer->store);
		symbols_release(gatherer->symbols);
	} while (rest(gatherer));
	return NULL;
}

void name_gatherer_work_ahead(struct name_gatherer *gatherer)
{
	if (gatherer->tried_thread || !gatherer->objects.count)
		return;
	struct error *error = thread_start(&gatherer->thread, load_tables, gatherer);

	/* Without the thread, the same work is done at the end. */
	gatherer->tried_thread = true;
	gatherer->has_thread = !error;
	error_destroy(error);
}

void name_gatherer_hurry(struct name_gatherer *gatherer)
{
	name_gatherer_work_ahead(gatherer);
	if (!gatherer->has_thread) {
		name_store_work_ahead(gatherer->store);
		return;
	}
	LOCKED(&gatherer->lock);

	gatherer->is_hurried = true;
	pthread_cond_signal(&gatherer->wake);
}

static void stop_thread(struct name_gatherer *gatherer)
{
	if (!gatherer->has_thread)
		return;
	pthread_mutex_lock(&gatherer->lock);
	gatherer->stopping = true;
	pthread_cond_signal(&gatherer->wake);
	pthread_mutex_unlock(&gatherer->lock);
	pthread_join(gatherer->thread, NULL);
	gatherer->has_thread = false;
}

static void forget_object(struct name_gatherer *gatherer, const struct object *object)
{
	AUTO_FREE struct noted_offsets *noted = map_pointer(&gatherer->seen, object_id(object));

	noted_offsets_deinit(noted);
	map_remove(&gatherer->seen, object_id(object));
}

void name_gatherer_destroy(struct name_gatherer *gatherer)
{
	stop_thread(gatherer);
	name_store_destroy(gatherer->store);
	vector_for_each(bytes, &gatherer->checkpoints)
		output_deinit(bytes);
	vector_deinit(&gatherer->checkpoints);
	map_for_each(entry, &gatherer->seen) {
		noted_offsets_deinit(entry->pointer);
		free(entry->pointer);
	}
	map_deinit(&gatherer->seen);
	vector_deinit(&gatherer->objects);
	output_deinit(&gatherer->bytes);
	free(gatherer);
}

/* NULL when short of memory. */
static struct noted_offsets *note_object(struct name_gatherer *gatherer, struct object *object)
{
	struct noted_offsets *known = map_pointer(&gatherer->seen, object_id(object));

	if (known)
		return known;
	AUTO_FREE struct noted_offsets *made = calloc(1, sizeof(*made));

	if (!made || !vector_reserve(&gatherer->objects, 1) ||
	    !map_set_pointer(&gatherer->seen, object_id(object), made))
		return NULL;
	gatherer->objects.items[gatherer->objects.count++] = object;
	return TAKE(made);
}

/* The mapping of the frame before, in which most frames lie too. */
struct last_mapping {
	const struct space *space;
	uint64_t start;
	uint64_t size;
	uint64_t offset;
	const struct noted_offsets *noted;
};

static struct error *note_address(struct name_gatherer *gatherer,
				  const struct resolved_sample *resolved,
				  const struct stack_address *at, struct last_mapping *last)
{
	const struct space *space = address_space(resolved, at);
	const struct mapping *mapping = space_find(space, at->address);
	struct location location =
		mapping ? (struct location){ mapping->object,
					     at->address - mapping->start + mapping->offset }
			: address_location(resolved, at);

	if (!location.object)
		return NULL;
	struct noted_offsets *noted = note_object(gatherer, location.object);

	TRY_ALLOC(noted);
	if (mapping)
		*last = (struct last_mapping){ space, mapping->start, mapping->end - mapping->start,
					       mapping->offset, noted };
	if (noted_offsets_has(noted, location.offset, at->is_return))
		return NULL;
	TRY(name_store_add(gatherer->store, address_location(resolved, at), at->is_return));
	TRY_ALLOC(noted_offsets_add(noted, location.offset, at->is_return));
	return NULL;
}

static struct error *note_addresses(struct name_gatherer *gatherer,
				    const struct resolved_sample *resolved,
				    const struct stack_address *addresses, size_t count,
				    struct last_mapping *last)
{
	for (size_t i = 0; i < count; i++) {
		const struct stack_address *at = &addresses[i];
		uint64_t inside = at->address - last->start;

		if (inside >= last->size || address_space(resolved, at) != last->space ||
		    !noted_offsets_has(last->noted, inside + last->offset, at->is_return))
			TRY(note_address(gatherer, resolved, at, last));
	}
	return NULL;
}

struct error *name_gatherer_add(struct name_gatherer *gatherer,
				const struct resolved_sample *resolved)
{
	struct last_mapping last = { 0 };

	TRY(note_addresses(gatherer, resolved, &resolved->leaf, 1, &last));
	TRY(note_addresses(gatherer, resolved, resolved->addresses, resolved->depth, &last));
	return note_addresses(gatherer, resolved, resolved->folded, resolved->folded_count, &last);
}

static struct part names_part(const struct output *bytes)
{
	return (struct part){ PART_NAMES, STORED_NAMES_VERSION, (const uint8_t *)bytes->bytes,
			      bytes->size };
}

void name_gatherer_save_checkpoints(struct name_gatherer *gatherer, struct output *records)
{
	LOCKED(&gatherer->lock);

	vector_for_each(bytes, &gatherer->checkpoints) {
		struct part part = names_part(bytes);

		part_encode_as_records(&part, true, records);
		output_deinit(bytes);
	}
	gatherer->checkpoints.count = 0;
	/* Other JIT code may come to stand at an address that has been noted. */
	vector_for_each(object, &gatherer->objects)
		if (object_kind(*object) == OBJECT_JIT)
			noted_offsets_deinit(map_pointer(&gatherer->seen, object_id(*object)));
}

struct error *name_gatherer_save_ended(struct name_gatherer *gatherer, struct output *records)
{
	CLEANUP(output_deinit) struct output bytes = OUTPUT_TO_MEMORY;
	size_t kept = 0;

	TRY(name_store_write_ended(gatherer->store, &bytes));
	TRY(output_flush(&bytes));
	struct part part = names_part(&bytes);

	part_encode_as_records(&part, false, records);
	vector_for_each(object, &gatherer->objects) {
		if (object_has_ended(*object))
			forget_object(gatherer, *object);
		else
			gatherer->objects.items[kept++] = *object;
	}
	gatherer->objects.count = kept;
	return NULL;
}

void name_gatherer_keep_objects(struct name_gatherer *gatherer)
{
	vector_for_each(object, &gatherer->objects)
		object_keep(*object);
}

static int compare_paths(const void *left, const void *right)
{
	struct object *const *a = left, *const *b = right;

	return strcmp(object_path(*a), object_path(*b));
}

static struct build_id build_id_of(struct object *object)
{
	struct build_id recorded = object_build_id(object);

	return recorded.size ? recorded : object_captured_build_id(object);
}

/* The table goes by path, so it cannot speak for a path that stood for several files. */
static bool add_build_id(struct recording_header *header, struct object *const *objects,
			 size_t count)
{
	enum object_kind kind = object_kind(objects[0]);
	struct recorded_build_id entry = {
		.path = object_path(objects[0]),
		.id = build_id_of(objects[0]),
		.pid = -1,
		.cpumode = kind == OBJECT_FILE ? WIRE_MISC_USER : WIRE_MISC_KERNEL,
	};

	/* Given an id for the vdso, perf would look for it in its cache and nowhere else. */
	if (!entry.id.size ||
	    (kind != OBJECT_FILE && kind != OBJECT_KERNEL && kind != OBJECT_MODULE))
		return true;
	for (size_t i = 1; i < count; i++) {
		struct build_id other = build_id_of(objects[i]);

		if (!build_id_equal(&entry.id, &other))
			return true;
	}
	return vector_push(&header->build_ids, entry);
}

struct error *name_gatherer_finish(struct name_gatherer *gatherer, bool is_last,
				   struct recording_header *header)
{
	struct object **objects = gatherer->objects.items;
	size_t count = gatherer->objects.count;

	stop_thread(gatherer);
	vector_sort(&gatherer->objects, compare_paths);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && !compare_paths(&objects[first], &objects[end]))
			end++;
		TRY_ALLOC(add_build_id(header, objects + first, end - first));
	}
	TRY(is_last ? name_store_write(gatherer->store, 0, &gatherer->bytes)
		    : name_store_write_so_far(gatherer->store, &gatherer->bytes));
	TRY(output_flush(&gatherer->bytes));
	TRY_ALLOC(vector_push(&header->parts, names_part(&gatherer->bytes)));
	return NULL;
}
