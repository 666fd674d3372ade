/* The real /proc, on this process and its children alone. */
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "proc/snapshot.h"
#include "support/test.h"

#define SNAPSHOT CLEANUP(snapshot_deinit) struct snapshot
#define CHILD CLEANUP(end_child) pid_t

static void end_child(const pid_t *child)
{
	kill(*child, SIGKILL);
	waitpid(*child, NULL, 0);
}

/* qemu-user makes up /proc/self/exe, while the rest of /proc describes the emulator. */
static void skip_if_emulated(void)
{
	char claimed[PATH_MAX] = "", real[PATH_MAX] = "";

	if (readlink("/proc/self/exe", claimed, sizeof(claimed) - 1) < 0 ||
	    readlink("/proc/thread-self/exe", real, sizeof(real) - 1) < 0 ||
	    strcmp(claimed, real) != 0)
		skip();
}

/* `body` writes a byte to its descriptor when it is ready. */
static pid_t start_child(void (*body)(int ready))
{
	int ends[2];
	char byte;

	assert_int_equal(pipe(ends), 0);
	pid_t child = fork();

	assert_true(child >= 0);
	if (!child) {
		alarm(60);
		body(ends[1]);
		_exit(1);
	}
	close(ends[1]);
	assert_int_equal(read(ends[0], &byte, 1), 1);
	close(ends[0]);
	return child;
}

static void rest(int ready)
{
	while (write(ready, "", 1) == 1)
		pause();
}

static struct snapshot take(pid_t pid, unsigned flags)
{
	CLEANUP(proc_close) struct proc proc = { -1 };
	struct snapshot snapshot = { 0 };

	assert_ok(proc_open(&proc, NULL));
	assert_ok(snapshot_take(&snapshot, &proc, &(struct pid_list){ &pid, 1 }, flags));
	assert_int_equal(snapshot.processes.count, 1);
	return snapshot;
}

static void *map_file(const char *name)
{
	AUTO_CLOSE int fd = open(test_file(name, "code", 4), O_RDONLY);
	void *address = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);

	assert_true(address != MAP_FAILED);
	return address;
}

static const char *name_at(const struct snapshot_process *process, const void *address)
{
	for (size_t i = 0; i < process->mapping_count; i++) {
		if (process->mappings[i].start == (uintptr_t)address)
			return strrchr(process->mappings[i].path, '/') + 1;
	}
	return "nothing";
}

TEST(the_query_and_the_text_agree)
{
	skip_if_emulated();
	static const char *const names[] = { "new\nline", "literal\\012", "both\n\\012", " a b " };
	void *addresses[ARRAY_SIZE(names)], *deleted = map_file("gone");

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		addresses[i] = map_file(names[i]);
	unlink(test_path("gone"));
	CHILD child = start_child(rest);
	SNAPSHOT queried = take(child, PROC_MAPS_DATA | PROC_MAPS_BUILD_IDS);
	SNAPSHOT parsed = take(child, PROC_MAPS_DATA | PROC_MAPS_TEXT);
	const struct snapshot_process *a = queried.processes.items, *b = parsed.processes.items;

	assert_int_equal(a->mapping_count, b->mapping_count);
	for (size_t i = 0; i < a->mapping_count; i++) {
		const struct proc_mapping *x = &a->mappings[i], *y = &b->mappings[i];

		assert_string_equal(x->path, y->path);
		assert_true(x->start == y->start && x->end == y->end && x->offset == y->offset);
		assert_true(x->protection == y->protection && x->shared == y->shared);
		assert_true(x->major == y->major && x->minor == y->minor && x->inode == y->inode);
	}
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		assert_string_equal(name_at(b, addresses[i]), names[i]);
		munmap(addresses[i], 1);
	}
	assert_string_equal(name_at(b, deleted), "gone (deleted)");
	munmap(deleted, 1);
}

struct loaded_file {
	const struct proc_mapping *mapping;
	struct build_id id;
};

static int find_loaded_id(struct dl_phdr_info *file, UNUSED size_t size, void *context)
{
	struct loaded_file *wanted = context;
	struct build_id id = { 0 };
	bool holds_it = false;

	for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum;
	     part++) {
		uintptr_t start = file->dlpi_addr + part->p_vaddr, end = start + part->p_memsz;

		holds_it |= start < wanted->mapping->end && wanted->mapping->start < end;
		for (uintptr_t at = start; part->p_type == PT_NOTE && at < end;) {
			const ElfW(Nhdr) *note = (const void *)at;

			at += sizeof(*note) + ALIGN_UP(note->n_namesz, 4);
			if (note->n_type == NT_GNU_BUILD_ID)
				id = build_id_from_bytes((const void *)at, note->n_descsz);
			at += ALIGN_UP(note->n_descsz, 4);
		}
	}
	wanted->id = id;
	return holds_it;
}

TEST(build_ids_are_those_of_the_loaded_files)
{
	size_t compared = 0;

	skip_if_emulated();
	SNAPSHOT snapshot = take(getpid(), PROC_MAPS_DATA | PROC_MAPS_BUILD_IDS);
	const struct snapshot_process *process = snapshot.processes.items;

	for (size_t i = 0; i < process->mapping_count; i++) {
		struct loaded_file file = { &process->mappings[i] };

		if (!file.mapping->build_id.size || !dl_iterate_phdr(find_loaded_id, &file))
			continue;
		assert_true(build_id_equal(&file.id, &file.mapping->build_id));
		compared++;
	}
	struct utsname kernel;

	assert_int_equal(uname(&kernel), 0);
	assert_true(compared > 4 || strverscmp(kernel.release, "6.11") < 0);
}

static void *outlive_leader(void *ready)
{
	prctl(PR_SET_NAME, "odd) \n\\name");
	rest((int)(intptr_t)ready);
	return NULL;
}

static void leave_a_thread_behind(int ready)
{
	pthread_t thread;

	if (!pthread_create(&thread, NULL, outlive_leader, (void *)(intptr_t)ready))
		syscall(SYS_exit, 0);
}

TEST(a_process_outlives_its_leader)
{
	skip_if_emulated();
	void *address = map_file("kept");
	CHILD child = start_child(leave_a_thread_behind);
	CLEANUP(proc_close) struct proc proc = { -1 };
	CLEANUP(proc_process_close) struct proc_process process = { .task_fd = -1 };
	struct proc_facts facts = { 0 };
	AUTO_CLOSE int fd = -1;
	char bytes[5] = "";

	munmap(address, 1);
	unlink(test_path("kept"));
	assert_ok(proc_open(&proc, NULL));
	assert_ok(proc_process_open(&proc, child, &process));
	for (; !facts.leader_exited; usleep(1000))
		assert_ok(proc_process_facts(&process, &facts));
	for (unsigned text = 0; text <= PROC_MAPS_TEXT; text += PROC_MAPS_TEXT) {
		SNAPSHOT snapshot = take(child, PROC_MAPS_DATA | text);
		const struct snapshot_process *found = snapshot.processes.items;
		size_t named = 0;

		assert_false(found->facts.is_kernel_thread);
		assert_int_equal(found->facts.parent, getpid());
		for (size_t i = 0; i < found->thread_count; i++)
			named += !strcmp(found->threads[i].name, "odd) \n\\name");
		assert_int_equal(named, 1);
		assert_string_equal(name_at(found, address), "kept (deleted)");
		assert_contains(found->arguments[0], "unit-tests");
	}
	struct error *error = proc_open_mapped_file(
		&process, (uintptr_t)address, (uintptr_t)address + (size_t)getpagesize(), &fd);

	if (error) {
		assert_fails(error, ERROR_PERMISSION, "map_files");
	} else {
		assert_int_equal(read(fd, bytes, 4), 4);
		assert_string_equal(bytes, "code");
	}
}

TEST(a_zombie_has_nothing_and_then_is_gone)
{
	CLEANUP(proc_close) struct proc proc = { -1 };
	CLEANUP(proc_process_close) struct proc_process process = { .task_fd = -1 };
	AUTO_VECTOR struct pid_list tids = { 0 };
	pid_t child = start_child(rest);
	char name[PROC_NAME_SIZE];
	siginfo_t ending;

	assert_ok(proc_open(&proc, NULL));
	assert_true(proc_is_our_namespace(&proc));
	assert_ok(proc_process_open(&proc, child, &process));
	kill(child, SIGKILL);
	assert_int_equal(waitid(P_PID, (id_t)child, &ending, WEXITED | WNOWAIT), 0);
	SNAPSHOT snapshot = take(child, 0);

	assert_true(snapshot.processes.items[0].facts.leader_exited);
	assert_int_equal(snapshot.processes.items[0].mapping_count, 0);
	assert_int_equal(waitpid(child, NULL, 0), child);
	assert_fails(proc_list_threads(&process, &tids), ERROR_NOT_FOUND, "process");
	assert_fails(proc_thread_name(&process, child, name), ERROR_NOT_FOUND, "comm");
}
