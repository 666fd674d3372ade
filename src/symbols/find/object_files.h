/* The files behind an object, for use inside this folder. Safe on any thread. */
#pragma once

#include "symbols/elf/file.h"
#include "symbols/symbols.h"

/* The file that was mapped, checked against the recording, or NULL. Also for the vdso. */
struct elf_file *object_elf(struct object *object);
/* Its separate debug file on this machine, or NULL. The first call searches for it. */
struct elf_file *object_debug_elf(struct object *object);

/* The object's unwind tables: calls `load` once, and gives what it gave ever after, without a lock.
 * Unless that is NULL, it goes to `destroy` with the object, and before its files. */
void *object_cfi_slot(struct object *object, void *(*load)(struct object *object),
		      void (*destroy)(void *tables));
