// SPDX-License-Identifier: MIT
/* The metrics that need no vendor table. */
#include <strings.h>

#include "base/array.h"
#include "events/metric_set.h"
#include "events/names.h"
#include "events/source.h"

#define FRONTEND "stalled\\-cycles\\-frontend"
#define BACKEND "stalled\\-cycles\\-backend"

#define NAMED(name, unit, formula, scale, about)                              \
	{                                                                     \
		name, unit, formula, scale, ROLE_NONE, ROLE_NONE, NULL, about \
	}
#define PER_SECOND(name, unit, event, what) \
	NAMED(name, unit "/sec", event " / task\\-clock", 1e9, what " per second of CPU time")
#define MISS_RATE(name, access, plural, what) \
	NAMED(name, "%", access "\\-misses / " access plural, 100, "Share of " what " that miss")

static const struct builtin_metric builtins[] = {
	{ "ipc", "", "instructions / cycles", 1, ROLE_INSTRUCTIONS, ROLE_CYCLES, NULL,
	  "Instructions per cycle" },
	{ "ghz", "GHz", "cycles / #runtime_ns", 1, ROLE_CYCLES, ROLE_NONE, NULL,
	  "Cycles per nanosecond on a CPU" },
	{ "cache_miss_rate", "%", "cache\\-misses / cache\\-references", 100, ROLE_CACHE_MISSES,
	  ROLE_CACHE_REFERENCES, NULL, "Share of cache references that miss" },
	{ "cache_mpki", "", "cache\\-misses / instructions", 1000, ROLE_CACHE_MISSES,
	  ROLE_INSTRUCTIONS, "cache_miss_rate", "Cache misses per thousand instructions" },
	{ "branch_miss_rate", "%", "branch\\-misses / branches", 100, ROLE_BRANCH_MISSES,
	  ROLE_BRANCHES, NULL, "Share of branches that are mispredicted" },
	{ "branch_mpki", "", "branch\\-misses / instructions", 1000, ROLE_BRANCH_MISSES,
	  ROLE_INSTRUCTIONS, "branch_miss_rate", "Branch misses per thousand instructions" },
	/* perf has these names on every machine. */
	NAMED("CPUs_utilized", "CPUs", "task\\-clock / 1e9 / duration_time", 1,
	      "CPU time per second"),
	PER_SECOND("cs_per_second", "cs", "context\\-switches", "Context switches"),
	PER_SECOND("migrations_per_second", "migrations", "cpu\\-migrations", "Migrations"),
	PER_SECOND("page_faults_per_second", "faults", "page\\-faults", "Page faults"),
	NAMED("insn_per_cycle", "instructions", "instructions / cycles", 1,
	      "Instructions per cycle"),
	NAMED("cycles_frequency", "GHz", "cycles / task\\-clock", 1,
	      "Cycles per nanosecond of CPU time"),
	NAMED("branch_frequency", "M/sec", "branches / task\\-clock", 1000,
	      "Millions of branches per second of CPU time"),
	NAMED("stalled_cycles_per_instruction", "",
	      "max(" FRONTEND " if has_event(" FRONTEND ") else " BACKEND ", " BACKEND
	      " if has_event(" BACKEND ") else " FRONTEND ") / instructions",
	      1, "Stalled cycles per instruction, at the end that stalls more"),
	NAMED("frontend_cycles_idle", "", FRONTEND " / cycles", 1,
	      "Share of cycles in which the front end stalls"),
	NAMED("backend_cycles_idle", "", BACKEND " / cycles", 1,
	      "Share of cycles in which the back end stalls"),
	MISS_RATE("l1d_miss_rate", "L1\\-dcache\\-load", "s", "L1 data loads"),
	MISS_RATE("l1i_miss_rate", "L1\\-icache\\-load", "s", "L1 instruction loads"),
	MISS_RATE("llc_miss_rate", "LLC\\-load", "s", "last-level loads"),
	MISS_RATE("dtlb_miss_rate", "dTLB\\-load", "s", "data TLB loads"),
	MISS_RATE("itlb_miss_rate", "iTLB\\-load", "s", "instruction TLB loads"),
	MISS_RATE("l1_prefetch_miss_rate", "L1\\-dcache\\-prefetch", "es", "L1 data prefetches"),
};

const struct builtin_metric *builtin_metric_at(size_t index)
{
	return index < ARRAY_SIZE(builtins) ? &builtins[index] : NULL;
}

const struct builtin_metric *builtin_metric_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++)
		if (!strcasecmp(name, builtins[i].name))
			return &builtins[i];
	return NULL;
}

int builtin_metric_walk(const struct name_walk *walk)
{
	const struct machine *machine = walk->resolver->machine;
	int ret = 0;

	for (size_t i = 0; !ret && i < machine->nr_core_pmus * ARRAY_SIZE(builtins); i++) {
		const struct builtin_metric *builtin = &builtins[i % ARRAY_SIZE(builtins)];
		const struct name name = {
			.name = builtin->name,
			.pmu = &machine->pmus[i / ARRAY_SIZE(builtins)],
			.source = "metric",
			.description = builtin->description,
			.unit = builtin->unit,
			.spelling = builtin->name,
			.is_metric = true,
		};

		ret = walk->visit(&name, walk->ctx);
	}
	return ret;
}
