#include "runtime/hotspot/code_cache.h"

enum {
	MAX_ATTEMPTS = 8,
	MAX_HEADER = 512,
	MAX_BLOB_NAME = 96,
	MAX_SEGMENT_SHIFT = 16,
	MAX_HOPS = 4096,
	FREE_SEGMENT = 0xff,
	LEVEL_OPTIMISED = 4,
	STATE_NOT_INSTALLED = 0xff, /* its tables may not have been written yet */
};

#define MAX_FRAME_SIZE MIB

static void read_layout(struct hotspot *vm)
{
	CLEANUP(hotspot_tables_deinit) struct hotspot_tables tables = { 0 };

	vm->attempts++;
	if (!vm_allocated(vm, hotspot_tables_read(&tables, &vm->host.memory, &vm->host.symbols)))
		return;
	if (!hotspot_layout_init(&vm->layout, &tables, &vm->host.memory) && vm->layout.version)
		vm->status = HOTSPOT_UNKNOWN_VERSION;
}

static void read_heap(const struct hotspot *vm, uint64_t address, struct code_heap *heap)
{
	const struct hotspot_layout *layout = &vm->layout;
	uint64_t memory = address + layout->heap.memory;
	uint64_t start = vm_pointer(vm, memory + layout->heap.low);
	uint64_t end = vm_pointer(vm, memory + layout->heap.high_boundary);
	uint64_t map = vm_pointer(vm, address + layout->heap.segment_map + layout->heap.low);
	uint64_t shift = vm_read(vm, address + layout->heap.segment_shift, 4);

	if (start && start < end && shift <= MAX_SEGMENT_SHIFT)
		*heap = (struct code_heap){ start, end - start, map, (unsigned)shift };
}

/* The flags and the heaps are settled before the call stub is generated. */
static void start(struct hotspot *vm)
{
	const struct hotspot_layout *layout = &vm->layout;

	if (!layout->version && vm->attempts < MAX_ATTEMPTS)
		read_layout(vm);
	if (!layout->version || vm->status != HOTSPOT_UNREAD)
		return;
	vm->call_stub_return = vm_pointer(vm, layout->interpreter.call_stub_return);
	if (!vm->call_stub_return)
		return;
	uint64_t heaps = vm_pointer(vm, layout->heap.heaps);

	if (layout->version == 8) {
		read_heap(vm, heaps, &vm->heaps[0]);
	} else {
		uint64_t count = vm_read(vm, heaps + layout->heap.list_length, 4);
		uint64_t list = vm_pointer(vm, heaps + layout->heap.list_data);

		for (uint64_t i = 0; i < MIN(count, HOTSPOT_MAX_HEAPS); i++)
			read_heap(vm, vm_pointer(vm, list + i * HOTSPOT_WORD), &vm->heaps[i]);
	}
	vm->flags = hotspot_read_flags(layout, &vm->host.memory);
	vm->status = HOTSPOT_READY;
}

static const struct code_heap *heap_of(const struct hotspot *vm, uint64_t address)
{
	for (unsigned i = 0; i < HOTSPOT_MAX_HEAPS; i++) {
		if (address - vm->heaps[i].start < vm->heaps[i].size)
			return &vm->heaps[i];
	}
	return NULL;
}

bool code_cache_holds(struct hotspot *vm, uint64_t address)
{
	if (UNLIKELY(vm->status == HOTSPOT_UNREAD))
		start(vm);
	return heap_of(vm, address);
}

/* The map has a byte for each segment, which says how far to hop back towards its block's first. */
static uint64_t find_block(const struct hotspot *vm, const struct code_heap *heap, uint64_t address)
{
	uint64_t segment = (address - heap->start) >> heap->segment_shift, hop;

	for (unsigned hops = 0; hops < MAX_HOPS; hops++) {
		if (!memory_read_number(&vm->host.memory, heap->segment_map + segment, 1, &hop) ||
		    hop == FREE_SEGMENT || hop > segment)
			return 0;
		if (!hop)
			return heap->start + (segment << heap->segment_shift);
		segment -= hop;
	}
	return 0;
}

/* A block's header and, after it, its blob's. */
struct blob_header {
	uint8_t bytes[MAX_HEADER];
	struct cursor fields; /* over the blob's */
	uint64_t start;
};

static uint64_t word_of(const struct blob_header *header, uint64_t offset)
{
	return vm_field(&header->fields, offset, HOTSPOT_WORD);
}

static uint64_t int_of(const struct blob_header *header, uint64_t offset)
{
	return vm_field(&header->fields, offset, 4);
}

/* Of a field that is an address in some versions, and an offset in the blob in others. */
static uint64_t address_of(const struct hotspot *vm, const struct blob_header *header,
			   uint64_t offset)
{
	if (vm->layout.version >= 11 && vm->layout.version <= 21)
		return word_of(header, offset);
	return header->start + int_of(header, offset);
}

static bool read_header(const struct hotspot *vm, uint64_t start, struct blob_header *header)
{
	const struct hotspot_layout *layout = &vm->layout;
	size_t size = (size_t)MIN(layout->heap.block_size + layout->nmethod.size, MAX_HEADER);

	header->start = start;
	header->fields = cursor_over(header->bytes, size, false);
	return memory_read(&vm->host.memory, start - layout->heap.block_size, header->bytes,
			   size) &&
	       vm_field(&header->fields, layout->heap.block_used, 1) &&
	       cursor_bytes(&header->fields, layout->heap.block_size);
}

/* No two compilations have one id. */
static uint64_t identity_of(const struct hotspot *vm, const struct blob_header *header,
			    enum blob_kind kind)
{
	const uint64_t parts[] = {
		word_of(header, vm->layout.blob.name),
		int_of(header, vm->layout.blob.size),
		kind == BLOB_METHOD ? int_of(header, vm->layout.nmethod.compile_id) : 0,
	};

	return hash_bytes(parts, sizeof(parts), 0);
}

static bool is_unchanged(const struct hotspot *vm, const struct code_blob *blob)
{
	struct blob_header header;

	return read_header(vm, blob->start, &header) &&
	       identity_of(vm, &header, blob->kind) == blob->identity;
}

static struct copied_table copy_table(struct hotspot *vm, uint64_t start, uint64_t end)
{
	uint8_t *bytes = vm_copy(vm, start, end - start);
	size_t size = bytes ? (size_t)(end - start) : 0;

	vm->cached_bytes += size;
	return (struct copied_table){ bytes, size };
}

/* They lie in the blob up to JDK 21, and on the C heap in JDK 25. */
static void copy_tables(struct hotspot *vm, const struct blob_header *header,
			struct code_blob *blob)
{
	const struct hotspot_layout *layout = &vm->layout;

	if (layout->version <= 21) {
		uint64_t scopes = address_of(vm, header, layout->nmethod.scopes);
		uint64_t pcs = blob->start + int_of(header, layout->nmethod.pcs);

		blob->metadata = copy_table(
			vm, blob->start + int_of(header, layout->nmethod.metadata), scopes);
		blob->scopes = copy_table(vm, scopes, pcs);
		blob->pcs = copy_table(vm, pcs,
				       blob->start + int_of(header, layout->nmethod.dependencies));
		return;
	}
	uint64_t fixed = word_of(header, layout->nmethod.immutable_data);
	uint64_t changing = word_of(header, layout->blob.mutable_data);
	uint64_t scopes = fixed + int_of(header, layout->nmethod.scopes);

	blob->metadata = copy_table(vm, changing + int_of(header, layout->blob.relocation_size),
				    changing + int_of(header, layout->blob.mutable_size));
	blob->scopes =
		copy_table(vm, scopes, fixed + int_of(header, layout->nmethod.immutable_size));
	blob->pcs = copy_table(vm, fixed + int_of(header, layout->nmethod.pcs), scopes);
}

static void describe_method(struct hotspot *vm, const struct blob_header *header,
			    struct code_blob *blob)
{
	const struct hotspot_layout *layout = &vm->layout;

	blob->method = word_of(header, layout->nmethod.method);
	blob->is_optimised = vm_field(&header->fields, layout->nmethod.level, 1) == LEVEL_OPTIMISED;
	blob->verified_entry =
		layout->version <= 21
			? word_of(header, layout->nmethod.verified_entry)
			: blob->code + vm_field(&header->fields, layout->nmethod.verified_entry, 2);
	blob->osr_entry = word_of(header, layout->nmethod.osr_entry);
	blob->deopt_handlers[0] = address_of(vm, header, layout->nmethod.deopt_handler);
	blob->deopt_handlers[1] = address_of(vm, header, layout->nmethod.deopt_mh_handler);
	blob->original_pc = int_of(header, layout->nmethod.original_pc);
	copy_tables(vm, header, blob);
}

static enum blob_kind kind_named(const char *name)
{
	if (!strcmp(name, "nmethod") || !strcmp(name, "native nmethod"))
		return BLOB_METHOD;
	if (!strcmp(name, "Interpreter"))
		return BLOB_INTERPRETER;
	return strstr(name, "I2C/C2I") ? BLOB_ADAPTER : BLOB_STUB;
}

static bool describe(struct hotspot *vm, uint64_t start, uint64_t address, struct code_blob *blob)
{
	const struct hotspot_layout *layout = &vm->layout;
	struct blob_header header;
	char name[MAX_BLOB_NAME];

	if (!read_header(vm, start, &header) ||
	    !hotspot_read_string(&vm->host.memory, word_of(&header, layout->blob.name), name,
				 sizeof(name)))
		return false;
	uint64_t frame_size = int_of(&header, layout->blob.frame_size) * HOTSPOT_WORD;
	int16_t complete = (int16_t)vm_field(&header.fields, layout->blob.frame_complete, 2);

	blob->kind = kind_named(name);
	blob->identity = identity_of(vm, &header, blob->kind);
	blob->start = start;
	blob->end = start + int_of(&header, layout->blob.size);
	blob->code = address_of(vm, &header, layout->blob.code);
	blob->frame_size = frame_size < MAX_FRAME_SIZE ? frame_size : 0;
	blob->frame_complete = complete > 0 ? blob->code + (uint64_t)complete : 0;
	if (address < start || address >= blob->end ||
	    (blob->kind == BLOB_METHOD &&
	     vm_field(&header.fields, layout->nmethod.state, 1) == STATE_NOT_INSTALLED))
		return false;
	if (blob->kind == BLOB_METHOD)
		describe_method(vm, &header, blob);
	else
		blob->frames = vm_number_stub(vm, name);
	/* It may have been freed while its tables were copied. */
	return !vm->out_of_memory && is_unchanged(vm, blob);
}

static void blob_destroy(struct code_blob *blob)
{
	free(blob->pcs.bytes);
	free(blob->scopes.bytes);
	free(blob->metadata.bytes);
	vector_deinit(&blob->sites);
	map_deinit(&blob->site_indexes);
	free(blob);
}

/* The index of the first blob that ends after the address. */
static size_t index_of(const struct hotspot *vm, uint64_t address)
{
	return PARTITION_POINT(vm->blobs.count, i, vm->blobs.items[i]->end <= address);
}

/* Puts it in the place of all that it overlaps. */
static bool insert(struct hotspot *vm, struct code_blob *blob)
{
	size_t first = index_of(vm, blob->start), after = first;

	while (after < vm->blobs.count && vm->blobs.items[after]->start < blob->end)
		after++;
	if (!vm_allocated(
		    vm, vector_reserve(&vm->blobs, 1) &&
				vector_append(&vm->freed, vm->blobs.items + first, after - first)))
		return false;
	struct code_blob **blobs = vm->blobs.items;

	for (size_t i = first; i < after; i++)
		observation_succeed(vm, &blob->observation, &blobs[i]->observation);
	memmove(blobs + first + 1, blobs + after,
		(vm->blobs.count - after) * sizeof(struct code_blob *));
	vm->blobs.count = vm->blobs.count + 1 - (after - first);
	blobs[first] = blob;
	vm->cached_bytes += sizeof(*blob);
	return true;
}

static struct code_blob *read_blob(struct hotspot *vm, uint64_t address)
{
	const struct code_heap *heap = heap_of(vm, address);
	uint64_t block = heap ? find_block(vm, heap, address) : 0;

	if (!block)
		return NULL;
	struct code_blob *blob = calloc(1, sizeof(*blob));

	if (!vm_allocated(vm, blob))
		return NULL;
	blob->observation = observation_begin(vm);
	if (describe(vm, block + vm->layout.heap.block_size, address, blob) && insert(vm, blob))
		return blob;
	blob_destroy(blob);
	return NULL;
}

struct code_blob *code_cache_find(struct hotspot *vm, uint64_t address)
{
	size_t index = index_of(vm, address);

	if (index == vm->blobs.count || vm->blobs.items[index]->start > address)
		return read_blob(vm, address);
	struct code_blob *known = vm->blobs.items[index];

	if (LIKELY(observation_is_recent(vm, &known->observation)))
		return known;
	if (is_unchanged(vm, known)) {
		known->observation.last = vm->now;
		return known;
	}
	return observation_outlives_process(vm, &known->observation) ? known
								     : read_blob(vm, address);
}

bool code_cache_still_has(const struct hotspot *vm, const struct code_blob *blob)
{
	return is_unchanged(vm, blob) || observation_outlives_process(vm, &blob->observation);
}

void code_cache_forget(struct hotspot *vm, bool all)
{
	vector_for_each(blob, &vm->freed)
		blob_destroy(*blob);
	vector_deinit(&vm->freed);
	if (!all)
		return;
	vector_for_each(blob, &vm->blobs)
		blob_destroy(*blob);
	vector_deinit(&vm->blobs);
}
