#include "runtime/hotspot/sites.h"

#include "runtime/hotspot/methods.h"

enum {
	MAX_INLINED = 256
};

static struct cursor cursor_of(const struct copied_table *table)
{
	return cursor_over(table->bytes, table->size, false);
}

/* A PcDesc describes the instructions that end at its offset. Gives the place in the scopes of the
 * first at or after `offset`, or 0. */
static uint64_t find_scope(const struct hotspot *vm, const struct code_blob *blob, int64_t offset,
			   bool *is_exact)
{
	const struct cursor pcs = cursor_of(&blob->pcs);
	uint64_t size = MAX(vm->layout.pc_desc.size, 1), pc = vm->layout.pc_desc.pc;
	size_t count = (size_t)(blob->pcs.size / size);
	size_t index =
		PARTITION_POINT(count, i, (int32_t)vm_field(&pcs, i * size + pc, 4) < offset);

	if (index == count)
		return 0;
	*is_exact = (int32_t)vm_field(&pcs, index * size + pc, 4) == offset;
	return vm_field(&pcs, index * size + vm->layout.pc_desc.scope, 4);
}

/* A scope starts with the place of its caller's, its method's index and its bytecode index. */
static bool read_scopes(struct hotspot *vm, const struct code_blob *blob, uint64_t scope,
			struct site *site)
{
	const struct cursor metadata = cursor_of(&blob->metadata);
	uint64_t addresses[MAX_INLINED], pointer = 0;
	size_t count = 0;

	while (scope) {
		struct cursor stream = cursor_of(&blob->scopes);

		cursor_bytes(&stream, scope);
		scope = vm_next_number(vm, &stream);
		uint64_t index = vm_next_number(vm, &stream);
		int32_t bci = (int32_t)(vm_next_number(vm, &stream) - 1);

		if (stream.failed || !index || count == MAX_INLINED)
			return false;
		pointer = vm_field(&metadata, (index - 1) * HOTSPOT_WORD, HOTSPOT_WORD);
		struct java_method *method = method_at(vm, pointer);

		if (!method || observation_is_doubtful(vm, &method->observation))
			return false;
		if (!count && site->is_call)
			site->called = method_called_at(vm, method, bci);
		addresses[count++] = method_address_at(method, bci);
	}
	if (pointer != blob->method)
		return false;
	site->frames = vm_number_frames(vm, addresses, count);
	return true;
}

/* Without -XX:+DebugNonSafepoints only safepoints are described. That is near enough where every
 * loop has one. Where C2 drops them, the next may well be in another method. */
static bool describes_loops(const struct hotspot *vm, const struct code_blob *blob)
{
	return !blob->is_optimised || vm->flags.debug_non_safepoints || vm->flags.loop_safepoints;
}

static struct site read_site(struct hotspot *vm, const struct code_blob *blob, uint64_t address,
			     bool is_return)
{
	struct java_method *owner = method_at(vm, blob->method);
	bool is_exact = false;

	uint64_t scope =
		find_scope(vm, blob, (int64_t)(address - blob->code + !is_return), &is_exact);
	struct site site = { .is_call = is_return && is_exact && scope };

	if (!owner)
		return site;
	uint64_t own = runtime_address_at_line(owner->address, 0);

	site.name = owner->name;
	if (!is_return && address < blob->frame_complete) {
		site.frames = vm_number_frames(vm, &owner->address, 1);
	} else if (!site.is_call && !describes_loops(vm, blob)) {
		site.frames = vm_number_frames(vm, &own, 1) | FRAMES_LACK_INLINED;
	} else if (!scope) {
		site.frames = vm_number_frames(vm, &own, 1);
		site.is_call = is_return && !owner->code_size;
	} else if (!read_scopes(vm, blob, scope, &site)) {
		site.frames = 0;
	}
	/* A blob outlasts its class for a while. */
	if (observation_is_doubtful(vm, &owner->observation))
		site.frames = 0;
	return site;
}

struct site site_in_compiled(struct hotspot *vm, struct code_blob *blob, uint64_t address,
			     bool is_return)
{
	uint64_t key = address << 1 | is_return;
	const struct map_entry *entry = map_find(&blob->site_indexes, key);

	if (LIKELY(entry))
		return blob->sites.items[entry->value];
	struct site site = read_site(vm, blob, address, is_return);

	/* The methods are the blob's only for as long as it lives. */
	if (vm->out_of_memory || !code_cache_still_has(vm, blob))
		site.frames = 0;
	if (!site.frames)
		return site;
	vm->cached_bytes += 2 * (sizeof(site) + sizeof(*entry));
	vm_allocated(vm, vector_push(&blob->sites, site) &&
				 map_set(&blob->site_indexes, key, blob->sites.count - 1));
	return site;
}

struct site site_in_bytecode(struct hotspot *vm, struct java_method *method, int32_t bci)
{
	uint64_t address = method_address_at(method, bci);

	return (struct site){
		.frames = vm_number_frames(vm, &address, 1),
		.is_call = true,
		.called = method_called_at(vm, method, bci),
		.name = method->name,
	};
}
