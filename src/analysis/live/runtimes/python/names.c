#include "analysis/live/runtimes/python/names.h"

#include "runtime/python/thread_names.h"

#define REFRESH_INTERVAL (500 * NS_PER_MS)
#define RETRY_INTERVAL (20 * NS_PER_MS)

struct python_name {
	uint64_t next_look;
	char *text;
};

void python_names_forget(struct python_names *names, int32_t tid)
{
	struct python_name *name = map_pointer(&names->threads, (uint32_t)tid);

	if (!name)
		return;
	free(name->text);
	free(name);
	map_remove(&names->threads, (uint32_t)tid);
}

void python_names_deinit(struct python_names *names)
{
	map_for_each(entry, &names->threads) {
		struct python_name *name = entry->pointer;

		free(name->text);
		free(name);
	}
	map_deinit(&names->threads);
}

struct error *python_names_apply(struct python_names *names, const struct runtime_image *image,
				 const struct python_layout *layout,
				 const struct python_stack *frames, struct runtime_stack *stack)
{
	const struct origin *origin = &stack->resolved->sample->origin;
	struct python_name *name = map_pointer(&names->threads, (uint32_t)origin->tid);

	/* The first thread's name is the process's too, which says more than "MainThread". */
	if (origin->tid == origin->pid || stack->resolved->moment.task->end != TIME_NEVER)
		return NULL;
	if (!name) {
		AUTO_FREE struct python_name *made = calloc(1, sizeof(*made));

		TRY_ALLOC(made && map_set_pointer(&names->threads, (uint32_t)origin->tid, made));
		name = TAKE(made);
	}
	if (origin->time < name->next_look)
		return NULL;
	if ((!names->dict || names->interpreter != frames->interpreter) &&
	    origin->time >= names->next_search) {
		names->interpreter = frames->interpreter;
		names->dict = python_find_threads(&image->memory, layout, frames->interpreter);
		names->next_search = origin->time + REFRESH_INTERVAL;
	}
	free(TAKE(name->text));
	if (names->interpreter == frames->interpreter)
		TRY(python_thread_name(&image->memory, layout, names->dict, frames->pthread,
				       &name->text));
	name->next_look = origin->time + (name->text ? REFRESH_INTERVAL : RETRY_INTERVAL);
	/* That is what `threading` calls a thread which it did not start. */
	if (name->text && name->text[0] && strncmp(name->text, "Dummy-", strlen("Dummy-")) != 0)
		stack->thread_name = name->text;
	return NULL;
}
