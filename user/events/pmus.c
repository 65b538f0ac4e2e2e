// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "events/source.h"

#define STAND_IN(its_name, its_type, core)                                                   \
	{                                                                                    \
		.name = (char *)(its_name), .path = (char *)"/dev/null", .type = (its_type), \
		.is_core = (core), .cpus.words = { [0 ... MAX_CPUS / 64 - 1] = UINT64_MAX }, \
	}

static const struct pmu no_core = STAND_IN("cpu", PERF_TYPE_RAW, true);
static const struct pmu no_software = STAND_IN("software", PERF_TYPE_SOFTWARE, false);
static const struct pmu no_tracepoint = STAND_IN("tracepoint", PERF_TYPE_TRACEPOINT, false);

size_t core_pmu_count(const struct machine *machine)
{
	return machine->nr_core_pmus ?: 1;
}

const struct pmu *core_pmu_at(const struct machine *machine, size_t index)
{
	return machine->nr_core_pmus ? &machine->pmus[index] : &no_core;
}

const struct pmu *software_pmu(const struct machine *machine)
{
	return machine_find_pmu(machine, no_software.name) ?: &no_software;
}

const struct pmu *tracepoint_pmu(const struct machine *machine)
{
	return machine_find_pmu(machine, no_tracepoint.name) ?: &no_tracepoint;
}

/* What follows @stem in the name of one of several units: "_0", "0" or "_0000_03_00.0". */
static bool is_unit_number(const char *stem, const char *suffix)
{
	if (*suffix != '_' &&
	    (!isdigit((unsigned char)*suffix) || isdigit((unsigned char)stem[strlen(stem) - 1])))
		return false;
	return !suffix[strspn(suffix, "0123456789abcdef_.:")] && strpbrk(suffix, "0123456789");
}

static bool name_matches(const char *name, const char *pattern)
{
	size_t length = strlen(pattern);

	return !fnmatch(pattern, name, FNM_CASEFOLD) ||
	       (length && !strncasecmp(name, pattern, length) &&
		is_unit_number(pattern, name + length));
}

bool pmu_matches(const struct pmu *pmu, const char *pattern)
{
	static const char prefix[] = "uncore_";

	return name_matches(pmu->name, pattern) ||
	       (!strncmp(pmu->name, prefix, strlen(prefix)) &&
		name_matches(pmu->name + strlen(prefix), pattern));
}

int folder_read_pmu(struct folder *folder, const struct pmu *pmu, const char *which,
		    struct coretally_error *err)
{
	int ret = folder_read(folder, "%s/%s", pmu->path, which);

	if (!ret || ret == -ENOENT || ret == -ENOTDIR)
		return 0;
	return error_set(err, ret, "cannot read %s/%s: %m", pmu->path, which);
}
