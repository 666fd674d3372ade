#include "record/blocked/mutex.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "proc/maps.h"
#include "record/source/python/remote.h"

enum {
	LOCK_PI2 = 13, /* the futex operation, from Linux 5.14 */
	CONTENDED = 2, /* the word of a plain mutex that has waiters */
	LONGEST_CYCLE = 256,
	LARGEST_TID = 1 << 22,

	/* Of a mutex's kind. */
	TYPE_MASK = 3,
	TYPE_RECURSIVE = 1,
	IS_ROBUST = 16,
	INHERITS_PRIORITY = 32,
	IS_SHARED = 128,
	KNOWN_KIND_BITS = TYPE_MASK | IS_ROBUST | INHERITS_PRIORITY | IS_SHARED | 256 | 512,
};

/* How glibc's pthread_mutex_t begins, in a process of our own width. */
struct glibc_mutex {
	uint32_t word;
	uint32_t depth;
	int32_t owner;
#if __SIZEOF_POINTER__ == 8
	uint32_t users;
	uint32_t kind;
#else
	uint32_t kind;
	uint32_t users;
#endif
};

/* One thread of a chain of waiters. */
struct waiter {
	struct lock_wait wait;
	struct proc_sleep sleep;
};

void mutex_finder_deinit(struct mutex_finder *finder)
{
	map_deinit(&finder->outer_tids);
}

/* Other locks sleep on a futex too, and any data may follow theirs. So all must fit together. */
static bool is_held_mutex(const struct glibc_mutex *mutex, const struct proc_sleep *sleep)
{
	int operation = (int)sleep->arguments[1] & FUTEX_CMD_MASK;
	bool is_wait = operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;
	bool word_has_owner = (mutex->word & FUTEX_TID_MASK) == (uint32_t)mutex->owner;

	if (mutex->owner <= 0 || mutex->owner > LARGEST_TID || !mutex->users ||
	    mutex->users > LARGEST_TID || mutex->kind & ~(uint32_t)KNOWN_KIND_BITS)
		return false;
	if (mutex->kind & INHERITS_PRIORITY)
		return word_has_owner && (operation == FUTEX_LOCK_PI || operation == LOCK_PI2);
	if (mutex->kind & IS_ROBUST)
		return word_has_owner && is_wait && sleep->arguments[2] & FUTEX_WAITERS;
	return is_wait && (uint32_t)sleep->arguments[2] == CONTENDED && mutex->word &&
	       mutex->word <= CONTENDED &&
	       !mutex->depth == ((mutex->kind & TYPE_MASK) != TYPE_RECURSIVE);
}

static bool read_mutex(pid_t tid, const struct proc_sleep *sleep, struct glibc_mutex *mutex)
{
	return sleep->call == SYS_futex &&
	       remote_read(tid, sleep->arguments[0], mutex, sizeof(*mutex)) == sizeof(*mutex) &&
	       is_held_mutex(mutex, sleep);
}

static struct error *map_tids(struct mutex_finder *finder, struct proc_thread thread)
{
	AUTO_VECTOR struct pid_list tids = { 0 };
	struct proc_skipped skipped = { 0 };

	finder->mapped_pid = thread.pid;
	map_clear(&finder->outer_tids);
	TRY(proc_skip(&skipped, proc_list_threads_of(thread.proc, thread.pid, &tids)));
	vector_for_each(tid, &tids) {
		thread.tid = *tid;
		TRY_ALLOC(map_set(&finder->outer_tids, (uint32_t)proc_inner_tid(thread),
				  (uint32_t)*tid));
	}
	return NULL;
}

static pid_t recall_tid(const struct mutex_finder *finder, struct proc_thread thread, pid_t inner)
{
	const struct map_entry *entry = map_find(&finder->outer_tids, (uint32_t)inner);

	thread.tid = entry && finder->mapped_pid == thread.pid ? (pid_t)entry->value : inner;
	return proc_inner_tid(thread) == inner ? thread.tid : 0;
}

/* Our number for the thread that the process calls `inner`, or 0 if it has none such. */
static struct error *find_sibling(struct mutex_finder *finder, struct proc_thread thread,
				  pid_t inner, pid_t *tid)
{
	*tid = recall_tid(finder, thread, inner);
	if (*tid || proc_inner_tid(thread) == thread.tid)
		return NULL;
	TRY(map_tids(finder, thread));
	*tid = recall_tid(finder, thread, inner);
	return NULL;
}

/* The child of a fork inherits each mutex with its owner. */
static bool lives_elsewhere(struct proc_thread waiter, pid_t owner)
{
	return proc_inner_tid(waiter) == waiter.tid &&
	       proc_inner_tid((struct proc_thread){ waiter.proc, owner, owner }) == owner;
}

struct mutex_place {
	uint64_t address;
	bool is_private;
};

static struct error *note_mapping(void *context, const struct proc_mapping *mapping)
{
	struct mutex_place *place = context;

	if (mapping->start <= place->address && place->address < mapping->end)
		place->is_private = !mapping->shared;
	return NULL;
}

/* Containers that share memory have the same small tids, so a sibling's may be a stranger's. The
 * kind alone does not tell: glibc marks each robust mutex as shared. */
static bool may_be_foreign_tid(struct proc_thread waiter, const struct glibc_mutex *mutex,
			       uint64_t address)
{
	CLEANUP(proc_process_close) struct proc_process process = { .task_fd = -1 };
	struct mutex_place place = { address };

	if (!(mutex->kind & IS_SHARED) || !proc_has_nested_pid_namespace(waiter))
		return false;
	error_destroy(proc_process_open(waiter.proc, waiter.pid, &process)
			      ?: proc_read_maps(&process, PROC_MAPS_DATA, note_mapping, &place));
	return !place.is_private;
}

/* Leaves the owner 0 unless the thread waits for a mutex. */
static struct error *find_wait(struct mutex_finder *finder, struct proc_thread thread,
			       struct waiter *waiter)
{
	struct lock_wait *wait = &waiter->wait;
	struct glibc_mutex mutex, again;
	pid_t sibling;

	*wait = (struct lock_wait){ wait->time, thread.pid, thread.tid,
				    waiter->sleep.arguments[0] };
	if (!read_mutex(thread.tid, &waiter->sleep, &mutex))
		return NULL;
	TRY(find_sibling(finder, thread, mutex.owner, &sibling));
	if (sibling && may_be_foreign_tid(thread, &mutex, wait->mutex))
		return NULL;
	/* The owner may have unlocked it and ended meanwhile. */
	if (!read_mutex(thread.tid, &waiter->sleep, &again) || again.owner != mutex.owner ||
	    !proc_has_slept_on(thread, waiter->sleep.turns))
		return NULL;
	wait->owner = sibling ?: mutex.owner;
	if (!sibling)
		wait->owner_kind = mutex.kind & IS_SHARED || lives_elsewhere(thread, mutex.owner)
					   ? OWNER_ELSEWHERE
					   : OWNER_EXITED;
	return NULL;
}

/* A wait with a time limit will end. */
static bool is_endless(const struct waiter *waiter)
{
	return waiter->wait.owner && waiter->wait.owner_kind == OWNER_SIBLING &&
	       !waiter->sleep.arguments[3];
}

static size_t place_in(const struct waiter *chain, size_t count, pid_t tid)
{
	size_t at = 0;

	while (at < count && chain[at].wait.tid != tid)
		at++;
	return at;
}

/* The links were read one after the other. They held at one instant if nobody has run since. */
static bool holds_together(struct proc_thread thread, const struct waiter *cycle, size_t count)
{
	struct glibc_mutex mutex;

	for (size_t i = 0; i < count; i++) {
		thread.tid = cycle[i].wait.owner;
		if (!read_mutex(thread.tid, &cycle[i].sleep, &mutex) ||
		    mutex.owner != proc_inner_tid(thread))
			return false;
	}
	for (size_t i = 0; i < count; i++) {
		thread.tid = cycle[i].wait.tid;
		if (!proc_has_slept_on(thread, cycle[i].sleep.turns))
			return false;
	}
	return true;
}

static struct error *add_cycle(const struct waiter *cycle, size_t count, struct lock_waits *waits)
{
	size_t lowest = 0;

	for (size_t i = 0; i < count; i++)
		if (cycle[i].wait.tid < cycle[lowest].wait.tid)
			lowest = i;
	for (size_t i = 0; i < count; i++) {
		TRY_ALLOC(vector_push(waits, cycle[(lowest + i) % count].wait));
		vector_last(waits)->deadlock = cycle[lowest].wait.tid;
	}
	return NULL;
}

struct error *mutex_find_owner(struct mutex_finder *finder, struct proc_thread thread,
			       const struct proc_sleep *sleep, uint64_t time,
			       struct lock_waits *waits)
{
	AUTO_VECTOR VECTOR(struct waiter) chain = { 0 };
	struct waiter first = { { time }, *sleep };

	TRY(find_wait(finder, thread, &first));
	if (!first.wait.owner)
		return NULL;
	for (struct waiter last = first; is_endless(&last) && chain.count < LONGEST_CYCLE;) {
		TRY_ALLOC(vector_push(&chain, last));
		size_t place = place_in(chain.items, chain.count, last.wait.owner);

		if (!place && holds_together(thread, chain.items, chain.count))
			return add_cycle(chain.items, chain.count, waits);
		thread.tid = last.wait.owner;
		if (place < chain.count || proc_read_sleep(thread, &last.sleep) != SLEEP_ASLEEP)
			break;
		TRY(find_wait(finder, thread, &last));
	}
	TRY_ALLOC(vector_push(waits, first.wait));
	return NULL;
}
