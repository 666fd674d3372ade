/* What else the names of an object tell, beyond location_symbol(). */
#pragma once

#include "symbols/symbols.h"

/* True only if location_symbol(), which gave `symbol`, gives it for all offsets from `first` to
 * `last`. Those lie inside of it, and are few. */
bool symbol_owns_range(struct object *object, const struct symbol *symbol, uint64_t first,
		       uint64_t last);
