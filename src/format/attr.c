#include "format/attr.h"

#include "base/cursor.h"
#include "format/bit_fields.h"
#include "format/bytes.h"
#include "format/wire.h"

enum {
	SIZE_OFFSET = 4,
	PRECISE_SHIFT = 15,
};

#define PRECISE_MASK (UINT64_C(3) << PRECISE_SHIFT)

#define FIELD(name, wire)                                                                       \
	{                                                                                       \
		offsetof(struct event_attr, name), wire, sizeof(((struct event_attr *)0)->name) \
	}

static const struct attr_field {
	uint8_t offset;
	uint8_t wire_offset;
	uint8_t size;
} fields[] = {
	FIELD(type, 0),
	FIELD(config, 8),
	FIELD(sample_period, 16),
	FIELD(sample_type, 24),
	FIELD(read_format, 32),
	FIELD(flags, 40),
	FIELD(wakeup, 48),
	FIELD(bp_type, 52),
	FIELD(config1, 56),
	FIELD(config2, 64),
	FIELD(branch_sample_type, 72),
	FIELD(sample_regs_user, 80),
	FIELD(sample_stack_user, 88),
	FIELD(clockid, 92),
	FIELD(sample_regs_intr, 96),
	FIELD(aux_watermark, 104),
	FIELD(sample_max_stack, 108),
	FIELD(aux_sample_size, 112),
	FIELD(sig_data, 120),
	FIELD(config3, 128),
};

uint32_t attr_wire_size(const struct event_attr *attr)
{
	static const uint8_t zeros[8];
	static const uint32_t known_sizes[] = { 64, 72, 80, 96, 104, 112, 120, 128 };
	/* Clock 0 is a clock too. */
	uint32_t needed = attr_has(attr, ATTR_USE_CLOCKID) ? 96 : 0;

	for (const struct attr_field *field = fields; field < fields + ARRAY_SIZE(fields); field++)
		if (memcmp((const char *)attr + field->offset, zeros, field->size) != 0)
			needed = MAX(needed, (uint32_t)field->wire_offset + field->size);
	for (size_t i = 0; i < ARRAY_SIZE(known_sizes); i++)
		if (needed <= known_sizes[i])
			return known_sizes[i];
	return ATTR_WIRE_MAX;
}

void attr_encode(const struct event_attr *attr, void *wire, uint32_t size)
{
	struct event_attr copy = *attr;

	copy.flags = (copy.flags & ~PRECISE_MASK) | (uint64_t)(copy.precise_ip & 3)
							    << PRECISE_SHIFT;
	if (HOST_IS_BIG_ENDIAN)
		copy.flags = reorder_attr_flags(copy.flags, BITS_TO_BIG_ENDIAN);
	memset(wire, 0, size);
	store_u32((char *)wire + SIZE_OFFSET, size);
	for (const struct attr_field *field = fields; field < fields + ARRAY_SIZE(fields); field++)
		if ((uint32_t)field->wire_offset + field->size <= size)
			memcpy((char *)wire + field->wire_offset, (char *)&copy + field->offset,
			       field->size);
}

void attr_decode(struct event_attr *attr, const void *wire, size_t size, bool swap)
{
	memset(attr, 0, sizeof(*attr));
	for (const struct attr_field *field = fields; field < fields + ARRAY_SIZE(fields);
	     field++) {
		if ((size_t)field->wire_offset + field->size > size)
			break;
		const uint8_t *from = (const uint8_t *)wire + field->wire_offset;
		uint8_t *to = (uint8_t *)attr + field->offset;

		for (size_t i = 0; i < field->size; i++)
			to[i] = from[swap ? field->size - 1 - i : i];
	}
	if (swap != HOST_IS_BIG_ENDIAN)
		attr->flags = reorder_attr_flags(attr->flags, BITS_TO_LITTLE_ENDIAN);
	attr->precise_ip = attr->flags >> PRECISE_SHIFT & 3;
	attr->flags &= ~PRECISE_MASK;
}

uint32_t attr_extended_type(const struct event_attr *attr)
{
	bool is_generic = attr->type == WIRE_TYPE_HARDWARE || attr->type == WIRE_TYPE_HW_CACHE;

	return is_generic ? (uint32_t)(attr->config >> 32) : 0;
}

bool attr_counts_time(const struct event_attr *attr)
{
	return attr->type == WIRE_TYPE_SOFTWARE && (attr->config == WIRE_SOFTWARE_CPU_CLOCK ||
						    attr->config == WIRE_SOFTWARE_TASK_CLOCK);
}

bool attr_measures_time(const struct event_attr *attr)
{
	/* Cycles are number 0, and the upper half may name a type of core. */
	return attr_counts_time(attr) ||
	       (attr->type == WIRE_TYPE_HARDWARE && !(uint32_t)attr->config);
}
