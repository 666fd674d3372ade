#include "view/diff/amount.h"

#include <math.h>
#include <stdio.h>

enum {
	SCALE_COUNT = 5
};

static const struct {
	double step;
	double exact_below;
	const char *scales[SCALE_COUNT + 1];
} units[] = {
	[UNIT_COUNT] = { 1000, 100000, { "", " k", " M", " G", " T" } },
	[UNIT_NANOSECONDS] = { 1000, 1000, { " ns", " us", " ms", " s" } },
	[UNIT_BYTES] = { 1024, 1024, { " B", " KiB", " MiB", " GiB", " TiB" } },
};

static struct amount_text signed_text(const char *sign, double amount, enum weight_unit unit)
{
	struct amount_text result = { "0" };
	size_t scale = 0;

	if (amount < 1)
		return result;
	if (amount >= units[unit].exact_below)
		for (; amount >= 999.5 && units[unit].scales[scale + 1]; scale++)
			amount /= units[unit].step;
	int decimals = !scale ? 0 : (amount < 99.95) + (amount < 9.995);

	snprintf(result.text, sizeof(result.text), "%s%.*f%s", sign, decimals, amount,
		 units[unit].scales[scale]);
	return result;
}

struct amount_text amount_text(double amount, enum weight_unit unit)
{
	return signed_text("", amount, unit);
}

struct amount_text amount_change_text(const struct diff_amounts *amounts, enum weight_unit unit)
{
	double change = diff_change(amounts);

	return signed_text(change < 0 ? "-" : "+", fabs(change), unit);
}

struct amount_text amount_growth_text(const struct diff_amounts *amounts)
{
	double percent = diff_change_percent(amounts);
	struct amount_text result;

	if (isinf(percent))
		return (struct amount_text){ "new" };
	if (amounts->weight[DIFF_BEFORE] && !amounts->weight[DIFF_AFTER])
		return (struct amount_text){ "gone" };
	snprintf(result.text, sizeof(result.text), "%+.*f%%", fabs(percent) < 999.95, percent);
	return result;
}
