/* Takes a model over a gap between two pieces, in which tasks came and went unseen. A process lives
 * on if the later piece finds it with the code that it had; all others end where the gap begins. */
#pragma once

#include "analysis/model/model.h"
#include "format/recording.h"

/* `preamble` is what the piece `after` tells of the tasks that were running at its start. */
MUST_USE struct error *model_cross_gap(struct model *model, const struct piece *before,
				       const struct piece *after, const struct record *preamble,
				       size_t count);
