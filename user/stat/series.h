/* SPDX-License-Identifier: MIT */
/* The runs of -r, and what their means would hide: failures, and runs on different core types. */
#pragma once

#include "stat/counts.h"

struct stat_series {
	size_t nr_runs, nr_failed;
	size_t first_failed; /* counted from 1 */
	int failure;	     /* that run's exit status, or 0 */

	/* The rest is about the runs that succeeded or, while none has, about all. */
	struct stat_counts totals;
	uint64_t *elapsed_ns; /* of each, with --table */
	size_t nr_times;
	/* The extremes of their percentages of run time on each core type. */
	double least[MAX_CORE_TYPES], most[MAX_CORE_TYPES];
	bool has_shares;
};

void stat_series_init(struct stat_series *series, const struct stat_plan *plan);

/* Forgets the runs' numbers, and frees what it holds; it still knows which runs failed. */
void stat_series_clear(struct stat_series *series);

/* Returns 0 or -ENOMEM. */
int stat_series_add(struct stat_series *series, const struct stat_counts *run, int status);

/* The fastest core type whose share differs much between runs, or -1. */
int stat_series_varied_type(const struct stat_series *series);
