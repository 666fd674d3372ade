#include "proc/maps.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "proc/reading.h"

/* Of Linux 6.11, and so missing from most installed headers. */
struct map_query {
	uint64_t size;
	uint64_t query_flags;
	uint64_t query_address;
	uint64_t start;
	uint64_t end;
	uint64_t flags;
	uint64_t page_size;
	uint64_t offset;
	uint64_t inode;
	uint32_t major;
	uint32_t minor;
	uint32_t name_size;
	uint32_t build_id_size;
	uint64_t name_address;
	uint64_t build_id_address;
};

#define MAP_QUERY_REQUEST _IOWR('f', 17, struct map_query)

enum {
	QUERY_READABLE = 0x1,
	QUERY_WRITABLE = 0x2,
	QUERY_EXECUTABLE = 0x4,
	QUERY_SHARED = 0x8,
	QUERY_COVERING_OR_NEXT = 0x10,
};

enum {
	KNOWN_FILES = 61
};

#define TOO_LONG "//toolong"
#define ESCAPED_NEWLINE "\\012"

struct maps_reading {
	unsigned flags;
	proc_mapping_visitor *visit;
	void *context;
	struct error *visitor_error; /* kept apart, so that it is not taken for a thread's exit */
};

/* `maps` has names for anonymous memory that the kernel's perf records do not use. */
static const char *name_as_recorded(const char *name)
{
	if (!*name || text_starts_with(name, "[anon:") || text_starts_with(name, "[stack:"))
		return "//anon";
	return text_starts_with(name, "[anon_shmem:") ? "/dev/zero (deleted)" : name;
}

static bool deliver(struct maps_reading *reading, struct proc_mapping *mapping, const char *name)
{
	mapping->path = name_as_recorded(name);
	reading->visitor_error = reading->visit(reading->context, mapping);
	return !reading->visitor_error;
}

/* The first mapping that ends after `address`. Gives 0, or the errno. `name` may be NULL. */
static int query_mapping(int fd, unsigned flags, uint64_t address, struct proc_mapping *mapping,
			 char *name)
{
	uint8_t build_id[BUILD_ID_MAX] = { 0 };
	bool wants_id = flags & PROC_MAPS_BUILD_IDS;
	struct map_query query = {
		.size = sizeof(query),
		.query_flags =
			QUERY_COVERING_OR_NEXT | (flags & PROC_MAPS_DATA ? 0 : QUERY_EXECUTABLE),
		.query_address = address,
		.name_size = name ? PATH_MAX : 0,
		.name_address = (uintptr_t)name,
		.build_id_size = wants_id ? sizeof(build_id) : 0,
		.build_id_address = wants_id ? (uintptr_t)build_id : 0,
	};

	if (name)
		*name = '\0';
	if (TEMP_FAILURE_RETRY(ioctl(fd, MAP_QUERY_REQUEST, &query)))
		return errno;
	*mapping = (struct proc_mapping){
		.start = query.start,
		.end = query.end,
		.offset = query.offset,
		.protection = (query.flags & QUERY_READABLE ? PROT_READ : 0) |
			      (query.flags & QUERY_WRITABLE ? PROT_WRITE : 0) |
			      (query.flags & QUERY_EXECUTABLE ? PROT_EXEC : 0),
		.shared = query.flags & QUERY_SHARED,
		.major = query.major,
		.minor = query.minor,
		.inode = query.inode,
		.build_id = build_id_from_bytes(build_id, query.build_id_size),
	};
	return 0;
}

static bool is_same_file(const struct proc_mapping *a, const struct proc_mapping *b)
{
	return a->inode == b->inode && a->major == b->major && a->minor == b->minor;
}

/* The kernel parses the file anew for each query that asks for a build id, which costs more than
 * the rest of the query. So only the first mapping of a file asks. */
static void add_build_id(int fd, struct proc_mapping known[KNOWN_FILES],
			 struct proc_mapping *mapping)
{
	struct proc_mapping *file = &known[mapping->inode % KNOWN_FILES];

	if (!is_same_file(file, mapping) &&
	    query_mapping(fd, PROC_MAPS_DATA | PROC_MAPS_BUILD_IDS, mapping->start, file, NULL))
		return;
	if (is_same_file(file, mapping))
		mapping->build_id = file->build_id;
}

/* ERROR_UNSUPPORTED if nothing was visited, and the text should be read. */
static struct error *read_by_query(int fd, struct maps_reading *reading)
{
	struct proc_mapping known[KNOWN_FILES] = { 0 };
	unsigned flags = reading->flags & PROC_MAPS_DATA;
	char name[PATH_MAX] = "";

	for (struct proc_mapping mapping = { 0 };;) {
		uint64_t address = mapping.end;
		int failure = query_mapping(fd, flags, address, &mapping, name);
		bool too_long = failure == ENAMETOOLONG;

		if (too_long)
			failure = query_mapping(fd, flags, address, &mapping, NULL);
		if (failure == ENOENT || (failure == ESRCH && address))
			return NULL;
		if (failure && failure != ESRCH && !address)
			return error_new(ERROR_UNSUPPORTED, "no PROCMAP_QUERY");
		if (failure)
			return error_from_errno(failure, "cannot query the mappings");
		if (reading->flags & PROC_MAPS_BUILD_IDS && mapping.inode)
			add_build_id(fd, known, &mapping);
		if (!deliver(reading, &mapping, too_long ? TOO_LONG : name))
			return NULL;
	}
}

static bool scan_field(const char **at, unsigned base, uint64_t *number, char after)
{
	return scan_number(at, base, number) && scan_character(at, after);
}

/* "55d0-55e0 r-xp 00002000 fd:01 1234     /bin/cat". Gives the name, or NULL if it is malformed. */
static const char *parse_line(const char *at, struct proc_mapping *mapping)
{
	uint64_t major, minor;

	if (!scan_field(&at, 16, &mapping->start, '-') ||
	    !scan_field(&at, 16, &mapping->end, ' ') || strnlen(at, 5) < 5 || at[4] != ' ' ||
	    mapping->end <= mapping->start)
		return NULL;
	mapping->protection = (at[0] == 'r' ? PROT_READ : 0) | (at[1] == 'w' ? PROT_WRITE : 0) |
			      (at[2] == 'x' ? PROT_EXEC : 0);
	mapping->shared = at[3] == 's';
	at += 5;
	if (!scan_field(&at, 16, &mapping->offset, ' ') || !scan_field(&at, 16, &major, ':') ||
	    !scan_field(&at, 16, &minor, ' ') || !scan_number(&at, 10, &mapping->inode))
		return NULL;
	mapping->major = (uint32_t)major;
	mapping->minor = (uint32_t)minor;
	return at + strspn(at, " ");
}

struct mapped_file_path {
	char text[64];
};

static struct mapped_file_path mapped_file_path(pid_t tid, uint64_t start, uint64_t end)
{
	struct mapped_file_path path;

	snprintf(path.text, sizeof(path.text), "%d/map_files/%" PRIx64 "-%" PRIx64, tid, start,
		 end);
	return path;
}

static bool is_mapped_file(const struct proc_process *process, pid_t tid, const char *name,
			   const struct proc_mapping *mapping)
{
	char path[PATH_MAX];
	struct stat status;

	return snprintf(path, sizeof(path), "%d/root%s", tid, name) < PATH_MAX &&
	       !fstatat(process->task_fd, path, &status, 0) && status.st_ino == mapping->inode;
}

/* The text writes a newline as \012 and leaves a backslash alone, so it cannot tell the two apart.
 * The link in map_files can. Without it, the name is literal if a file of that name is mapped. */
static const char *true_name(const struct proc_process *process, pid_t tid, const char *name,
			     const struct proc_mapping *mapping, char buffer[PATH_MAX])
{
	if (LIKELY(!strstr(name, ESCAPED_NEWLINE)))
		return strlen(name) < PATH_MAX ? name : TOO_LONG;
	struct mapped_file_path link = mapped_file_path(process->pid, mapping->start, mapping->end);
	ssize_t length = readlinkat(process->proc->fd, link.text, buffer, PATH_MAX);

	if (length <= 0) {
		if (is_mapped_file(process, tid, name, mapping))
			return name;
		for (length = 0; *name && length < PATH_MAX; length++) {
			bool escaped = text_starts_with(name, ESCAPED_NEWLINE);

			buffer[length] = escaped ? '\n' : *name;
			name += escaped ? strlen(ESCAPED_NEWLINE) : 1;
		}
	}
	if (length == PATH_MAX)
		return TOO_LONG;
	buffer[length] = '\0';
	return buffer;
}

static struct error *read_text(const struct proc_process *process, pid_t tid, int fd,
			       struct maps_reading *reading)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	char buffer[PATH_MAX];
	uint64_t reached = 0;

	/* All of it first: reading fails if this thread exits, and another then takes over. */
	TRY(read_rest(fd, &text));
	if (!text.size)
		return error_new(ERROR_NOT_FOUND, "it has no address space");
	char *rest = text.bytes;

	for (const char *line; (line = next_line(&rest));) {
		struct proc_mapping mapping = { 0 };
		const char *name = parse_line(line, &mapping);

		if (!name)
			return error_new(ERROR_FORMAT, "a line is not as Linux writes it: %.80s",
					 line);
		/* Between two reads the mappings can change, and a line can come again. */
		if (mapping.end <= reached || !strcmp(name, "[vsyscall]") ||
		    !(mapping.protection & PROT_EXEC || reading->flags & PROC_MAPS_DATA))
			continue;
		reached = mapping.end;
		if (!deliver(reading, &mapping, true_name(process, tid, name, &mapping, buffer)))
			break;
	}
	return NULL;
}

static struct error *read_thread_maps(const struct proc_process *process, pid_t tid, void *context)
{
	struct maps_reading *reading = context;
	char path[32];

	snprintf(path, sizeof(path), "%d/maps", tid);
	AUTO_CLOSE int fd = open_for_reading(process->task_fd, path);

	if (fd < 0)
		return error_from_errno(errno, "cannot open them");
	if (!(reading->flags & PROC_MAPS_TEXT)) {
		struct error *error = read_by_query(fd, reading);

		if (!error || error->kind != ERROR_UNSUPPORTED)
			return error;
		error_destroy(error);
	}
	return read_text(process, tid, fd, reading);
}

struct error *proc_read_maps(const struct proc_process *process, unsigned flags,
			     proc_mapping_visitor *visit, void *context)
{
	struct maps_reading reading = { flags, visit, context, NULL };
	struct error *error = read_through_live_thread(process, read_thread_maps, &reading);

	if (error)
		return error_with_context(error, "the mappings of process %d", process->pid);
	return reading.visitor_error;
}

struct mapped_file {
	uint64_t start;
	uint64_t end;
	int fd;
};

static struct error *open_through_thread(const struct proc_process *process, pid_t tid,
					 void *context)
{
	struct mapped_file *file = context;
	struct mapped_file_path path = mapped_file_path(tid, file->start, file->end);
	struct proc_facts facts;

	file->fd = file_open_regular(process->proc->fd, path.text);
	if (file->fd >= 0)
		return NULL;
	int failure = errno;

	if (tid == process->pid) {
		TRY(proc_process_facts(process, &facts));
		/* Only the leader's exit is a reason to ask the other threads. */
		if (facts.leader_exited)
			return error_new(ERROR_NOT_FOUND, "process %d has exited", process->pid);
	}
	return failure == ENOENT ? NULL
				 : error_from_errno(failure, "cannot open /proc/%s", path.text);
}

struct error *proc_open_mapped_file(const struct proc_process *process, uint64_t start,
				    uint64_t end, int *fd)
{
	struct mapped_file file = { start, end, -1 };

	*fd = -1;
	TRY(read_through_live_thread(process, open_through_thread, &file));
	*fd = file.fd;
	if (file.fd >= 0)
		return NULL;
	return error_new(ERROR_NOT_FOUND, "process %d maps no file at %" PRIx64 "-%" PRIx64,
			 process->pid, start, end);
}
