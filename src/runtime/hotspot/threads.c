/* A thread's name, from its java.lang.Thread. That lies in the Java heap, where the collector may
 * move it at any time, so each object's class is checked and the whole is read twice. */
#include "runtime/hotspot/methods.h"
#include "runtime/unicode.h"

enum {
	MAX_FIELDS = 256,
	MAX_THREADS = 256, /* that are searched */
	MAX_UNITS = 256,
	ARRAY_DATA = 4, /* of the JVM's own arrays of bytes and shorts, after their length */
	FIELD_SLOTS = 6, /* up to JDK 17: access, name, signature, value, and the offset's halves */
	FIELD_TAG_BITS = 2,
	FIELD_IS_INJECTED = 1 << 1,
	FIELD_HAS_OPTIONS = 1 << 0 | 1 << 2 | 1 << 4, /* each adds a number to the stream */
	COMPACT_CLASS_SHIFT = 42,
	ZGC_REMAPPED_SHIFT = 12,
	CODER_LATIN1 = 0,
};

static bool has_name(const struct hotspot *vm, uint64_t pool, uint64_t index, const char *name)
{
	char text[16];

	return pool_read_text(vm, pool, index, text, sizeof(text)) && !strcmp(text, name);
}

static uint64_t find_in_array(const struct hotspot *vm, struct cursor *fields, uint64_t pool,
			      const char *name)
{
	for (uint64_t at = 0; at < cursor_left(fields); at += FIELD_SLOTS * sizeof(uint16_t)) {
		if (has_name(vm, pool, vm_field(fields, at + 2, 2), name))
			return vm_field(fields, at + 8, 4) >> FIELD_TAG_BITS;
	}
	return 0;
}

static uint64_t find_in_stream(const struct hotspot *vm, struct cursor *fields, uint64_t pool,
			       const char *name)
{
	uint32_t count = vm_next_number(vm, fields);

	vm_next_number(vm, fields); /* how many injected ones follow */
	for (uint32_t i = 0; i < count && !fields->failed; i++) {
		uint32_t numbers[5]; /* name, signature, offset, access and flags */

		for (size_t n = 0; n < ARRAY_SIZE(numbers); n++)
			numbers[n] = vm_next_number(vm, fields);
		if (!(numbers[4] & FIELD_IS_INJECTED) && has_name(vm, pool, numbers[0], name))
			return numbers[2];
		for (int more = __builtin_popcount(numbers[4] & FIELD_HAS_OPTIONS); more; more--)
			vm_next_number(vm, fields);
	}
	return 0;
}

/* 0 if the class has no such field. */
static uint64_t field_offset(struct hotspot *vm, uint64_t class_pointer, const char *name)
{
	uint64_t klass = vm_pointer(vm, class_pointer);
	uint64_t array = vm_pointer(vm, klass + vm->layout.klass.fields);
	uint64_t pool = vm_pointer(vm, klass + vm->layout.klass.pool);
	bool is_stream = vm->layout.version >= 21;
	uint64_t length = vm_read(vm, array, 4);
	size_t size = (size_t)MIN(length, (uint64_t)MAX_FIELDS * FIELD_SLOTS) * (is_stream ? 1 : 2);
	AUTO_FREE uint8_t *bytes = vm_copy(vm, array + ARRAY_DATA, size);
	struct cursor fields = cursor_over(bytes, bytes ? size : 0, false);

	return (is_stream ? find_in_stream : find_in_array)(vm, &fields, pool, name);
}

/* Generational ZGC keeps an address above colour bits, of which one tells how far. */
static uint64_t uncolour(const struct hotspot *vm, uint64_t pointer)
{
	unsigned remapped = pointer >> ZGC_REMAPPED_SHIFT & 0xf;

	if (!vm->flags.zgc || !vm->flags.generational_zgc)
		return pointer;
	return remapped ? pointer >> (ZGC_REMAPPED_SHIFT + 1 + __builtin_ctz(remapped)) : 0;
}

static uint64_t decompress(const struct hotspot *vm, uint64_t narrow, uint64_t base, uint64_t shift)
{
	return narrow ? vm_pointer(vm, base) + (narrow << vm_read(vm, shift, 4) % 32) : 0;
}

static uint64_t read_reference(const struct hotspot *vm, uint64_t field)
{
	if (!vm->flags.compressed_oops)
		return uncolour(vm, vm_pointer(vm, field));
	return decompress(vm, vm_read(vm, field, 4), vm->layout.compression.base,
			  vm->layout.compression.shift);
}

static uint64_t class_of(const struct hotspot *vm, uint64_t object)
{
	if (!vm->flags.compressed_classes)
		return vm_pointer(vm, object + HOTSPOT_WORD);
	return decompress(vm,
			  vm->flags.compact_headers ? vm_pointer(vm, object) >> COMPACT_CLASS_SHIFT
						    : vm_read(vm, object + HOTSPOT_WORD, 4),
			  vm->layout.compression.klass_base, vm->layout.compression.klass_shift);
}

struct java_string {
	size_t size;
	size_t unit_size;
	uint8_t bytes[2 * MAX_UNITS];
};

static bool read_string(const struct hotspot *vm, uint64_t object, struct java_string *string)
{
	const struct name_offsets *offsets = &vm->name_offsets;

	if (!object || class_of(vm, object) != vm_pointer(vm, vm->layout.klass.string))
		return false;
	uint64_t array = read_reference(vm, object + offsets->value);
	uint64_t header = vm->flags.compact_headers ? 8 : vm->flags.compressed_classes ? 12 : 16;
	uint64_t data = vm->layout.version > 21 ? header + 4 : ALIGN_UP(header + 4, HOTSPOT_WORD);
	uint64_t size = vm_read(vm, array + header, 4) * (offsets->coder ? 1 : 2);
	bool is_latin1 = offsets->coder && vm_read(vm, object + offsets->coder, 1) == CODER_LATIN1;

	*string =
		(struct java_string){ (size_t)MIN(size, sizeof(string->bytes)), is_latin1 ? 1 : 2 };
	return size && memory_read(&vm->host.memory, array + data, string->bytes, string->size);
}

static bool read_name(const struct hotspot *vm, struct java_string *name)
{
	uint64_t object = vm_pointer(vm, vm->thread + vm->layout.thread.object);

	/* From JDK 17, the thread holds a handle. */
	if (vm->layout.version >= 17)
		object = uncolour(vm, vm_pointer(vm, object));
	return object && read_string(vm, read_reference(vm, object + vm->name_offsets.name), name);
}

static void to_utf8(const struct java_string *string, char *text, size_t size)
{
	const struct cursor units = cursor_over(string->bytes, string->size, false);
	char *end = text;

	for (size_t at = 0; at < string->size && (size_t)(end - text) + UTF8_LONGEST < size;
	     at += string->unit_size) {
		uint32_t point = (uint32_t)vm_field(&units, at, string->unit_size);

		if (utf16_join(&point, (uint32_t)vm_field(&units, at + 2, 2)))
			at += 2;
		end = utf8_append(end, point);
	}
	*end = 0;
}

static bool owns_stack(const struct hotspot *vm, uint64_t thread, uint64_t sp)
{
	uint64_t base = thread ? vm_pointer(vm, thread + vm->layout.thread.stack_base) : 0;

	return base > sp && base - sp < vm_pointer(vm, thread + vm->layout.thread.stack_size);
}

/* Java's code keeps its JavaThread in a register. A compiler's thread runs none. */
static uint64_t find_thread(const struct hotspot *vm, uint64_t sp)
{
	const struct hotspot_layout *layout = &vm->layout;
	uint64_t thread = 0, count = MAX_THREADS, items = 0;

	if (owns_stack(vm, vm->thread, sp))
		return vm->thread;
	if (layout->thread.list) {
		uint64_t list = vm_pointer(vm, layout->thread.list);

		count = vm_read(vm, list + layout->thread.count, 4);
		items = vm_pointer(vm, list + layout->thread.items);
	}
	for (uint64_t i = 0; i < MIN(count, MAX_THREADS); i++) {
		thread = vm_pointer(vm, layout->thread.list ? items + i * HOTSPOT_WORD
					: i		    ? thread + layout->thread.next
							    : layout->thread.first);
		if (!thread || owns_stack(vm, thread, sp))
			return thread;
	}
	return 0;
}

bool hotspot_thread_name(struct hotspot *vm, uint64_t sp, char *name, size_t size)
{
	struct name_offsets *offsets = &vm->name_offsets;
	struct java_string first, second;

	vm->thread = find_thread(vm, sp);
	if (!vm->thread)
		return false;
	if (!offsets->name || !offsets->value)
		*offsets =
			(struct name_offsets){ field_offset(vm, vm->layout.klass.thread, "name"),
					       field_offset(vm, vm->layout.klass.string, "value"),
					       field_offset(vm, vm->layout.klass.string, "coder") };
	if (!offsets->name || !offsets->value || !read_name(vm, &first) ||
	    !read_name(vm, &second) || first.size != second.size ||
	    memcmp(first.bytes, second.bytes, first.size) != 0)
		return false;
	to_utf8(&first, name, size);
	return *name;
}
