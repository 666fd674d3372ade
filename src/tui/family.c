#include "tui/family.h"

#include "profile/profile.h"

void family_deinit(struct family *family)
{
	map_deinit(&family->members);
	arena_deinit(&family->arena);
}

struct error *family_add(struct family *family, struct relative relative)
{
	if (family_find(family, relative.process))
		return NULL;
	TRY_ALLOC(relative.name = arena_string(&family->arena, relative.name ?: "[unknown]"));
	struct relative *copy = arena_copy(&family->arena, &relative, sizeof(relative));

	TRY_ALLOC(copy && map_set_pointer(&family->members, relative.process, copy));
	return NULL;
}

struct error *family_add_timeline(struct family *family, const struct timeline *timeline)
{
	for (size_t id = 0; id < timeline_process_count(timeline); id++) {
		const struct process *process = timeline_process(timeline, id);
		uint32_t parent = process->parent ? process->parent->id : PROFILE_NONE;

		TRY(family_add(family,
			       (struct relative){ process->id, parent, process->pid, process->start,
						  process_shown_name(process) }));
	}
	return NULL;
}
