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

/* Gives `fd`, and counts it against the budget unless it is -1. */
static int counted(struct jit_image *image, int fd)
{
	if (storage_budget_check(image->images->budget, fd) >= 0)
		storage_budget_take(image->images->budget);
	return fd;
}

static void close_counted(struct jit_image *image, int *fd)
{
	if (*fd < 0)
		return;
	close(take_fd(fd));
	storage_budget_give_back(image->images->budget);
}

static void find_directory(struct jit_image *image, const struct mapper *mapper)
{
	char path[64];
	struct stat theirs;

	snprintf(path, sizeof(path), "/proc/%" PRId32 "/task/%" PRId32 "/root/tmp", mapper->pid,
		 mapper->tid);
	image->inner_pid = read_inner_pid(mapper);
	image->dump_reader.clock_offset = clock_namespace_offset(mapper->pid);
	image->born = read_birth(mapper->pid) ?: image->images->created;
	if (!stat(path, &theirs) && file_is_at(&theirs, "/tmp"))
		return;
	image->directory = counted(image, open(path, O_PATH | O_DIRECTORY | O_CLOEXEC));
	/* It is gone already. If it shared our /tmp, a new map under its pid is its own. */
	if (image->directory < 0)
		image->inner_pid = mapper->pid;
}

static bool differs(const struct stat *now, const struct stat *before)
{
	return now->st_size != before->st_size ||
	       clock_nanoseconds(now->st_mtim) != clock_nanoseconds(before->st_mtim);
}

static bool has_changed(struct followed_file *file)
{
	struct stat before = file->status;

	return file->fd >= 0 && !fstat(file->fd, &file->status) && differs(&file->status, &before);
}

static void read_new_lines(struct jit_image *image, uint64_t now)
{
	struct followed_file *file = &image->files[JIT_MAP];

	if (!has_changed(file))
		return;
	/* The file's own time dates its last line. The others get the earliest time that they can
	 * have, since code that they replace has been dead for a while. */
	uint64_t written = clock_nanoseconds(file->status.st_mtim) - clock_read(CLOCK_REALTIME) +
			   clock_read_kernels(image->images->clock_offset);
	struct perf_map_dates dates = { image->last_look ?: BEFORE_FOLLOWING,
					MAX(MIN(written, now), image->last_look) };

	perf_map_read(&image->map_reader, file->fd, dates, &image->histories[JIT_MAP]);
}

static bool has_map(const struct jit_image *image)
{
	return image->files[JIT_MAP].fd >= 0 || image->files[JIT_MAP].is_parked;
}

/* Opens the map when it appears, and again if another file takes its name. */
static void open_map(struct jit_image *image, bool is_last)
{
	WATCH_SHORTAGE(NULL);
	struct followed_file *file = &image->files[JIT_MAP];
	int directory = image->directory < 0 ? AT_FDCWD : image->directory;
	char name[32];
	struct stat status;

	snprintf(name, sizeof(name), "%sperf-%" PRId32 ".map", image->directory < 0 ? "/tmp/" : "",
		 image->inner_pid);
	if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode))
		return;
	if (has_map(image) && same_file(&status, &file->status)) {
		if (file->fd < 0 && (is_last || differs(&status, &file->status)))
			file->fd = counted(image, file_open_regular(directory, name));
		return;
	}
	close_counted(image, &file->fd);
	*file = (struct followed_file){ .fd = counted(image, file_open_regular(directory, name)) };
	image->map_reader = (struct perf_map_reader){ 0 };
	image->map_was_stale = jit_image_map_is_stale(image, &status);
	if (file->fd >= 0 && image->map_was_stale)
		perf_map_skip(&image->map_reader, file->fd);
}

/* Its name leads back to it, unless its runtime deletes it. */
static void park_map_if_short(struct jit_image *image)
{
	struct followed_file *file = &image->files[JIT_MAP];

	if (file->fd < 0 || image->images->budget->descriptors >= 0)
		return;
	close_counted(image, &file->fd);
	file->is_parked = true;
}

static void look(struct jit_image *image, uint64_t now, bool is_last)
{
	LOCKED(&image->lock);

	if (has_changed(&image->files[JIT_DUMP]))
		jitdump_read(&image->dump_reader, image->files[JIT_DUMP].fd,
			     &image->histories[JIT_DUMP]);
	if (!has_map(image) && !is_last && ++image->vain_looks > EAGER_LOOKS &&
	    image->vain_looks % LAZY_LOOK_INTERVAL)
		return;
	read_new_lines(image, now);
	open_map(image, is_last);
	read_new_lines(image, now);
	image->last_look = now;
	if (is_last && image->files[JIT_MAP].fd >= 0)
		perf_map_finish(&image->map_reader, image->files[JIT_MAP].fd,
				&image->histories[JIT_MAP]);
	park_map_if_short(image);
}

static void close_files(struct jit_image *image)
{
	LOCKED(&image->lock);
	int *descriptors[] = { &image->directory, &image->files[JIT_DUMP].fd,
			       &image->files[JIT_MAP].fd };

	for (size_t i = 0; i < ARRAY_SIZE(descriptors); i++)
		close_counted(image, descriptors[i]);
}

static void stop_following(struct jit_images *images, int32_t pid, uint64_t now)
{
	for (size_t i = images->followed.count; i--;) {
		struct jit_image *image = images->followed.items[i];

		if (image->pid != pid)
			continue;
		look(image, now, true);
		close_files(image);
		for (size_t source = 0; source < JIT_SOURCES; source++)
			images->ended_codes += image->histories[source].codes.count;
		images->followed.items[i] = images->followed.items[--images->followed.count];
	}
}

void jit_follow_map(struct jit_image *image, const struct mapper *mapper)
{
	struct jit_images *images = image->images;

	if (!once_begin(&image->loaded))
		return;
	uint64_t now = clock_read_kernels(images->clock_offset);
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

	if (dump >= 0 && image->followed && image->files[JIT_DUMP].fd < 0 &&
	    !image->dump_reader.offset)
		image->files[JIT_DUMP].fd = counted(image, take_fd(&dump));
}

/* True if any has a map, or is still expected to make one. */
static bool look_at_all(struct jit_images *images, uint64_t now, bool is_last)
{
	LOCKED(&images->lock);
	bool has_maps = false;

	vector_for_each(image, &images->followed) {
		look(*image, now, is_last);
		has_maps |= has_map(*image) || (*image)->vain_looks <= EAGER_LOOKS;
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
	look_at_all(images, clock_read_kernels(images->clock_offset), true);
}

void symbols_process_ended(struct symbols *symbols, int32_t pid, uint64_t now)
{
	WATCH_SHORTAGE(&symbols->ran_short);
	LOCKED(&symbols->jit->lock);

	stop_following(symbols->jit, pid, now);
}

uint64_t symbols_take_ended_code(struct symbols *symbols)
{
	return atomic_exchange(&symbols->jit->ended_codes, 0);
}
