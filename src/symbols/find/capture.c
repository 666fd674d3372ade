/* Takes hold of the file that a running process maps, by whichever way still leads to it. */
#include "symbols/find/capture.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/text.h"
#include "symbols/find/release.h"
#include "symbols/find/search.h"
#include "symbols/jit/follow.h"

#define VDSO_MAX (256 * KIB)
#define SMALL_FILE (256 * KIB)
#define SECONDS_PER_DAY (24 * 60 * 60)

struct capture {
	struct object *object;
	const struct mapper *mapper;
	/* Never /proc/TID: that makes the kernel build a second set of entries for the thread. */
	char task[48];
	char root[56];
};

static int open_in_root(const struct capture *capture)
{
	char path[PATH_MAX + sizeof(capture->root)];

	snprintf(path, sizeof(path), "%s%s", capture->root, capture->object->key.path);
	return file_open_regular(AT_FDCWD, path);
}

/* Needs CAP_SYS_ADMIN or CAP_CHECKPOINT_RESTORE. */
static int open_mapping(const struct capture *capture)
{
	const struct mapper *mapper = capture->mapper;
	char path[80];

	snprintf(path, sizeof(path), "/proc/%" PRId32 "/map_files/%" PRIx64 "-%" PRIx64,
		 mapper->pid, mapper->start, mapper->end);
	return file_open_regular(AT_FDCWD, path);
}

/* Opens a link of /proc only if it leads to the mapped path, which may have been deleted since. */
static int open_link(int directory, const char *link, const char *mapped)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(directory, link, target, sizeof(target) - 1);

	if (length <= 0)
		return -1;
	target[length] = '\0';
	if (!text_ends_with(target, mapped) && text_ends_with(target, " (deleted)"))
		target[(size_t)length - strlen(" (deleted)")] = '\0';
	return text_ends_with(target, mapped) ? file_open_regular(directory, link) : -1;
}

static int open_program(const struct capture *capture)
{
	char path[sizeof(capture->task) + 8];

	snprintf(path, sizeof(path), "%s/exe", capture->task);
	return open_link(AT_FDCWD, path, capture->object->key.path);
}

static int open_on_host(const struct capture *capture)
{
	return file_open_regular(AT_FDCWD, capture->object->key.path);
}

/* A library in a memfd is often still open, and an ordinary user has no other way to it. */
static int open_descriptor(const struct capture *capture)
{
	const char *mapped = capture->object->key.path;
	char path[sizeof(capture->task) + 8];
	int fd = -1;

	snprintf(path, sizeof(path), "%s/fd", capture->task);
	AUTO_CLOSE_DIRECTORY DIR *directory =
		text_ends_with(mapped, " (deleted)") ? opendir(path) : NULL;

	if (!directory)
		return -1;
	for (const struct dirent *entry; fd < 0 && (entry = readdir(directory));)
		fd = open_link(dirfd(directory), entry->d_name, mapped);
	return fd;
}

static int (*const ways[])(const struct capture *capture) = {
	open_in_root, open_mapping, open_program, open_on_host, open_descriptor,
};

static bool is_installed(const char *path)
{
	static const char *const installed[] = { "/usr/", "/lib", "/bin/", "/sbin/", "/nix/" };

	for (size_t i = 0; i < ARRAY_SIZE(installed); i++)
		if (text_starts_with(path, installed[i]))
			return !text_starts_with(path, "/usr/local/");
	return false;
}

/* Package managers replace files, and a descriptor keeps the old one. But `cp` writes into the
 * same file, once the program has ended. */
static bool may_be_overwritten(const struct elf_file *file)
{
	bool is_new = time(NULL) - file->storage.status.st_ctime < SECONDS_PER_DAY;

	return is_new || file->size <= SMALL_FILE;
}

/* An image's file system is unmounted the moment that its program ends, before we hear of that. */
static bool may_be_unmounted(const struct capture *capture, const struct elf_file *file)
{
	struct stat root;

	return capture->mapper->time &&
	       (stat(capture->root, &root) || root.st_dev != file->storage.status.st_dev);
}

static void copy_if_at_risk(const struct capture *capture, struct elf_file *file)
{
	if (!is_installed(capture->object->key.path) &&
	    (may_be_overwritten(file) || may_be_unmounted(capture, file)))
		storage_copy(&file->storage);
}

/* A container's debug files go with it, so they are looked for at once. */
static void capture_debug_file(const struct capture *capture, const struct elf_file *main)
{
	struct object *object = capture->object;
	struct elf_file *file = search_debug_file(main, capture->root, object->key.path);

	if (!file || !once_begin(&object->debug.once)) {
		elf_file_destroy(file);
		return;
	}
	storage_settle(&file->storage, &object->symbols->budget, NULL);
	copy_if_at_risk(capture, file);
	object->debug.file = file;
	once_end(&object->debug.once);
}

static struct elf_file *capture_file(const struct capture *capture)
{
	struct object *object = capture->object;
	struct storage_budget *budget = &object->symbols->budget;
	const char *path = object->key.path;
	struct elf_file *file = NULL;
	struct stat host;

	for (size_t i = 0; !file && i < ARRAY_SIZE(ways); i++)
		file = search_check_mapped(object, ways[i](capture), path);
	if (!file)
		return NULL;
	bool is_on_host = !stat(path, &host) && same_file(&host, &file->storage.status);

	if (!is_on_host)
		capture_debug_file(capture, file);
	storage_settle(&file->storage, budget, is_on_host ? path : NULL);
	copy_if_at_risk(capture, file);
	return file;
}

/* A debug file that has no path lay in a container, and may now lie in another. */
static void recapture_debug_file(const struct capture *capture)
{
	struct object *object = capture->object;
	struct elf_file *known = once_is_done(&object->debug.once) ? object->debug.file : NULL;

	if (!known || known->storage.path)
		return;
	AUTO(elf_file)
	struct elf_file *found =
		search_debug_file(object->main.file, capture->root, object->key.path);

	if (found && storage_take_up(&known->storage, take_fd(&found->storage.fd)))
		copy_if_at_risk(capture, known);
}

static void recapture_file(const struct capture *capture)
{
	struct object *object = capture->object;
	struct elf_file *file = object->main.file;

	for (size_t i = 0; file && i < ARRAY_SIZE(ways); i++) {
		int fd = storage_budget_check(&object->symbols->budget, ways[i](capture));

		if (!storage_take_up(&file->storage, fd))
			continue;
		object->was_let_go = false;
		copy_if_at_risk(capture, file);
		recapture_debug_file(capture);
		return;
	}
}

/* Ours serves, but for a program of another word size. */
static struct elf_file *capture_vdso(const struct capture *capture)
{
	const struct mapper *mapper = capture->mapper;
	size_t size = (size_t)MIN(mapper->end - mapper->start, VDSO_MAX);
	bool is_64_bit = capture->object->key.start;
	char path[sizeof(capture->task) + 8];

	if (is_64_bit == (sizeof(void *) == 8) || !size)
		return NULL;
	snprintf(path, sizeof(path), "%s/mem", capture->task);
	AUTO_CLOSE int memory = file_open_regular(AT_FDCWD, path);
	AUTO_FREE void *image = malloc(size);

	if (memory < 0 || !image ||
	    pread(memory, image, size, (off_t)mapper->start) != (ssize_t)size)
		return NULL;
	return elf_file_from_memory(TAKE(image), size, "[vdso]");
}

static void capture_jitdump(const struct capture *capture)
{
	int fd = -1;

	for (size_t i = 0; fd < 0 && i < ARRAY_SIZE(ways); i++)
		fd = storage_budget_check(&capture->object->symbols->budget, ways[i](capture));
	jit_follow_dump(capture->object->jit, capture->mapper, fd);
}

void object_capture(struct object *object, const struct mapper *mapper)
{
	WATCH_OBJECT(object);
	bool was_let_go = object->was_let_go;

	object->symbols->budget.is_live = true;
	object_needed_at(object, mapper->time);
	if (object->kind == OBJECT_JIT) {
		jit_follow_map(object->jit, mapper);
		return;
	}
	if (!object->jit && !was_let_go &&
	    (!object_kind_has_file_offsets(object->kind) || !once_begin(&object->main.once)))
		return;
	struct capture capture = { .object = object, .mapper = mapper };

	snprintf(capture.task, sizeof(capture.task), "/proc/%" PRId32 "/task/%" PRId32, mapper->pid,
		 mapper->tid);
	snprintf(capture.root, sizeof(capture.root), "%s/root", capture.task);
	if (object->jit) {
		capture_jitdump(&capture);
		return;
	}
	if (was_let_go) {
		recapture_file(&capture);
		return;
	}
	object->main.file =
		object->kind == OBJECT_VDSO ? capture_vdso(&capture) : capture_file(&capture);
	/* After a failure, the next process to map it may live longer. */
	if (object->main.file)
		once_end(&object->main.once);
	else
		once_abandon(&object->main.once);
}

struct build_id object_captured_build_id(struct object *object)
{
	const struct elf_file *file =
		object_kind_has_file_offsets(object->kind) ? object_elf(object) : NULL;

	return file ? file->build_id : object->key.build_id;
}
