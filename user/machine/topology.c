// SPDX-License-Identifier: MIT
#include "machine/topology.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/file.h"

#define CPU_FOLDER "%s/sys/devices/system/cpu/cpu%d"

/* The smallest part of the machine that two CPUs share. */
enum shared_part {
	SHARED_MACHINE,
	SHARED_SOCKET,
	SHARED_DIE,
	SHARED_NODE,
	SHARED_CLUSTER,
	SHARED_CORE,
};

struct topology {
	const struct machine *machine;
	int cache_level;
	struct cpuset known;
	struct cpu_topology cpus[MAX_CPUS];
};

struct topology *topology_new(const struct machine *machine, int cache_level)
{
	struct topology *topology = calloc(1, sizeof(*topology));

	if (topology) {
		topology->machine = machine;
		topology->cache_level = cache_level;
	}
	return topology;
}

static int read_id(const char *root, int cpu, const char *name, int *id)
{
	uint64_t value = 0;
	int ret = file_read_u64(&value, CPU_FOLDER "/topology/%s", root, cpu, name);

	*id = ret ? 0 : (int)value;
	return ret;
}

static int read_node(const char *root, int cpu)
{
	char pattern[PATH_MAX];
	glob_t found;
	int node;

	snprintf(pattern, sizeof(pattern), CPU_FOLDER "/node[0-9]*", root, cpu);
	if (glob(pattern, 0, NULL, &found))
		return 0;
	node = (int)strtol(strrchr(found.gl_pathv[0], '/') + strlen("/node"), NULL, 10);
	globfree(&found);
	return node;
}

static void read_cache(const char *root, int cpu, int wanted, struct cpu_topology *at)
{
	uint64_t level;

	at->cache_level = wanted;
	at->cache = -1;
	for (int i = 0; !file_read_u64(&level, CPU_FOLDER "/cache/index%d/level", root, cpu, i);
	     i++) {
		autofree char *sharers = NULL;

		if (wanted ? (int)level != wanted : (int)level <= at->cache_level)
			continue;
		file_read(&sharers, CPU_FOLDER "/cache/index%d/shared_cpu_list", root, cpu, i);
		at->cache_level = (int)level;
		at->cache = sharers && *sharers ? (int)strtol(sharers, NULL, 10) : cpu;
	}
}

struct cpu_topology topology_of(struct topology *topology, int cpu)
{
	const char *root = topology->machine->root;
	struct cpu_topology at;

	if (cpuset_has(&topology->known, cpu))
		return topology->cpus[cpu];
	at.node = read_node(root, cpu);
	read_cache(root, cpu, topology->cache_level, &at);
	read_id(root, cpu, "physical_package_id", &at.socket);
	read_id(root, cpu, "die_id", &at.die);
	read_id(root, cpu, "cluster_id", &at.cluster);
	if (read_id(root, cpu, "core_id", &at.core) == 0 && cpu < MAX_CPUS) {
		topology->cpus[cpu] = at;
		cpuset_add(&topology->known, cpu);
	}
	return at;
}

static enum shared_part shared_by(struct topology *topology, int cpu, int other)
{
	struct cpu_topology a = topology_of(topology, cpu), b = topology_of(topology, other);

	if (a.socket != b.socket)
		return SHARED_MACHINE;
	if (a.die != b.die)
		return SHARED_SOCKET;
	if (a.node != b.node)
		return SHARED_DIE;
	if (a.cluster != b.cluster)
		return SHARED_NODE;
	return a.core == b.core ? SHARED_CORE : SHARED_CLUSTER;
}

bool topology_same_core(struct topology *topology, int cpu, int other)
{
	return shared_by(topology, cpu, other) == SHARED_CORE;
}

int topology_nearest(struct topology *topology, int cpu, const struct cpuset *among)
{
	int nearest = cpuset_next(among, -1);

	if (cpuset_has(among, cpu))
		return cpu;
	cpuset_for_each(other, among)
		if (shared_by(topology, cpu, other) > shared_by(topology, cpu, nearest))
			nearest = other;
	return nearest;
}
