#include "base/formats/proto.h"

bool proto_next(struct cursor *message, struct proto_field *field)
{
	if (!cursor_left(message))
		return false;
	uint64_t tag = cursor_uleb128(message);

	*field = (struct proto_field){ .number = (uint32_t)(tag >> 3),
				       .bytes = cursor_over(NULL, 0, false) };
	switch (tag & 7) {
	case PROTO_VARINT:
		field->value = cursor_uleb128(message);
		break;
	case PROTO_BYTES:
		field->has_bytes = true;
		field->bytes = cursor_slice(message, cursor_uleb128(message));
		break;
	/* No field that we read has these types. */
	case PROTO_FIXED_64:
		cursor_bytes(message, 8);
		break;
	case PROTO_FIXED_32:
		cursor_bytes(message, 4);
		break;
	default:
		cursor_fail(message);
	}
	if (!field->number || tag > UINT32_MAX)
		cursor_fail(message);
	return !message->failed;
}
