#include "profile/diff/runs.h"

#include <math.h>

#include "base/statistics.h"
#include "profile/copy.h"
#include "profile/namesakes.h"

enum {
	/* More make next to no difference to the bar. */
	MOST_DEGREES = 60,
	/* With fewer on a side, none can be told from the others. */
	LEAST_RUNS_FOR_OUTLIER = 5,
	OUTLIER_DEVIATIONS = 4,
	NO_RUN = -1,
};

/* Turns the median distance from the median into a normal distribution's standard deviation. */
#define DEVIATIONS_PER_MEDIAN_DISTANCE 1.4826
/* Runs that agree by chance must not make an outlier of a run that is next to them. */
#define LEAST_RELATIVE_DEVIATION 0.0025

static bool have_same_events(const struct profile *a, const struct profile *b)
{
	bool same = a->events.count == b->events.count && a->has_waits == b->has_waits;

	for (size_t i = 0; same && i < a->events.count; i++)
		same = !strcmp(a->events.items[i].name, b->events.items[i].name);
	return same;
}

static struct error *label_by_run(void *run, struct profile_label *label)
{
	label->slice = *(const uint32_t *)run;
	return NULL;
}

static void add_totals(struct profile *sum, const struct profile *run)
{
	for (size_t i = 0; i < MIN(sum->unfiltered_weights.count, run->unfiltered_weights.count);
	     i++) {
		sum->unfiltered_weights.items[i] += run->unfiltered_weights.items[i];
		sum->unfiltered_samples.items[i] += run->unfiltered_samples.items[i];
	}
	sum->recorded_samples += run->recorded_samples;
	sum->lost_samples += run->lost_samples;
	sum->doubtful_samples += run->doubtful_samples;
	sum->throttles += run->throttles;
	sum->thinned_samples += run->thinned_samples;
	sum->inferred_execs += run->inferred_execs;
	sum->doubtful_execs += run->doubtful_execs;
	sum->unsampled_cause = sum->unsampled_cause ?: run->unsampled_cause;
	sum->unsampled_remedy = sum->unsampled_remedy ?: run->unsampled_remedy;
}

struct error *runs_add(struct runs *runs, struct profile *run)
{
	AUTO(profile) struct profile *taken = run;
	CLEANUP(profile_copier_deinit) struct profile_copier copier = { 0 };
	uint32_t number = (uint32_t)runs->endings.count;

	TRY_ALLOC(vector_push(&runs->endings, run->ending));
	if (!runs->profile) {
		runs->profile = TAKE(taken);
		return NULL;
	}
	if (!have_same_events(runs->profile, run))
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "it has other events than the first run"),
			"Record every run with the same flags, or narrow the pattern.");
	TRY(profile_copier_init(&copier, runs->profile, run));
	copier.relabel = label_by_run;
	copier.context = &number;
	vector_for_each(row, &run->rows)
		TRY(profile_copy_row(&copier, *row));
	add_totals(runs->profile, run);
	return NULL;
}

struct error *runs_finish(struct runs *runs)
{
	return profile_tell_namesakes_apart(runs->profile);
}

void runs_deinit(struct runs *runs)
{
	profile_destroy(runs->profile);
	vector_deinit(&runs->endings);
}

static size_t all_runs(const struct diff *diff)
{
	return diff->options.runs[DIFF_BEFORE] + diff->options.runs[DIFF_AFTER];
}

struct error *run_weights_add(struct run_weights *weights, const struct diff *diff,
			      enum diff_part part, size_t index, enum diff_side side,
			      const struct profile_label *label, uint64_t weight)
{
	/* The first run keeps the labels that it was read with. */
	uint32_t run = label->slice == PROFILE_NONE ? 0 : label->slice;
	size_t first = index * all_runs(diff);

	assert(run < diff->options.runs[side] && first <= weights->parts[part].count);
	if (first == weights->parts[part].count)
		TRY_ALLOC(vector_extend(&weights->parts[part], all_runs(diff)));
	weights->parts[part].items[first + side * diff->options.runs[DIFF_BEFORE] + run] += weight;
	return NULL;
}

/* Whatever else the machine does makes a run slower, never faster, and one such run would hide a
 * regression. So a side's slowest run is left out if it lies far beyond the spread of all runs. */
static struct error *find_outliers(const uint64_t *totals, struct diff *diff,
				   int64_t outliers[DIFF_SIDES])
{
	const uint32_t *runs = diff->options.runs;
	AUTO_FREE double *values = calloc(all_runs(diff), sizeof(*values));
	double medians[DIFF_SIDES];

	TRY_ALLOC(values);
	for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
		size_t first = (size_t)side * runs[DIFF_BEFORE];

		outliers[side] = 0;
		for (uint32_t run = 0; run < runs[side]; run++) {
			values[first + run] = (double)totals[first + run];
			if (totals[first + run] > totals[first + (size_t)outliers[side]])
				outliers[side] = run;
		}
		medians[side] = sorted_median(values + first, runs[side]);
		for (uint32_t run = 0; run < runs[side]; run++)
			values[first + run] = fabs(values[first + run] - medians[side]);
	}
	/* A side's least distance is that of its median from itself. */
	sorted_median(values, all_runs(diff));
	double deviation = DEVIATIONS_PER_MEDIAN_DISTANCE *
			   sorted_median(values + DIFF_SIDES, all_runs(diff) - DIFF_SIDES);

	for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
		uint64_t most = totals[(size_t)side * runs[DIFF_BEFORE] + (size_t)outliers[side]];
		double bar = OUTLIER_DEVIATIONS *
			     fmax(deviation, LEAST_RELATIVE_DEVIATION * medians[side]);

		if (runs[side] >= LEAST_RUNS_FOR_OUTLIER && (double)most > medians[side] + bar)
			diff->outliers[side] = most;
		else
			outliers[side] = NO_RUN;
	}
	return NULL;
}

/* Welch's variance of the difference of the means. A lone run is taken to vary as the others do. */
static double real_variance(const struct spread spreads[DIFF_SIDES], double *degrees)
{
	double variance = 0, weighed = 0;

	for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
		const struct spread *known = &spreads[spreads[side].count > 1 ? side : !side];
		double share = spread_variance(known) / (double)spreads[side].count;

		variance += share;
		weighed += share * share / (double)(known->count - 1);
	}
	*degrees = (double)(spreads[DIFF_BEFORE].count + spreads[DIFF_AFTER].count - 2);
	if (weighed)
		*degrees = fmin(*degrees, variance * variance / weighed);
	return variance;
}

/* A timer takes samples so evenly that their total hardly varies, but chance shares them out. */
static double least_variance(const struct diff_amounts *amounts, const struct diff_amounts *total,
			     const uint32_t runs[DIFF_SIDES])
{
	double weight = (double)amounts->weight[DIFF_BEFORE] + (double)amounts->weight[DIFF_AFTER];
	double whole = (double)total->weight[DIFF_BEFORE] + (double)total->weight[DIFF_AFTER];
	double samples = (double)(amounts->samples[DIFF_BEFORE] + amounts->samples[DIFF_AFTER]);

	if (!weight)
		return 0;
	return amounts->variance * (1 - weight / whole + 1 / fmax(samples, 1)) /
	       ((double)runs[DIFF_BEFORE] * runs[DIFF_AFTER]);
}

/* Gives the spreads of the runs that count, and sets the weights to their means. */
static void take_means(struct diff_amounts *amounts, const uint64_t *weights,
		       const uint32_t runs[DIFF_SIDES], const int64_t outliers[DIFF_SIDES],
		       struct spread spreads[DIFF_SIDES])
{
	for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
		spreads[side] = (struct spread){ 0 };
		for (uint32_t run = 0; run < runs[side]; run++, weights++) {
			if (run == outliers[side])
				amounts->weight[side] -= *weights;
			else
				spread_add(&spreads[side], (double)*weights);
		}
		uint64_t count = MAX(spreads[side].count, 1);

		amounts->weight[side] = (amounts->weight[side] + count / 2) / count;
		amounts->runnable[side] /= MAX(runs[side], 1);
	}
}

struct error *run_weights_settle(const struct run_weights *weights, struct diff *diff)
{
	const struct diff_amounts total = diff->total;
	const uint32_t *runs = diff->options.runs;
	int64_t outliers[DIFF_SIDES] = { NO_RUN, NO_RUN };
	double bars[MOST_DEGREES + 1] = { 0 };

	if (weights->parts[DIFF_TOTAL].count)
		TRY(find_outliers(weights->parts[DIFF_TOTAL].items, diff, outliers));
	for (enum diff_part part = 0; part < DIFF_PARTS; part++) {
		for (size_t i = 0; i < weights->parts[part].count / all_runs(diff); i++) {
			struct diff_amounts *amounts = diff_part_amounts(diff, part, i);
			double least = least_variance(amounts, &total, runs);
			struct spread spreads[DIFF_SIDES];

			take_means(amounts, weights->parts[part].items + i * all_runs(diff), runs,
				   outliers, spreads);
			amounts->variance = fmax(real_variance(spreads, &amounts->degrees), least);
			size_t degrees =
				(size_t)fmin(fmax(round(amounts->degrees), 1), MOST_DEGREES);

			if (!bars[degrees])
				bars[degrees] = student_critical(DIFF_CHANCE_PERCENT / 100,
								 (double)degrees);
			amounts->deviations = bars[degrees];
		}
	}
	return NULL;
}

void run_weights_deinit(struct run_weights *weights)
{
	for (enum diff_part part = 0; part < DIFF_PARTS; part++)
		vector_deinit(&weights->parts[part]);
}
