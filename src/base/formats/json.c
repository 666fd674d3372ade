#include "base/formats/json.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"

static bool is_plain(uint8_t byte)
{
	return byte >= 0x20 && byte < 0x7f && byte != '"' && byte != '\\' && byte != '<';
}

static void quote(struct output *output, const char *text)
{
	output_char(output, '"');
	while (*text) {
		size_t length = 0;
		uint32_t c;

		while (is_plain((uint8_t)text[length]))
			length++;
		if (length) {
			output_bytes(output, text, length);
		} else if (!(length = text_decode(text, &c))) {
			output_printf(output, "\\\\x%02x", (uint8_t)*text);
			length = 1;
		} else if (c == '"' || c == '\\') {
			output_printf(output, "\\%c", (int)c);
		} else if (c < 0xa0 || c == 0x2028 || c == 0x2029) {
			output_printf(output, "\\u%04x", c);
		} else {
			output_bytes(output, text, length);
		}
		text += length;
	}
	output_char(output, '"');
}

static void begin_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		output_char(json->output, ',');
	json->needs_comma = true;
	if (key) {
		quote(json->output, key);
		output_char(json->output, ':');
	}
}

static void open_with(struct json *json, const char *key, char bracket)
{
	begin_value(json, key);
	output_char(json->output, bracket);
	json->needs_comma = false;
}

static void close_with(struct json *json, char bracket)
{
	output_char(json->output, bracket);
	json->needs_comma = true;
}

void json_begin_object(struct json *json, const char *key)
{
	open_with(json, key, '{');
}

void json_end_object(struct json *json)
{
	close_with(json, '}');
}

void json_end_document(struct json *json)
{
	output_string(json->output, "}\n");
}

void json_begin_array(struct json *json, const char *key)
{
	open_with(json, key, '[');
}

void json_end_array(struct json *json)
{
	close_with(json, ']');
}

void json_null(struct json *json, const char *key)
{
	begin_value(json, key);
	output_string(json->output, "null");
}

void json_string(struct json *json, const char *key, const char *text)
{
	if (!text) {
		json_null(json, key);
		return;
	}
	begin_value(json, key);
	quote(json->output, text);
}

void json_unsigned(struct json *json, const char *key, uint64_t number)
{
	begin_value(json, key);
	output_unsigned(json->output, number, 0);
}

void json_signed(struct json *json, const char *key, int64_t number)
{
	begin_value(json, key);
	output_signed(json->output, number, 0);
}

void json_if_known(struct json *json, const char *key, uint64_t number, bool known)
{
	if (known)
		json_unsigned(json, key, number);
	else
		json_null(json, key);
}

void json_id(struct json *json, const char *key, int32_t id)
{
	json_if_known(json, key, (uint64_t)id, id >= 0);
}

void json_real(struct json *json, const char *key, double number)
{
	char digits[40];

	if (!isfinite(number)) {
		json_null(json, key);
		return;
	}
	snprintf(digits, sizeof(digits), "%.15g", number);
	/* The program that uses the library may have set a locale with a decimal comma. */
	char *comma = strchr(digits, ',');

	if (comma)
		*comma = '.';
	begin_value(json, key);
	output_string(json->output, digits);
}

void json_address(struct json *json, const char *key, uint64_t address)
{
	begin_value(json, key);
	output_string(json->output, "\"0x");
	output_hex(json->output, address, 0);
	output_char(json->output, '"');
}

void json_bool(struct json *json, const char *key, bool value)
{
	begin_value(json, key);
	output_string(json->output, value ? "true" : "false");
}
