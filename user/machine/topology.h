/* SPDX-License-Identifier: MIT */
/* Where each CPU sits. */
#pragma once

#include "machine/machine.h"

/* A die's id is unique only within its socket, and a core's only within its cluster. */
struct cpu_topology {
	int node, socket, die, cluster, core;
	int cache_level;
	int cache; /* the first CPU that shares it, or -1 if there is no such cache */
};

struct topology;

/*
 * NULL when out of memory; free() ends it. @machine outlives it. It describes the caches of
 * @cache_level, or each CPU's last if that is 0.
 */
struct topology *topology_new(const struct machine *machine, int cache_level);

/* Remembers its answers, for a CPU that goes offline. An id that the kernel does not tell is 0. */
struct cpu_topology topology_of(struct topology *topology, int cpu);

bool topology_same_core(struct topology *topology, int cpu, int other);

/* The first CPU of @among that has the most in common with @cpu; -1 if @among is empty. */
int topology_nearest(struct topology *topology, int cpu, const struct cpuset *among);
