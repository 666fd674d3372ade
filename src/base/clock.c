#include "base/clock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define MONOTONIC_KEY "monotonic"

/* Takes the folder of a process in /proc. */
static bool gives_children(const char *folder, const struct stat *time_namespace)
{
	char path[64];

	snprintf(path, sizeof(path), "%s/ns/time_for_children", folder);
	return file_is_at(time_namespace, path);
}

/* The first line is "monotonic SECONDS NANOSECONDS". */
static int64_t offset_of_children(const char *folder)
{
	char path[64], line[96], *rest;

	snprintf(path, sizeof(path), "%s/timens_offsets", folder);
	if (!file_read_line(AT_FDCWD, path, line, sizeof(line)) ||
	    !text_starts_with(line, MONOTONIC_KEY))
		return 0;
	int64_t seconds = strtoll(line + strlen(MONOTONIC_KEY), &rest, 10);

	return seconds * (int64_t)NS_PER_SECOND + strtoll(rest, NULL, 10);
}

int64_t clock_namespace_offset(int32_t pid)
{
	char folder[32] = "/proc/self", path[64];
	struct stat own;

	if (pid)
		snprintf(folder, sizeof(folder), "/proc/%" PRId32, pid);
	snprintf(path, sizeof(path), "%s/ns/time", folder);
	if (stat(path, &own))
		return 0;
	/* The offsets are those of its children, which differ from its own after unshare(). */
	if (!pid && !gives_children(folder, &own))
		snprintf(folder, sizeof(folder), "/proc/%d", (int)getppid());
	return gives_children(folder, &own) ? offset_of_children(folder) : 0;
}
