/* SPDX-License-Identifier: MIT */
/* Where each CPU sits. */
#pragma once

#include "machine/machine.h"

struct cpu_topology {
	int socket, die, core;
};

struct topology;

/* NULL when out of memory; free() ends it. @machine outlives it. */
struct topology *topology_new(const struct machine *machine);

/* Remembers its answers, for a CPU that goes offline. What the kernel does not tell is 0. */
struct cpu_topology topology_of(struct topology *topology, int cpu);
