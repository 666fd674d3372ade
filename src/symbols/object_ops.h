/* What each kind of object does for itself. Names that a recording stores are asked first. */
#pragma once

#include "symbols/symbols.h"

/* Any may be NULL, for an object that cannot tell. */
struct object_ops {
	bool (*symbol)(struct location location, struct symbol *symbol);
	/* As location_mangled_source(). With `line_alone`, one frame, whose function may lack. */
	size_t (*source)(struct location location, struct source_frame *frames, bool line_alone);
	void (*prepare)(struct object *object, unsigned tables);
	struct object_doubt (*doubt)(struct object *object);
	bool mangles_names;
};

/* An ELF file, the kernel or a module. */
extern const struct object_ops native_object_ops;
extern const struct object_ops jit_object_ops;
extern const struct object_ops runtime_object_ops;

/* The parts of those that lie in other files than the tables. */
size_t native_source(struct location location, struct source_frame *frames, bool line_alone);
struct object_doubt native_doubt(struct object *object);
struct object_doubt jit_doubt(struct object *object);
