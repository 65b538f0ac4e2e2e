/* SPDX-License-Identifier: MIT */
/* The numbers of one report: for each place, the counts of each line on each core type. */
#pragma once

#include "base/table.h"
#include "stat/plan.h"
#include "tally/drops.h"

/* Reports are in this order. */
struct place_key {
	uint32_t page; /* the index of the cgroup under --for-each-cgroup */
	int32_t socket, die, cluster, cache_level;
	int32_t id;	   /* of the CPU, core, cache, node or task */
	uint64_t start_ns; /* of the task, since ids are used again */
};

struct stat_cell {
	uint64_t raw, enabled_ns, running_ns;
	/* The rest is about the whole line, and kept in its first cell. */
	int nr_cpus;
	double mean, squares; /* of the runs' values, and of their distances from the mean */
};

/* A CPU, a part of the topology, a thread or a process; or, with no such split, everything. */
struct stat_place {
	struct place_key key;
	char name[64];
	int nr_cpus;
	uint64_t runs;
	struct stat_cell cells[];
};

struct stat_sheet {
	const struct stat_plan *plan;
	struct table places;
	uint64_t runs; /* that the numbers are the sum of */
	uint64_t elapsed_ns, enabled_ns;
	double elapsed_mean, elapsed_squares;
	uint64_t runtime_ns[MAX_CORE_TYPES];
	uint64_t lost, blind_ns;
	struct drops drops;
};

void stat_sheet_init(struct stat_sheet *sheet, const struct stat_plan *plan);

/* Frees its places, and leaves it as after stat_sheet_init(). */
void stat_sheet_clear(struct stat_sheet *sheet);

/* Finds or adds a place, and gives it @name. NULL when out of memory. */
struct stat_place *stat_sheet_place(struct stat_sheet *sheet, struct place_key key,
				    const char *name);

/* The line's cells, one for each core type. What no core type owns is in the first. */
struct stat_cell *stat_cells(const struct stat_plan *plan, const struct stat_place *place,
			     const struct stat_line *line);

/* Each adds @part to @total, as more of the same run or as another. They return 0 or -ENOMEM. */
int stat_sheet_add_interval(struct stat_sheet *total, const struct stat_sheet *part);
int stat_sheet_add_run(struct stat_sheet *total, const struct stat_sheet *part);

/* A malloc'd list in the report's order, ended by NULL. */
const struct stat_place **stat_sheet_sort(const struct stat_sheet *sheet);

/*
 * A line's count in one run, or the mean of all; with @pmu, on the core types of that PMU alone.
 * Each core type is scaled by itself, for multiplexing and nothing else.
 */
struct coretally_count stat_sheet_read(const struct stat_sheet *sheet,
				       const struct stat_place *place, const struct stat_line *line,
				       const struct pmu *pmu);

/* Whether tasks were counted on a machine with several core types, and ran. */
bool stat_sheet_has_shares(const struct stat_sheet *sheet);

/* The percentage of their run time that was on core type @type. */
double stat_sheet_share(const struct stat_sheet *sheet, size_t type);

/* The standard error of the mean of @runs values. */
double stat_standard_error(double squares, uint64_t runs);
