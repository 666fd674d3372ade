#include "proc/kernel.h"

#include <errno.h>
#include <stdio.h>

#include "proc/reading.h"

static void close_stream(FILE **stream)
{
	if (*stream)
		fclose(*stream);
}

static bool is_closed_to_us(int errno_value)
{
	return errno_value == ENOENT || errno_value == EACCES || errno_value == EPERM;
}

/* The kernel formats each line as it is read, and all of them take some 50 ms. The list is sorted
 * by address, and _text is never above _stext. */
static void find_text(FILE *symbols, struct kernel_text *text)
{
	char line[1024];

	while (fgets(line, sizeof(line), symbols)) {
		const char *at = line;
		uint64_t address;

		if (!scan_number(&at, 16, &address) || strnlen(at, 3) < 3)
			continue;
		const char *name = at + strlen(" T ");

		if (text->symbol && address != text->address)
			return;
		bool is_text = !strcmp(name, "_text\n");

		if (!is_text && strcmp(name, "_stext\n") != 0)
			continue;
		if (address)
			*text = (struct kernel_text){ is_text ? "_text" : "_stext", address };
		if (is_text || !address)
			return;
	}
}

struct error *proc_kernel_text(const struct proc *proc, struct kernel_text *text)
{
	AUTO_CLOSE int fd = open_for_reading(proc->fd, "kallsyms");

	*text = (struct kernel_text){ 0 };
	if (fd < 0)
		return is_closed_to_us(errno)
			       ? NULL
			       : error_from_errno(errno, "cannot open /proc/kallsyms");
	CLEANUP(close_stream) FILE *symbols = fdopen(fd, "r");

	TRY_ALLOC(symbols);
	take_fd(&fd);
	find_text(symbols, text);
	return NULL;
}

/* "xfs 1982464 2 - Live 0xffffffffc0a00000 (E)" */
static bool parse_module(char *line, struct kernel_module *module)
{
	module->name = strsep(&line, " ");
	const char *size = line, *address = line ? strstr(line, " 0x") : NULL;

	if (!address)
		return false;
	address += strlen(" 0x");
	return scan_number(&size, 10, &module->size) && scan_number(&address, 16, &module->address);
}

static int compare_modules(const void *left, const void *right)
{
	const struct kernel_module *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

/* Since Linux 6.4 a size adds up parts that lie apart, of which the code comes first. */
static void end_each_at_the_next(struct kernel_modules *modules)
{
	struct kernel_module *list = modules->list.items;

	vector_sort(&modules->list, compare_modules);
	for (size_t i = 0; i + 1 < modules->list.count; i++)
		list[i].size = MIN(list[i].size, list[i + 1].address - list[i].address);
}

struct error *proc_kernel_modules(const struct proc *proc, struct kernel_modules *modules)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	AUTO_CLOSE int fd = open_for_reading(proc->fd, "modules");

	if (fd < 0)
		return is_closed_to_us(errno)
			       ? NULL
			       : error_from_errno(errno, "cannot open /proc/modules");
	TRY(read_rest(fd, &text));
	char *rest = text.bytes;

	for (char *line; (line = next_line(&rest));) {
		struct kernel_module module;

		if (!parse_module(line, &module) || !module.address)
			continue;
		module.name = arena_string(&modules->arena, module.name);
		TRY_ALLOC(module.name && vector_push(&modules->list, module));
	}
	end_each_at_the_next(modules);
	return NULL;
}

void kernel_modules_deinit(struct kernel_modules *modules)
{
	vector_deinit(&modules->list);
	arena_deinit(&modules->arena);
}

bool proc_kernel_setting(const struct proc *proc, const char *name, int64_t *value)
{
	char path[128], text[32];
	const char *at = text;
	uint64_t magnitude;

	snprintf(path, sizeof(path), "sys/kernel/%s", name);
	if (read_head(proc->fd, path, text, sizeof(text)) <= 0)
		return false;
	bool negative = scan_character(&at, '-');

	if (!scan_number(&at, 10, &magnitude) || magnitude > INT64_MAX)
		return false;
	*value = negative ? -(int64_t)magnitude : (int64_t)magnitude;
	return true;
}
