#include "base/spelling.h"

#include <string.h>

enum {
	LONGEST = 63
};

static size_t edit_distance(const char *a, const char *b, size_t b_length)
{
	size_t row[LONGEST + 1];

	for (size_t j = 0; j <= b_length; j++)
		row[j] = j;
	for (size_t i = 0; a[i]; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= b_length; j++) {
			size_t replaced = diagonal + (a[i] != b[j - 1]);

			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[b_length];
}

void spelling_offer(struct spelling *spelling, const char *word)
{
	size_t length = strlen(word);

	if (length > LONGEST || strlen(spelling->typed) > LONGEST)
		return;
	size_t distance = edit_distance(spelling->typed, word, length);

	if (distance <= (length + 1) / 3 && (!spelling->best || distance < spelling->distance)) {
		spelling->best = word;
		spelling->distance = distance;
	}
}
