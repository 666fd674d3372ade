#include "types/function_names.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/containers/hash.h"
#include "base/formats/demangle.h"
#include "base/text.h"
#include "types/short_names.h"

static void write_with_parameters(const struct function_names *function, struct output *text)
{
	const char *symbol = function->linkage_name;
	struct demangled demangled;

	if (symbol && strcmp(symbol, function->name) != 0 && demangle(symbol, true, &demangled))
		output_string(text, demangled.text);
	else
		output_string(text, function->name);
}

void function_write_name(const struct function_names *function, enum name_detail detail,
			 struct output *text)
{
	const char *symbol = function->linkage_name;

	if (detail == DETAIL_PARAMETERS) {
		write_with_parameters(function, text);
		return;
	}
	output_string(text, function->name);
	if (detail == DETAIL_CODE && function->start && !function->file) {
		output_printf(text, " (0x%" PRIx64 ")", function->start);
	} else if (detail == DETAIL_CODE && symbol) {
		output_printf(text, " (#%08x)", (unsigned)hash_bytes(symbol, strlen(symbol), 0));
	} else if (detail != DETAIL_NONE && function->file) {
		output_printf(text, detail > DETAIL_FILE && function->line ? " (%s:%u)" : " (%s)",
			      detail < DETAIL_PATH ? text_base_name(function->file)
						   : function->file,
			      function->line);
	}
}

size_t symbol_unversioned_length(const char *name, size_t length)
{
	const char *at = memchr(name, '@', length);

	/* Unlike "@plt", versions are in capitals. */
	if (!at || at == name || at + 1 == name + length ||
	    (at[1] != '@' && !isupper((unsigned char)at[1])))
		return length;
	return (size_t)(at - name);
}

static bool lists_symbol(const char *lines, const char *typed, size_t length)
{
	for (size_t size; lines && *lines; lines += size + (lines[size] != '\0')) {
		size = strcspn(lines, "\n");
		if (size >= length && !memcmp(lines, typed, length) &&
		    (size == length || symbol_unversioned_length(lines, size) == length))
			return true;
	}
	return false;
}

static bool is_or_shortens_to(const char *name, const char *typed, size_t length)
{
	return (strlen(name) == length && !memcmp(name, typed, length)) ||
	       short_name_matches(name, typed, length);
}

bool function_is_called(const struct function_names *function, const char *typed, size_t length)
{
	if (lists_symbol(function->linkage_name, typed, length) ||
	    lists_symbol(function->aliases, typed, length))
		return true;
	if (!function->name || !short_name_may_match(function->name, typed, length))
		return false;
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	/* Every detail comes in parentheses. */
	enum name_detail end = memchr(typed, ')', length) ? DETAIL_COUNT : DETAIL_NONE + 1;

	if (is_or_shortens_to(function->name, typed, length))
		return true;
	for (enum name_detail detail = DETAIL_PARAMETERS; detail < end; detail++) {
		text.size = 0;
		function_write_name(function, detail, &text);
		if (output_text(&text) && is_or_shortens_to(text.bytes, typed, length))
			return true;
	}
	return false;
}
