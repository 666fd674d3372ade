/* Reads the fields of a protocol buffer through a cursor, so its bytes may be untrusted. */
#pragma once

#include "base/cursor.h"

enum proto_type {
	PROTO_VARINT = 0,
	PROTO_FIXED_64 = 1,
	PROTO_BYTES = 2,
	PROTO_FIXED_32 = 5,
};

struct proto_field {
	uint32_t number;
	bool has_bytes;
	uint64_t value; /* if it has no bytes */
	struct cursor bytes;
};

/* False at the end of `message`, and also at damage, which leaves it failed. */
bool proto_next(struct cursor *message, struct proto_field *field);
