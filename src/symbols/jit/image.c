#include "symbols/jit/image.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/workers.h"
#include "symbols/sorted.h"

/* Files are dated by a coarse clock, and processes by a coarser one. */
#define CLOCK_SLACK (50 * NS_PER_MS)

struct started_image {
	uint64_t start;
	struct jit_image *image;
};

struct images_of_pid {
	VECTOR(struct started_image) list;
};

struct jit_images *jit_images_create(const char *root)
{
	struct jit_images *images = calloc(1, sizeof(*images));

	if (images) {
		images->root = root;
		images->created = clock_read(CLOCK_REALTIME);
		images->clock_offset = clock_namespace_offset(0);
	}
	return images;
}

static void image_destroy(struct jit_image *image)
{
	for (size_t source = 0; source < JIT_SOURCES; source++) {
		jit_history_deinit(&image->histories[source]);
		cleanup_close(&image->files[source].fd);
	}
	cleanup_close(&image->directory);
	free(image);
}

void jit_images_destroy(struct jit_images *images)
{
	if (!images)
		return;
	map_for_each(entry, &images->by_pid) {
		struct images_of_pid *of_pid = entry->pointer;

		vector_for_each(started, &of_pid->list)
			image_destroy(started->image);
		vector_deinit(&of_pid->list);
		free(of_pid);
	}
	map_deinit(&images->by_pid);
	vector_deinit(&images->followed);
	free(images);
}

static struct images_of_pid *find_or_add_pid(struct jit_images *images, int32_t pid)
{
	struct images_of_pid *of_pid = map_pointer(&images->by_pid, (uint32_t)pid);

	if (of_pid)
		return of_pid;
	of_pid = calloc(1, sizeof(*of_pid));
	if (of_pid && map_set_pointer(&images->by_pid, (uint32_t)pid, of_pid))
		return of_pid;
	free(of_pid);
	return NULL;
}

static struct jit_image *find_or_add(struct jit_images *images, int32_t pid, uint64_t image_start)
{
	LOCKED(&images->lock);
	struct images_of_pid *of_pid = find_or_add_pid(images, pid);

	if (!of_pid || !vector_reserve(&of_pid->list, 1))
		return NULL;
	size_t earlier = vector_count_up_to(&of_pid->list, image_start);
	struct started_image *place = of_pid->list.items + earlier;

	if (earlier && place[-1].start == image_start) {
		place[-1].image->users++;
		return place[-1].image;
	}
	struct jit_image *image = malloc(sizeof(*image));

	if (!image)
		return NULL;
	*image = (struct jit_image){
		.images = images,
		.pid = pid,
		.image_start = image_start,
		.users = 1,
		.directory = -1,
		.files = { { .fd = -1 }, { .fd = -1 } },
	};
	memmove(place + 1, place, (of_pid->list.count++ - earlier) * sizeof(*place));
	*place = (struct started_image){ image_start, image };
	return image;
}

struct jit_image *jit_images_find(struct jit_images *images, int32_t pid, uint64_t image_start,
				  const char *dump_path)
{
	struct jit_image *image = find_or_add(images, pid, image_start);

	if (image && dump_path) {
		LOCKED(&image->lock);

		image->dump_path = dump_path;
	}
	return image;
}

void jit_image_release(struct jit_image *image, const char *path)
{
	struct jit_images *images = image->images;
	LOCKED(&images->lock);
	struct images_of_pid *of_pid = map_pointer(&images->by_pid, (uint32_t)image->pid);

	if (image->dump_path == path)
		image->dump_path = NULL;
	if (--image->users)
		return;
	size_t up_to = vector_count_up_to(&of_pid->list, image->image_start);
	struct started_image *later = of_pid->list.items + up_to;

	memmove(later - 1, later, (of_pid->list.count-- - up_to) * sizeof(*later));
	if (!of_pid->list.count) {
		map_remove(&images->by_pid, (uint32_t)image->pid);
		vector_deinit(&of_pid->list);
		free(of_pid);
	}
	image_destroy(image);
}

const struct jit_image *jit_image_at(const struct jit_image *image, uint64_t time)
{
	LOCKED(&image->images->lock);
	const struct images_of_pid *of_pid =
		map_pointer(&image->images->by_pid, (uint32_t)image->pid);

	assert(of_pid->list.items);
	return (vector_last_up_to(&of_pid->list, time) ?: of_pid->list.items)->image;
}

bool jit_image_is_followed(const struct jit_image *image)
{
	LOCKED(&image->images->lock);

	vector_for_each(followed, &image->images->followed)
		if (*followed == image)
			return true;
	return false;
}

bool jit_image_map_is_stale(const struct jit_image *image, const struct stat *status)
{
	return clock_nanoseconds(status->st_mtim) + CLOCK_SLACK < image->born;
}

void jit_image_read_files(struct jit_image *image)
{
	LOCKED(&image->lock);
	const char *root = image->images->root;
	char path[PATH_MAX];
	struct stat status;

	if (image->histories[JIT_DUMP].codes.count || image->histories[JIT_MAP].codes.count)
		return;
	snprintf(path, sizeof(path), "%s%s", root, image->dump_path ?: "");
	AUTO_CLOSE int dump = image->dump_path ? file_open_regular(AT_FDCWD, path) : -1;

	if (dump >= 0 && !fstat(dump, &status) && !jit_image_map_is_stale(image, &status))
		jitdump_read(&image->dump_reader, dump, &image->histories[JIT_DUMP]);
	snprintf(path, sizeof(path), "%s/tmp/perf-%" PRId32 ".map", root, image->pid);
	AUTO_CLOSE int map = file_open_regular(AT_FDCWD, path);

	if (map < 0 || fstat(map, &status))
		return;
	image->map_was_stale = jit_image_map_is_stale(image, &status);
	if (image->map_was_stale)
		return;
	struct jit_history *history = &image->histories[JIT_MAP];

	perf_map_read(&image->map_reader, map, (struct perf_map_dates){ 0 }, history);
	perf_map_finish(&image->map_reader, map, history);
}

/* Gives whether the lock was taken. */
static bool begin_lookup(struct jit_image *image)
{
	if (once_begin(&image->loaded)) {
		jit_image_read_files(image);
		once_end(&image->loaded);
	}
	return image->followed && !pthread_mutex_lock(&image->lock);
}

static uint32_t find_generation(const struct jit_image *image, uint64_t address, uint64_t time)
{
	for (uint32_t source = 0; source < JIT_SOURCES; source++) {
		const struct jit_history *history = &image->histories[source];
		const struct jit_code *code = jit_history_find(history, address, time);

		if (code)
			return (uint32_t)(code - history->codes.items) * JIT_SOURCES + source + 1;
	}
	return 0;
}

uint32_t jit_image_generation(struct jit_image *image, uint64_t address, uint64_t time)
{
	bool locked = begin_lookup(image);
	uint32_t generation = find_generation(image, address, time);

	if (locked)
		pthread_mutex_unlock(&image->lock);
	return generation;
}

static bool find_symbol(const struct jit_image *image, uint32_t generation, struct symbol *symbol)
{
	const struct jit_history *history = &image->histories[(generation - 1) % JIT_SOURCES];
	size_t index = (generation - 1) / JIT_SOURCES;

	if (!generation || index >= history->codes.count)
		return false;
	const struct jit_code *code = &history->codes.items[index];

	*symbol = (struct symbol){ code->name, code->name, code->start, code->size };
	return true;
}

bool jit_image_symbol(struct jit_image *image, uint64_t address, uint32_t generation,
		      struct symbol *symbol)
{
	bool locked = begin_lookup(image);
	bool found = find_symbol(image, generation ?: find_generation(image, address, UINT64_MAX),
				 symbol);

	if (locked)
		pthread_mutex_unlock(&image->lock);
	return found;
}
