/* SPDX-License-Identifier: MIT */
/* perf stat's command line. */
#pragma once

#include "options/options.h"
#include "stat/perf_format.h"

#define DELAY_UNTIL_ENABLED (-1)

struct stat_flags {
	/* Its cgroups are those of -G, one for each event in turn; "" for none. */
	struct options common;

	struct string_list events;  /* each -e */
	struct string_list filters; /* for each of @events; "" for none */
	const char *cputype;
	unsigned int detail;
	uint64_t topdown_level;
	bool no_events, topdown, all_user, all_kernel;

	size_t events_for_one_cgroup; /* a first -G with one name covers this many of @events */
	char *each_cgroup;
	bool no_inherit, bpf_counters;

	uint64_t interval_ms, timeout_ms;
	uint64_t repeat; /* 0 is for ever */
	bool has_repeat;
	int64_t delay_ms;
	const char *control, *pre, *post;
	bool sync;

	enum perf_split split;
	int cache_level; /* of --per-cache; 0 for the last */
	enum perf_version perf_version;
	const char *separator;
	uint64_t log_fd;
	bool json, append, no_scale, hybrid_merge, metric_only, summary, no_csv_summary, no_big_num;
	bool no_metric_only, percore_show_thread, hide_zero, interval_clear, table;
	bool quiet;
};

extern const struct usage stat_usage;

/* After options_parse(): fills in defaults, and refuses flags that do not go together. */
int stat_flags_finish(struct stat_flags *flags, struct coretally_error *err);
void stat_flags_clear(struct stat_flags *flags);

static inline bool stat_attaches(const struct stat_flags *flags)
{
	return flags->common.pids.count || flags->common.tids.count;
}

/* Whether it counts CPUs, or cgroups on them. As in perf, -p and -t win over -a and -C. */
static inline bool stat_targets_cpus(const struct stat_flags *flags)
{
	return !stat_attaches(flags) &&
	       (flags->common.all || flags->common.cpus || !flags->common.operands);
}

/* Otherwise a command only says for how long to count. */
static inline bool stat_targets_command(const struct stat_flags *flags)
{
	return !stat_attaches(flags) && !stat_targets_cpus(flags);
}

static inline bool stat_has_cgroups(const struct stat_flags *flags)
{
	return flags->common.cgroups.count || flags->each_cgroup;
}

/* Only then do a device's counts and the CPUs' describe the same work. */
static inline bool stat_targets_machine(const struct stat_flags *flags)
{
	return stat_targets_cpus(flags) && !flags->common.cpus && !stat_has_cgroups(flags) &&
	       !split_by_task(flags->split);
}
