/* What kind of object a mapping is, and what perf calls it, from its recorded path alone. */
#pragma once

#include "base/containers/arena.h"
#include "symbols/symbols.h"

#define KERNEL_PATH "[kernel.kallsyms]"

enum object_kind kind_of_key(const struct object_key *key);
/* Zeroes what does not tell this object from others of its kind. */
struct object_key key_essentials(enum object_kind kind, const struct object_key *key);
/* False when short of memory. */
MUST_USE bool name_object(enum object_kind kind, const struct object_key *key, struct arena *arena,
			  const char **path, const char **name);

/* A JIT runtime maps its jit-PID.dump only to tell profilers where it is. */
bool path_is_jitdump(const char *path);
