/* Copies what can be read of a recording into a plain, whole file that stock perf opens. */
#pragma once

#include "format/write/writer.h"

/* Of `destination`, the schema and the header are not used. */
MUST_USE struct error *recording_repair(const struct recording *recording,
					struct writer_options destination,
					const struct progress *progress);
