/* What only the static binary has. glibc would load the host's shared libraries for these calls,
 * and crash unless they are of its own version, so link-static routes the calls here. */
#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>

#include "cli/edition.h"

const char edition_note[] =
	"This static binary lacks:\n"
	"  debuginfod       DEBUGINFOD_URLS is not asked; debug files on disk are read\n"
	"  name services    users are looked up in /etc/passwd only; a number always works\n"
	"  terminfo         full screens need the host's entry for TERM, or TERMINFO set\n"
	"  character sets   other than ASCII and UTF-8\n"
	"  perfline-fleet and libperfline, which come with the .deb or `make install`\n";

void *static_dlopen(const char *path, int flags) __asm__("__wrap_dlopen");
int static_getpwnam_r(const char *name, struct passwd *entry, char *strings, size_t size,
		      struct passwd **found) __asm__("__wrap_getpwnam_r");
int static_getpwuid_r(uid_t user, struct passwd *entry, char *strings, size_t size,
		      struct passwd **found) __asm__("__wrap_getpwuid_r");

void *static_dlopen(const char *path, int flags)
{
	(void)path;
	(void)flags;
	return NULL;
}

/* By `name`, or by `user` if that is NULL. */
static int find_user(const char *name, uid_t user, struct passwd *entry, char *strings, size_t size,
		     struct passwd **found)
{
	FILE *file = fopen("/etc/passwd", "re");
	int failure;

	*found = NULL;
	if (!file)
		return errno;
	while (!(failure = fgetpwent_r(file, entry, strings, size, found)))
		if (name ? !strcmp(entry->pw_name, name) : entry->pw_uid == user)
			break;
	fclose(file);
	return failure == ENOENT ? 0 : failure;
}

int static_getpwnam_r(const char *name, struct passwd *entry, char *strings, size_t size,
		      struct passwd **found)
{
	return find_user(name, 0, entry, strings, size, found);
}

int static_getpwuid_r(uid_t user, struct passwd *entry, char *strings, size_t size,
		      struct passwd **found)
{
	return find_user(NULL, user, entry, strings, size, found);
}
