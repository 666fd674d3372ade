#include "types/build_id.h"

#include <ctype.h>
#include <string.h>

static const char digits[] = "0123456789abcdef";

struct build_id build_id_from_bytes(const void *bytes, size_t size)
{
	struct build_id id = { .size = (uint8_t)MIN(size, BUILD_ID_MAX) };

	if (id.size)
		memcpy(id.bytes, bytes, id.size);
	return id;
}

bool build_id_from_text(const char *hex, struct build_id *id)
{
	size_t length = strlen(hex);

	*id = (struct build_id){ 0 };
	if (!length || length % 2 || strspn(hex, "0123456789abcdefABCDEF") != length)
		return false;
	id->size = (uint8_t)MIN(length / 2, BUILD_ID_MAX);
	for (size_t i = 0; i < 2 * (size_t)id->size; i++) {
		size_t value = (size_t)(strchr(digits, tolower((uint8_t)hex[i])) - digits);

		id->bytes[i / 2] = (uint8_t)((size_t)id->bytes[i / 2] << 4 | value);
	}
	return true;
}

struct build_id_text build_id_to_text(const struct build_id *id)
{
	struct build_id_text result = { 0 };

	for (size_t i = 0; i < id->size && i < BUILD_ID_MAX; i++) {
		result.text[2 * i] = digits[id->bytes[i] >> 4];
		result.text[2 * i + 1] = digits[id->bytes[i] & 15];
	}
	return result;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return !a->size == !b->size && !memcmp(a->bytes, b->bytes, BUILD_ID_MAX);
}
