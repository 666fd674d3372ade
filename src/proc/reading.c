#include "proc/reading.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/file.h"

/* Far above the largest real file: the maps of a process with millions of mappings. */
#define LARGEST_FILE (1024 * MIB)

int open_for_reading(int directory, const char *path)
{
	return openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

ssize_t read_head(int directory, const char *path, char *text, size_t size)
{
	AUTO_CLOSE int fd = open_for_reading(directory, path);
	ssize_t length = fd < 0 ? -1 : TEMP_FAILURE_RETRY(read(fd, text, size - 1));

	text[length < 0 ? 0 : length] = '\0';
	return length;
}

struct error *read_rest(int fd, struct output *text)
{
	text->size = 0;
	TRY(file_read_all(fd, LARGEST_FILE, text));
	TRY_ALLOC(output_text(text));
	return NULL;
}

struct error *read_whole(int directory, const char *path, struct output *text)
{
	AUTO_CLOSE int fd = open_for_reading(directory, path);

	if (fd < 0)
		return error_from_errno(errno, "cannot open %s", path);
	struct error *error = read_rest(fd, text);

	return error ? error_with_context(error, "%s", path) : NULL;
}

char *next_line(char **rest)
{
	return *rest && **rest ? strsep(rest, "\n") : NULL;
}

static unsigned digit_value(char character)
{
	if (character >= '0' && character <= '9')
		return (unsigned)(character - '0');
	character |= 'a' - 'A';
	return character >= 'a' && character <= 'f' ? (unsigned)(character - 'a' + 10) : UINT_MAX;
}

bool scan_number(const char **at, unsigned base, uint64_t *number)
{
	const char *start = *at;

	*number = 0;
	for (unsigned digit; (digit = digit_value(**at)) < base; ++*at) {
		if (__builtin_mul_overflow(*number, (uint64_t)base, number) ||
		    __builtin_add_overflow(*number, (uint64_t)digit, number))
			return false;
	}
	return *at != start;
}

bool scan_pid(const char **at, pid_t *pid)
{
	uint64_t number;

	if (!scan_number(at, 10, &number) || number > INT_MAX)
		return false;
	*pid = (pid_t)number;
	return true;
}

bool scan_character(const char **at, char character)
{
	if (**at != character)
		return false;
	++*at;
	return true;
}

const char *status_field(const char *status, const char *key)
{
	size_t length = strlen(key);

	/* The name is on the first line, and its newlines are escaped. */
	for (const char *line = status; (line = strchr(line, '\n'));) {
		line++;
		if (!strncmp(line, key, length) && line[length] == ':')
			return line + length + 1 + strspn(line + length + 1, "\t ");
	}
	return NULL;
}

bool stat_number(const char *stat, int field, uint64_t *number)
{
	/* The name is the second field. It is raw, but holds the last parenthesis of the file. */
	const char *at = strrchr(stat, ')');

	for (int passed = 2; at && passed < field; passed++)
		at = strchr(at + 1, ' ');
	return at && scan_character(&at, ' ') && scan_number(&at, 10, number);
}

/* readdir() would cost a descriptor of its own, and three more system calls a listing. */
int append_numbered_entries(int directory, struct pid_list *pids)
{
	_Alignas(struct directory_entry) char entries[32 * KIB];

	for (;;) {
		long size = syscall(SYS_getdents64, directory, entries, sizeof(entries));

		if (size <= 0)
			return size ? errno : 0;
		for (long at = 0; at < size;) {
			const struct directory_entry *entry = (const void *)(entries + at);
			const char *name = entry->name;
			pid_t pid;

			if (scan_pid(&name, &pid) && !*name && pid && !vector_push(pids, pid))
				return ENOMEM;
			at += entry->size;
		}
	}
}

static int compare_pids(const void *a, const void *b)
{
	return COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

void pid_list_settle(struct pid_list *pids)
{
	size_t kept = 0;

	vector_sort(pids, compare_pids);
	for (size_t i = 0; i < pids->count; i++) {
		if (!kept || pids->items[kept - 1] != pids->items[i])
			pids->items[kept++] = pids->items[i];
	}
	pids->count = kept;
}

bool is_nested_pid_namespace(int directory_fd, const char *path)
{
	const ino_t first = 0xeffffffcU; /* the kernel fixes this number */
	struct stat status;

	return !fstatat(directory_fd, path, &status, 0) && status.st_ino != first;
}
