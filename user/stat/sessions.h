/* SPDX-License-Identifier: MIT */
/* The sessions and targets behind a plan. */
#pragma once

#include "stat/report.h"

enum {
	MAIN_SESSION,	/* for the lines with no cgroup */
	CGROUP_SESSION, /* for the others */
	NR_SESSIONS,
};

struct stat_sessions {
	struct stat_plan *plan;
	struct stat_report *report;
	struct coretally_session *sessions[NR_SESSIONS]; /* NULL if no line needs it */
	struct coretally_target **cgroups;		 /* as in the plan */
	bool enabled;
};

/* They start disabled. @child is a command held before its exec, or 0. Close them in any case. */
int stat_sessions_open(struct stat_sessions *sessions, struct stat_plan *plan,
		       struct stat_report *report, pid_t child, struct coretally_error *err);
void stat_sessions_close(struct stat_sessions *sessions);

int stat_sessions_enable(struct stat_sessions *sessions, bool enable, struct coretally_error *err);

/* How they count, in words. */
const char *stat_sessions_path(const struct stat_sessions *sessions);

/* Fills @counts, which is empty, with what was counted since the last call. */
int stat_sessions_read(struct stat_sessions *sessions, struct stat_counts *counts,
		       struct coretally_error *err);
