/* SPDX-License-Identifier: MIT */
/* The vendor metrics of -M, computed over a report's counts. */
#pragma once

#include "stat/counts.h"

struct stat_formula {
	size_t metric;	       /* in the plan's set */
	const struct pmu *pmu; /* on a hybrid machine, the core PMU that it is about, if any */
	const struct stat_line *line; /* that it is printed beside */
};

/* A malloc'd list: each metric on each core PMU that defines it. Returns 0 or -ENOMEM. */
int stat_formulas_list(const struct stat_plan *plan, struct stat_formula **formulas, size_t *count);

enum coretally_status stat_formula_evaluate(const struct stat_formula *formula,
					    const struct stat_counts *counts,
					    const struct stat_aggr *aggr,
					    struct perf_metric *metric);
