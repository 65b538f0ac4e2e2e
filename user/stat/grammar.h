/* SPDX-License-Identifier: MIT */
/* The names of stat's options, and of those of perf's that it lacks. */
#pragma once

#include <coretally.h>
#include <limits.h>

/* An option with a letter has that as its code. */
enum {
	FIRST_LONG = UCHAR_MAX + 1,
	OPT_ALL_KERNEL = FIRST_LONG,
	OPT_ALL_USER,
	OPT_APPEND,
	OPT_BPF_COUNTERS,
	OPT_CONTROL,
	OPT_CPUTYPE,
	OPT_EACH_CGROUP,
	OPT_FILTER,
	OPT_HIDE_ZERO,
	OPT_HYBRID_MERGE,
	OPT_IGNORED,
	OPT_INTERVAL_CLEAR,
	OPT_INTERVAL_COUNT,
	OPT_LOG_FD,
	OPT_METRIC_ONLY,
	OPT_NO_BIG_NUM,
	OPT_NO_CSV_SUMMARY,
	OPT_NO_MERGE,
	OPT_NO_METRIC_ONLY,
	OPT_NO_REALTIME,
	OPT_NO_SCALE,
	OPT_PERCORE_SHOW_THREAD,
	OPT_PERF_VERSION,
	OPT_PER_CACHE,
	OPT_PER_CLUSTER,
	OPT_PER_CORE,
	OPT_PER_DIE,
	OPT_PER_NODE,
	OPT_PER_PROCESS,
	OPT_PER_SOCKET,
	OPT_PER_THREAD,
	OPT_PFM_EVENTS,
	OPT_POST,
	OPT_PRE,
	OPT_QUIET,
	OPT_SCALE,
	OPT_SPILL_BYTES,
	OPT_SUMMARY,
	OPT_TABLE,
	OPT_TABLES,
	OPT_TD_LEVEL,
	OPT_TIMEOUT,
	OPT_TOPDOWN,
	OPT_LACKING,
};

typedef int (*stat_option_fn)(void *ctx, int code, const char *text, struct coretally_error *err);

/*
 * Visits the options up to the command, which optind is left at; @text is "" where there is no
 * value. A visit's failure ends it.
 */
int stat_grammar_parse(int argc, char **argv, stat_option_fn visit, void *ctx,
		       struct coretally_error *err);

/* Returns the exit status. */
int stat_grammar_print_help(void);
