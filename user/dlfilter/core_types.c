// SPDX-License-Identifier: MIT
#include "dlfilter/core_types.h"

#include <fnmatch.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/cpuset.h"
#include "base/text.h"

#define UNIFORM_TYPE "cpu"

/* A recording lists its PMUs by name alone. */
static bool is_core_pmu(const char *name)
{
	static const char *const patterns[] = { "cpu", "cpu_*", "armv[789]_*", "apple_*_pmu" };

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (fnmatch(patterns[i], name, 0) == 0)
			return true;
	return false;
}

static const char *keep_name(struct recorded_types *types, const char *bytes, size_t length)
{
	autofree char *name = strndup(bytes, length);
	autofree char *printable = name ? text_printable(name) : NULL;

	if (printable && (int)strlen(printable) > types->width)
		types->width = (int)strlen(printable);
	return table_intern(&types->names, printable);
}

static int set_name(struct table *table, uint32_t key, const char *name)
{
	const char **slot = name ? table_insert(table, &key, sizeof(key), NULL) : NULL;

	if (!slot)
		return -ENOMEM;
	*slot = name;
	return 0;
}

static const char *get_name(const struct table *table, uint32_t key)
{
	const char **slot = table_find(table, &key, sizeof(key));

	return slot ? *slot : NULL;
}

static int name_cpus(struct recorded_types *types, const struct cpuset *cpus, const char *name)
{
	cpuset_for_each(cpu, cpus)
		if (set_name(&types->by_cpu, (uint32_t)cpu, name))
			return -ENOMEM;
	return 0;
}

static int add_pmu(void *ctx, const char *name, uint32_t type)
{
	struct recorded_types *types = ctx;

	types->is_uniform = types->by_pmu.count + is_core_pmu(name) <= 1;
	if (!is_core_pmu(name))
		return 0;
	return set_name(&types->by_pmu, type, keep_name(types, name, strlen(name)));
}

static int add_hybrid_pmu(void *ctx, const char *name, const char *cpu_list)
{
	struct recorded_types *types = ctx;
	struct cpuset cpus;

	types->is_uniform = false;
	if (cpuset_parse(cpu_list, &cpus, NULL))
		return 0;
	return name_cpus(types, &cpus, keep_name(types, name, strlen(name)));
}

int recorded_types_init(struct recorded_types *types, const struct recording *recording)
{
	int ret;

	*types = (struct recorded_types){
		.by_cpu.value_size = sizeof(const char *),
		.by_pmu.value_size = sizeof(const char *),
	};
	ret = recording_each_pmu(recording, add_pmu, types);
	if (!ret)
		ret = recording_each_hybrid_pmu(recording, add_hybrid_pmu, types);
	if (types->is_uniform)
		types->width = (int)strlen(UNIFORM_TYPE);
	return ret;
}

void recorded_types_clear(struct recorded_types *types)
{
	table_clear(&types->names);
	table_clear(&types->by_cpu);
	table_clear(&types->by_pmu);
}

int recorded_types_override(struct recorded_types *types, const char *text,
			    struct coretally_error *err)
{
	const char *name = text + strspn(text, " \t");
	size_t length = strcspn(name, "= \t");
	const char *equals = name + length + strspn(name + length, " \t");
	struct cpuset cpus;
	int ret;

	if (!length || *equals != '=')
		return error_input(err, "--dlarg takes NAME=CPULIST, such as big=0-7, not '%s'",
				   text);
	ret = cpuset_parse(equals + 1, &cpus, err);
	if (ret)
		return ret;
	if (!cpuset_count(&cpus))
		return error_input(err, "--dlarg '%s' names no CPU", text);
	return name_cpus(types, &cpus, keep_name(types, name, length)) ? error_no_memory(err) : 0;
}

size_t core_pmu_prefix(const char *event)
{
	size_t length = strcspn(event, "/");
	char name[64];

	if (!event[length] || length >= sizeof(name))
		return 0;
	snprintf(name, sizeof(name), "%.*s", (int)length, event);
	return is_core_pmu(name) ? length : 0;
}

int recorded_types_of_event(struct recorded_types *types, const char *event,
			    const struct perf_event_attr *attr, const char **type)
{
	bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	uint32_t pmu = is_generic ? (uint32_t)(attr->config >> PERF_PMU_TYPE_SHIFT) : attr->type;
	size_t prefix = core_pmu_prefix(event);

	*type = types->is_uniform ? NULL : get_name(&types->by_pmu, pmu);
	if (*type || types->is_uniform || !prefix)
		return 0;
	*type = keep_name(types, event, prefix);
	return *type ? 0 : -ENOMEM;
}

int recorded_types_learn(struct recorded_types *types, int cpu, const char *type)
{
	if (cpu < 0 || !type || get_name(&types->by_cpu, (uint32_t)cpu))
		return 0;
	return set_name(&types->by_cpu, (uint32_t)cpu, type);
}

const char *recorded_types_of_sample(const struct recorded_types *types, int cpu,
				     const char *event_type)
{
	const char *type = get_name(&types->by_cpu, (uint32_t)cpu);

	if (type)
		return type;
	return types->is_uniform ? UNIFORM_TYPE : event_type;
}
