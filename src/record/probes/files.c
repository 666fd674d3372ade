#include "record/probes/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "proc/maps.h"

struct probed_target {
	struct probed_files *files;
	const struct proc_process *process;
	bool has_program;
};

void probed_files_deinit(struct probed_files *files)
{
	symbols_destroy(files->symbols);
	vector_for_each(file, &files->list) {
		close((*file)->fd);
		map_deinit(&(*file)->sites);
		map_deinit(&(*file)->unhooked);
	}
	vector_deinit(&files->list);
	arena_deinit(&files->arena);
}

/* Takes over `descriptor`. */
static struct error *add_file(struct probed_files *files, const char *name, int descriptor,
			      struct probed_file **added)
{
	AUTO_CLOSE int fd = descriptor;
	struct stat status;

	if (fstat(fd, &status))
		return error_from_errno(errno, "cannot read %s", name);
	vector_for_each(known, &files->list) {
		*added = *known;
		if ((*known)->device == status.st_dev && (*known)->inode == status.st_ino)
			return NULL;
	}
	struct probed_file *file = arena_new(&files->arena, struct probed_file);

	TRY_ALLOC(file);
	*file = (struct probed_file){ arena_string(&files->arena, name),
				      arena_printf(&files->arena, "/proc/self/fd/%d", fd), fd,
				      .device = status.st_dev, .inode = status.st_ino };
	TRY_ALLOC(file->name && file->path);
	struct error *error = symbols_open_file(files->symbols, file->path, &file->object);

	if (error && error->kind != ERROR_NO_MEMORY) {
		error_destroy(error);
		return error_with_remedy(
			error_new(ERROR_FORMAT, "%s is not a program or a library", name),
			"Name the file that holds the function: FUNCTION@FILE.");
	}
	TRY(error);
	TRY_ALLOC(vector_push(&files->list, file));
	take_fd(&fd);
	*added = file;
	return NULL;
}

/* Opens `name` in the first of the folders, apart by colons, that has it. Sets `path`. */
static int open_among(const char *folders, const char *name, char path[PATH_MAX])
{
	for (const char *folder = folders; folder && *folder;) {
		int length = (int)strcspn(folder, ":");
		int fd = -1;

		if (snprintf(path, PATH_MAX, "%.*s/%s", length, folder, name) < PATH_MAX && length)
			fd = file_open_regular(AT_FDCWD, path);
		if (fd >= 0)
			return fd;
		folder += length + (folder[length] == ':');
	}
	return -1;
}

static struct error *add_program(struct probed_files *files, const char *command)
{
	char path[PATH_MAX];
	bool is_path = strchr(command, '/');
	int fd = is_path ? file_open_regular(AT_FDCWD, command)
			 : open_among(getenv("PATH"), command, path);
	struct probed_file *file = NULL;

	/* The recorder says why a command cannot start, and a script has no functions. */
	if (fd < 0)
		return NULL;
	struct error *error = add_file(files, is_path ? command : path, fd, &file);

	if (error && error->kind != ERROR_FORMAT)
		return error;
	if (!error && file)
		file->is_program = file->is_default = true;
	error_destroy(error);
	return NULL;
}

static struct error *add_mapping(void *context, const struct proc_mapping *mapping)
{
	struct probed_target *target = context;
	struct probed_file *file = NULL;
	int fd = -1;

	if (!mapping->inode)
		return NULL;
	TRY(proc_open_mapped_file(target->process, mapping->start, mapping->end, &fd));
	struct error *error = add_file(target->files, mapping->path, fd, &file);

	if (error && error->kind != ERROR_FORMAT)
		return error;
	if (!error && file) {
		file->is_default = true;
		file->is_program |= !target->has_program;
		target->has_program = true;
	}
	error_destroy(error);
	return NULL;
}

/* The recorder has the last word on the list, so what is no number is passed over here. */
static struct error *add_targets(struct probed_files *files, const char *list, bool of_threads)
{
	CLEANUP(proc_close) struct proc proc = { -1 };

	if (list)
		TRY(proc_open(&proc, NULL));
	for (const char *item = list; item && *item; item += strcspn(item, ","), item += !!*item) {
		CLEANUP(proc_process_close) struct proc_process process = { .task_fd = -1 };
		struct probed_target target = { files, &process };
		pid_t pid = (pid_t)strtol(item, NULL, 10);

		if (pid <= 0)
			continue;
		if (of_threads)
			TRY(proc_process_of(&proc, pid, &pid));
		TRY(proc_process_open(&proc, pid, &process));
		TRY(proc_read_maps(&process, 0, add_mapping, &target));
	}
	return NULL;
}

struct error *probed_files_init(struct probed_files *files, const struct recorder_options *options)
{
	const struct recorder_targets *targets = &options->targets;

	TRY(symbols_create(&(struct symbols_options){ .architecture = architecture_of_host() },
			   &files->symbols));
	TRY(add_targets(files, targets->pids, false));
	TRY(add_targets(files, targets->tids, true));
	if (targets->pids || targets->tids || !options->command || !options->command[0])
		return NULL;
	return add_program(files, options->command[0]);
}

/* The system's libraries lie beside the ones that we have loaded ourselves. */
static int add_library_folder(struct dl_phdr_info *library, UNUSED size_t size, void *folders)
{
	const char *slash = strrchr(library->dlpi_name, '/');

	if (slash)
		output_printf(folders, "%.*s:", (int)(slash - library->dlpi_name),
			      library->dlpi_name);
	return 0;
}

struct error *probed_files_find(struct probed_files *files, const char *name,
				struct probed_file **file)
{
	CLEANUP(output_deinit) struct output folders = OUTPUT_TO_MEMORY;
	struct probed_file *added = NULL;
	char path[PATH_MAX];

	vector_for_each(known, &files->list) {
		*file = *known;
		if (!strcmp((*known)->name, name) || !strcmp(text_base_name((*known)->name), name))
			return NULL;
	}
	int fd = file_open_regular(AT_FDCWD, name);
	bool is_searched = fd < 0 && !strchr(name, '/');

	if (is_searched) {
		output_printf(&folders, "%s:%s:", getenv("PATH") ?: "",
			      getenv("LD_LIBRARY_PATH") ?: "");
		dl_iterate_phdr(add_library_folder, &folders);
		output_string(&folders, "/usr/local/lib:/usr/lib64:/usr/lib");
		fd = open_among(output_text(&folders), name, path);
	}
	if (fd < 0)
		return error_with_remedy(
			error_new(ERROR_NOT_FOUND, "cannot find the file %s", name),
			"Give its path after the @.");
	TRY(add_file(files, is_searched ? path : name, fd, &added));
	*file = added;
	return NULL;
}
