/* Files by build id from the servers in DEBUGINFOD_URLS. libdebuginfod brings in curl and a TLS
 * library, so it is loaded only when there is something to fetch. Safe on any thread. */
#pragma once

#include "symbols/elf/file.h"

enum debuginfod_file {
	DEBUGINFOD_PROGRAM,
	DEBUGINFOD_DEBUG_FILE,
};

struct debuginfod;

bool debuginfod_is_configured(void);
/* NULL when short of memory. The others accept NULL. */
struct debuginfod *debuginfod_create(void);
void debuginfod_destroy(struct debuginfod *debuginfod);

/* NULL unless a server has a file with that build id. */
struct elf_file *debuginfod_fetch(struct debuginfod *debuginfod, enum debuginfod_file what,
				  const struct build_id *id);
/* Whether a fetch failed because the library is not installed. */
bool debuginfod_lacks_library(struct debuginfod *debuginfod);
