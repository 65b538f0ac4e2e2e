/* SPDX-License-Identifier: MIT */
/* The three formats of perf stat: for people, with a separator (-x), and JSON (-j). */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

/* What counts are broken down by. */
enum perf_split {
	SPLIT_NONE,
	SPLIT_CPU,
	SPLIT_CORE,
	SPLIT_CLUSTER,
	SPLIT_CACHE,
	SPLIT_DIE,
	SPLIT_SOCKET,
	SPLIT_NODE,
	SPLIT_THREAD,
	SPLIT_PROCESS,
};

static inline bool split_by_task(enum perf_split split)
{
	return split == SPLIT_THREAD || split == SPLIT_PROCESS;
}

static inline bool split_by_topology(enum perf_split split)
{
	return split >= SPLIT_CORE && split <= SPLIT_NODE;
}

/* What headers and JSON keys call the units of a split. */
static inline const char *split_name(enum perf_split split)
{
	static const char *const names[] = {
		[SPLIT_NONE] = "",	     [SPLIT_CPU] = "cpu",     [SPLIT_CORE] = "core",
		[SPLIT_CLUSTER] = "cluster", [SPLIT_CACHE] = "cache", [SPLIT_DIE] = "die",
		[SPLIT_SOCKET] = "socket",   [SPLIT_NODE] = "node",   [SPLIT_THREAD] = "thread",
		[SPLIT_PROCESS] = "process",
	};

	return names[split];
}

/* perf has renamed a JSON key and its default metrics between these releases. */
enum perf_version {
	PERF_6_12,
	PERF_7_3,
};

struct perf_writer {
	FILE *out;
	const struct perf_format *format;
	const char *separator;
	enum perf_split split;
	enum perf_version version;
	int unit_width;
	bool has_time;	   /* lines begin with the time */
	bool is_summary;   /* or with the word "summary" */
	bool has_spread;   /* values are the means of several runs */
	bool group_digits; /* as the user's locale does */
};

struct perf_metric {
	char unit[256];
	double value;
	int decimals;
	char suffix; /* what follows the number in the format for people, or 0 */
	bool known;
};

struct perf_line {
	uint64_t time_ns;
	const char *aggr; /* the name of the core, socket or task; hostile bytes */
	int id;		  /* the number of the CPU or task */
	int nr_cpus;
	const char *core;   /* under SPLIT_CPU, the core that the line is the sum of; or NULL */
	const char *cgroup; /* hostile bytes, or NULL if the report has no such column */

	const char *event, *unit;
	const char *missing; /* what stands in for the value, or NULL */
	double value;
	int decimals;
	double spread_percent, running_percent;
	uint64_t running_ns;

	const struct perf_metric *metrics;
	size_t nr_metrics;
};

struct perf_format {
	/* One event. All its metrics are known. */
	void (*count)(const struct perf_writer *writer, const struct perf_line *line);
	/* With --metric-only: the columns' names (NULL in JSON), and their values for one of the
	 * units. */
	void (*metric_names)(const struct perf_writer *writer, const struct perf_line *line);
	void (*metric_values)(const struct perf_writer *writer, const struct perf_line *line);
};

extern const struct perf_format perf_human, perf_csv, perf_json;

/* The other two formats have comments for this. */
void perf_json_warning(const struct perf_writer *writer, const char *text);

/* Parts that only the format for people has. */

struct rusage;
struct stat_flags;
struct stat_series;

void perf_human_title(const struct perf_writer *writer, const struct stat_flags *flags,
		      uint64_t runs);
void perf_human_columns(const struct perf_writer *writer, bool metric_only);
void perf_human_share(const struct perf_writer *writer, uint64_t time_ns, const char *core_type,
		      double percent);
/* @usage may be NULL. */
void perf_human_times(const struct perf_writer *writer, const struct stat_series *series,
		      const struct rusage *usage);
