/* A weight, or a change of one, as short text in its unit. */
#pragma once

#include "profile/diff/diff.h"

struct amount_text {
	char text[40];
};

/* "1.25 ms", "3.40 MiB", "812", "4.10 G" */
struct amount_text amount_text(double amount, enum weight_unit unit);
/* The same, after its sign. */
struct amount_text amount_change_text(const struct diff_amounts *amounts, enum weight_unit unit);
/* "+12.5%", "new" or "gone" */
struct amount_text amount_growth_text(const struct diff_amounts *amounts);
