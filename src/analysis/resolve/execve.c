#include "analysis/resolve/execve.h"

/* How long execve may go on after its last mapping, with the thread preempted meanwhile. */
#define TAIL_OF_EXECVE NS_PER_SECOND

static bool is_named_like(const struct mapping *mapping, uint64_t address, const char *word)
{
	struct symbol symbol;

	if (!mapping)
		return false;
	struct location location = { mapping->object, address - mapping->start + mapping->offset };

	return location_symbol(location, &symbol) && symbol.name && strstr(symbol.name, word);
}

/* Not load_elf_binary itself: the new image's own next execve passes through that too. */
static bool kernel_is_finishing(const struct space *space, const struct stack_address *kernel,
				size_t count)
{
	static const char *const last_steps[] = { "map_vdso", "setup_additional_pages",
						  "create_elf_tables", "arch_randomize_brk" };

	for (size_t i = 0; i < count; i++)
		for (size_t step = 0; step < ARRAY_SIZE(last_steps); step++)
			if (is_named_like(space_find(space, kernel[i].address), kernel[i].address,
					  last_steps[step]))
				return true;
	return false;
}

const struct space *execve_user_space(const struct resolved_sample *resolved, uint64_t address,
				      const struct stack_address *kernel, size_t kernel_count)
{
	const struct moment *moment = &resolved->moment;
	const struct image *image = moment->image;
	uint64_t time = resolved->sample->origin.time;

	if (!image || !image->previous || time >= image->running_time)
		return moment->space;
	const struct space *old = image_last_space(image->previous);
	const struct mapping *caller = space_find(old, address);

	if (!caller)
		return moment->space;
	bool has_vdso = image->vdso_time != TIME_NEVER;
	uint64_t loaded = has_vdso ? image->vdso_time : image->start;

	if (time < loaded)
		return old;
	if (time - loaded > TAIL_OF_EXECVE)
		return moment->space;
	/* Live, the vdso's record may be still to come. */
	if (!space_find(moment->space, address) ||
	    (!has_vdso && image->previous->vdso_time != TIME_NEVER))
		return old;
	/* Both images cover the address, and no record says when execve returned. */
	if (kernel_is_finishing(moment->kernel, kernel, kernel_count))
		return old;
	bool calls_execve_itself =
		is_named_like(space_find(moment->space, address), address, "execve");

	return !calls_execve_itself && is_named_like(caller, address, "execve") ? old
										: moment->space;
}
