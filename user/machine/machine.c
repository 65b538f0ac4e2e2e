// SPDX-License-Identifier: MIT
#include "machine/machine.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "machine/internal.h"

static int read_cpus(struct machine *machine, struct coretally_error *err)
{
	autofree char *folder = NULL;
	int ret;

	if (asprintf(&folder, "%s/sys/devices/system/cpu", machine->root) < 0)
		return error_no_memory(err);
	ret = cpuset_read(&machine->online, folder, "online");
	if (ret)
		return error_hint(err, error_set(err, ret, "cannot read %s/online: %m", folder),
				  *machine->root ?
					  "the root is the folder that holds sys/ and proc/" :
					  "mount sysfs on /sys");
	/* A copied tree may lack these two. */
	cpuset_read(&machine->present, folder, "present");
	cpuset_read(&machine->possible, folder, "possible");
	cpuset_unite(&machine->present, &machine->online);
	cpuset_unite(&machine->possible, &machine->present);
	return 0;
}

static int describe(struct machine *machine, const char *const *overrides,
		    struct coretally_error *err)
{
	int ret = read_cpus(machine, err);

	if (!ret)
		ret = pmus_discover(machine, err);
	if (!ret)
		ret = core_types_detect(machine, err);
	for (; !ret && overrides && *overrides; overrides++)
		ret = core_types_override(machine, *overrides, err);
	if (!ret)
		core_types_link(machine);
	return ret;
}

int machine_open(struct machine **opened, const char *root, const char *const *overrides,
		 struct coretally_error *err)
{
	struct machine *machine = calloc(1, sizeof(*machine));
	int ret;

	if (!machine)
		return error_no_memory(err);
	machine->root = strdup(root ? root : "");
	ret = machine->root ? describe(machine, overrides, err) : error_no_memory(err);
	if (ret) {
		machine_free(machine);
		return ret;
	}
	*opened = machine;
	return 0;
}

void machine_free(struct machine *machine)
{
	if (!machine)
		return;
	for (size_t i = 0; i < machine->nr_pmus; i++) {
		free(machine->pmus[i].name);
		free(machine->pmus[i].path);
	}
	for (size_t i = 0; i < machine->nr_types; i++)
		free(machine->types[i].name);
	free(machine->pmus);
	free(machine->types);
	free(machine->root);
	free(machine);
}

int machine_refresh(struct machine *machine, struct coretally_error *err)
{
	int ret = read_cpus(machine, err);

	if (ret)
		return ret;
	/* Intel's PMUs list only the CPUs that are online, and a CPU never changes its PMU. */
	for (size_t i = 0; i < machine->nr_core_pmus; i++) {
		struct cpuset listed;

		if (!cpuset_read(&listed, machine->pmus[i].path, "cpus"))
			cpuset_unite(&machine->pmus[i].cpus, &listed);
	}
	cpuset_for_each(cpu, &machine->online)
		if (machine_type_of(machine, cpu) < 0)
			core_types_adopt(machine, cpu);
	return 0;
}
