/* All that a function of one object goes by, and which function a typed name means. The shown name
 * is no identity: that is the linkage name, or else the declaration. Owns none of its texts. */
#pragma once

#include "base/output.h"

struct function_names {
	const char *name; /* demangled, without parameters; NULL if it has none */
	const char *linkage_name; /* may be NULL */
	const char *aliases; /* the other symbols at its start, one a line; may be NULL */
	const char *file; /* of its declaration; may be NULL */
	uint32_t line; /* likewise; 0 if unknown */
	uint64_t start; /* its offset in the object; 0 for an inlined copy */
};

/* What may be added to a name to tell it from its namesakes, in the order in which it is tried. */
enum name_detail {
	DETAIL_NONE,
	DETAIL_PARAMETERS, /* parse(int) */
	DETAIL_FILE, /* parse (json.c) */
	DETAIL_LINE, /* parse (json.c:12) */
	DETAIL_PATH, /* parse (/src/old/json.c:12) */
	DETAIL_CODE, /* parse (0x1140), or a hash of its linkage name: parse (#5e1f09c2) */
	DETAIL_COUNT,
};

/* Appends the name with that detail, or alone if that is not known. */
void function_write_name(const struct function_names *function, enum name_detail detail,
			 struct output *text);

/* Whether `length` bytes at `typed` are its name with any detail, whole or short (short_names.h),
 * or its linkage name or an alias, with or without the symbol's version. */
bool function_is_called(const struct function_names *function, const char *typed, size_t length);

/* How many of a symbol's `length` bytes come before a version, as in "free@@GLIBC_2.2.5". */
size_t symbol_unversioned_length(const char *name, size_t length);
