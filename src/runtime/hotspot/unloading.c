#include "runtime/hotspot/unloading.h"

/* Offsets in the prologue and in an entry, whose layout every version of jstat relies on. */
enum {
	PROLOGUE_FIRST_ENTRY = 24,
	PROLOGUE_ENTRY_COUNT = 28,
	ENTRY_LENGTH = 0,
	ENTRY_NAME = 4,
	ENTRY_DATA = 16,
	MAX_COUNTERS = 1024,
};

static uint64_t find_counter(const struct hotspot *vm)
{
	static const char wanted[] = "java.cls.unloadedClasses";
	uint64_t start = vm_pointer(vm, vm->layout.counters);
	uint64_t count = start ? vm_read(vm, start + PROLOGUE_ENTRY_COUNT, 4) : 0;
	uint64_t entry = start + vm_read(vm, start + PROLOGUE_FIRST_ENTRY, 4);
	char name[sizeof(wanted)];

	for (uint64_t i = 0; i < MIN(count, MAX_COUNTERS); i++) {
		if (hotspot_read_string(&vm->host.memory,
					entry + vm_read(vm, entry + ENTRY_NAME, 4), name,
					sizeof(name)) &&
		    !strcmp(name, wanted))
			return entry + vm_read(vm, entry + ENTRY_DATA, 4);
		entry += vm_read(vm, entry + ENTRY_LENGTH, 4);
	}
	return 0;
}

bool may_have_unloaded_since_sample(struct hotspot *vm)
{
	struct class_unloading *unloading = &vm->unloading;

	if (!unloading->was_sought)
		unloading->counter = find_counter(vm);
	unloading->was_sought = true;
	uint64_t count = unloading->counter ? vm_read(vm, unloading->counter, 8) : 0;

	if (count > unloading->count) {
		unloading->count = count;
		unloading->noticed = vm->now;
	}
	return unloading->noticed > vm->sample_time;
}
