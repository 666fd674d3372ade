#include "runtime/hotspot/methods.h"

#include <stdio.h>

#include "runtime/hotspot/unloading.h"

enum {
	MAX_TEXT = 1024,
	MAX_HEADER = 128,
	MAX_LINE_TABLE = 256 * 1024,
	HAS_LINE_TABLE = 1, /* among a ConstMethod's flags */
	LONG_LINE_ENTRY = 0xff,
	INVOKEVIRTUAL = 182, /* then invokespecial and invokestatic */
	INVOKEINTERFACE = 185,
};

/* What is read again to see that a method is still the same. */
struct method_reading {
	uint64_t constant_part;
	uint64_t pool;
	uint64_t holder;
	uint64_t name;
	uint64_t size;
	uint64_t code_size;
	bool has_lines;
	char class_name[MAX_TEXT];
	char method_name[MAX_TEXT];
};

static uint64_t pool_slot(const struct hotspot *vm, uint64_t pool, uint64_t index)
{
	return vm_pointer(vm, pool + vm->layout.pool.size + index * HOTSPOT_WORD);
}

/* JDK 8 may tag a pointer to a Symbol in its lowest bit. */
static uint64_t pool_symbol(const struct hotspot *vm, uint64_t pool, uint64_t index)
{
	return pool_slot(vm, pool, index) & ~UINT64_C(1);
}

static bool read_symbol(const struct hotspot *vm, uint64_t symbol, char *text, size_t size)
{
	uint64_t length = symbol ? vm_read(vm, symbol + vm->layout.symbol.length, 2) : 0;
	size_t kept = (size_t)MIN(length, size - 1);

	text[kept] = 0;
	/* Modified UTF-8 has no NUL. */
	return kept && memory_read(&vm->host.memory, symbol + vm->layout.symbol.body, text, kept) &&
	       strlen(text) == kept;
}

bool pool_read_text(const struct hotspot *vm, uint64_t pool, uint64_t index, char *text,
		    size_t size)
{
	return index && read_symbol(vm, pool_symbol(vm, pool, index), text, size);
}

static bool read_method(const struct hotspot *vm, uint64_t address, struct method_reading *reading)
{
	const struct hotspot_layout *layout = &vm->layout;
	uint8_t bytes[MAX_HEADER] = { 0 };
	const struct cursor header =
		cursor_over(bytes, (size_t)MIN(layout->method.size, sizeof(bytes)), false);

	if (!address || address % HOTSPOT_WORD)
		return false;
	reading->constant_part = vm_pointer(vm, address + layout->method.constant_part);
	if (!reading->constant_part ||
	    !memory_read(&vm->host.memory, reading->constant_part, bytes, cursor_left(&header)))
		return false;
	reading->pool = vm_field(&header, layout->method.pool, HOTSPOT_WORD);
	reading->size = vm_field(&header, layout->method.words, 4) * HOTSPOT_WORD;
	reading->code_size = vm_field(&header, layout->method.code_size, 2);
	reading->has_lines = vm_field(&header, layout->method.flags, 1) & HAS_LINE_TABLE;
	reading->holder = vm_pointer(vm, reading->pool + layout->pool.holder);
	reading->name = pool_symbol(vm, reading->pool, vm_field(&header, layout->method.name, 2));
	return reading->holder && reading->size >= layout->method.size + reading->code_size &&
	       read_symbol(vm, reading->name, reading->method_name, MAX_TEXT) &&
	       read_symbol(vm, vm_pointer(vm, reading->holder + layout->klass.name),
			   reading->class_name, MAX_TEXT);
}

static uint64_t identity_of(const struct method_reading *reading)
{
	const uint64_t parts[] = { reading->constant_part, reading->pool, reading->name,
				   reading->size, reading->code_size };
	uint64_t digest = hash_bytes(parts, sizeof(parts), 0);

	digest = hash_bytes(reading->class_name, strlen(reading->class_name), digest);
	return hash_bytes(reading->method_name, strlen(reading->method_name), digest);
}

static uint32_t next_signed(const struct hotspot *vm, struct cursor *stream)
{
	uint32_t number = vm_next_number(vm, stream);

	return number >> 1 ^ -(number & 1);
}

/* The table follows the bytecodes. Most entries are one byte: five bits for the step of the
 * bytecode index, and three for that of the line. */
static void read_lines(struct hotspot *vm, struct java_method *method,
		       const struct method_reading *reading)
{
	uint64_t start = method->code + method->code_size;
	uint64_t size = MIN(reading->constant_part + reading->size - start, MAX_LINE_TABLE);
	AUTO_FREE uint8_t *bytes = vm_copy(vm, start, size);
	struct cursor table = cursor_over(bytes, bytes ? (size_t)size : 0, false);
	struct line_start at = { 0 };

	for (uint8_t entry; (entry = cursor_u8(&table));) {
		at.bci += entry == LONG_LINE_ENTRY ? next_signed(vm, &table) : entry >> 3;
		at.line += entry == LONG_LINE_ENTRY ? next_signed(vm, &table) : entry & 7;
		if (table.failed || !vm_allocated(vm, vector_push(&method->lines, at)))
			return;
	}
}

static uint32_t line_at(const struct java_method *method, uint32_t bci)
{
	const struct line_start *best = NULL;

	vector_for_each(start, &method->lines) {
		if (start->bci <= bci && (!best || start->bci > best->bci))
			best = start;
	}
	return best ? best->line : 0;
}

/* The source's path as javac lays it out: the package's folders, and the file. */
static bool read_source_path(const struct hotspot *vm, const struct method_reading *reading,
			     char path[2 * MAX_TEXT])
{
	uint64_t owner = vm->layout.version < 17 ? reading->holder : reading->pool;
	const char *slash = strrchr(reading->class_name, '/');
	size_t folders = slash ? (size_t)(slash + 1 - reading->class_name) : 0;

	memcpy(path, reading->class_name, folders);
	return pool_read_text(vm, reading->pool,
			      vm_read(vm, owner + vm->layout.pool.source_file, 2), path + folders,
			      MAX_TEXT);
}

static bool name_method(struct hotspot *vm, struct java_method *method,
			const struct method_reading *reading)
{
	char function[2 * MAX_TEXT], path[2 * MAX_TEXT];
	/* A hidden class's name ends in an address, which differs from run to run. */
	const char *suffix = strstr(reading->class_name, "+0x");
	int length = (int)(suffix ? (size_t)(suffix - reading->class_name)
				  : strlen(reading->class_name));
	const struct runtime_frame frame = {
		.language = LANGUAGE_JAVA,
		.function = function,
		.file = read_source_path(vm, reading, path) ? path : NULL,
		.declared_line = line_at(method, 0),
		.line = line_at(method, 0),
	};

	snprintf(function, sizeof(function), "%.*s.%s", length, reading->class_name,
		 reading->method_name);
	for (char *slash = function; (slash = strchr(slash, '/'));)
		*slash = '.';
	return vm_allocated(vm, vm->host.name_frame(vm->host.context, &frame, &method->address));
}

static void method_destroy(struct java_method *method)
{
	vector_deinit(&method->lines);
	map_deinit(&method->called);
	free(method);
}

static struct java_method *method_create(struct hotspot *vm, const struct method_reading *reading)
{
	static const char linkage[] = "java/lang/invoke/";
	struct java_method *method = malloc(sizeof(*method));

	if (!vm_allocated(vm, method))
		return NULL;
	*method = (struct java_method){
		.observation = observation_begin(vm),
		.identity = identity_of(reading),
		.name = reading->name,
		.pool = reading->pool,
		.code = reading->constant_part + vm->layout.method.size,
		.code_size = (uint32_t)reading->code_size,
		.is_linkage = !strncmp(reading->class_name, linkage, sizeof(linkage) - 1),
	};
	method->observation.is_successor |= may_have_unloaded_since_sample(vm);
	if (reading->has_lines)
		read_lines(vm, method, reading);
	vm->cached_bytes += sizeof(*method) + method->lines.capacity * sizeof(struct line_start);
	if (name_method(vm, method, reading))
		return method;
	method_destroy(method);
	return NULL;
}

struct java_method *method_at(struct hotspot *vm, uint64_t address)
{
	struct java_method *known = map_pointer(&vm->methods, address);
	struct method_reading reading;

	if (known && observation_is_recent(vm, &known->observation))
		return known;
	if (!read_method(vm, address, &reading))
		return known && observation_outlives_process(vm, &known->observation) ? known
										      : NULL;
	if (known && known->identity == identity_of(&reading)) {
		known->observation.last = vm->now;
		return known;
	}
	if (!vm_allocated(vm, vector_reserve(&vm->replaced, 1)))
		return NULL;
	struct java_method *method = method_create(vm, &reading);

	if (!method)
		return NULL;
	if (!vm_allocated(vm, map_set_pointer(&vm->methods, address, method))) {
		method_destroy(method);
		return NULL;
	}
	if (known) {
		observation_succeed(vm, &method->observation, &known->observation);
		vm->replaced.items[vm->replaced.count++] = known;
	}
	return method;
}

uint64_t method_address_at(const struct java_method *method, int32_t bci)
{
	return runtime_address_at_line(method->address, line_at(method, (uint32_t)MAX(bci, 0)));
}

/* Linking has replaced an invoke's operand by an index into the pool's cache, which knows the
 * Methodref. That leads to a NameAndType, and that to the name. */
static uint64_t read_called(const struct hotspot *vm, const struct java_method *method, int32_t bci)
{
	const struct hotspot_layout *layout = &vm->layout;
	uint64_t instruction = vm_read(vm, method->code + (uint32_t)bci, 3);
	uint8_t opcode = (uint8_t)instruction;

	if (opcode < INVOKEVIRTUAL || opcode > INVOKEINTERFACE)
		return 0;
	uint64_t cache = vm_pointer(vm, method->pool + layout->pool.cache);
	uint64_t entries =
		layout->pool.cache_methods
			? vm_pointer(vm, cache + layout->pool.cache_methods) + layout->pool.entries
			: cache + layout->pool.cache_size;
	uint64_t entry = entries + (instruction >> 8) * layout->pool.entry_size;
	uint64_t reference = vm_read(vm, entry + layout->pool.entry_index, 2);
	uint16_t name_and_type = (uint16_t)(pool_slot(vm, method->pool, reference) >> 16);
	uint16_t name = (uint16_t)pool_slot(vm, method->pool, name_and_type);

	return reference && name_and_type && name ? pool_symbol(vm, method->pool, name) : 0;
}

uint64_t method_called_at(struct hotspot *vm, struct java_method *method, int32_t bci)
{
	if (method->is_linkage || (uint32_t)bci >= method->code_size)
		return 0;
	const struct map_entry *entry = map_find(&method->called, (uint32_t)bci);

	if (entry)
		return entry->value;
	uint64_t called = read_called(vm, method, bci);

	vm->cached_bytes += 4 * sizeof(*entry);
	vm_allocated(vm, map_set(&method->called, (uint32_t)bci, called));
	return called;
}

void methods_forget(struct hotspot *vm, bool all)
{
	vector_for_each(method, &vm->replaced)
		method_destroy(*method);
	vector_deinit(&vm->replaced);
	if (!all)
		return;
	map_for_each(entry, &vm->methods)
		method_destroy(entry->pointer);
	map_deinit(&vm->methods);
}
