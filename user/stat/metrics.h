/* SPDX-License-Identifier: MIT */
/* The metrics beside the counts: the built-in ones that perf prints, and those that -M asks for. */
#pragma once

#include "stat/counts.h"

/* In the order of their lines. */
struct stat_metrics {
	struct stat_metric *items;
	size_t count;
	size_t *first;		    /* for each line and one more: where its items begin */
	struct perf_metric *values; /* what the last call below computed */
	bool any_estimated;	    /* so far, with no percentage to show it */
};

/* Returns 0 or -ENOMEM. Call stat_metrics_clear() in either case. */
int stat_metrics_make(struct stat_metrics *metrics, const struct stat_plan *plan);
void stat_metrics_clear(struct stat_metrics *metrics);

/* Computes the metrics of one line that have a value, and returns their number. */
size_t stat_metrics_of_line(struct stat_metrics *metrics, const struct stat_counts *counts,
			    const struct stat_aggr *aggr, const struct stat_line *line);

/* Computes the columns of --metric-only, with or without values, and returns their number. */
size_t stat_metrics_columns(struct stat_metrics *metrics, const struct stat_counts *counts,
			    const struct stat_aggr *aggr);
