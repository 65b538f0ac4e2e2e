// SPDX-License-Identifier: MIT
#include "machine/topology.h"

#include <stdlib.h>

#include "base/file.h"

struct topology {
	const struct machine *machine;
	struct cpuset known;
	struct cpu_topology cpus[MAX_CPUS];
};

struct topology *topology_new(const struct machine *machine)
{
	struct topology *topology = calloc(1, sizeof(*topology));

	if (topology)
		topology->machine = machine;
	return topology;
}

static int read_id(const struct machine *machine, int cpu, const char *name, int *id)
{
	uint64_t value = 0;
	int ret = file_read_u64(&value, "%s/sys/devices/system/cpu/cpu%d/topology/%s",
				machine->root, cpu, name);

	*id = ret ? 0 : (int)value;
	return ret;
}

struct cpu_topology topology_of(struct topology *topology, int cpu)
{
	struct cpu_topology at;

	if (cpuset_has(&topology->known, cpu))
		return topology->cpus[cpu];
	read_id(topology->machine, cpu, "physical_package_id", &at.socket);
	read_id(topology->machine, cpu, "die_id", &at.die);
	if (read_id(topology->machine, cpu, "core_id", &at.core) == 0 && cpu < MAX_CPUS) {
		topology->cpus[cpu] = at;
		cpuset_add(&topology->known, cpu);
	}
	return at;
}
