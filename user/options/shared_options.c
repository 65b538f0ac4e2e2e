// SPDX-License-Identifier: MIT
#include "options/shared_options.h"

#include <string.h>

#include "base/error.h"
#include "collect/limits.h"
#include "tally/groupings.h"

enum option_id {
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

const struct shared_option shared_options[] = {
	[OPT_EVENT] = { TAKES_EVENTS, { "event", 'e', "LIST", "events, in perf's syntax", NULL } },
	[OPT_PFM_EVENTS] = { TAKES_EVENTS,
			     { "pfm-events", 0, "LIST", "events by their libpfm4 names", NULL } },
	[OPT_METRICS] = { TAKES_METRICS,
			  { "metrics", 'M', "LIST", "vendor metrics, or groups of them", NULL } },
	[OPT_BY] = { TAKES_BY,
		     { "by", 0, "KEY", "process, thread, comm, user, cgroup, cpu or type", NULL } },
	[OPT_PID] = { TAKES_PIDS, { "pid", 'p', "PIDS", "only these processes", NULL } },
	[OPT_TID] = { TAKES_TIDS, { "tid", 't', "TIDS", "only these threads", NULL } },
	[OPT_CPU] = { TAKES_CPUS, { "cpu", 'C', "CPUS", "only these CPUs, such as 0-3,8", NULL } },
	[OPT_CGROUP] = { TAKES_CGROUPS,
			 { "cgroup", 'G', "CGROUPS", "only these cgroups and those below them",
			   NULL } },
	[OPT_ALL] = { TAKES_COMMAND,
		      { "all", 'a', NULL, "every task, for as long as the command runs", NULL } },
	[OPT_CMDLINE] = { TAKES_CMDLINE, { "cmdline", 0, NULL, "include command lines", NULL } },
	[OPT_TREE] = { TAKES_TREE,
		       { "tree", 0, NULL, "nest processes under their parents, with sums", NULL } },
	[OPT_INTERVAL] = { TAKES_INTERVAL,
			   { "interval", 'I', "DURATION",
			     "between reports: milliseconds, or such as 10s", NULL } },
	[OPT_COUNT] = { TAKES_INTERVAL,
			{ "count", 'n', "COUNT", "stop after this many intervals", NULL } },
	[OPT_JSON] = { TAKES_JSON, { "json", 0, NULL, "print JSON Lines", NULL } },
	[OPT_CSV] = { TAKES_CSV, { "csv", 0, NULL, "print CSV", NULL } },
	[OPT_OUTPUT] = { TAKES_OUTPUT, { "output", 'o', "FILE", "write to this file", NULL } },
	[OPT_CORE_TYPE] = { TAKES_CORE_TYPES,
			    { "core-type", 0, "NAME=CPUS",
			      "name a core type of your own; repeatable", NULL } },
	[OPT_TABLES] = { TAKES_TABLES,
			 { "tables", 0, "DIR", "where the vendor event tables are", NULL } },
	[OPT_ROOT] = { TAKES_ROOT,
		       { "root", 0, "DIR", "describe the machine whose sys/ is under DIR", NULL } },
	[OPT_LEDGER_ENTRIES] = { TAKES_TUNING,
				 { "ledger-entries", 0, "N", "tasks that a CPU holds between polls",
				   NULL } },
	[OPT_SPILL_BYTES] = { TAKES_TUNING,
			      { "spill-bytes", 0, "SIZE",
				"room for the tasks that do not fit, such as 4M", NULL } },
	[OPT_NO_REALTIME] = { TAKES_TUNING,
			      { "no-realtime", 0, NULL, "poll at normal priority", NULL } },
	[OPT_VERBOSE] = { TAKES_TABLES,
			  { "verbose", 'v', NULL, "also print debugging detail", NULL } },
	[OPT_HELP] = { 0, { "help", 'h', NULL, "show this help", NULL } },
	{ 0 },
};

const char *option_help_for(const struct usage *usage, const struct option_spec *spec)
{
	for (const struct option_help *own = usage->reworded; own && own->name; own++)
		if (strcmp(own->name, spec->name) == 0)
			return own->help;
	return spec->help;
}

bool shared_option_is_list(int id)
{
	return id == OPT_EVENT || id == OPT_PFM_EVENTS || id == OPT_METRICS || id == OPT_PID ||
	       id == OPT_TID || id == OPT_CPU || id == OPT_CGROUP || id == OPT_CORE_TYPE;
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
			  option_help_for(usage, &shared_options[OPT_BY].spec));
}

int shared_option_apply(struct options *options, const struct usage *usage, int id,
			const char *argument, struct coretally_error *err)
{
	switch ((enum option_id)id) {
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
