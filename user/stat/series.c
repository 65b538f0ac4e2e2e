// SPDX-License-Identifier: MIT
#include "stat/series.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/cleanup.h"

/* In points of a share. Less can be the start of a short program that then pins itself. */
#define MUCH_VARIATION 20

void stat_series_init(struct stat_series *series, const struct stat_plan *plan)
{
	*series = (struct stat_series){ 0 };
	stat_counts_init(&series->totals, plan);
}

void stat_series_clear(struct stat_series *series)
{
	stat_counts_clear(&series->totals);
	free(take_ptr(series->elapsed_ns));
	series->nr_times = 0;
	series->has_shares = false;
}

static void add_shares(struct stat_series *series, const struct stat_counts *run)
{
	if (!stat_counts_has_shares(run))
		return;
	for (size_t type = 0; type < run->plan->machine->nr_types; type++) {
		double share = stat_counts_share(run, type);

		series->least[type] = series->has_shares ? fmin(series->least[type], share) : share;
		series->most[type] = series->has_shares ? fmax(series->most[type], share) : share;
	}
	series->has_shares = true;
}

int stat_series_add(struct stat_series *series, const struct stat_counts *run, int status)
{
	const struct stat_flags *flags = run->plan->flags;
	bool any_succeeded = series->nr_failed < series->nr_runs;

	series->nr_runs++;
	if (status && !series->nr_failed++) {
		series->first_failed = series->nr_runs;
		series->failure = status;
	}
	/* A run that died early would drag the means down. With -r 0, each has its own report. */
	if (status && any_succeeded && flags->repeat)
		return 0;
	if (!status && !any_succeeded)
		stat_series_clear(series);
	add_shares(series, run);
	if (flags->table && array_add(series->elapsed_ns, series->nr_times, run->elapsed_ns))
		return -ENOMEM;
	return stat_counts_add(&series->totals, run, true);
}

int stat_series_varied_type(const struct stat_series *series)
{
	for (int type = 0; series->has_shares && type < MAX_CORE_TYPES; type++)
		if (series->most[type] - series->least[type] >= MUCH_VARIATION)
			return type;
	return -1;
}
