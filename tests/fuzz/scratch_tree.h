/* A folder of made-up files for a fuzz target, which is removed at exit. */
#pragma once

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file.h"

static char tree_root[PATH_MAX / 2];

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
			UNUSED struct FTW *place)
{
	return remove(path);
}

static void remove_tree(void)
{
	nftw(tree_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void put_file(const char *name, const char *text)
{
	char path[PATH_MAX];

	if (!*tree_root) {
		snprintf(tree_root, sizeof(tree_root), "%s/fuzz-XXXXXX",
			 getenv("TMPDIR") ?: "/tmp");
		if (!mkdtemp(tree_root) || atexit(remove_tree))
			abort();
	}
	snprintf(path, sizeof(path), "%s/%s", tree_root, name);
	for (char *slash = path + strlen(tree_root);
	     access(path, F_OK) && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	/* Cutting a file to nothing makes ext4 write it out when it is closed. */
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT, 0600);

	if (fd < 0 || file_write_all(fd, text, strlen(text)) || ftruncate(fd, (off_t)strlen(text)))
		abort();
}
