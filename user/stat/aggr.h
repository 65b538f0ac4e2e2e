/* SPDX-License-Identifier: MIT */
/* Which aggr a CPU or a task is counted in. */
#pragma once

#include "stat/counts.h"

struct aggr_label {
	struct aggr_key key;
	char name[64];
};

/* The part of the topology that @cpu is in, for a @split by topology. */
struct aggr_label stat_label_of_cpu(const struct stat_plan *plan, enum perf_split split, int cpu);

/* Each returns NULL when out of memory. With no split by CPUs, @cpu is ignored. */
struct stat_aggr *stat_aggr_of_cpu(struct stat_counts *counts, uint32_t cgroup, int cpu);
struct stat_aggr *stat_aggr_of_owner(struct stat_counts *counts, uint32_t cgroup,
				     const struct coretally_owner *owner);

/* The rest return 0 or -ENOMEM. */

/* Adds the aggrs that are listed even if nothing ran there, and counts their CPUs. */
int stat_aggrs_add_cpus(struct stat_counts *counts);

/* Adds the tasks of -p and -t that did not run. Do it last: their keys are not those of rows. */
int stat_aggrs_add_idle_tasks(struct stat_counts *counts);
