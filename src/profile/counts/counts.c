#include "profile/counts/counts.h"

#include <assert.h>

void counts_deinit(struct counts *counts)
{
	vector_deinit(&counts->rows);
}

static void add_if_known(struct spread *sum, const struct spread *one)
{
	if (one->count)
		spread_add(sum, one->mean);
}

struct error *counts_add_run(struct counts *sum, const struct counts *run)
{
	bool is_first = !sum->elapsed.count;

	if (is_first)
		TRY_ALLOC(vector_append(&sum->rows, run->rows.items, run->rows.count));
	assert(sum->rows.count == run->rows.count);
	for (size_t i = 0; !is_first && i < run->rows.count; i++) {
		add_if_known(&sum->rows.items[i].value, &run->rows.items[i].value);
		sum->rows.items[i].enabled += run->rows.items[i].enabled;
		sum->rows.items[i].running += run->rows.items[i].running;
	}
	add_if_known(&sum->elapsed, &run->elapsed);
	add_if_known(&sum->user_time, &run->user_time);
	add_if_known(&sum->system_time, &run->system_time);
	add_if_known(&sum->peak_memory, &run->peak_memory);
	return NULL;
}

#define MISSES(kind, unit) [(kind) + 1] = { kind, { unit, 100, 2, true } }

static const struct {
	enum count_kind base;
	struct derived_figure figure; /* its value is the factor */
} ratios[COUNT_KIND_COUNT] = {
	[COUNT_CYCLES] = { COUNT_CLOCK, { "GHz", 1, 3 } },
	[COUNT_INSTRUCTIONS] = { COUNT_CYCLES, { "insn per cycle", 1, 2 } },
	[COUNT_FRONTEND_STALLS] = { COUNT_CYCLES, { "frontend cycles idle", 100, 2, true } },
	[COUNT_BACKEND_STALLS] = { COUNT_CYCLES, { "backend cycles idle", 100, 2, true } },
	MISSES(COUNT_BRANCHES, "of all branches"),
	MISSES(COUNT_CACHE, "of all cache refs"),
	MISSES(COUNT_L1_DATA, "of all L1-dcache accesses"),
	MISSES(COUNT_L1_INSTRUCTIONS, "of all L1-icache accesses"),
	MISSES(COUNT_LAST_LEVEL, "of all LL-cache accesses"),
	MISSES(COUNT_DATA_TLB, "of all dTLB cache accesses"),
	MISSES(COUNT_INSTRUCTION_TLB, "of all iTLB cache accesses"),
};

/* The count of that kind at the row's target, or 0. A clock runs whatever it excludes. */
static double count_beside(const struct counts *counts, const struct count *row,
			   enum count_kind kind)
{
	vector_for_each(other, &counts->rows)
		if (other->kind == kind && other->cpu == row->cpu && other->tid == row->tid &&
		    other->cgroup == row->cgroup &&
		    (kind == COUNT_CLOCK || other->levels == row->levels))
			return other->value.mean;
	return 0;
}

static struct derived_figure rate(double count, double nanoseconds)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	double value = count * NS_PER_SECOND / nanoseconds;
	size_t unit = 0;

	for (; value > 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	return (struct derived_figure){ units[unit], value, 3 };
}

struct derived_figure counts_derive(const struct counts *counts, const struct count *row)
{
	struct derived_figure figure = ratios[row->kind].figure;

	if (!row->value.count || !counts->elapsed.mean)
		return (struct derived_figure){ 0 };
	if (row->kind == COUNT_CLOCK)
		return (struct derived_figure){ "CPUs utilized",
						row->value.mean / counts->elapsed.mean, 3 };
	double base = count_beside(counts, row, figure.unit ? ratios[row->kind].base : COUNT_CLOCK);

	if (!base)
		return (struct derived_figure){ 0 };
	if (!figure.unit)
		return rate(row->value.mean, base);
	figure.value *= row->value.mean / base;
	return figure;
}
