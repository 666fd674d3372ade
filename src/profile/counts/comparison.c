#include "profile/counts/comparison.h"

#include <assert.h>
#include <math.h>

enum {
	ROWS_BEFORE_EVENTS = 2
};

void comparison_deinit(struct comparison *comparison)
{
	vector_deinit(&comparison->rows);
}

static void add_pair(struct compared_count *row, const char *name, const char *unit, double scale,
		     const struct spread *first, const struct spread *second)
{
	row->name = name;
	row->unit = unit;
	if (!first->count || !second->count)
		return;
	spread_add(&row->sides[0], first->mean * scale);
	spread_add(&row->sides[1], second->mean * scale);
	spread_add(&row->differences, (second->mean - first->mean) * scale);
}

struct error *comparison_add(struct comparison *comparison, const struct counts pair[2])
{
	size_t events = pair[0].rows.count;

	if (!comparison->pairs++)
		TRY_ALLOC(vector_extend(&comparison->rows, ROWS_BEFORE_EVENTS + events));
	struct compared_count *rows = comparison->rows.items;

	assert(pair[1].rows.count == events &&
	       comparison->rows.count == ROWS_BEFORE_EVENTS + events);
	add_pair(&rows[0], "elapsed", "msec", 1.0 / NS_PER_MS, &pair[0].elapsed, &pair[1].elapsed);
	add_pair(&rows[1], "peak-memory", "KiB", 1.0 / KIB, &pair[0].peak_memory,
		 &pair[1].peak_memory);
	for (size_t i = 0; i < events; i++) {
		const struct count *count = &pair[0].rows.items[i];

		add_pair(&rows[ROWS_BEFORE_EVENTS + i], count->event, count->unit, count->scale,
			 &count->value, &pair[1].rows.items[i].value);
	}
	return NULL;
}

struct count_change comparison_change(const struct compared_count *row)
{
	const struct spread *differences = &row->differences;
	double tail = (100 - COMPARISON_CONFIDENCE_PERCENT) / 200.0, base = row->sides[0].mean;
	double margin = differences->count < 2
				? INFINITY
				: student_critical(tail, (double)differences->count - 1) *
					  spread_standard_error(differences);

	return (struct count_change){ base ? 100 * differences->mean / base : NAN,
				      base ? 100 * margin / base : NAN,
				      fabs(differences->mean) > margin };
}
