// SPDX-License-Identifier: MIT
#include "cli/options.h"

#include <getopt.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "cli/command.h"
#include "collect/ledger/limits.h"
#include "output/names.h"

#define MAX_OPTIONS 96
#define FIRST_LONG_CODE 256

enum shared_option {
	OPT_EVENT,
	OPT_PFM_EVENTS,
	OPT_METRICS,
	OPT_BY,
	OPT_PID,
	OPT_TID,
	OPT_CPU,
	OPT_CGROUP,
	OPT_ALL,
	OPT_CMDLINE,
	OPT_TREE,
	OPT_INTERVAL,
	OPT_COUNT,
	OPT_JSON,
	OPT_CSV,
	OPT_OUTPUT,
	OPT_CORE_TYPE,
	OPT_TABLES,
	OPT_ROOT,
	OPT_LEDGER_ENTRIES,
	OPT_SPILL_BYTES,
	OPT_NO_REALTIME,
	OPT_VERBOSE,
	OPT_HELP,
};

#define SHARED(flag, name, letter, argument, help)         \
	{                                                  \
		flag,                                      \
		{                                          \
			name, letter, argument, help, NULL \
		}                                          \
	}

static const struct {
	unsigned int flag; /* 0: every command takes it */
	struct option_spec spec;
} shared[] = {
	[OPT_EVENT] = SHARED(TAKES_EVENTS, "event", 'e', "LIST", "events, in perf's syntax"),
	[OPT_PFM_EVENTS] =
		SHARED(TAKES_EVENTS, "pfm-events", 0, "LIST", "events by their libpfm4 names"),
	[OPT_METRICS] =
		SHARED(TAKES_METRICS, "metrics", 'M', "LIST", "vendor metrics, or groups of them"),
	[OPT_BY] = SHARED(TAKES_BY, "by", 0, "KEY",
			  "process, thread, comm, user, cgroup, cpu or type"),
	[OPT_PID] = SHARED(TAKES_PIDS, "pid", 'p', "PIDS", "only these processes"),
	[OPT_TID] = SHARED(TAKES_TIDS, "tid", 't', "TIDS", "only these threads"),
	[OPT_CPU] = SHARED(TAKES_CPUS, "cpu", 'C', "CPUS", "only these CPUs, such as 0-3,8"),
	[OPT_CGROUP] = SHARED(TAKES_CGROUPS, "cgroup", 'G', "CGROUPS",
			      "only these cgroups and those below them"),
	[OPT_ALL] = SHARED(TAKES_COMMAND, "all", 'a', NULL,
			   "every task, for as long as the command runs"),
	[OPT_CMDLINE] = SHARED(TAKES_CMDLINE, "cmdline", 0, NULL, "include command lines"),
	[OPT_TREE] = SHARED(TAKES_TREE, "tree", 0, NULL,
			    "nest processes under their parents, with sums"),
	[OPT_INTERVAL] = SHARED(TAKES_INTERVAL, "interval", 'I', "DURATION",
				"between reports: milliseconds, or such as 10s"),
	[OPT_COUNT] =
		SHARED(TAKES_INTERVAL, "count", 'n', "COUNT", "stop after this many intervals"),
	[OPT_JSON] = SHARED(TAKES_JSON, "json", 0, NULL, "print JSON Lines"),
	[OPT_CSV] = SHARED(TAKES_CSV, "csv", 0, NULL, "print CSV"),
	[OPT_OUTPUT] = SHARED(TAKES_OUTPUT, "output", 'o', "FILE", "write to this file"),
	[OPT_CORE_TYPE] = SHARED(TAKES_CORE_TYPES, "core-type", 0, "NAME=CPUS",
				 "name a core type of your own; repeatable"),
	[OPT_TABLES] =
		SHARED(TAKES_TABLES, "tables", 0, "DIR", "where the vendor event tables are"),
	[OPT_ROOT] = SHARED(TAKES_ROOT, "root", 0, "DIR",
			    "describe the machine whose sys/ is under DIR"),
	[OPT_LEDGER_ENTRIES] = SHARED(TAKES_TUNING, "ledger-entries", 0, "N",
				      "tasks that a CPU holds between polls"),
	[OPT_SPILL_BYTES] = SHARED(TAKES_TUNING, "spill-bytes", 0, "SIZE",
				   "room for the tasks that do not fit, such as 4M"),
	[OPT_NO_REALTIME] = SHARED(TAKES_TUNING, "no-realtime", 0, NULL, "poll at normal priority"),
	[OPT_VERBOSE] = SHARED(TAKES_TABLES, "verbose", 'v', NULL, "also print debugging detail"),
	[OPT_HELP] = SHARED(0, "help", 'h', NULL, "show this help"),
};

/* One command's options, its own first, in the forms that getopt wants. */
struct parser {
	const struct option_spec *specs[MAX_OPTIONS];
	int shared_id[MAX_OPTIONS];
	struct option longs[MAX_OPTIONS + 1];
	char letters[2 * MAX_OPTIONS + 3];
	int count;
};

static int argument_kind(const struct option_spec *spec)
{
	if (!spec->argument)
		return no_argument;
	return *spec->argument == '[' ? optional_argument : required_argument;
}

static void add_spec(struct parser *parser, const struct option_spec *spec, int shared_id)
{
	int index = parser->count;
	char *end = strchr(parser->letters, '\0');

	if (index == MAX_OPTIONS)
		abort();
	parser->count++;
	parser->specs[index] = spec;
	parser->shared_id[index] = shared_id;
	parser->longs[index] =
		(struct option){ spec->name, argument_kind(spec), NULL,
				 spec->letter ? spec->letter : FIRST_LONG_CODE + index };
	if (spec->letter) {
		end[0] = spec->letter;
		end[1] = spec->argument ? ':' : '\0';
	}
}

static void build_parser(struct parser *parser, const struct usage *usage)
{
	/* "+" stops at the command's first word, so that its options stay its own. */
	snprintf(parser->letters, sizeof(parser->letters),
		 "%s:", usage->takes & TAKES_COMMAND ? "+" : "");
	for (const struct option_spec *spec = usage->own; spec && spec->name; spec++)
		add_spec(parser, spec, -1);
	for (size_t i = 0; i < ARRAY_SIZE(shared); i++)
		if (!shared[i].flag || (usage->takes & shared[i].flag))
			add_spec(parser, &shared[i].spec, (int)i);
}

static const char *help_of(const struct usage *usage, const struct option_spec *spec)
{
	for (const struct option_help *own = usage->reworded; own && own->name; own++)
		if (strcmp(own->name, spec->name) == 0)
			return own->help;
	return spec->help;
}

static int print_help(const struct parser *parser, const struct usage *usage)
{
	const int help_column = 30;

	printf("usage: coretally %s\n\n%s\n\n", usage->synopsis, usage->about);
	for (int i = 0; i < parser->count; i++) {
		const struct option_spec *spec = parser->specs[i];
		int width = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");

		width += printf("--%s %s", spec->name, spec->argument ? spec->argument : "");
		printf("%*s%s\n", width < help_column ? help_column - width : 1, "",
		       help_of(usage, spec));
	}
	return report_output_status(stdout);
}

static int set_format(struct options *options, enum output_format format,
		      struct coretally_error *err)
{
	if (options->format != FORMAT_TABLE && options->format != format)
		return error_input(err, "--json and --csv do not go together: choose one");
	options->format = format;
	return 0;
}

static int set_by(struct options *options, const struct usage *usage, const char *key,
		  struct coretally_error *err)
{
	options->by_given = true;
	if (grouping_from_name(key, &options->by))
		return 0;
	return error_hint(err, error_input(err, "--by: there is no key '%.100s'", key), "use %s",
			  help_of(usage, &shared[OPT_BY].spec));
}

static int apply_shared(struct options *options, const struct usage *usage, enum shared_option id,
			const char *argument, struct coretally_error *err)
{
	switch (id) {
	case OPT_EVENT:
	case OPT_PFM_EVENTS:
		return option_join(argument, &options->events, err);
	case OPT_METRICS:
		return option_join(argument, &options->metrics, err);
	case OPT_BY:
		return set_by(options, usage, argument, err);
	case OPT_PID:
		return option_ids("-p", argument, &options->pids, err);
	case OPT_TID:
		return option_ids("-t", argument, &options->tids, err);
	case OPT_CPU:
		return option_join(argument, &options->cpus, err);
	case OPT_CGROUP:
		return option_strings(argument, &options->cgroups, err);
	case OPT_INTERVAL:
		return option_interval("-I", argument, &options->interval_ns, err);
	case OPT_COUNT:
		return option_number("-n", argument, 1, UINT32_MAX, &options->count, err);
	case OPT_JSON:
		return set_format(options, FORMAT_JSON, err);
	case OPT_CSV:
		return set_format(options, FORMAT_CSV, err);
	case OPT_CORE_TYPE:
		return string_list_add(&options->core_types, argument, strlen(argument), err);
	case OPT_LEDGER_ENTRIES:
		return option_number("--ledger-entries", argument, MIN_LEDGER_ENTRIES,
				     MAX_LEDGER_ENTRIES, &options->ledger_entries, err);
	case OPT_SPILL_BYTES:
		return option_size("--spill-bytes", argument, MIN_RING_BYTES, MAX_RING_BYTES,
				   &options->spill_bytes, err);
	case OPT_OUTPUT:
		options->output = argument;
		break;
	case OPT_TABLES:
		options->tables = argument;
		break;
	case OPT_ROOT:
		options->root = argument;
		break;
	case OPT_ALL:
		options->all = true;
		break;
	case OPT_CMDLINE:
		options->cmdline = true;
		break;
	case OPT_TREE:
		options->tree = true;
		break;
	case OPT_NO_REALTIME:
		options->no_realtime = true;
		break;
	case OPT_VERBOSE:
		options->verbose = true;
		break;
	case OPT_HELP:
		break;
	}
	return 0;
}

static int refuse(const char *command, const char *problem, const char *word)
{
	struct coretally_error err;

	error_hint(&err, error_input(&err, "%s: %s '%.100s'", command, problem, word),
		   "'coretally %s --help' lists what it takes", command);
	return report_error(&err);
}

static int refuse_option(char **argv, int code)
{
	const char letter[] = { '-', (char)optopt, '\0' }, *word = argv[optind - 1];
	bool is_long = !optopt || optopt >= FIRST_LONG_CODE || strncmp(word, "--", 2) == 0;

	return refuse(argv[0], code == ':' ? "a value is missing after" : "unknown option",
		      is_long ? word : letter);
}

int options_parse(struct options *options, const struct usage *usage, void *ctx, int argc,
		  char **argv)
{
	struct coretally_error err;
	struct parser parser = { 0 };
	int code;

	*options = (struct options){ .by = CORETALLY_BY_PROCESS };
	build_parser(&parser, usage);
	optind = 0;
	while ((code = getopt_long(argc, argv, parser.letters, parser.longs, NULL)) != -1) {
		int i = 0;

		while (i < parser.count && parser.longs[i].val != code)
			i++;
		if (i == parser.count)
			return refuse_option(argv, code);
		if (parser.shared_id[i] == OPT_HELP)
			return print_help(&parser, usage);
		/* getopt takes an optional value only after "=". */
		if (parser.longs[i].has_arg == optional_argument && !optarg && optind < argc &&
		    *argv[optind] != '-')
			optarg = argv[optind++];
		if (parser.specs[i]->apply ?
			    parser.specs[i]->apply(ctx, optarg, &err) :
			    apply_shared(options, usage, (enum shared_option)parser.shared_id[i],
					 optarg ? optarg : "", &err))
			return report_error(&err);
	}
	if (optind < argc && !(usage->takes & (TAKES_COMMAND | TAKES_OPERANDS)))
		return refuse(argv[0], "unexpected word", argv[optind]);
	options->operands = optind < argc ? argv + optind : NULL;
	return OPTIONS_PARSED;
}

void options_clear(struct options *options)
{
	free(options->events);
	free(options->metrics);
	free(options->cpus);
	free(options->pids.ids);
	free(options->tids.ids);
	string_list_clear(&options->core_types);
	string_list_clear(&options->cgroups);
	*options = (struct options){ 0 };
}

int options_open_output(const struct options *options, FILE **out, struct coretally_error *err)
{
	return option_open_file("-o", options->output ? options->output : "-", out, err);
}
