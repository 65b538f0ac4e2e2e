/* SPDX-License-Identifier: MIT */
/* Which place of a sheet a CPU or a task belongs to. */
#pragma once

#include "stat/sheet.h"

struct place_label {
	struct place_key key;
	char name[64];
};

/* The part of the topology that @cpu is in, for a @split by topology. */
struct place_label stat_label_of_cpu(const struct stat_plan *plan, enum perf_split split, int cpu);

/* Each returns NULL when out of memory. With no split by CPUs, @cpu is ignored. */
struct stat_place *stat_place_of_cpu(struct stat_sheet *sheet, uint32_t page, int cpu);
struct stat_place *stat_place_of_owner(struct stat_sheet *sheet, uint32_t page,
				       const struct coretally_owner *owner);

/* The rest return 0 or -ENOMEM. */

/* Adds the places that are listed even if nothing ran there, and counts their CPUs. */
int stat_places_add_cpus(struct stat_sheet *sheet);

/* Adds the tasks of -p and -t that did not run. Do it last: their keys are not those of rows. */
int stat_places_add_sleepers(struct stat_sheet *sheet);
