// SPDX-License-Identifier: MIT
#include "stat/grammar.h"

#include <getopt.h>
#include <string.h>

#include "base/array.h"
#include "options/messages.h"

static const struct flag {
	const char *name;
	int code;
	const char *argument; /* in [] if optional */
	const char *help;
} known[] = {
	{ "event", 'e', "LIST", "events to count; repeatable" },
	{ "pfm-events", OPT_PFM_EVENTS, "LIST", "the same, for libpfm4's names" },
	{ "filter", OPT_FILTER, "FILTER", "count the tracepoints of the last -e if this holds" },
	{ "all-user", OPT_ALL_USER, NULL, "count every event in user space only" },
	{ "all-kernel", OPT_ALL_KERNEL, NULL, "or in the kernel only" },
	{ "metrics", 'M', "LIST", "metrics or metric groups of the vendor's tables" },
	{ "topdown", OPT_TOPDOWN, NULL, "print the vendor's top-down metrics" },
	{ "td-level", OPT_TD_LEVEL, "N", "with --topdown: of this level, in place of the first" },
	{ "transaction", 'T', NULL, "the metrics of the group 'transaction'" },
	{ "detailed", 'd', NULL, "add cache events; up to three times" },
	{ "null", 'n', NULL, "no default events: only take the time" },
	{ "cputype", OPT_CPUTYPE, "PMU", "hardware events of one core PMU only, such as atom" },
	{ "tables", OPT_TABLES, "DIR", "vendor event tables" },
	{ "all-cpus", 'a', NULL, "count the whole machine" },
	{ "cpu", 'C', "CPUS", "count these CPUs" },
	{ "pid", 'p', "PIDS", "count these processes" },
	{ "tid", 't', "TIDS", "count these threads" },
	{ "cgroup", 'G', "NAMES", "a cgroup for each event in turn, or one for all" },
	{ "for-each-cgroup", OPT_EACH_CGROUP, "NAMES", "all events in each; names or patterns" },
	{ "no-inherit", 'i', NULL, "leave out the tasks that they start" },
	{ "bpf-counters", OPT_BPF_COUNTERS, NULL, "count a command with BPF too" },
	{ "spill-bytes", OPT_SPILL_BYTES, "SIZE",
	  "BPF's room for tasks that do not fit, such as 4M" },
	{ "no-realtime", OPT_NO_REALTIME, NULL, "collect from BPF at normal priority" },
	{ "no-aggr", 'A', NULL, "a line for each CPU" },
	{ "no-merge", OPT_NO_MERGE, NULL, "the same" },
	{ "percore-show-thread", OPT_PERCORE_SHOW_THREAD, NULL,
	  "with -A: a percore event's sum on each CPU" },
	{ "per-core", OPT_PER_CORE, NULL, "a line for each core" },
	{ "per-cluster", OPT_PER_CLUSTER, NULL, "a line for each cluster" },
	{ "per-cache", OPT_PER_CACHE, "[LEVEL]",
	  "a line for each last-level cache, or each L1 to L4" },
	{ "per-die", OPT_PER_DIE, NULL, "a line for each die" },
	{ "per-socket", OPT_PER_SOCKET, NULL, "a line for each socket" },
	{ "per-node", OPT_PER_NODE, NULL, "a line for each NUMA node" },
	{ "per-thread", OPT_PER_THREAD, NULL, "a line for each thread, later ones included" },
	{ "per-process", OPT_PER_PROCESS, NULL, "a line for each process, exited ones included" },
	{ "hybrid-merge", OPT_HYBRID_MERGE, NULL, "add up an event's core PMUs" },
	{ "interval-print", 'I', "MS", "print the counts of each interval" },
	{ "interval-count", OPT_INTERVAL_COUNT, "N", "stop counting after N intervals" },
	{ "interval-clear", OPT_INTERVAL_CLEAR, NULL, "clear the terminal before each" },
	{ "summary", OPT_SUMMARY, NULL, "print the totals after the intervals" },
	{ "no-csv-summary", OPT_NO_CSV_SUMMARY, NULL, "without the word 'summary' under -x" },
	{ "timeout", OPT_TIMEOUT, "MS", "stop counting, and end the command" },
	{ "delay", 'D', "MS", "start counting late; -1 waits for --control" },
	{ "control", OPT_CONTROL, "SPEC", "obey enable and disable on fd:N[,ACK] or fifo:F[,ACK]" },
	{ "repeat", 'r', "N", "the mean and spread of N runs; 0 runs for ever" },
	{ "table", OPT_TABLE, NULL, "list the time of each run" },
	{ "pre", OPT_PRE, "COMMAND", "run this in a shell before each run" },
	{ "post", OPT_POST, "COMMAND", "and this after each that succeeds" },
	{ "sync", 'S', NULL, "call sync() before each run" },
	{ "field-separator", 'x', "TEXT", "print fields with this between them" },
	{ "json-output", 'j', NULL, "print JSON Lines" },
	{ "perf-version", OPT_PERF_VERSION, "X.Y",
	  "whose names to print: 6.12 (the default) or 7.3" },
	{ "metric-only", OPT_METRIC_ONLY, NULL, "print metrics, without the counts" },
	{ "no-metric-only", OPT_NO_METRIC_ONLY, NULL, "print the counts too, even with --topdown" },
	{ "hide-zero-events", OPT_HIDE_ZERO, NULL, "leave out the counts that are zero" },
	{ "no-scale", OPT_NO_SCALE, NULL, "do not scale up events that shared a counter" },
	{ "scale", OPT_SCALE, NULL, "do (the default)" },
	{ "no-big-num", OPT_NO_BIG_NUM, NULL, "do not group digits as the locale does" },
	{ "big-num", 'B', NULL, "do (the default)" },
	{ "output", 'o', "FILE", "print there, in place of standard error" },
	{ "append", OPT_APPEND, NULL, "keep what the file holds" },
	{ "log-fd", OPT_LOG_FD, "N", "print on this descriptor" },
	{ "metric-no-group", OPT_IGNORED, NULL, "no effect: metrics' events are not grouped" },
	{ "metric-no-merge", OPT_IGNORED, NULL, "no effect, for the same reason" },
	{ "metric-no-threshold", OPT_IGNORED, NULL, "no effect: thresholds add no events" },
	{ "affinity", OPT_IGNORED, NULL, "no effect: stat stays on the CPUs that it was given" },
	{ "no-affinity", OPT_IGNORED, NULL, "likewise" },
	{ "quiet", OPT_QUIET, NULL, "print nothing but errors" },
	{ "verbose", 'v', NULL, "say how it counts, and when it has begun" },
	{ "help", 'h', NULL, "print this" },
};

/* The rest of perf's, so that none passes for a typing error or for the start of another. */
static const struct lack {
	const char *name;
	char letter;
	const char *why;
} lacking[] = {
	{ "bpf-attr-map", 0, "counters are not shared through a map; leave it out" },
	{ "bpf-prog", 'b',
	  "it counts tasks and CPUs, not BPF programs; use 'bpftool prog profile'" },
	{ "group", 'g', "perf has dropped it too; put the events in braces: -e '{a,b}'" },
	{ "iostat", 0, "it has no map of PCIe root ports; count the uncore_iio events with -a -e" },
	{ "pmu-filter", 0, "name the PMU in the event, as in -e uncore_imc_0/cas_count_read/" },
	{ "record-tpebs", 0, "it takes no samples; without this, latencies come from the tables" },
	{ "smi-cost", 0,
	  "it changes no setting of the machine; set freeze_on_smi, then use -M smi" },
	{ "tpebs-mode", 0, "it takes no samples; without this, latencies come from the tables" },
};

struct grammar {
	struct option longs[ARRAY_SIZE(known) + ARRAY_SIZE(lacking) + 1];
	char letters[2 * ARRAY_SIZE(known) + 3];
};

static bool is_optional(const struct flag *flag)
{
	return flag->argument && *flag->argument == '[';
}

static void build_grammar(struct grammar *grammar)
{
	char *letter = stpcpy(grammar->letters, "+:");
	struct option *option = grammar->longs;

	for (const struct flag *flag = known; flag < known + ARRAY_SIZE(known); flag++) {
		int has_arg = flag->argument ? required_argument : no_argument;

		if (is_optional(flag))
			has_arg = optional_argument;
		*option++ = (struct option){ flag->name, has_arg, NULL, flag->code };
		if (flag->code >= FIRST_LONG)
			continue;
		*letter++ = (char)flag->code;
		if (flag->argument)
			*letter++ = ':';
	}
	for (size_t i = 0; i < ARRAY_SIZE(lacking); i++)
		*option++ = (struct option){ lacking[i].name, optional_argument, NULL,
					     OPT_LACKING + (int)i };
}

int stat_grammar_print_help(void)
{
	puts("usage: coretally stat [OPTION]... [--] [COMMAND [ARGUMENT]...]\n\n"
	     "Counts events as perf stat does, with its options and formats. A move between core\n"
	     "types is not mistaken for multiplexing.\n");
	for (const struct flag *flag = known; flag < known + ARRAY_SIZE(known); flag++) {
		int width =
			flag->code < FIRST_LONG ? printf("  -%c, ", flag->code) : printf("      ");

		if (is_optional(flag))
			width += printf("--%s[=%s", flag->name, flag->argument + 1);
		else
			width += printf("--%s %s", flag->name, flag->argument ?: "");
		printf("%*s%s\n", 31 - width, "", flag->help);
	}
	return report_output_status(stdout);
}

static int refuse(int code, const char *word, struct coretally_error *err)
{
	bool is_long = !optopt || optopt >= FIRST_LONG || strncmp(word, "--", 2) == 0;
	const char letter[] = { '-', (char)optopt, '\0' };

	for (const struct lack *lack = lacking; lack < lacking + ARRAY_SIZE(lacking); lack++) {
		if (code == OPT_LACKING + (lack - lacking))
			error_input(err, "stat lacks perf's --%s", lack->name);
		else if (code == '?' && optopt && optopt == lack->letter)
			error_input(err, "stat lacks perf's %s (--%s)", letter, lack->name);
		else
			continue;
		return error_hint(err, -EINVAL, "%s", lack->why);
	}
	error_input(err, "stat: %s '%.100s'",
		    code == ':' ? "a value is missing after" : "unknown option",
		    is_long ? word : letter);
	return error_hint(err, -EINVAL, "'coretally stat --help' lists what it takes");
}

int stat_grammar_parse(int argc, char **argv, stat_option_fn visit, void *ctx,
		       struct coretally_error *err)
{
	struct grammar grammar = { 0 };
	int code, ret = 0;

	build_grammar(&grammar);
	optind = 0;
	while (!ret && (code = getopt_long(argc, argv, grammar.letters, grammar.longs, NULL)) > 0) {
		if (code == '?' || code == ':' || code >= OPT_LACKING)
			return refuse(code, argv[optind - 1], err);
		ret = visit(ctx, code, optarg ? optarg : "", err);
	}
	return ret;
}
