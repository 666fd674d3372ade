/* Names, lines and unwind rules of the Go code in a file, stripped or not. Each gives false or 0
 * for any other code. The table loads at first use. Safe on any thread. */
#pragma once

#include "symbols/symbols.h"
#include "types/frame_rule.h"

bool go_has_code_at(struct location location);
MUST_USE bool go_symbol(struct location location, struct symbol *symbol);
/* As the operation `source`. */
size_t go_source(struct location location, struct source_frame *frames, bool line_alone);
MUST_USE bool go_find_rule(struct location location, struct frame_rule *rule);
