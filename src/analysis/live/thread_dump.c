#include "analysis/live/thread_dump.h"

#include "analysis/resolve/frames.h"
#include "types/runtime_frame.h"

const char *const dumped_state_names[DUMPED_STATE_COUNT] = {
	[DUMPED_BLOCKED] = "blocked",
	[DUMPED_RUNNING] = "running",
	[DUMPED_STOPPED] = "stopped",
};

void thread_dump_deinit(struct thread_dump *dump)
{
	vector_for_each(group, &dump->groups) {
		vector_deinit(&group->frames);
		vector_deinit(&group->threads);
	}
	vector_deinit(&dump->groups);
	vector_deinit(&dump->locks);
	notices_deinit(&dump->notices);
	map_deinit(&dump->names);
	map_deinit(&dump->lock_indexes);
	interner_deinit(&dump->stacks);
	arena_deinit(&dump->arena);
}

static bool keep_text(struct thread_dump *dump, const char **text)
{
	return !*text || (*text = arena_string(&dump->arena, *text));
}

static struct error *name_address(struct thread_dump *dump, const struct resolved_sample *resolved,
				  const struct stack_address *at, struct dumped_group *group)
{
	struct location location = address_location(resolved, at);
	struct location_frame frames[SOURCE_FRAMES_MAX];
	size_t count =
		location_frames(location, at->is_return, FRAMES_INLINES | FRAMES_LINES, frames);

	for (size_t i = 0; i < count; i++) {
		struct dumped_frame frame = {
			.function = frames[i].function.name,
			.file = frames[i].file,
			.object = location.object ? object_name(location.object) : NULL,
			.line = frames[i].line,
			.address = is_runtime_address(at->address) ? 0 : at->address,
			.is_inlined = i + 1 < count,
		};

		TRY_ALLOC(keep_text(dump, &frame.function) && keep_text(dump, &frame.file) &&
			  keep_text(dump, &frame.object) && vector_push(&group->frames, frame));
	}
	return NULL;
}

/* `resolved` is NULL for no stack. Only the first thread of a group has its frames named. */
static struct error *add_thread(struct thread_dump *dump, struct dumped_group like,
				const struct resolved_sample *resolved, int32_t tid,
				const char *name)
{
	AUTO_VECTOR VECTOR(uint64_t) key = { 0 };
	size_t depth = resolved ? resolved->depth : 0;
	char *kept_name = arena_string(&dump->arena, name);
	uint32_t id;

	TRY_ALLOC(kept_name && map_set_pointer(&dump->names, (uint32_t)tid, kept_name));
	TRY_ALLOC(vector_push(&key, map_pair(like.end, like.state)));
	for (size_t i = 0; i < depth; i++)
		TRY_ALLOC(vector_push(&key, resolved->addresses[i].address));
	TRY_ALLOC(vector_reserve(&dump->groups, 1));
	TRY_ALLOC(interner_add(&dump->stacks, key.items, key.count * sizeof(*key.items), &id));
	struct dumped_group *group = &dump->groups.items[id];

	if (id == dump->groups.count) {
		dump->groups.items[dump->groups.count++] = like;
		for (size_t i = 0; i < depth; i++)
			TRY(name_address(dump, resolved, &resolved->addresses[i], group));
	}
	group->is_inferred |= like.is_inferred;
	TRY_ALLOC(vector_push(&group->threads, (struct dumped_thread){ tid, kept_name }));
	return NULL;
}

struct error *thread_dump_add(struct thread_dump *dump, const struct resolved_sample *resolved,
			      bool is_running)
{
	const struct sample *sample = resolved->sample;
	struct dumped_group like = { is_running ? DUMPED_RUNNING : DUMPED_BLOCKED,
				     sample->misc & WIRE_MISC_INFERRED, resolved->stack_end };

	if (sample->misc & WIRE_MISC_STOPPED)
		like.state = DUMPED_STOPPED;
	return add_thread(dump, like, resolved, sample->origin.tid, resolved->moment.name);
}

struct error *thread_dump_add_unread(struct thread_dump *dump, int32_t tid, const char *name)
{
	return add_thread(dump, (struct dumped_group){ DUMPED_RUNNING }, NULL, tid, name);
}

const struct lock_wait *thread_dump_lock_of(const struct thread_dump *dump, int32_t tid)
{
	const struct map_entry *entry = map_find(&dump->lock_indexes, (uint32_t)tid);

	return entry && dump->locks.items ? &dump->locks.items[entry->value] : NULL;
}

struct error *thread_dump_add_locks(struct thread_dump *dump, const struct lock_waits *waits)
{
	const struct lock_wait *known =
		waits->count ? thread_dump_lock_of(dump, waits->items[0].tid) : NULL;

	if (known && known->deadlock)
		return NULL;
	vector_for_each(wait, waits)
		TRY_ALLOC(vector_push(&dump->locks, *wait) &&
			  map_set(&dump->lock_indexes, (uint32_t)wait->tid, dump->locks.count - 1));
	return NULL;
}

static int compare_threads(const void *left, const void *right)
{
	const struct dumped_thread *a = left, *b = right;

	return COMPARE(a->tid, b->tid);
}

static int compare_groups(const void *left, const void *right)
{
	const struct dumped_group *a = left, *b = right;

	return COMPARE(b->has_deadlock, a->has_deadlock)
		       ?: compare_threads(a->threads.items, b->threads.items);
}

void thread_dump_settle(struct thread_dump *dump)
{
	vector_for_each(group, &dump->groups) {
		vector_sort(&group->threads, compare_threads);
		vector_for_each(thread, &group->threads) {
			const struct lock_wait *wait = thread_dump_lock_of(dump, thread->tid);

			group->has_deadlock |= wait && wait->deadlock;
		}
	}
	vector_sort(&dump->groups, compare_groups);
}
