#include "runtime/hotspot/code_cache.h"
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/sites.h"
#include "runtime/hotspot/unloading.h"

/* The caches start anew past this, so that a long run stays small. */
#define MAX_CACHED (64 * MIB)

struct hotspot *hotspot_create(const struct hotspot_host *host)
{
	struct hotspot *vm = calloc(1, sizeof(*vm));

	if (vm)
		vm->host = *host;
	return vm;
}

static void forget(struct hotspot *vm, bool all)
{
	code_cache_forget(vm, all);
	methods_forget(vm, all);
	if (all)
		vm->cached_bytes = 0;
}

void hotspot_destroy(struct hotspot *vm)
{
	forget(vm, true);
	vector_deinit(&vm->frameless);
	interner_deinit(&vm->frames);
	free(vm);
}

enum hotspot_status hotspot_status(const struct hotspot *vm)
{
	return vm->status;
}

unsigned hotspot_version(const struct hotspot *vm)
{
	return (unsigned)vm->layout.version;
}

void hotspot_begin_sample(struct hotspot *vm, uint64_t time, uint64_t now)
{
	vm->sample_time = time;
	vm->now = MAX(now, time);
	vm->thread = 0;
	vm->out_of_memory = false;
	/* The sooner a change is noticed, the fewer samples it puts in doubt. */
	if (vm->unloading.counter)
		may_have_unloaded_since_sample(vm);
}

bool hotspot_end_sample(struct hotspot *vm)
{
	forget(vm, vm->cached_bytes > MAX_CACHED);
	return !vm->out_of_memory;
}

uint32_t hotspot_number_address(struct hotspot *vm, uint64_t address, bool is_return)
{
	if (!code_cache_holds(vm, address))
		return 0;
	struct code_blob *blob = code_cache_find(vm, address);

	if (!blob || observation_is_doubtful(vm, &blob->observation))
		return FRAMES_UNNAMED;
	if (blob->kind != BLOB_METHOD)
		return blob->frames;
	struct site site = site_in_compiled(vm, blob, address, is_return);

	return site.frames ? site.frames : FRAMES_UNNAMED;
}

struct hotspot_frames hotspot_frames(const struct hotspot *vm, uint32_t number)
{
	if (number == FRAMES_UNNAMED)
		return (struct hotspot_frames){ 0 };
	const struct interned *frames = &vm->frames.keys.items[(number & ~FRAMES_LACK_INLINED) - 1];

	return (struct hotspot_frames){ (const void *)frames->bytes,
					frames->size / sizeof(uint64_t),
					number & FRAMES_LACK_INLINED };
}
