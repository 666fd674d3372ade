/* Opens a file by its index, in place of the scan. */
#pragma once

#include "format/read/opening.h"

/* Takes the one segment of the file whole, if its index is sound and fits it. Else it changes
 * nothing. Only the records that the survey must see are read, and checked. */
MUST_USE struct error *index_apply(struct opening *opening);
