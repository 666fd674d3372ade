#include "symbols/kernel/kallsyms.h"

#include <sys/stat.h>

#include "base/file.h"
#include "symbols/hex.h"

#define KALLSYMS_MAX (256 * MIB)
#define TYPICAL_LINE 40

static bool is_code(char type)
{
	return (type | ' ') == 't' || (type | ' ') == 'w';
}

/* "ADDRESS TYPE NAME", and for a module a tab and "[MODULE]". False when short of memory. */
static bool parse_line(struct kallsyms *kallsyms, char *line, char *end)
{
	const char *at = line;
	uint64_t address;

	if (!read_hex(&at, &address) || end - at < 4 || at[0] != ' ' || at[2] != ' ')
		return true;
	char type = at[1];
	char *name = line + (at - line) + 3;

	if ((!is_code(type) && (type | ' ') != 'd' && (type | ' ') != 'b') || name[0] == '$')
		return true;
	if (!address) {
		kallsyms->hidden |= is_code(type);
		return true;
	}
	struct table_entry entry = {
		.start = address,
		.name = name,
		.binding = is_code(type) ? BINDING_GLOBAL : BINDING_LOCAL,
	};
	char *tab = end[-1] == ']' ? memchr(name, '\t', (size_t)(end - name)) : NULL;

	if (!tab)
		return vector_push(&kallsyms->kernel.entries, entry);
	*tab = '\0';
	return vector_push(&kallsyms->modules, (struct module_symbol){ tab + 1, entry });
}

static bool parse_lines(struct kallsyms *kallsyms, char *text, size_t size)
{
	text[size] = '\n';
	if (!vector_reserve(&kallsyms->kernel.entries, size / TYPICAL_LINE + 1))
		return false;
	for (char *line = text; line < text + size;) {
		char *end = memchr(line, '\n', (size_t)(text + size - line) + 1);
		char *next = end + 1;

		if (end > line && end[-1] == '\r')
			end--;
		*end = '\0';
		if (!parse_line(kallsyms, line, end))
			return false;
		line = next;
	}
	return symbol_table_finish(&kallsyms->kernel, NULL);
}

void kallsyms_parse(struct kallsyms *kallsyms, char *text, size_t size)
{
	kallsyms->text = text;
	if (!parse_lines(kallsyms, text, size))
		kallsyms_deinit(kallsyms);
}

/* Spares a user who may see no addresses the 50 ms that the kernel takes to list them all. */
static bool starts_hidden(int fd)
{
	char start[64] = "";

	if (pread(fd, start, sizeof(start) - 1, 0) < 0)
		return false;
	size_t zeros = strspn(start, "0");

	return zeros && zeros < sizeof(start) - 2 && start[zeros] == ' ' &&
	       is_code(start[zeros + 1]);
}

void kallsyms_read(struct kallsyms *kallsyms, int descriptor)
{
	AUTO_CLOSE int fd = descriptor;
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) || (uint64_t)status.st_size > KALLSYMS_MAX)
		return;
	size_t size = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
	struct error *error = NULL;

	if (size) {
		text.bytes = malloc(size + 1);
		error = text.bytes ? file_read_at(fd, text.bytes, size, 0) : NULL;
	} else if (starts_hidden(fd)) {
		kallsyms->hidden = true;
	} else {
		error = file_read_all(fd, KALLSYMS_MAX, &text);
		size = output_text(&text) ? text.size : 0;
	}
	if (!error && size && text.bytes)
		kallsyms_parse(kallsyms, TAKE(text.bytes), size);
	error_destroy(error);
}

void kallsyms_deinit(struct kallsyms *kallsyms)
{
	symbol_table_deinit(&kallsyms->kernel);
	vector_deinit(&kallsyms->modules);
	free(TAKE(kallsyms->text));
}

bool kallsyms_address(const struct kallsyms *kallsyms, const char *name, uint64_t *address)
{
	struct symbol symbol;

	if (!symbol_table_find_name(&kallsyms->kernel, name, &symbol))
		return false;
	*address = symbol.start;
	return true;
}

bool kallsyms_fill_module(const struct kallsyms *kallsyms, const char *module,
			  struct symbol_table *table, uint64_t *lowest)
{
	*lowest = UINT64_MAX;
	vector_for_each(symbol, &kallsyms->modules) {
		if (strcmp(symbol->module, module) != 0)
			continue;
		if (symbol->entry.binding == BINDING_GLOBAL)
			*lowest = MIN(*lowest, symbol->entry.start);
		if (!vector_push(&table->entries, symbol->entry))
			return false;
	}
	return table->entries.count;
}
