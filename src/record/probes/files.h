/* Finds the programs and libraries whose functions are to be probed. */
#pragma once

#include <sys/stat.h>

#include "base/containers/map.h"
#include "record/recorder.h"
#include "symbols/symbols.h"

struct probed_file {
	const char *name; /* to show */
	const char *path; /* reaches it through `fd`, whatever its name and its mount namespace */
	int fd;
	struct object *object;
	bool is_program; /* of the command or of a target */
	bool is_default; /* looked in where no file is named */
	struct map sites; /* from the offset of each probe to its traits */
	struct map unhooked; /* by offset: the functions whose callers need probes */
	dev_t device;
	ino_t inode;
};

/* All zeros is an empty set. */
struct probed_files {
	struct symbols *symbols;
	VECTOR(struct probed_file *) list;
	struct arena arena;
};

/* Adds the command's program, or what the target processes have mapped. */
MUST_USE struct error *probed_files_init(struct probed_files *files,
					 const struct recorder_options *options);
void probed_files_deinit(struct probed_files *files);

/* A path, or a bare name among the targets' files, in $PATH or among the libraries. */
MUST_USE struct error *probed_files_find(struct probed_files *files, const char *name,
					 struct probed_file **file);
