/* Reads a recipe back, for tests of what the readers make of it. */
#pragma once

#include "analysis/aggregate/aggregate.h"
#include "support/recipe.h"

/* No file of this machine is taken for one that the recipe names. */
struct analysis *story_analysis(struct recipe *recipe, unsigned threads);

/* One line a row, in the profile's order: "COMM OBJECT+OFFSET<OBJECT+OFFSET... WEIGHT", with
 * "blocked" or "runnable" after it for a wait. The caller frees it. */
char *story_rows(const struct analysis *analysis, const struct aggregate_options *options);

/* Compares the rows of the recipe's profile, with stacks. */
void assert_story(struct recipe *recipe, const char *rows);
