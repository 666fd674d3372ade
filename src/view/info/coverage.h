/* The time of day that a recording covers, with its pieces and the gaps between them. For the two
 * printers of this folder. */
#pragma once

#include "base/formats/json.h"
#include "format/recording.h"

/* Prints nothing for one file, unless its clock has steps. */
void coverage_print(const struct recording *recording, struct output *output);
void coverage_write_json(const struct recording *recording, struct json *json);
