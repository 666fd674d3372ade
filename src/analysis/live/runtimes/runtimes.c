#include "analysis/live/runtimes/runtimes.h"

#include <errno.h>

#include "symbols/code.h"

/* The descriptor belongs to the address space that was there at the opening. */
static bool read_memory(void *context, uint64_t address, void *bytes, size_t size)
{
	struct runtime_image *image = context;

	if (image->memory_fd < 0 && !image->memory_errno && image->end == TIME_NEVER) {
		image->memory_fd = proc_open_memory(image->proc, image->pid);
		image->memory_errno = image->memory_fd < 0 ? errno : 0;
	}
	return image->memory_fd >= 0 && address <= INT64_MAX - size &&
	       pread(image->memory_fd, bytes, size, (off_t)address) == (ssize_t)size;
}

bool runtime_image_symbol(const struct runtime_image *image, const char *name, uint64_t *address)
{
	if (!object_find_variable(image->object, name, address))
		return false;
	*address += image->load_bias;
	return true;
}

bool runtime_image_name_frame(void *image, const struct runtime_frame *frame, uint64_t *address)
{
	struct error *error =
		symbols_runtime_address(((struct runtime_image *)image)->symbols, frame, address);
	bool is_named = !error;

	error_destroy(error);
	return is_named;
}

static void end_image(struct runtimes *runtimes, struct runtime_image *image, uint64_t time)
{
	if (image->end != TIME_NEVER)
		return;
	image->end = time;
	runtimes->living--;
	cleanup_close(&image->memory_fd);
	image->memory_fd = -1;
}

static void destroy_image(struct runtimes *runtimes, struct runtime_image *image)
{
	image->ops->destroy(image);
	end_image(runtimes, image, 0);
	free(image);
}

void runtimes_deinit(struct runtimes *runtimes)
{
	map_for_each(entry, &runtimes->images) {
		for (struct runtime_image *image = entry->pointer, *next; image; image = next) {
			next = image->next;
			destroy_image(runtimes, image);
		}
	}
	for (size_t i = 0; i < RUNTIMES_MAX; i++)
		if (runtimes->shared[i] && runtimes->table[i]->destroy_shared)
			runtimes->table[i]->destroy_shared(runtimes->shared[i]);
	map_deinit(&runtimes->images);
	map_deinit(&runtimes->recognised);
}

static struct runtime_image *images_of(const struct runtimes *runtimes, int32_t pid)
{
	return map_pointer(&runtimes->images, (uint32_t)pid);
}

/* `like` gives the runtime and its file. */
static struct error *add_image(struct runtimes *runtimes, const struct runtime_image *like,
			       const struct image *of)
{
	int32_t pid = of->process->pid;
	struct runtime_image *earlier = images_of(runtimes, pid);

	for (const struct runtime_image *image = earlier; image; image = image->next)
		if (image->end == TIME_NEVER && image->start == of->start &&
		    image->ops == like->ops)
			return NULL;
	TRY(symbols_add_runtime(runtimes->symbols, like->ops->language));
	AUTO_FREE struct runtime_image *made = malloc(sizeof(*made));

	TRY_ALLOC(made && map_set_pointer(&runtimes->images, (uint32_t)pid, made));
	*made = (struct runtime_image){
		.ops = like->ops,
		.shared = like->shared,
		.symbols = runtimes->symbols,
		.proc = runtimes->proc,
		.python_source = runtimes->python_source,
		.clock_offset = runtimes->clock_offset,
		.object = like->object,
		.load_bias = like->load_bias,
		.pid = pid,
		.start = of->start,
		.end = TIME_NEVER,
		.memory = { read_memory, made },
		.memory_fd = -1,
		.next = earlier,
	};
	runtimes->living++;
	return like->ops->create(TAKE(made));
}

static struct error *note_mapping(struct runtimes *runtimes, const struct record *record,
				  struct object *object, const struct image *of)
{
	struct map_entry *entry = map_find(&runtimes->recognised, object_id(object));

	if (!entry) {
		TRY_ALLOC(entry = map_insert(&runtimes->recognised, object_id(object)));
		for (size_t i = 0; runtimes->table[i]; i++)
			entry->value |= (uint64_t)runtimes->table[i]->recognise(object) << i;
	}
	for (size_t i = 0; entry->value >> i; i++) {
		struct runtime_image like = { runtimes->table[i], .shared = &runtimes->shared[i],
					      .object = object };

		assert(i < RUNTIMES_MAX);
		if (entry->value >> i & 1 && object_load_bias(object, record->mmap.start,
							      record->mmap.offset, &like.load_bias))
			TRY(add_image(runtimes, &like, of));
	}
	return NULL;
}

static struct error *note_fork(struct runtimes *runtimes, const struct record *record,
			       const struct image *child)
{
	if (child->origin != IMAGE_FORKED || record->task.pid == record->task.parent_pid)
		return NULL;
	for (const struct runtime_image *parent = images_of(runtimes, record->task.parent_pid);
	     parent; parent = parent->next)
		if (parent->end == TIME_NEVER)
			TRY(add_image(runtimes, parent, child));
	return NULL;
}

struct error *runtimes_note(struct runtimes *runtimes, const struct timeline *timeline,
			    const struct record *record, struct object *mapped)
{
	bool maps_file =
		mapped && record_maps_user_code(record) && object_kind(mapped) == OBJECT_FILE;
	struct when when = record_subject(record);
	struct moment moment;

	if (!runtimes->table[0] || (!maps_file && !runtimes->living) ||
	    !timeline_moment(timeline, when, &moment))
		return NULL;
	for (struct runtime_image *image = images_of(runtimes, when.pid); image;
	     image = image->next) {
		if (image->end != TIME_NEVER)
			continue;
		if (image->start < moment.image->start || !moment.task->process->live_tasks)
			end_image(runtimes, image, when.time);
		if (image->ops->record)
			TRY(image->ops->record(image, record));
	}
	if (record->type == WIRE_RECORD_FORK)
		return note_fork(runtimes, record, moment.image);
	return maps_file ? note_mapping(runtimes, record, mapped, moment.image) : NULL;
}

void runtimes_retire(struct runtimes *runtimes, uint64_t time)
{
	AUTO_VECTOR VECTOR(uint64_t) emptied = { 0 };

	map_for_each(entry, &runtimes->images) {
		struct runtime_image *first = entry->pointer;

		for (struct runtime_image **link = &first, *image; (image = *link);) {
			if (image->end < time) {
				*link = image->next;
				destroy_image(runtimes, image);
				continue;
			}
			object_keep(image->object);
			link = &image->next;
		}
		entry->pointer = first;
		/* Short of memory, an empty entry waits for the next time. */
		if (!first)
			(void)vector_push(&emptied, entry->key);
	}
	vector_for_each(pid, &emptied)
		map_remove(&runtimes->images, *pid);
	map_clear(&runtimes->recognised);
}

struct runtime_image *runtimes_find(const struct runtimes *runtimes,
				    const struct resolved_sample *resolved)
{
	struct runtime_image *image = images_of(runtimes, resolved->sample->origin.pid);

	while (image && resolved->moment.image && image->start != resolved->moment.image->start)
		image = image->next;
	return resolved->moment.image ? image : NULL;
}

const struct runtime_stepper *runtimes_stepper(struct runtime_image *first,
					       const struct resolved_sample *resolved)
{
	const struct runtime_stepper *stepper = NULL;

	for (struct runtime_image *image = first; image && image->start == first->start;
	     image = image->next)
		if (image->ops->stepper)
			stepper = image->ops->stepper(image, resolved) ?: stepper;
	return stepper;
}

struct error *runtimes_add_frames(struct runtime_image *first, struct runtime_stack *stack)
{
	for (struct runtime_image *image = first; image && image->start == first->start;
	     image = image->next)
		TRY(image->ops->stack(image, stack));
	return NULL;
}

bool runtimes_add_notices(const struct runtimes *runtimes, struct notices *notices)
{
	for (size_t i = 0; i < RUNTIMES_MAX; i++)
		if (runtimes->shared[i] && runtimes->table[i]->add_notices &&
		    !runtimes->table[i]->add_notices(runtimes->shared[i], notices))
			return false;
	return true;
}
