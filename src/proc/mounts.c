#include "proc/mounts.h"

#include <sys/sysmacros.h>

#include "proc/reading.h"

static bool is_octal_escape(const char *at)
{
	return at[0] == '\\' && at[1] >= '0' && at[1] <= '3' && strspn(at + 2, "01234567") >= 2;
}

static char *unescape(char *text)
{
	char *to = text;

	for (const char *from = text; *from; to++) {
		if (is_octal_escape(from)) {
			*to = (char)((from[1] & 7) << 6 | (from[2] & 7) << 3 | (from[3] & 7));
			from += 4;
		} else {
			*to = *from++;
		}
	}
	*to = '\0';
	return text;
}

/* "36 35 98:0 /root /path rw,noatime master:1 - ext3 /dev/root rw,errors=continue" */
static bool parse_mount(char *line, struct mount *mount)
{
	char *tail = strstr(line, " - "), *fields[5];
	uint64_t major_number, minor_number;

	if (!tail)
		return false;
	*tail = '\0';
	tail += strlen(" - ");
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		fields[i] = strsep(&line, " ");
		if (!fields[i])
			return false;
	}
	const char *device = fields[2];

	if (!scan_number(&device, 10, &major_number) || !scan_character(&device, ':') ||
	    !scan_number(&device, 10, &minor_number))
		return false;
	mount->device = makedev((unsigned)major_number, (unsigned)minor_number);
	mount->root = unescape(fields[3]);
	mount->path = unescape(fields[4]);
	mount->type = strsep(&tail, " ");
	strsep(&tail, " ");
	mount->options = tail ?: "";
	return true;
}

bool proc_find_mount(const struct proc *proc, mount_test *test, const void *context,
		     char path[PATH_MAX])
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	struct error *error = read_whole(proc->fd, "self/mountinfo", &text);
	char *rest = error ? NULL : text.bytes;
	bool found = false;

	error_destroy(error);
	for (char *line; (line = next_line(&rest));) {
		struct mount mount;

		if (parse_mount(line, &mount) && strlen(mount.path) < PATH_MAX &&
		    test(&mount, context)) {
			memcpy(path, mount.path, strlen(mount.path) + 1);
			found = true;
		}
	}
	return found;
}

bool mount_has_type(const struct mount *mount, const void *type)
{
	return !strcmp(mount->type, type);
}

bool mount_has_option(const struct mount *mount, const char *option)
{
	for (const char *at = mount->options; *at; at += *at == ',') {
		size_t length = strcspn(at, ",");

		if (length == strlen(option) && !memcmp(at, option, length))
			return true;
		at += length;
	}
	return false;
}
