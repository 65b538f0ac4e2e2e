// SPDX-License-Identifier: MIT
#include "stat/flags.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "options/messages.h"
#include "stat/grammar.h"
#include "collect/limits.h"

#define MIN_TIMEOUT_MS 10
#define MAX_TOPDOWN_LEVEL 6

static int set_split(struct stat_flags *flags, enum perf_split split, struct coretally_error *err)
{
	if (flags->split != SPLIT_NONE && flags->split != split)
		return error_input(err, "choose one of -A and the --per- options");
	flags->split = split;
	return 0;
}

static enum perf_split split_of(int code)
{
	static const enum perf_split splits[OPT_LACKING] = {
		['A'] = SPLIT_CPU,
		[OPT_NO_MERGE] = SPLIT_CPU,
		[OPT_PER_CORE] = SPLIT_CORE,
		[OPT_PER_CLUSTER] = SPLIT_CLUSTER,
		[OPT_PER_CACHE] = SPLIT_CACHE,
		[OPT_PER_DIE] = SPLIT_DIE,
		[OPT_PER_SOCKET] = SPLIT_SOCKET,
		[OPT_PER_NODE] = SPLIT_NODE,
		[OPT_PER_THREAD] = SPLIT_THREAD,
		[OPT_PER_PROCESS] = SPLIT_PROCESS,
	};

	return splits[code];
}

static int set_cache_level(struct stat_flags *flags, const char *text, struct coretally_error *err)
{
	if (*text && (!strchr("Ll", text[0]) || text[1] < '1' || text[1] > '4' || text[2]))
		return error_input(err, "--per-cache takes L1, L2, L3 or L4, not '%.100s'", text);
	flags->cache_level = *text ? text[1] - '0' : 0;
	return 0;
}

static int set_version(struct stat_flags *flags, const char *text, struct coretally_error *err)
{
	if (strcmp(text, "6.12") == 0)
		flags->perf_version = PERF_6_12;
	else if (strcmp(text, "7.3") == 0)
		flags->perf_version = PERF_7_3;
	else
		return error_input(err, "--perf-version takes 6.12 or 7.3, not '%.100s'", text);
	return 0;
}

static int add_events(struct stat_flags *flags, const char *text, struct coretally_error *err)
{
	return string_list_add(&flags->events, text, strlen(text), err) ?:
		       string_list_add(&flags->filters, "", 0, err);
}

/* All the filters after one -e must hold. */
static int add_filter(struct stat_flags *flags, const char *text, struct coretally_error *err)
{
	char **filter, *both;

	if (!flags->filters.count)
		return error_input(err, "--filter must follow the -e that names its tracepoints");
	if (!text[strspn(text, " \t\r\n")])
		return error_input(err, "--filter needs a condition, such as 'prev_pid == 1'");
	filter = &flags->filters.items[flags->filters.count - 1];
	if (asprintf(&both, "%s%s(%s)", *filter, **filter ? " && " : "", text) < 0)
		return error_no_memory(err);
	free(*filter);
	*filter = both;
	return 0;
}

static int set_delay(struct stat_flags *flags, const char *text, struct coretally_error *err)
{
	uint64_t ms = 0;
	int ret;

	if (strcmp(text, "-1") == 0) {
		flags->delay_ms = DELAY_UNTIL_ENABLED;
		return 0;
	}
	ret = option_number("-D", text, 0, INT_MAX, &ms, err);
	flags->delay_ms = (int64_t)ms;
	return ret;
}

/* An empty name keeps its place: that event has no cgroup. */
static int add_cgroups(struct stat_flags *flags, const char *text, struct coretally_error *err)
{
	if (!flags->cgroups.count && !strchr(text, ','))
		flags->events_for_one_cgroup = flags->events.count ? flags->events.count : SIZE_MAX;
	do {
		size_t length;

		text += strspn(text, " ");
		length = strcspn(text, ",");
		if (string_list_add(&flags->cgroups, text, length, err))
			return -ENOMEM;
		text += length;
	} while (*text++);
	return 0;
}

static bool *switch_of(struct stat_flags *flags, int code)
{
	switch (code) {
	case 'a':
		return &flags->all_cpus;
	case 'h':
		return &flags->help;
	case 'i':
		return &flags->no_inherit;
	case 'j':
		return &flags->json;
	case 'n':
		return &flags->no_events;
	case 'S':
		return &flags->sync;
	case 'v':
		return &flags->verbose;
	case OPT_APPEND:
		return &flags->append;
	case OPT_HYBRID_MERGE:
		return &flags->hybrid_merge;
	case OPT_METRIC_ONLY:
		return &flags->metric_only;
	case 'B':
	case OPT_NO_BIG_NUM:
		return &flags->no_big_num;
	case OPT_NO_CSV_SUMMARY:
		return &flags->no_csv_summary;
	case OPT_SCALE:
	case OPT_NO_SCALE:
		return &flags->no_scale;
	case OPT_ALL_KERNEL:
		return &flags->all_kernel;
	case OPT_ALL_USER:
		return &flags->all_user;
	case OPT_BPF_COUNTERS:
		return &flags->bpf_counters;
	case OPT_HIDE_ZERO:
		return &flags->hide_zero;
	case OPT_INTERVAL_CLEAR:
		return &flags->interval_clear;
	case OPT_NO_METRIC_ONLY:
		return &flags->no_metric_only;
	case OPT_NO_REALTIME:
		return &flags->no_realtime;
	case OPT_PERCORE_SHOW_THREAD:
		return &flags->percore_show_thread;
	case OPT_QUIET:
		return &flags->quiet;
	case OPT_TABLE:
		return &flags->table;
	case OPT_TOPDOWN:
		return &flags->topdown;
	case OPT_SUMMARY:
		return &flags->summary;
	default:
		return NULL;
	}
}

static const char **text_of(struct stat_flags *flags, int code)
{
	switch (code) {
	case 'o':
		return &flags->output;
	case 'x':
		return &flags->separator;
	case OPT_CONTROL:
		return &flags->control;
	case OPT_CPUTYPE:
		return &flags->cputype;
	case OPT_POST:
		return &flags->post;
	case OPT_PRE:
		return &flags->pre;
	case OPT_TABLES:
		return &flags->tables;
	default:
		return NULL;
	}
}

static int apply(void *ctx, int code, const char *text, struct coretally_error *err)
{
	struct stat_flags *flags = ctx;
	const char **kept = text_of(flags, code);
	bool *on = switch_of(flags, code);

	if (kept)
		*kept = text;
	if (on)
		*on = code != 'B' && code != OPT_SCALE;
	if (split_of(code) != SPLIT_NONE && set_split(flags, split_of(code), err))
		return -EINVAL;
	switch (code) {
	case 'e':
	case OPT_PFM_EVENTS:
		return add_events(flags, text, err);
	case OPT_FILTER:
		return add_filter(flags, text, err);
	case 'T':
		return option_join("transaction", &flags->metrics, err);
	case OPT_TD_LEVEL:
		return option_number("--td-level", text, 0, MAX_TOPDOWN_LEVEL,
				     &flags->topdown_level, err);
	case 'M':
		return option_join(text, &flags->metrics, err);
	case 'd':
		flags->detail++;
		return 0;
	case 'C':
		return option_join(text, &flags->cpus, err);
	case 'p':
		return option_ids("-p", text, &flags->pids, err);
	case 't':
		return option_ids("-t", text, &flags->tids, err);
	case 'G':
		return add_cgroups(flags, text, err);
	case OPT_EACH_CGROUP:
		return option_join(text, &flags->each_cgroup, err);
	case OPT_SPILL_BYTES:
		return option_size("--spill-bytes", text, MIN_RING_BYTES, MAX_RING_BYTES,
				   &flags->spill_bytes, err);
	case OPT_PER_CACHE:
		return set_cache_level(flags, text, err);
	case OPT_PERF_VERSION:
		return set_version(flags, text, err);
	case 'I':
		return option_number("-I", text, 0, INT_MAX, &flags->interval_ms, err);
	case OPT_INTERVAL_COUNT:
		return option_number("--interval-count", text, 0, INT_MAX, &flags->interval_count,
				     err);
	case OPT_TIMEOUT:
		return option_number("--timeout", text, 0, INT_MAX, &flags->timeout_ms, err);
	case 'D':
		return set_delay(flags, text, err);
	case 'r':
		return option_number("-r", text, 0, INT_MAX, &flags->repeat, err);
	case OPT_LOG_FD:
		return option_number("--log-fd", text, 0, INT_MAX, &flags->log_fd, err);
	default:
		return 0;
	}
}

static const char *find_conflict(const struct stat_flags *flags)
{
	bool by_cpu = flags->split != SPLIT_NONE && !split_by_task(flags->split);

	if (flags->separator && flags->json)
		return "-x and -j do not go together: choose one";
	if (flags->output && flags->log_fd)
		return "-o and --log-fd do not go together: choose one";
	if (flags->cgroups.count && flags->each_cgroup)
		return "-G and --for-each-cgroup do not go together: choose one";
	if (flags->timeout_ms && flags->interval_ms)
		return "--timeout does not go with -I: use --interval-count";
	if (flags->timeout_ms && flags->timeout_ms < MIN_TIMEOUT_MS)
		return "--timeout takes at least 10 ms";
	if (flags->interval_count && !flags->interval_ms)
		return "--interval-count needs -I";
	if (flags->table && flags->repeat < 2)
		return "--table needs -r with 2 runs or more";
	if (flags->all_user && flags->all_kernel)
		return "--all-user and --all-kernel do not go together: choose one";
	if (by_cpu && !stat_counts_cpus(flags))
		return "lines for each CPU, core, socket or the like need -a or -C, and no -p or -t";
	if (stat_has_cgroups(flags) && !stat_counts_cpus(flags))
		return "-G and --for-each-cgroup need -a or -C, and no -p or -t";
	return NULL;
}

/* The vendors' tables have a metric group for each level. */
static int add_topdown(struct stat_flags *flags, struct coretally_error *err)
{
	char group[32];

	flags->topdown_level = flags->topdown_level ?: 1;
	snprintf(group, sizeof(group), "TopdownL%d", (int)flags->topdown_level);
	flags->metric_only = true;
	return option_join(group, &flags->metrics, err);
}

static int finish(struct stat_flags *flags, char **rest, struct coretally_error *err)
{
	const char *conflict;

	flags->command = *rest ? rest : NULL;
	if (flags->separator && strcmp(flags->separator, "\\t") == 0)
		flags->separator = "\t";
	if (*rest && strcmp(rest[-1], "--") != 0 &&
	    (strcmp(*rest, "record") == 0 || strcmp(*rest, "report") == 0))
		return error_hint(err, error_input(err, "stat lacks perf's 'stat %s'", *rest),
				  "it keeps no perf.data files: save a report with -o. To count a "
				  "program of that name, put -- before it");
	if (flags->topdown && add_topdown(flags, err))
		return -ENOMEM;
	flags->metric_only &= !flags->no_metric_only;
	conflict = find_conflict(flags);
	return conflict ? error_input(err, "%s", conflict) : 0;
}

int stat_flags_parse(struct stat_flags *flags, int argc, char **argv)
{
	struct coretally_error err;
	int ret;

	*flags = (struct stat_flags){ .repeat = 1 };
	ret = stat_grammar_parse(argc, argv, apply, flags, &err);
	if (flags->help)
		return stat_grammar_print_help();
	ret = ret ?: finish(flags, argv + optind, &err);
	return ret ? report_error(&err) : OPTIONS_PARSED;
}

void stat_flags_clear(struct stat_flags *flags)
{
	string_list_clear(&flags->events);
	string_list_clear(&flags->filters);
	string_list_clear(&flags->cgroups);
	free(flags->metrics);
	free(flags->cpus);
	free(flags->each_cgroup);
	free(flags->pids.ids);
	free(flags->tids.ids);
}
