// SPDX-License-Identifier: MIT
#include "cli/stat/grammar.h"

#include <getopt.h>
#include <string.h>

#include "base/array.h"
#include "cli/command.h"

static const struct flag {
	const char *name;
	int code;
	const char *argument;
	const char *help;
} known[] = {
	{ "event", 'e', "LIST", "events to count; repeatable" },
	{ "pfm-events", OPT_PFM_EVENTS, "LIST", "the same, for libpfm4's names" },
	{ "metrics", 'M', "LIST", "metrics or metric groups of the vendor's tables" },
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
	{ "no-aggr", 'A', NULL, "a line for each CPU" },
	{ "no-merge", OPT_NO_MERGE, NULL, "the same" },
	{ "per-core", OPT_PER_CORE, NULL, "a line for each core" },
	{ "per-socket", OPT_PER_SOCKET, NULL, "a line for each socket" },
	{ "per-thread", OPT_PER_THREAD, NULL, "a line for each thread, later ones included" },
	{ "per-process", OPT_PER_PROCESS, NULL, "a line for each process, exited ones included" },
	{ "hybrid-merge", OPT_HYBRID_MERGE, NULL, "add up an event's core PMUs" },
	{ "interval-print", 'I', "MS", "print the counts of each interval" },
	{ "interval-count", OPT_INTERVAL_COUNT, "N", "stop counting after N intervals" },
	{ "summary", OPT_SUMMARY, NULL, "print the totals after the intervals" },
	{ "no-csv-summary", OPT_NO_CSV_SUMMARY, NULL, "without the word 'summary' under -x" },
	{ "timeout", OPT_TIMEOUT, "MS", "stop counting, and end the command" },
	{ "delay", 'D', "MS", "start counting late; -1 waits for --control" },
	{ "control", OPT_CONTROL, "SPEC", "obey enable and disable on fd:N[,ACK] or fifo:F[,ACK]" },
	{ "repeat", 'r', "N", "the mean and spread of N runs; 0 runs for ever" },
	{ "pre", OPT_PRE, "COMMAND", "run this in a shell before each run" },
	{ "post", OPT_POST, "COMMAND", "and this after each that succeeds" },
	{ "sync", 'S', NULL, "call sync() before each run" },
	{ "field-separator", 'x', "TEXT", "print fields with this between them" },
	{ "json-output", 'j', NULL, "print JSON Lines" },
	{ "metric-only", OPT_METRIC_ONLY, NULL, "print metrics, without the counts" },
	{ "no-scale", OPT_NO_SCALE, NULL, "do not scale up events that shared a counter" },
	{ "scale", OPT_SCALE, NULL, "do (the default)" },
	{ "no-big-num", OPT_NO_BIG_NUM, NULL, "do not group digits as the locale does" },
	{ "big-num", 'B', NULL, "do (the default)" },
	{ "output", 'o', "FILE", "print there, in place of standard error" },
	{ "append", OPT_APPEND, NULL, "keep what the file holds" },
	{ "log-fd", OPT_LOG_FD, "N", "print on this descriptor" },
	{ "verbose", 'v', NULL, "say how it counts, and when it has begun" },
	{ "help", 'h', NULL, "print this" },
};

/* The rest of perf's, so that none passes for a typing error or for the start of another. */
static const char lacking_letters[] = "bgT"; /* of the first three */
static const char *const lacking[] = {
	"bpf-prog",
	"group",
	"transaction",
	"all-kernel",
	"all-user",
	"bpf-attr-map",
	"bpf-counters",
	"filter",
	"interval-clear",
	"iostat",
	"metric-no-group",
	"metric-no-merge",
	"metric-no-threshold",
	"per-cache",
	"per-cluster",
	"per-die",
	"per-node",
	"percore-show-thread",
	"quiet",
	"record-tpebs",
	"smi-cost",
	"table",
	"td-level",
	"topdown",
};

struct grammar {
	struct option longs[ARRAY_SIZE(known) + ARRAY_SIZE(lacking) + 1];
	char letters[2 * ARRAY_SIZE(known) + 3];
};

static void build_grammar(struct grammar *grammar)
{
	char *letter = stpcpy(grammar->letters, "+:");
	struct option *option = grammar->longs;

	for (const struct flag *flag = known; flag < known + ARRAY_SIZE(known); flag++) {
		int has_arg = flag->argument ? required_argument : no_argument;

		*option++ = (struct option){ flag->name, has_arg, NULL, flag->code };
		if (flag->code >= FIRST_LONG)
			continue;
		*letter++ = (char)flag->code;
		if (flag->argument)
			*letter++ = ':';
	}
	for (size_t i = 0; i < ARRAY_SIZE(lacking); i++)
		*option++ = (struct option){ lacking[i], optional_argument, NULL,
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

		width += printf("--%s %s", flag->name, flag->argument ? flag->argument : "");
		printf("%*s%s\n", 31 - width, "", flag->help);
	}
	return report_output_status(stdout);
}

static int refuse(int code, const char *word, struct coretally_error *err)
{
	bool is_long = !optopt || optopt >= FIRST_LONG || strncmp(word, "--", 2) == 0;
	const char *lacked = optopt && optopt < FIRST_LONG ? strchr(lacking_letters, optopt) : NULL;
	const char letter[] = { '-', (char)optopt, '\0' };

	if (code >= OPT_LACKING)
		error_input(err, "stat lacks perf's --%s", lacking[code - OPT_LACKING]);
	else if (lacked)
		error_input(err, "stat lacks perf's %s (--%s)", letter,
			    lacking[lacked - lacking_letters]);
	else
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
