/* Any bytes as an ELF file: its symbols, stubs, lines and inline frames. */
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "symbols/code.h"
#include "symbols/find/object_files.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void touch(const char *text)
{
	volatile size_t length = strlen(text ?: "");

	(void)length;
}

static void look_up(struct location location)
{
	struct source_frame frames[SOURCE_FRAMES_MAX];
	struct source_file file;
	struct symbol symbol;

	if (location_symbol(location, &symbol)) {
		touch(symbol.name);
		if (location.offset - symbol.start >= symbol.size)
			abort();
	}
	for (size_t i = location_source(location, frames); i--;) {
		touch(frames[i].function);
		if (location_source_file(location, frames[i].file, &file))
			touch(file.compile_directory);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO(symbols) struct symbols *symbols = NULL;
	AUTO_CLOSE int fd = memfd_create("elf", 0);
	struct object *object;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	/* Nothing lies below this symfs, so a path in the input leads to no file of the machine. */
	if (file_write_all(fd, bytes, size) ||
	    symbols_create(&(struct symbols_options){ .symfs = "/dev/null" }, &symbols))
		abort();
	struct error *error = symbols_open_file(symbols, path, &object);
	const struct elf_file *file = error ? NULL : object_elf(object);

	for (size_t i = 0; file && i < MIN(file->section_count, 40); i++)
		for (uint64_t at = 0; (file->sections[i].flags & SHF_EXECINSTR) && at < 128;
		     at += 8)
			look_up((struct location){ object, file->sections[i].offset + at });
	error_destroy(error);
	return 0;
}
