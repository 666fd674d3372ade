#include "symbols/jit/follow.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/workers.h"
#include "symbols/object.h"

/* Many programs have anonymous code and never write a map, so the looks for one thin out. */
#define EAGER_LOOKS 200
#define LAZY_LOOK_INTERVAL 16
/* The date of the lines that are there at the first look. 0 would mean that it is unknown. */
#define BEFORE_FOLLOWING 1

static const char *read_task_file(const struct mapper *mapper, const char *name,
				  struct output *into)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%" PRId32 "/task/%" PRId32 "/%s", mapper->pid,
		 mapper->tid, name);
	error_destroy(file_read_path(AT_FDCWD, path, MIB, into));
	return output_text(into) ?: "";
}

/* The last number of the line is the pid in the innermost namespace. */
static int32_t read_inner_pid(const struct mapper *mapper)
{
	CLEANUP(output_deinit) struct output status = OUTPUT_TO_MEMORY;
	const char *at = strstr(read_task_file(mapper, "status", &status), "\nNStgid:");
	int32_t pid = mapper->pid;

	for (at = at ? at + 1 : ""; *at && *at != '\n'; at++)
		if (*at == '\t')
			pid = (int32_t)strtol(at + 1, NULL, 10);
	return pid;
}

/* In nanoseconds since 1970, or 0 if the process is gone. */
static uint64_t read_birth(int32_t pid)
{
	CLEANUP(output_deinit) struct output stat = OUTPUT_TO_MEMORY;
	struct mapper leader = { .pid = pid, .tid = pid };
	const char *at = strrchr(read_task_file(&leader, "stat", &stat), ')');

	/* The start time is field 22, and the name that ends here is field 2. */
	for (int field = 2; at && field < 22; field++)
		at = strchr(at + 1, ' ');
	if (!at)
		return 0;
	uint64_t tick = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);

	return clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME) +
	       strtoull(at, NULL, 10) * tick;
}

static void find_directory(struct jit_image *image, const struct mapper *mapper)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%" PRId32 "/task/%" PRId32 "/root/tmp", mapper->pid,
		 mapper->tid);
	image->inner_pid = read_inner_pid(mapper);
	image->born = read_birth(mapper->pid) ?: image->images->created;
	image->directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (image->directory >= 0)
		return;
	/* It is gone already. If it shared our /tmp, a new map under its pid is its own. */
	image->inner_pid = mapper->pid;
	image->directory = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static bool has_changed(struct followed_file *file)
{
	struct stat before = file->status;

	return file->fd >= 0 && !fstat(file->fd, &file->status) &&
	       (file->status.st_size != before.st_size ||
		clock_nanoseconds(file->status.st_mtim) != clock_nanoseconds(before.st_mtim));
}

static void read_new_lines(struct jit_image *image, uint64_t now)
{
	struct followed_file *file = &image->files[JIT_MAP];

	if (!has_changed(file))
		return;
	/* The file's own time dates its last line. The others get the earliest time that they can
	 * have, since code that they replace has been dead for a while. */
	uint64_t written = clock_nanoseconds(file->status.st_mtim) - clock_read(CLOCK_REALTIME) +
			   clock_read(CLOCK_MONOTONIC);
	struct perf_map_dates dates = { image->last_look ?: BEFORE_FOLLOWING,
					MAX(MIN(written, now), image->last_look) };

	perf_map_read(&image->map_reader, file->fd, dates, &image->histories[JIT_MAP]);
}

/* Opens the map when it appears, and again if another file takes its name. */
static void open_map(struct jit_image *image)
{
	WATCH_SHORTAGE(NULL);
	struct followed_file *file = &image->files[JIT_MAP];
	char name[32];
	struct stat status;

	snprintf(name, sizeof(name), "perf-%" PRId32 ".map", image->inner_pid);
	if (fstatat(image->directory, name, &status, AT_SYMLINK_NOFOLLOW) ||
	    !S_ISREG(status.st_mode) || (file->fd >= 0 && same_file(&status, &file->status)))
		return;
	cleanup_close(&file->fd);
	*file = (struct followed_file){ .fd = file_open_regular(image->directory, name) };
	image->map_reader = (struct perf_map_reader){ 0 };
	image->map_was_stale = jit_image_map_is_stale(image, &status);
	if (file->fd >= 0 && image->map_was_stale)
		perf_map_skip(&image->map_reader, file->fd);
}

static void look(struct jit_image *image, uint64_t now, bool is_last)
{
	LOCKED(&image->lock);

	if (has_changed(&image->files[JIT_DUMP]))
		jitdump_read(&image->dump_reader, image->files[JIT_DUMP].fd,
			     &image->histories[JIT_DUMP]);
	if (image->files[JIT_MAP].fd < 0 && !is_last && ++image->vain_looks > EAGER_LOOKS &&
	    image->vain_looks % LAZY_LOOK_INTERVAL)
		return;
	read_new_lines(image, now);
	open_map(image);
	read_new_lines(image, now);
	image->last_look = now;
	if (is_last && image->files[JIT_MAP].fd >= 0)
		perf_map_finish(&image->map_reader, image->files[JIT_MAP].fd,
				&image->histories[JIT_MAP]);
}

static void close_files(struct jit_image *image)
{
	LOCKED(&image->lock);
	int *descriptors[] = { &image->directory, &image->files[JIT_DUMP].fd,
			       &image->files[JIT_MAP].fd };

	for (size_t i = 0; i < ARRAY_SIZE(descriptors); i++) {
		cleanup_close(descriptors[i]);
		*descriptors[i] = -1;
	}
}

static void stop_following(struct jit_images *images, int32_t pid, uint64_t now)
{
	for (size_t i = images->followed.count; i--;) {
		struct jit_image *image = images->followed.items[i];

		if (image->pid != pid)
			continue;
		look(image, now, true);
		close_files(image);
		images->followed.items[i] = images->followed.items[--images->followed.count];
	}
}

void jit_follow_map(struct jit_image *image, const struct mapper *mapper)
{
	struct jit_images *images = image->images;

	if (!once_begin(&image->loaded))
		return;
	uint64_t now = clock_read(CLOCK_MONOTONIC);
	LOCKED(&images->lock);

	/* The image that this one has replaced writes no more. */
	stop_following(images, image->pid, now);
	image->followed = true;
	if (vector_push(&images->followed, image)) {
		find_directory(image, mapper);
		look(image, now, false);
	}
	once_end(&image->loaded);
}

void jit_follow_dump(struct jit_image *image, const struct mapper *mapper, int fd)
{
	AUTO_CLOSE int dump = fd;

	jit_follow_map(image, mapper);
	LOCKED(&image->lock);

	if (image->followed && image->files[JIT_DUMP].fd < 0 && !image->dump_reader.offset)
		image->files[JIT_DUMP].fd = take_fd(&dump);
}

/* True if any has a map, or is still expected to make one. */
static bool look_at_all(struct jit_images *images, uint64_t now, bool is_last)
{
	LOCKED(&images->lock);
	bool has_maps = false;

	vector_for_each(image, &images->followed) {
		look(*image, now, is_last);
		has_maps |= (*image)->files[JIT_MAP].fd >= 0 || (*image)->vain_looks <= EAGER_LOOKS;
	}
	return has_maps;
}

bool symbols_follow(struct symbols *symbols, uint64_t now)
{
	WATCH_SHORTAGE(&symbols->ran_short);
	return look_at_all(symbols->jit, now, false);
}

void jit_follow_catch_up(struct jit_images *images)
{
	look_at_all(images, clock_read(CLOCK_MONOTONIC), true);
}

void symbols_process_ended(struct symbols *symbols, int32_t pid, uint64_t now)
{
	WATCH_SHORTAGE(&symbols->ran_short);
	LOCKED(&symbols->jit->lock);

	stop_following(symbols->jit, pid, now);
}
