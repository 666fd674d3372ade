#include "record/output/names.h"

#include <time.h>

#include "base/workers.h"
#include "format/parts/in_stream.h"
#include "symbols/find/capture.h"

enum {
	RECENT_THREADS = 16,
	RECENT_DEPTH = 128,
};

struct noted_address {
	const struct object *object;
	uint64_t offset;
	bool is_return;
};

struct name_gatherer {
	/* By thread and by depth from the root. A thread's stacks mostly share their callers, and
	 * the store's tables are too large to stay in the processor's cache. */
	struct noted_address recent[RECENT_THREADS][RECENT_DEPTH];
	struct symbols *symbols;
	struct name_store *store;
	struct map seen; /* by object id */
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

void name_gatherer_destroy(struct name_gatherer *gatherer)
{
	stop_thread(gatherer);
	name_store_destroy(gatherer->store);
	vector_for_each(bytes, &gatherer->checkpoints)
		output_deinit(bytes);
	vector_deinit(&gatherer->checkpoints);
	map_deinit(&gatherer->seen);
	vector_deinit(&gatherer->objects);
	output_deinit(&gatherer->bytes);
	free(gatherer);
}

static bool note_object(struct name_gatherer *gatherer, struct object *object)
{
	return map_find(&gatherer->seen, object_id(object)) ||
	       (map_insert(&gatherer->seen, object_id(object)) &&
		vector_push(&gatherer->objects, object));
}

struct error *name_gatherer_add(struct name_gatherer *gatherer,
				const struct resolved_sample *resolved)
{
	uint32_t tid = (uint32_t)resolved->sample->origin.tid;
	size_t count = resolved->depth, folded = resolved->folded_count;

	for (size_t depth = 0; depth <= count + folded; depth++) {
		const struct stack_address *at =
			depth < count		 ? &resolved->addresses[count - 1 - depth]
			: depth < count + folded ? &resolved->folded[count + folded - 1 - depth]
						 : &resolved->leaf;
		struct location location = address_location(resolved, at);
		struct noted_address *noted =
			&gatherer->recent[tid % RECENT_THREADS][depth % RECENT_DEPTH];

		if (!location.object ||
		    (noted->object == location.object && noted->offset == location.offset &&
		     noted->is_return == at->is_return))
			continue;
		if (noted->object != location.object)
			TRY_ALLOC(note_object(gatherer, location.object));
		TRY(name_store_add(gatherer->store, location, at->is_return));
		*noted = (struct noted_address){ location.object, location.offset, at->is_return };
	}
	return NULL;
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
	memset(gatherer->recent, 0, sizeof(gatherer->recent));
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
			map_remove(&gatherer->seen, object_id(*object));
		else
			gatherer->objects.items[kept++] = *object;
	}
	gatherer->objects.count = kept;
	memset(gatherer->recent, 0, sizeof(gatherer->recent));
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
