/* The texts that are made on demand and handed out: demangled names, paths and doubts. Each is kept
 * once, until texts_deinit(). Safe on any thread. All zeros is an empty set. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/containers/interner.h"
#include "base/formats/demangle.h"

struct texts {
	pthread_mutex_t lock;
	struct interner interner;
	bool keep_mangled;
};

/* A text that is made at first need. Threads that race to make it get the same one. */
typedef _Atomic(const char *) lazy_text;

/* These give NULL when short of memory. */
const char *texts_keep(struct texts *texts, const char *text);
const char *texts_keep_part(struct texts *texts, const char *text, size_t length);
PRINTF(2, 3) const char *texts_printf(struct texts *texts, const char *format, ...);

/* A C++, Rust or OCaml name as perf shows it: without parameters or hash. Anything else, NULL too,
 * comes back as it is. `cache` may be NULL. */
const char *texts_demangle(struct texts *texts, const char *name, lazy_text *cache);

void texts_deinit(struct texts *texts);
