/* SPDX-License-Identifier: MIT */
/* Counts, printed where and in the order that perf prints them. */
#pragma once

#include <sys/resource.h>

#include "stat/metrics.h"
#include "stat/series.h"
#include "output/losses.h"

struct stat_report {
	const struct stat_flags *flags;
	struct perf_writer writer;
	struct stat_metrics metrics;
	uint64_t nr_intervals;
	bool on_stderr;
	struct losses losses;
	struct table said; /* the notes so far */
};

/* Enough for notes. Call stat_report_close() in the end. */
void stat_report_init(struct stat_report *report, const struct stat_flags *flags);

int stat_report_open(struct stat_report *report, const struct stat_plan *plan,
		     struct coretally_error *err);

/* Returns the exit status for what was written. */
int stat_report_close(struct stat_report *report);

/* These return 0 or -ENOMEM. @usage may be NULL. */
int stat_report_interval(struct stat_report *report, const struct stat_counts *counts,
			 uint64_t time_ns);
int stat_report_totals(struct stat_report *report, const struct stat_series *series,
		       const struct rusage *usage);

/* Says something on stderr, once; but not amid -x or -j output that a program may be reading. */
printf_like(2) void stat_note(struct stat_report *report, const char *format, ...);

/* A coretally_log_fn that makes notes. */
void stat_report_log(enum coretally_log_level level, const char *message, void *report);

/* Warns of whatever the counts lack. Call it once for each count: a cause is explained once. */
void stat_report_losses(struct stat_report *report, const struct stat_counts *counts);

/* Ends the report with the total of each cause, if more was dropped than it has told. */
void stat_report_drop_totals(const struct stat_report *report);

/* Warns of failed runs, and of runs on different core types. */
void stat_report_series(const struct stat_report *report, const struct stat_series *series);
