// SPDX-License-Identifier: MIT
/* Finds the PMUs in sysfs. */
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/text.h"
#include "machine/internal.h"

/* Whether a CPU that is offline could be more than the idle half of a core that is online. */
static bool cores_may_be_offline(const struct machine *machine)
{
	int present = cpuset_count(&machine->present), online = cpuset_count(&machine->online);
	autofree char *smt = NULL;

	if (present == 2 * online &&
	    !file_read(&smt, "%s/sys/devices/system/cpu/smt/control", machine->root))
		return strcmp(smt, "off") != 0 && strcmp(smt, "forceoff") != 0;
	return present > online;
}

static int add_pmu(struct machine *machine, const char *folder, const char *name)
{
	struct pmu *pmu;
	uint64_t type;
	int ret = file_read_u64(&type, "%s/%s/type", folder, name);

	/* Skipping a PMU for want of resources would pass for a machine without it. */
	if (ret)
		return ret == -EMFILE || ret == -ENOMEM ? ret : 0;
	pmu = array_push(machine->pmus, machine->nr_pmus);
	if (!pmu)
		return -ENOMEM;
	pmu->name = strdup(name);
	if (!pmu->name || asprintf(&pmu->path, "%s/%s", folder, name) < 0)
		return -ENOMEM;
	pmu->type = (uint32_t)type;
	pmu->cpus = machine->possible;
	/* Only a core PMU has "cpus"; where it is the only one, x86 just calls it "cpu". */
	pmu->is_core = !cpuset_read(&pmu->cpus, pmu->path, "cpus") || strcmp(name, "cpu") == 0;
	pmu->has_cpumask = !pmu->is_core && !cpuset_read(&pmu->cpus, pmu->path, "cpumask");
	/* A hybrid model that was sold without E-cores still registers their PMU. */
	if (pmu->is_core && !cpuset_count(&pmu->cpus) && !cores_may_be_offline(machine)) {
		free(pmu->name);
		free(pmu->path);
		machine->nr_pmus--;
		return 0;
	}
	machine->nr_core_pmus += pmu->is_core;
	return 0;
}

static int core_first_then_name(const void *left, const void *right)
{
	const struct pmu *a = left, *b = right;

	return a->is_core != b->is_core ? b->is_core - a->is_core : strverscmp(a->name, b->name);
}

int pmus_discover(struct machine *machine, struct coretally_error *err)
{
	autofree char *folder = text_format("%s/sys/bus/event_source/devices", machine->root);
	autofolder struct folder names = {};
	int ret;

	if (!folder)
		return error_no_memory(err);
	ret = folder_read(&names, "%s", folder);
	if (ret == -ENOENT)
		return 0;
	for (int i = 0; !ret && i < names.count; i++)
		ret = add_pmu(machine, folder, folder_name(&names, i));
	if (ret)
		return error_set(err, ret, "cannot read %s: %m", folder);
	if (machine->nr_pmus)
		qsort(machine->pmus, machine->nr_pmus, sizeof(struct pmu), core_first_then_name);
	return 0;
}

const struct pmu *machine_find_pmu(const struct machine *machine, const char *name)
{
	for (size_t i = 0; i < machine->nr_pmus; i++)
		if (strcasecmp(machine->pmus[i].name, name) == 0)
			return &machine->pmus[i];
	return NULL;
}

const struct pmu *machine_core_pmu_of(const struct machine *machine, int cpu)
{
	for (size_t i = 0; i < machine->nr_core_pmus; i++)
		if (cpuset_has(&machine->pmus[i].cpus, cpu))
			return &machine->pmus[i];
	return NULL;
}
