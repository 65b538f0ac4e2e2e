/* SPDX-License-Identifier: MIT */
/* The metrics beside the counts: perf's own ratios and rates, and those that -M asks for. */
#pragma once

#include "stat/sheet.h"

struct derivation;

/* In the order of their lines. */
struct stat_derived {
	struct derivation *items;
	size_t count;
	size_t *first;		    /* for each line and one more: where its items begin */
	struct perf_metric *values; /* what the last call below computed */
	bool any_estimated;	    /* so far, with no percentage to show it */
};

/* Returns 0 or -ENOMEM. Call stat_derived_clear() in either case. */
int stat_derived_make(struct stat_derived *derived, const struct stat_plan *plan);
void stat_derived_clear(struct stat_derived *derived);

/* Computes the metrics of one line that have a value, and returns their number. */
size_t stat_derive_line(struct stat_derived *derived, const struct stat_sheet *sheet,
			const struct stat_place *place, const struct stat_line *line);

/* Computes the columns of --metric-only, with or without values, and returns their number. */
size_t stat_derive_columns(struct stat_derived *derived, const struct stat_sheet *sheet,
			   const struct stat_place *place);
