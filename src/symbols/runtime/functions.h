/* The functions of the languages that runtimes execute. Each language is one object, whose offsets
 * follow from the functions' names: see types/runtime_frame.h. Safe on any thread. */
#pragma once

#include "symbols/symbols.h"
#include "types/runtime_frame.h"

/* Makes the language's object. A recording's stored names make it too. */
MUST_USE struct error *symbols_add_runtime(struct symbols *symbols, enum language language);
/* NULL until then. */
struct object *symbols_runtime(const struct symbols *symbols, enum language language);
bool symbols_have_runtimes(const struct symbols *symbols);

/* The address that stands for `frame`, whose texts are copied. Its language must have been added.
 */
MUST_USE struct error *symbols_runtime_address(struct symbols *symbols,
					       const struct runtime_frame *frame,
					       uint64_t *address);

/* Of an OBJECT_RUNTIME. */
enum language object_language(const struct object *object);
