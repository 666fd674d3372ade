/* The file systems that this process sees. */
#pragma once

#include <limits.h>

#include "proc/proc.h"

struct mount {
	dev_t device;
	const char *root; /* the folder of the file system that is mounted */
	const char *path;
	const char *type;
	const char *options; /* the file system's own, apart by commas */
};

typedef bool mount_test(const struct mount *mount, const void *context);

/* Gives the path of the last mount that passes `test`, since a later one may cover an earlier. */
MUST_USE bool proc_find_mount(const struct proc *proc, mount_test *test, const void *context,
			      char path[PATH_MAX]);

/* A test whose context is the type's name. */
bool mount_has_type(const struct mount *mount, const void *type);
bool mount_has_option(const struct mount *mount, const char *option);
