#include "runtime/hotspot/tables.h"

#include <stdio.h>

enum {
	MAX_ENTRIES = 4096,
	MAX_NAME = 128,
	SMALLEST_PAGE = 4096,
};

/* An array of entries, whose fields lie where exported variables say. */
struct exported_array {
	uint64_t first;
	uint64_t stride;
	uint64_t type_name;
	uint64_t value;
	/* Only in the array of fields. */
	uint64_t field_name;
	uint64_t is_static;
	uint64_t address;
};

bool hotspot_read_string(const struct memory_reader *memory, uint64_t address, char *text,
			 size_t size)
{
	for (size_t done = 0; done < size;) {
		size_t part = MIN(size - done, SMALLEST_PAGE - (address + done) % SMALLEST_PAGE);

		if (!memory_read(memory, address + done, text + done, part))
			return false;
		if (memchr(text + done, 0, part))
			return true;
		done += part;
	}
	return false;
}

static bool read_name(const struct memory_reader *memory, uint64_t pointer, char name[MAX_NAME])
{
	uint64_t address;

	return memory_read_number(memory, pointer, 8, &address) && address &&
	       hotspot_read_string(memory, address, name, MAX_NAME);
}

static bool read_entry(const struct memory_reader *memory, const struct exported_array *array,
		       uint64_t entry, char name[2 * MAX_NAME + 2], uint64_t *value)
{
	uint64_t is_static = 0;

	if (!read_name(memory, entry + array->type_name, name))
		return false;
	if (array->field_name &&
	    (!read_name(memory, entry + array->field_name, stpcpy(name + strlen(name), "::")) ||
	     !memory_read_number(memory, entry + array->is_static, 4, &is_static)))
		return false;
	return memory_read_number(memory, entry + (is_static ? array->address : array->value), 8,
				  value);
}

static bool read_array(struct hotspot_tables *tables, const struct memory_reader *memory,
		       const struct exported_array *array)
{
	char name[2 * MAX_NAME + 2];
	uint64_t value;
	uint32_t id;

	for (uint64_t i = 0; array->first && i < MAX_ENTRIES; i++) {
		if (!read_entry(memory, array, array->first + i * array->stride, name, &value))
			break;
		if (!vector_reserve(&tables->values, 1) ||
		    !interner_add(&tables->names, name, strlen(name), &id))
			return false;
		if (id == tables->values.count)
			tables->values.items[tables->values.count++] = value;
	}
	return true;
}

static uint64_t variable(const struct memory_reader *memory, const struct symbol_finder *symbols,
			 const char *suffix)
{
	char name[MAX_NAME];
	uint64_t address, value;

	snprintf(name, sizeof(name), "gHotSpotVM%s", suffix);
	if (!symbols->find(symbols->context, name, &address) ||
	    !memory_read_number(memory, address, 8, &value))
		return 0;
	return value;
}

bool hotspot_tables_read(struct hotspot_tables *tables, const struct memory_reader *memory,
			 const struct symbol_finder *symbols)
{
	const struct exported_array fields = {
		.first = variable(memory, symbols, "Structs"),
		.stride = variable(memory, symbols, "StructEntryArrayStride"),
		.type_name = variable(memory, symbols, "StructEntryTypeNameOffset"),
		.value = variable(memory, symbols, "StructEntryOffsetOffset"),
		.field_name = variable(memory, symbols, "StructEntryFieldNameOffset"),
		.is_static = variable(memory, symbols, "StructEntryIsStaticOffset"),
		.address = variable(memory, symbols, "StructEntryAddressOffset"),
	};
	const struct exported_array types = {
		.first = variable(memory, symbols, "Types"),
		.stride = variable(memory, symbols, "TypeEntryArrayStride"),
		.type_name = variable(memory, symbols, "TypeEntryTypeNameOffset"),
		.value = variable(memory, symbols, "TypeEntrySizeOffset"),
	};

	return read_array(tables, memory, &fields) && read_array(tables, memory, &types);
}

void hotspot_tables_deinit(struct hotspot_tables *tables)
{
	interner_deinit(&tables->names);
	vector_deinit(&tables->values);
}

bool hotspot_tables_find(const struct hotspot_tables *tables, const char *names, uint64_t *value)
{
	for (;;) {
		size_t length = strcspn(names, "|");
		uint32_t id;

		if (interner_find(&tables->names, names, length, &id)) {
			*value = tables->values.items[id];
			return true;
		}
		if (!names[length])
			return false;
		names += length + 1;
	}
}
