/* Tells a library's code that was moved to huge pages from new code in the place of a library that
 * was unloaded. Their records are alike, so it looks at the process's memory. */
#pragma once

#include "analysis/model/model.h"

/* Whether the record maps anonymous code over a file's code, and the bytes there are the same.
 * Such a record changes nothing that matters, and is best left out. */
bool record_only_moves_text(const struct model *model, const struct record *record);
