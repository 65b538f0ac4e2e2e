/* SPDX-License-Identifier: MIT */
/* The sessions and targets behind a plan. */
#pragma once

#include "stat/report.h"

enum {
	MAIN_SESSION,	/* for the lines with no cgroup */
	CGROUP_SESSION, /* for the others */
	NR_SESSIONS,
};

struct stat_counters {
	struct stat_plan *plan;
	struct stat_report *report;
	struct coretally_session *sessions[NR_SESSIONS]; /* NULL if no line needs it */
	struct coretally_target **cgroups;		 /* as in the plan */
	bool enabled;
};

/* They start disabled. @child is a command held before its exec, or 0. Close them in any case. */
int stat_counters_open(struct stat_counters *counters, struct stat_plan *plan,
		       struct stat_report *report, pid_t child, struct coretally_error *err);
void stat_counters_close(struct stat_counters *counters);

int stat_counters_enable(struct stat_counters *counters, bool enable, struct coretally_error *err);

/* How they count, in words. */
const char *stat_counters_path(const struct stat_counters *counters);

/* Fills an empty sheet with the counts since the last call. */
int stat_counters_gather(struct stat_counters *counters, struct stat_sheet *sheet,
			 struct coretally_error *err);
