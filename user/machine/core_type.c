// SPDX-License-Identifier: MIT
/* Sorts CPUs into core types: by their core PMU, if they have one, and then by their traits. */
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "machine/internal.h"

/* Favoured cores clock a few percent above their twins; another design differs by far more. */
#define ALIKE_PERCENT 88
#define MIDR_IMPLEMENTER_AND_PART 0xff00fff0
#define CPU_FILE "%s/sys/devices/system/cpu/cpu%d/"

void core_type_read_traits(const struct machine *machine, int cpu, struct core_type *core)
{
	autofree char *size = NULL;

	file_read_u64(&core->capacity, CPU_FILE "cpu_capacity", machine->root, cpu);
	file_read_u64(&core->max_khz, CPU_FILE "cpufreq/cpuinfo_max_freq", machine->root, cpu);
	file_read_u64(&core->midr, CPU_FILE "regs/identification/midr_el1", machine->root, cpu);
	/* x86 has no MIDR, and Intel's designs can clock alike. Arm sells a part in many sizes. */
	if (!core->midr && !file_read(&size, CPU_FILE "cache/index0/size", machine->root, cpu))
		core->l1_kb = strtoull(size, NULL, 10);
}

static bool near_or_unknown(uint64_t a, uint64_t b)
{
	return !a || !b || (a * 100 >= b * ALIKE_PERCENT && b * 100 >= a * ALIKE_PERCENT);
}

static bool alike(const struct core_type *a, const struct core_type *b)
{
	return (!a->midr || !b->midr || !((a->midr ^ b->midr) & MIDR_IMPLEMENTER_AND_PART)) &&
	       (!a->l1_kb || !b->l1_kb || a->l1_kb == b->l1_kb) &&
	       near_or_unknown(a->capacity, b->capacity) && near_or_unknown(a->max_khz, b->max_khz);
}

static int intel_rank(const struct pmu *pmu)
{
	static const char *const slowest_first[] = { "cpu_lowpower", "cpu_atom", "cpu_core" };

	for (size_t i = 0; pmu && i < ARRAY_SIZE(slowest_first); i++)
		if (strcmp(pmu->name, slowest_first[i]) == 0)
			return (int)i + 1;
	return 0;
}

static int fastest_first(const void *left, const void *right)
{
	const struct core_type *a = left, *b = right;

	if (intel_rank(a->pmu) != intel_rank(b->pmu))
		return intel_rank(b->pmu) - intel_rank(a->pmu);
	if (a->capacity != b->capacity)
		return a->capacity > b->capacity ? -1 : 1;
	if (a->max_khz != b->max_khz)
		return a->max_khz > b->max_khz ? -1 : 1;
	if (a->l1_kb != b->l1_kb)
		return a->l1_kb > b->l1_kb ? -1 : 1;
	return cpuset_next(&a->cpus, -1) - cpuset_next(&b->cpus, -1);
}

int core_types_add(struct machine *machine, const struct core_type *like,
		   struct coretally_error *err)
{
	if (machine->nr_types == MAX_CORE_TYPES)
		return error_input(err, "more than %d core types", MAX_CORE_TYPES);
	machine->types[machine->nr_types++] = *like;
	return 0;
}

static struct core_type *find_alike(struct machine *machine, const struct core_type *core)
{
	for (struct core_type *type = machine->types; type < machine->types + machine->nr_types;
	     type++)
		if (!type->is_override && type->pmu == core->pmu && alike(type, core))
			return type;
	return NULL;
}

/*
 * Walks a PMU's cores from the fastest down. A type takes on the traits of its latest member, so
 * only a gap between neighbours starts another, not a spread of well and badly binned cores.
 */
static int split_pmu(struct machine *machine, const struct pmu *pmu, struct coretally_error *err)
{
	autofree struct core_type *cores = NULL;
	size_t nr_cores = 0;

	cpuset_for_each(cpu, &machine->online) {
		struct core_type *core;

		if (machine_core_pmu_of(machine, cpu) != pmu)
			continue;
		core = array_push(cores, nr_cores);
		if (!core)
			return error_no_memory(err);
		core->pmu = pmu;
		cpuset_add(&core->cpus, cpu);
		core_type_read_traits(machine, cpu, core);
	}
	if (!nr_cores) {
		struct core_type offline = { .pmu = pmu };

		if (!pmu)
			return 0;
		core_type_read_traits(machine, cpuset_next(&pmu->cpus, -1), &offline);
		return core_types_add(machine, &offline, err);
	}
	qsort(cores, nr_cores, sizeof(*cores), fastest_first);
	for (size_t i = 0; i < nr_cores; i++) {
		struct core_type *type = find_alike(machine, &cores[i]);

		if (type) {
			cpuset_unite(&cores[i].cpus, &type->cpus);
			*type = cores[i];
		} else if (core_types_add(machine, &cores[i], err)) {
			return -EINVAL;
		}
	}
	return 0;
}

static int name_type(struct machine *machine, struct core_type *type)
{
	const char *stem = type->pmu && machine->nr_core_pmus > 1 ? type->pmu->name : "cpu";
	int rank = 1, siblings = 0;

	for (size_t i = 0; i < machine->nr_types; i++) {
		const struct core_type *other = &machine->types[i];

		if (other->pmu == type->pmu || machine->nr_core_pmus == 1) {
			siblings++;
			rank += other < type;
		}
	}
	type->name = siblings == 1 ? strdup(stem) : text_format("%s-%d", stem, rank);
	return type->name ? 0 : -ENOMEM;
}

/* Puts each core PMU in the place of its fastest type. */
static void order_core_pmus(struct machine *machine)
{
	struct pmu *place = machine->pmus;

	for (size_t i = 0; i < machine->nr_types; i++) {
		struct pmu *pmu = (struct pmu *)machine->types[i].pmu, displaced;

		if (!pmu || pmu < place)
			continue;
		displaced = *place;
		*place = *pmu;
		*pmu = displaced;
		for (size_t j = i; j < machine->nr_types; j++) {
			const struct pmu **link = &machine->types[j].pmu;

			if (*link == pmu || *link == place)
				*link = *link == pmu ? place : pmu;
		}
		place++;
	}
}

int core_types_detect(struct machine *machine, struct coretally_error *err)
{
	int ret = 0;

	machine->types = calloc(MAX_CORE_TYPES, sizeof(*machine->types));
	if (!machine->types)
		return error_no_memory(err);
	for (size_t i = 0; !ret && i <= machine->nr_core_pmus; i++)
		ret = split_pmu(machine, i < machine->nr_core_pmus ? &machine->pmus[i] : NULL, err);
	if (ret)
		return ret;
	qsort(machine->types, machine->nr_types, sizeof(*machine->types), fastest_first);
	order_core_pmus(machine);
	for (size_t i = 0; i < machine->nr_types; i++)
		if (name_type(machine, &machine->types[i]))
			return error_no_memory(err);
	return 0;
}

void core_types_adopt(struct machine *machine, int cpu)
{
	struct core_type core = { .pmu = machine_core_pmu_of(machine, cpu) }, *type;

	core_type_read_traits(machine, cpu, &core);
	type = find_alike(machine, &core);
	/* Types are fixed by now, so a new kind of core joins its PMU's slowest. */
	for (size_t i = machine->nr_types; !type && i--;)
		if (!machine->types[i].is_override && machine->types[i].pmu == core.pmu)
			type = &machine->types[i];
	if (type)
		cpuset_add(&type->cpus, cpu);
}

void core_types_link(struct machine *machine)
{
	for (struct core_type *type = machine->types; type < machine->types + machine->nr_types;
	     type++) {
		if (!cpuset_count(&type->cpus))
			continue;
		type->pmu = machine_core_pmu_of(machine, cpuset_next(&type->cpus, -1));
		cpuset_for_each(cpu, &type->cpus)
			if (machine_core_pmu_of(machine, cpu) != type->pmu)
				type->pmu = NULL;
	}
}

int machine_type_of(const struct machine *machine, int cpu)
{
	for (size_t i = 0; i < machine->nr_types; i++)
		if (cpuset_has(&machine->types[i].cpus, cpu))
			return (int)i;
	return -1;
}
