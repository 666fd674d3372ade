#include "profile/formats/pprof/wire.h"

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
	output_uleb128(output, field << 3 | PROTO_VARINT);
	output_uleb128(output, value);
}

void proto_put_message(struct output *output, uint32_t field, struct output *message)
{
	output_uleb128(output, field << 3 | PROTO_BYTES);
	output_uleb128(output, message->size);
	output_bytes(output, message->bytes, message->size);
	message->size = 0;
	if (message->errno_value)
		output_fail(output, message->errno_value);
}
