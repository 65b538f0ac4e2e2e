/* SPDX-License-Identifier: MIT */
/* The metrics beside the counts: the built-in ones that perf prints, and those that -M asks for. */
#pragma once

#include "stat/counts.h"

struct stat_metric {
	const struct stat_line *line;	/* that it is printed beside */
	const struct pmu *pmu;		/* that it is about, or NULL for all */
	const struct metric_rule *rule; /* NULL for one of -M */
	size_t index;			/* of one of -M, in the plan's set */
	/* The rest is for a rule. */
	struct formula *formula; /* its events are indexes of lines */
	double scale;
	struct perf_metric blank; /* all but the value */
};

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

/* A malloc'd list of those of -M, once for each core PMU that defines them. May give -ENOMEM. */
int stat_vendor_metrics_list(const struct stat_plan *plan, struct stat_metric **list,
			     size_t *count);
enum coretally_status stat_vendor_metric_evaluate(const struct stat_metric *formula,
						  const struct stat_counts *counts,
						  const struct stat_aggr *aggr,
						  struct perf_metric *metric);
