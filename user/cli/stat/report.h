/* SPDX-License-Identifier: MIT */
/* Sheets, printed where and in the order that perf prints them. */
#pragma once

#include <sys/resource.h>

#include "cli/stat/derived.h"

struct stat_report {
	const struct stat_flags *flags;
	struct perf_writer writer;
	struct stat_derived derived;
	uint64_t nr_intervals;
	bool on_stderr;
	struct table said; /* the asides so far */
};

/* Enough for asides. Call stat_report_close() in the end. */
void stat_report_init(struct stat_report *report, const struct stat_flags *flags);

int stat_report_open(struct stat_report *report, const struct stat_plan *plan,
		     struct coretally_error *err);

/* Returns the exit status for what was written. */
int stat_report_close(struct stat_report *report);

/* These return 0 or -ENOMEM. @usage may be NULL. */
int stat_report_interval(struct stat_report *report, const struct stat_sheet *sheet,
			 uint64_t time_ns);
int stat_report_totals(struct stat_report *report, const struct stat_sheet *sheet,
		       const struct rusage *usage);

/* Says something on stderr, once; but not amid -x or -j output that a program may be reading. */
printf_like(2) void stat_aside(struct stat_report *report, const char *format, ...);

/* A coretally_log_fn that makes asides. */
void stat_report_log(enum coretally_log_level level, const char *message, void *report);

/* Tells, in the report itself, of whatever the sheet lacks. */
void stat_report_losses(struct stat_report *report, const struct stat_sheet *sheet);
