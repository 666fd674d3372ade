/* Opens a folder of pieces as one recording, also while a recorder adds and deletes some. Only the
 * pieces in the span that was asked for are opened. For format/ only. */
#pragma once

#include "format/read/opening.h"

/* Does all that is left to do for a new opening. */
MUST_USE struct error *opening_read_pieces(struct opening *opening);
