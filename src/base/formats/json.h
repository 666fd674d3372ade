/* Writes compact JSON that is also safe inside an HTML script element. Each `key` is the member's
 * name inside an object, and NULL elsewhere. Start with `struct json json = { .output = out }`. */
#pragma once

#include "base/output.h"

struct json {
	struct output *output;
	bool needs_comma;
};

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
/* Ends the outermost object, and its line. */
void json_end_document(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

/* NULL gives null. A byte that is not UTF-8 becomes the four characters \xNN. */
void json_string(struct json *json, const char *key, const char *text);
void json_unsigned(struct json *json, const char *key, uint64_t number);
void json_signed(struct json *json, const char *key, int64_t number);
/* null unless it is `known`. */
void json_if_known(struct json *json, const char *key, uint64_t number, bool known);
/* A pid or the like: null if it is negative. */
void json_id(struct json *json, const char *key, int32_t id);
/* What is not finite gives null. */
void json_real(struct json *json, const char *key, double number);
/* As the string "0x...", since readers round numbers past 2^53. */
void json_address(struct json *json, const char *key, uint64_t address);
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);
