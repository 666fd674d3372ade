/* The mean and the spread of repeated measurements, and what chance alone would explain. */
#pragma once

#include "base/compiler.h"

/* All zeros has no values. */
struct spread {
	uint64_t count;
	double mean;
	double squares; /* the sum of the squared distances from the mean */
};

void spread_add(struct spread *spread, double value);
/* Of one value, and of the mean. Both are 0 with fewer than two values. */
double spread_variance(const struct spread *spread);
double spread_standard_error(const struct spread *spread);

/* Sorts the values, and gives their median, or 0 of none. */
double sorted_median(double *values, size_t count);

/* What Student's t with so many degrees of freedom exceeds with the probability `tail`, which is
 * below a half. The degrees need not be whole, and may be infinite. */
double student_critical(double tail, double degrees);

/* Which of `count` rising values, at least one, has `percent` of them at or below it. */
static inline size_t percentile_index(size_t count, unsigned percent)
{
	return (size_t)MAX(((uint64_t)count * percent + 99) / 100, 1) - 1;
}
