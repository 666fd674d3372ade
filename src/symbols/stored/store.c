/* Gathers the sampled locations of a recording, and has each object's names encoded. */
#include <zstd.h>

#include "base/workers.h"
#include "symbols/find/capture.h"
#include "symbols/jit/follow.h"
#include "symbols/sorted.h"
#include "symbols/stored/encode.h"

#define COMPRESSION_LEVEL 3
/* Few enough that threads share the units of one large object. */
#define LOCATIONS_PER_JOB 64

struct sampled_object {
	struct object *object;
	struct map offsets; /* to the generation in which each was last fresh */
	struct output encoded;
};

struct fresh_locations {
	VECTOR(struct location) list;
};

struct name_store {
	struct symbols *symbols;
	pthread_mutex_t lock;
	VECTOR(struct sampled_object) objects;
	struct map indexes; /* by object id: 1 plus the index in `objects` */
	uint64_t generation; /* of the fresh locations */
	struct fresh_locations fresh; /* not yet looked up */
};

struct error *name_store_create(struct symbols *symbols, struct name_store **store)
{
	TRY_ALLOC(*store = calloc(1, sizeof(**store)));
	(*store)->symbols = symbols;
	return NULL;
}

void name_store_destroy(struct name_store *store)
{
	if (!store)
		return;
	vector_for_each(sampled, &store->objects) {
		map_deinit(&sampled->offsets);
		output_deinit(&sampled->encoded);
	}
	vector_for_each(location, &store->fresh.list)
		location->object->lookups_due--;
	map_deinit(&store->indexes);
	vector_deinit(&store->objects);
	vector_deinit(&store->fresh.list);
	free(store);
}

static struct error *add_offset(struct name_store *store, struct sampled_object *sampled,
				uint64_t offset)
{
	const struct map_entry *known = map_find(&sampled->offsets, offset);

	if (LIKELY(known) &&
	    (sampled->object->kind != OBJECT_JIT || known->value == store->generation))
		return NULL;
	TRY_ALLOC(map_set(&sampled->offsets, offset, store->generation));
	TRY_ALLOC(vector_push(&store->fresh.list, (struct location){ sampled->object, offset }));
	sampled->object->lookups_due++;
	return NULL;
}

struct error *name_store_add(struct name_store *store, struct location location, bool is_return)
{
	struct object *object = location.object;

	if (!object || object->kind == OBJECT_OTHER || object->is_own_symbol)
		return NULL;
	LOCKED(&store->lock);

	struct map_entry *index = map_insert(&store->indexes, object->id);

	TRY_ALLOC(index);
	if (!index->value) {
		TRY_ALLOC(vector_push(&store->objects, (struct sampled_object){ object }));
		index->value = store->objects.count;
	}
	struct sampled_object *sampled = &store->objects.items[index->value - 1];

	TRY(add_offset(store, sampled, location.offset));
	return is_return && location.offset ? add_offset(store, sampled, location.offset - 1)
					    : NULL;
}

static struct error *look_up_some(void *context, size_t job, UNUSED unsigned worker)
{
	const struct fresh_locations *fresh = context;
	size_t end = MIN((job + 1) * LOCATIONS_PER_JOB, fresh->list.count);
	struct source_frame frames[SOURCE_FRAMES_MAX];
	struct symbol symbol;

	for (size_t i = job * LOCATIONS_PER_JOB; i < end; i++) {
		UNUSED bool found = location_function(fresh->list.items[i], &symbol);

		location_mangled_source(fresh->list.items[i], frames);
		fresh->list.items[i].object->lookups_due--;
	}
	return NULL;
}

static struct fresh_locations take_fresh(struct name_store *store)
{
	LOCKED(&store->lock);
	struct fresh_locations fresh = store->fresh;

	store->fresh = (struct fresh_locations){ 0 };
	store->generation++;
	return fresh;
}

/* The answers are dropped: what lasts is the tables that they load. */
static void look_up_fresh(struct name_store *store, unsigned threads)
{
	struct fresh_locations fresh = take_fresh(store);
	size_t jobs = ALIGN_UP(fresh.list.count, LOCATIONS_PER_JOB) / LOCATIONS_PER_JOB;

	error_destroy(workers_for_each(threads, jobs, look_up_some, &fresh));
	vector_deinit(&fresh.list);
}

void name_store_work_ahead(struct name_store *store)
{
	look_up_fresh(store, 1);
}

static struct error *encode_one(void *context, size_t job, UNUSED unsigned worker)
{
	struct sampled_object *sampled = &((struct name_store *)context)->objects.items[job];
	AUTO_VECTOR VECTOR(uint64_t) offsets = { 0 };

	output_deinit(&sampled->encoded);
	sampled->encoded = OUTPUT_TO_MEMORY;
	map_for_each(entry, &sampled->offsets)
		TRY_ALLOC(vector_push(&offsets, entry->key));
	TRY_ALLOC(vector_sort_by_start(&offsets));
	return stored_encode_object(sampled->object, offsets.items, offsets.count,
				    &sampled->encoded);
}

static struct error *write_compressed(const struct output *plain, struct output *output)
{
	size_t bound = ZSTD_compressBound(plain->size);

	output_uleb128(output, plain->size);
	char *room = output_room(output, bound);

	TRY_ALLOC(room);
	size_t size = ZSTD_compress(room, bound, plain->bytes, plain->size, COMPRESSION_LEVEL);

	TRY_ALLOC(!ZSTD_isError(size));
	output->size += size;
	return NULL;
}

static struct error *write_all(struct name_store *store, unsigned threads, struct output *output)
{
	WATCH_SHORTAGE(&store->symbols->ran_short);
	CLEANUP(output_deinit) struct output plain = OUTPUT_TO_MEMORY;
	LOCKED(&store->lock);

	TRY(workers_for_each(threads, store->objects.count, encode_one, store));
	vector_for_each(sampled, &store->objects)
		output_bytes(&plain, sampled->encoded.bytes, sampled->encoded.size);
	TRY(output_flush(&plain));
	return write_compressed(&plain, output);
}

struct error *name_store_write(struct name_store *store, unsigned threads, struct output *output)
{
	WATCH_SHORTAGE(&store->symbols->ran_short);

	threads = workers_count(threads);
	jit_follow_catch_up(store->symbols->jit);
	if (threads > 1)
		look_up_fresh(store, threads);
	return write_all(store, threads, output);
}

struct error *name_store_write_so_far(struct name_store *store, struct output *output)
{
	return write_all(store, 1, output);
}

struct error *name_store_write_fresh(struct name_store *store, struct output *output)
{
	AUTO_VECTOR struct fresh_locations fresh = take_fresh(store);
	AUTO(name_store) struct name_store *few = NULL;
	struct error *error = name_store_create(store->symbols, &few);

	vector_for_each(location, &fresh.list) {
		error = error ?: name_store_add(few, *location, false);
		location->object->lookups_due--;
	}
	return error || !fresh.list.count ? error : write_all(few, 1, output);
}

/* `ended` has room for all of the objects. */
static void move_ended(struct name_store *store, struct name_store *ended)
{
	size_t kept = 0;

	vector_for_each(sampled, &store->objects) {
		if (object_has_ended(sampled->object)) {
			map_remove(&store->indexes, sampled->object->id);
			ended->objects.items[ended->objects.count++] = *sampled;
		} else {
			store->objects.items[kept++] = *sampled;
			map_find(&store->indexes, store->objects.items[kept - 1].object->id)
				->value = kept;
		}
	}
	store->objects.count = kept;
	kept = 0;
	vector_for_each(location, &store->fresh.list) {
		if (map_find(&store->indexes, location->object->id))
			store->fresh.list.items[kept++] = *location;
		else
			location->object->lookups_due--;
	}
	store->fresh.list.count = kept;
}

struct error *name_store_write_ended(struct name_store *store, struct output *output)
{
	AUTO(name_store) struct name_store *ended = NULL;
	LOCKED(&store->lock);

	TRY(name_store_create(store->symbols, &ended));
	TRY_ALLOC(vector_reserve(&ended->objects, store->objects.count + 1));
	move_ended(store, ended);
	return ended->objects.count ? write_all(ended, 1, output) : NULL;
}
