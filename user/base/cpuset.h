/* SPDX-License-Identifier: MIT */
/* Sets of CPUs, and the kernel's way of writing them: "0-3,8". */
#pragma once

#include <coretally.h>

#define MAX_CPUS 8192 /* the most that Linux can be built for */

struct cpuset {
	uint64_t words[MAX_CPUS / 64];
};

static inline bool cpuset_has(const struct cpuset *set, int cpu)
{
	return cpu >= 0 && cpu < MAX_CPUS && (set->words[cpu / 64] >> (cpu % 64) & 1);
}

static inline void cpuset_add(struct cpuset *set, int cpu)
{
	set->words[cpu / 64] |= UINT64_C(1) << (cpu % 64);
}

/* The lowest member above @cpu, or -1. */
int cpuset_next(const struct cpuset *set, int cpu);
int cpuset_last(const struct cpuset *set);
int cpuset_count(const struct cpuset *set);
int cpuset_count_shared(const struct cpuset *a, const struct cpuset *b);

void cpuset_unite(struct cpuset *set, const struct cpuset *other);
void cpuset_intersect(struct cpuset *set, const struct cpuset *other);
void cpuset_subtract(struct cpuset *set, const struct cpuset *other);

/* Blank text is the empty set, as in sysfs. */
int cpuset_parse(const char *text, struct cpuset *set, struct coretally_error *err);

/* Leaves @set alone and returns -ENOENT if there is no such file. */
int cpuset_read(struct cpuset *set, const char *folder, const char *name);

/* A malloc'd list, or NULL when out of memory. */
char *cpuset_format(const struct cpuset *set);

#define cpuset_for_each(cpu, set) \
	for (int cpu = cpuset_next(set, -1); (cpu) >= 0; (cpu) = cpuset_next(set, cpu))
