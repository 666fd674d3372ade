#include "runtime/hotspot/vm.h"

#define MAX_COPY (16 * MIB)
#define LONG_IDLE NS_PER_SECOND
/* How long the JVM is taken to go on replacing code as quickly as it has been seen to. */
#define TURNOVER_MEMORY (5 * NS_PER_SECOND)

uint64_t vm_field(const struct cursor *bytes, uint64_t offset, size_t size)
{
	struct cursor at = *bytes;
	uint64_t number = 0;

	cursor_bytes(&at, offset);
	const uint8_t *field = cursor_bytes(&at, size);

	while (field && size--)
		number = number << 8 | field[size];
	return number;
}

/* UNSIGNED5: a byte below 192 is the last, and each is worth 64 times the one before. From JDK 20,
 * each is stored one higher, so that none is 0. */
uint32_t vm_next_number(const struct hotspot *vm, struct cursor *stream)
{
	uint32_t number = 0, bias = vm->layout.version >= 20;

	for (unsigned i = 0; i < 5; i++) {
		uint32_t byte = cursor_u8(stream);

		number += (byte - bias) << (6 * i);
		if (byte < 192)
			break;
	}
	return number;
}

void *vm_copy(struct hotspot *vm, uint64_t address, uint64_t size)
{
	if (!size || size > MAX_COPY)
		return NULL;
	AUTO_FREE void *copy = malloc((size_t)size);

	if (!vm_allocated(vm, copy) || !memory_read(&vm->host.memory, address, copy, (size_t)size))
		return NULL;
	return TAKE(copy);
}

uint32_t vm_number_frames(struct hotspot *vm, const uint64_t *addresses, size_t count)
{
	uint32_t id;

	if (!vm_allocated(vm,
			  interner_add(&vm->frames, addresses, count * sizeof(*addresses), &id)))
		return 0;
	return id + 1;
}

uint32_t vm_number_stub(struct hotspot *vm, const char *name)
{
	const struct runtime_frame frame = { .language = LANGUAGE_JAVA, .function = name };
	uint64_t address;

	if (!vm_allocated(vm, vm->host.name_frame(vm->host.context, &frame, &address)))
		return 0;
	return vm_number_frames(vm, &address, 1);
}

static bool knows_turnover(const struct hotspot *vm)
{
	return vm->shortest_life_time && vm->now - vm->shortest_life_time < TURNOVER_MEMORY;
}

/* If things have been replaced in little more time than this sample has waited, one that was never
 * seen may have been too. */
static bool may_have_turned_over(const struct hotspot *vm, uint64_t since)
{
	return knows_turnover(vm) && vm->shortest_life / 2 <= since;
}

struct observation observation_begin(const struct hotspot *vm)
{
	return (struct observation){ vm->now, vm->now,
				     may_have_turned_over(vm, vm->now - vm->sample_time) };
}

void observation_succeed(struct hotspot *vm, struct observation *successor,
			 const struct observation *old)
{
	uint64_t life = vm->now - old->last;

	if (!knows_turnover(vm) || life <= vm->shortest_life) {
		vm->shortest_life = life;
		vm->shortest_life_time = vm->now;
	}
	/* What has long lain idle is no likelier to have run than what was never seen. */
	successor->is_successor |=
		life < LONG_IDLE || may_have_turned_over(vm, vm->now - vm->sample_time);
}

bool observation_is_recent(const struct hotspot *vm, const struct observation *observation)
{
	return observation->last >= vm->sample_time;
}

bool observation_outlives_process(const struct hotspot *vm, const struct observation *observation)
{
	return !vm_read(vm, vm->layout.version_address, 4) &&
	       !may_have_turned_over(vm, vm->sample_time - MIN(observation->last, vm->sample_time));
}
