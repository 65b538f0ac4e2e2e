// SPDX-License-Identifier: MIT
/* Core types that the user names: NAME=CPULIST. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "machine/internal.h"

#define MAX_NAME_LENGTH 63

/* The name goes into every output format, so it is kept plain. */
static int parse_name(const char *spec, const char *end, char **name, struct coretally_error *err)
{
	while (spec < end && isspace((unsigned char)*spec))
		spec++;
	while (end > spec && isspace((unsigned char)end[-1]))
		end--;
	for (const char *at = spec; at < end; at++)
		if (!isalnum((unsigned char)*at) && (at == spec || !strchr("_-.", *at)))
			end = spec;
	if (end == spec || end - spec > MAX_NAME_LENGTH)
		return error_hint(
			err, error_input(err, "bad core type '%.200s'", spec),
			"write NAME=CPULIST, such as big=0-3, with up to %d letters, digits, _ - . in the name",
			MAX_NAME_LENGTH);
	*name = strndup(spec, (size_t)(end - spec));
	return *name ? 0 : error_no_memory(err);
}

static int check_cpus(const struct machine *machine, const char *name, const struct cpuset *cpus,
		      struct coretally_error *err)
{
	if (!cpuset_count(cpus))
		return error_hint(err, error_input(err, "core type %s has no CPUs", name),
				  "list them, such as %s=0-3", name);
	cpuset_for_each(cpu, cpus) {
		int index = machine_type_of(machine, cpu);
		const struct core_type *owner = index < 0 ? NULL : &machine->types[index];

		if (!cpuset_has(&machine->possible, cpu))
			return error_hint(
				err,
				error_input(err, "core type %s: there is no CPU %d", name, cpu),
				"the last CPU is %d", cpuset_last(&machine->possible));
		if (owner && owner->is_override && strcasecmp(owner->name, name) != 0)
			return error_hint(err,
					  error_input(err, "CPU %d is in core types %s and %s", cpu,
						      owner->name, name),
					  "give each CPU one type");
	}
	return 0;
}

/* Whether a CPU that is offline now could still need this type. */
static bool awaits_cpus(const struct machine *machine, const struct core_type *type)
{
	cpuset_for_each(cpu, &machine->present) {
		const struct pmu *pmu = machine_core_pmu_of(machine, cpu);

		if (machine_type_of(machine, cpu) < 0 && (!pmu || pmu == type->pmu))
			return true;
	}
	return false;
}

static void drop_emptied_types(struct machine *machine)
{
	for (size_t i = machine->nr_types; i--;) {
		struct core_type *type = &machine->types[i];

		if (cpuset_count(&type->cpus) || awaits_cpus(machine, type))
			continue;
		free(type->name);
		memmove(type, type + 1, (--machine->nr_types - i) * sizeof(*type));
	}
}

/* A new type goes before the one that held its first CPU; so equals stay in the order given. */
static int insert_override(struct machine *machine, char **name, int first_cpu,
			   struct coretally_error *err)
{
	int former = machine_type_of(machine, first_cpu);
	size_t place = former < 0 ? machine->nr_types : (size_t)former;
	struct core_type type = { .is_override = true };

	if (core_types_add(machine, &type, err))
		return -EINVAL;
	core_type_read_traits(machine, first_cpu, &type);
	type.name = take_ptr(*name);
	memmove(&machine->types[place + 1], &machine->types[place],
		(machine->nr_types - 1 - place) * sizeof(type));
	machine->types[place] = type;
	return (int)place;
}

int core_types_override(struct machine *machine, const char *spec, struct coretally_error *err)
{
	const char *equals = strchr(spec, '=');
	autofree char *name = NULL;
	struct cpuset cpus;
	int ret, index = -1;

	ret = parse_name(spec, equals ? equals : spec, &name, err);
	if (ret || !equals || !name)
		return ret;
	ret = cpuset_parse(equals + 1, &cpus, err);
	if (!ret)
		ret = check_cpus(machine, name, &cpus, err);
	if (ret)
		return ret;
	for (size_t i = 0; i < machine->nr_types; i++)
		if (strcasecmp(machine->types[i].name, name) == 0)
			index = (int)i;
	if (index < 0)
		index = insert_override(machine, &name, cpuset_next(&cpus, -1), err);
	if (index < 0)
		return index;
	for (size_t i = 0; i < machine->nr_types; i++)
		cpuset_subtract(&machine->types[i].cpus, &cpus);
	cpuset_unite(&machine->types[index].cpus, &cpus);
	drop_emptied_types(machine);
	return 0;
}
