#include "profile/pprof/wire.h"

#include "profile/profile.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_FIXED_64 = 1,
	WIRE_BYTES = 2,
	WIRE_FIXED_32 = 5,
};

const char *const pprof_unit_names[] = {
	[UNIT_COUNT] = "count",
	[UNIT_NANOSECONDS] = "nanoseconds",
	[UNIT_BYTES] = "bytes",
};

const char *const pprof_activity_names[] = {
	[ACTIVITY_RUNNING] = "running",
	[ACTIVITY_BLOCKED] = "blocked",
	[ACTIVITY_RUNNABLE] = "runnable",
};

bool proto_next(struct cursor *message, struct proto_field *field)
{
	if (!cursor_left(message))
		return false;
	uint64_t tag = cursor_uleb128(message);

	*field = (struct proto_field){ .number = (uint32_t)(tag >> 3),
				       .bytes = cursor_over(NULL, 0, false) };
	switch (tag & 7) {
	case WIRE_VARINT:
		field->value = cursor_uleb128(message);
		break;
	case WIRE_BYTES:
		field->has_bytes = true;
		field->bytes = cursor_slice(message, cursor_uleb128(message));
		break;
	/* No field that we read has these types. */
	case WIRE_FIXED_64:
		cursor_bytes(message, 8);
		break;
	case WIRE_FIXED_32:
		cursor_bytes(message, 4);
		break;
	default:
		cursor_fail(message);
	}
	if (!field->number || tag > UINT32_MAX)
		cursor_fail(message);
	return !message->failed;
}

bool proto_read_numbers(struct cursor message, struct proto_numbers *numbers)
{
	struct proto_field field;

	*numbers = (struct proto_numbers){ 0 };
	while (proto_next(&message, &field)) {
		if (field.number < ARRAY_SIZE(numbers->standard))
			numbers->standard[field.number] = field.value;
		else if (field.number - 1000 < ARRAY_SIZE(numbers->own))
			numbers->own[field.number - 1000] = field.value;
	}
	return !message.failed;
}

void proto_put_number(struct output *output, uint32_t field, uint64_t value)
{
	if (!value)
		return;
	output_uleb128(output, field << 3 | WIRE_VARINT);
	output_uleb128(output, value);
}

void proto_put_bytes(struct output *output, uint32_t field, const void *bytes, size_t size)
{
	output_uleb128(output, field << 3 | WIRE_BYTES);
	output_uleb128(output, size);
	output_bytes(output, bytes, size);
}

void proto_put_message(struct output *output, uint32_t field, struct output *message)
{
	proto_put_bytes(output, field, message->bytes, message->size);
	message->size = 0;
	if (message->errno_value)
		output->errno_value = message->errno_value;
}
