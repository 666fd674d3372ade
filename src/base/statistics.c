#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>

enum {
	STRIPS = 512,
	HALVINGS = 40,
	/* Past this, t is as good as normal. */
	MOST_DEGREES = 1000,
};

void spread_add(struct spread *spread, double value)
{
	double before = value - spread->mean;

	spread->mean += before / (double)++spread->count;
	spread->squares += before * (value - spread->mean);
}

double spread_variance(const struct spread *spread)
{
	return spread->count > 1 ? spread->squares / (double)(spread->count - 1) : 0;
}

double spread_standard_error(const struct spread *spread)
{
	return spread->count ? sqrt(spread_variance(spread) / (double)spread->count) : 0;
}

static int compare_doubles(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
}

double sorted_median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : 0;
}

/* With t = sqrt(degrees) / tan(angle), the density of the angle is a power of its sine. */
static double area_up_to(double angle, double degrees)
{
	double width = angle / STRIPS, sum = 0;

	for (int strip = 0; strip < STRIPS; strip++)
		sum += pow(sin((strip + 0.5) * width), degrees - 1);
	return sum * width;
}

double student_critical(double tail, double degrees)
{
	degrees = fmin(fmax(degrees, 1), MOST_DEGREES);
	double wanted = 2 * tail * area_up_to(M_PI_2, degrees), low = 0, high = M_PI_2;

	for (int step = 0; step < HALVINGS; step++) {
		double middle = (low + high) / 2;

		*(area_up_to(middle, degrees) < wanted ? &low : &high) = middle;
	}
	return sqrt(degrees) / tan(low);
}
