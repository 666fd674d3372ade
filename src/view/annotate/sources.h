/* The source of an annotation's instructions. */
#pragma once

#include "view/annotate/annotate.h"

/* Gives each instruction its line and its inlined calls, and each line its text. */
MUST_USE struct error *sources_add(struct annotation *annotation, struct object *object,
				   const struct annotate_options *options);
