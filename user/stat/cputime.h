/* SPDX-License-Identifier: MIT */
/* user_time and system_time, from the kernel's own accounting of tasks and CPUs. */
#pragma once

#include "stat/counts.h"
#include "run/workload.h"

struct stat_cputime {
	struct stat_plan *plan;
	const struct workload *workload;
	struct cputime_source *sources; /* none if no line needs them */
	size_t count;
};

/* Returns 0 or -ENOMEM. Free @sources in either case. */
int stat_cputime_open(struct stat_cputime *cputime, struct stat_plan *plan,
		      const struct workload *workload);

/* Reads the sources. The time since the last call is kept if it @was_counting. */
void stat_cputime_update(struct stat_cputime *cputime, bool was_counting);

/* Moves what was kept to @counts. Returns 0 or -ENOMEM. */
int stat_cputime_deliver(struct stat_cputime *cputime, struct stat_counts *counts);
