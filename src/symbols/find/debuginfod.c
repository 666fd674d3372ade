#include "symbols/find/debuginfod.h"

#include <dlfcn.h>
#include <string.h>

#include "symbols/once.h"

typedef int find_function(void *client, const unsigned char *id, int size, char **path);

struct debuginfod {
	struct once once;
	void *(*begin)(void); /* NULL if the library cannot be had */
	void (*end)(void *client);
	find_function *find[2];
};

bool debuginfod_is_configured(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	return urls && urls[strspn(urls, " ")];
}

struct debuginfod *debuginfod_create(void)
{
	return calloc(1, sizeof(struct debuginfod));
}

void debuginfod_destroy(struct debuginfod *debuginfod)
{
	free(debuginfod);
}

/* It is never unloaded: the libraries below it register work for the program's exit. */
static void load_library(struct debuginfod *debuginfod)
{
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY | RTLD_LOCAL);

	if (!library)
		return;
	debuginfod->end = dlsym(library, "debuginfod_end");
	debuginfod->find[DEBUGINFOD_PROGRAM] = dlsym(library, "debuginfod_find_executable");
	debuginfod->find[DEBUGINFOD_DEBUG_FILE] = dlsym(library, "debuginfod_find_debuginfo");
	if (debuginfod->end && debuginfod->find[DEBUGINFOD_PROGRAM] &&
	    debuginfod->find[DEBUGINFOD_DEBUG_FILE])
		debuginfod->begin = dlsym(library, "debuginfod_begin");
}

struct elf_file *debuginfod_fetch(struct debuginfod *debuginfod, enum debuginfod_file what,
				  const struct build_id *id)
{
	if (!debuginfod || !id->size)
		return NULL;
	if (once_begin(&debuginfod->once)) {
		load_library(debuginfod);
		once_end(&debuginfod->once);
	}
	void *client = debuginfod->begin ? debuginfod->begin() : NULL;
	AUTO_FREE char *path = NULL;

	if (!client)
		return NULL;
	int fd = debuginfod->find[what](client, id->bytes, id->size, &path);

	debuginfod->end(client);
	AUTO(elf_file) struct elf_file *file = elf_file_from_fd(fd, path ?: "");

	return file && build_id_equal(&file->build_id, id) ? TAKE(file) : NULL;
}

bool debuginfod_lacks_library(struct debuginfod *debuginfod)
{
	return debuginfod && once_is_done(&debuginfod->once) && !debuginfod->begin;
}
