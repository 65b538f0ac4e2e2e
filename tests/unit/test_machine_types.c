// SPDX-License-Identifier: MIT
/* Core types, from sysfs trees made for each case. */
#include <inttypes.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "machine/machine.h"
#include "testing.h"

#define CPUS "sys/devices/system/cpu/"
#define PMUS "sys/bus/event_source/devices/"
#define KHZ "cpufreq/cpuinfo_max_freq"
#define MIDR "regs/identification/midr_el1"
#define OVERRIDES(...) ((const char *const[]){ __VA_ARGS__, NULL })

static void put_cpus(const char *present, const char *online)
{
	scratch_write(present, CPUS "possible");
	scratch_write(present, CPUS "present");
	scratch_write(online, CPUS "online");
	scratch_write("1\n", PMUS "software/type");
}

static void put_pmu(const char *name, const char *type, const char *cpus)
{
	scratch_write(type, PMUS "%s/type", name);
	if (cpus)
		scratch_write(cpus, PMUS "%s/cpus", name);
}

static void put_trait(const char *file, int first, int last, uint64_t value)
{
	char text[32];

	snprintf(text, sizeof(text), "%" PRIu64 "\n", value);
	for (int cpu = first; cpu <= last; cpu++)
		scratch_write(text, CPUS "cpu%d/%s", cpu, file);
}

static void put_meteor_lake(void)
{
	put_cpus("0-21", "0-21");
	put_pmu("cpu_atom", "10", "12-19");
	put_pmu("cpu_core", "4", "0-11");
	put_pmu("cpu_lowpower", "11", "20-21");
}

static struct machine *open_machine(const char *const *overrides)
{
	struct coretally_error err;
	struct machine *machine;

	if (machine_open(&machine, scratch_folder(), overrides, &err))
		fail_msg("%s", err.message);
	return machine;
}

/* @wanted is "NAME:PMU:CPUS " for each type, in order. */
static void assert_machine(const struct machine *machine, const char *wanted)
{
	char found[1024] = "";

	for (size_t i = 0, length = 0; i < machine->nr_types; i++) {
		const struct core_type *type = &machine->types[i];
		autofree char *cpus = cpuset_format(&type->cpus);

		length +=
			snprintf(found + length, sizeof(found) - length, "%s%s:%s:%s", i ? " " : "",
				 type->name, type->pmu ? type->pmu->name : "-", cpus);
	}
	assert_string_equal(found, wanted);
}

static void assert_types(const char *const *overrides, const char *wanted)
{
	struct machine *machine = open_machine(overrides);

	assert_machine(machine, wanted);
	machine_free(machine);
}

TEST(three_intel_pmus_come_fastest_first)
{
	struct machine *machine;

	put_meteor_lake();
	put_pmu("power", "12", NULL);
	scratch_write("0\n", PMUS "power/cpumask");
	machine = open_machine(NULL);
	assert_machine(machine, "cpu_core:cpu_core:0-11 cpu_atom:cpu_atom:12-19 "
				"cpu_lowpower:cpu_lowpower:20-21");
	assert_int_equal(machine->nr_core_pmus, 3);
	assert_string_equal(machine->pmus[0].name, "cpu_core");
	assert_int_equal(machine_core_pmu_of(machine, 20)->type, 11);
	assert_int_equal(machine_find_pmu(machine, "CPU_Atom")->type, 10);
	assert_true(machine_find_pmu(machine, "power")->has_cpumask);
	assert_false(machine_find_pmu(machine, "power")->is_core);
	assert_null(machine_find_pmu(machine, "cpu"));
	machine_free(machine);
}

TEST(arm_clusters_are_ordered_by_capacity_not_by_name)
{
	put_cpus("0-7", "0-7");
	put_pmu("armv8_cortex_a55", "8", "0-3");
	put_pmu("armv8_cortex_a78", "9", "7");
	put_pmu("armv8_cortex_x1", "10", "4-6");
	put_trait("cpu_capacity", 0, 3, 300);
	put_trait("cpu_capacity", 4, 6, 1024);
	put_trait("cpu_capacity", 7, 7, 800);
	assert_types(NULL,
		     "armv8_cortex_x1:armv8_cortex_x1:4-6 armv8_cortex_a78:armv8_cortex_a78:7 "
		     "armv8_cortex_a55:armv8_cortex_a55:0-3");
}

TEST(the_only_type_is_called_cpu)
{
	put_cpus("0-3", "0-3");
	assert_types(NULL, "cpu:-:0-3");
	put_pmu("armv8_pmuv3_0", "8", "0-3");
	assert_types(NULL, "cpu:armv8_pmuv3_0:0-3");
}

TEST(dense_cores_under_one_pmu_are_told_by_their_clock)
{
	put_cpus("0-11", "0-11");
	put_pmu("cpu", "4", NULL);
	put_trait(KHZ, 0, 11, 3300000);
	put_trait(KHZ, 4, 7, 5100000);
	assert_types(NULL, "cpu-1:cpu:4-7 cpu-2:cpu:0-3,8-11");
}

TEST(clusters_under_one_pmu_are_told_by_part_or_capacity)
{
	put_cpus("0-5", "0-5");
	put_pmu("armv8_pmuv3", "8", "0-5");
	put_trait(MIDR, 0, 3, 0x410fd034);
	put_trait(MIDR, 3, 3, 0x411fd032); /* another revision of the same part */
	put_trait(MIDR, 4, 5, 0x410fd082);
	assert_types(NULL, "cpu-1:armv8_pmuv3:0-3 cpu-2:armv8_pmuv3:4-5");
	put_trait(MIDR, 0, 5, 0x410fd034);
	put_trait("cpu_capacity", 0, 3, 381);
	put_trait("cpu_capacity", 4, 5, 1024);
	assert_types(NULL, "cpu-1:armv8_pmuv3:4-5 cpu-2:armv8_pmuv3:0-3");
}

TEST(low_power_cores_that_share_the_atom_pmu_are_split_off)
{
	put_cpus("0-21", "0-21");
	put_pmu("cpu_core", "4", "0-11");
	put_pmu("cpu_atom", "10", "12-21");
	put_trait(KHZ, 0, 11, 4800000);
	put_trait(KHZ, 12, 19, 3800000);
	put_trait(KHZ, 20, 21, 2500000);
	assert_types(NULL,
		     "cpu_core:cpu_core:0-11 cpu_atom-1:cpu_atom:12-19 cpu_atom-2:cpu_atom:20-21");
}

TEST(favoured_cores_are_not_a_type)
{
	put_cpus("0-23", "0-23");
	put_pmu("cpu_core", "4", "0-15");
	put_pmu("cpu_atom", "10", "16-23");
	put_trait(KHZ, 0, 15, 5600000);
	put_trait(KHZ, 8, 11, 6000000);
	put_trait(KHZ, 16, 23, 4400000);
	assert_types(NULL, "cpu_core:cpu_core:0-15 cpu_atom:cpu_atom:16-23");
}

TEST(a_wide_spread_of_ranked_cores_is_one_type)
{
	put_cpus("0-15", "0-15");
	put_pmu("cpu", "4", NULL);
	for (int cpu = 0; cpu < 16; cpu++)
		put_trait(KHZ, cpu, cpu, 5000000 + (cpu * 7 % 16) * 140000);
	assert_types(NULL, "cpu:cpu:0-15");
}

TEST(unlike_cores_need_no_pmu_to_be_two_types)
{
	put_cpus("0-7", "0-7");
	put_trait(KHZ, 0, 7, 4700000);
	put_trait(KHZ, 2, 3, 5000000);
	assert_types(NULL, "cpu:-:0-7");
	put_trait(KHZ, 4, 7, 3500000);
	assert_types(NULL, "cpu-1:-:0-3 cpu-2:-:4-7");
}

TEST(x86_designs_that_clock_alike_are_told_by_their_first_cache)
{
	put_cpus("0-3", "0-3");
	for (int cpu = 0; cpu < 4; cpu++)
		scratch_write(cpu < 2 ? "32K\n" : "48K\n", CPUS "cpu%d/cache/index0/size", cpu);
	assert_types(NULL, "cpu-1:-:2-3 cpu-2:-:0-1");
	put_trait(KHZ, 0, 1, 4600000);
	put_trait(KHZ, 2, 3, 5200000);
	assert_types(NULL, "cpu-1:-:2-3 cpu-2:-:0-1");
	put_trait(MIDR, 0, 3, 0x410fd050);
	assert_types(NULL, "cpu:-:0-3");
}

TEST(a_pmu_that_can_never_have_a_cpu_is_no_type)
{
	put_cpus("0-3", "0-3");
	scratch_write("0-31", CPUS "possible");
	put_pmu("cpu_core", "4", "0-3\n");
	put_pmu("cpu_atom", "10", "\n");
	assert_types(NULL, "cpu:cpu_core:0-3");

	put_cpus("0-3", "0,2");
	put_pmu("cpu_core", "4", "0,2\n");
	scratch_write("off\n", CPUS "smt/control");
	assert_types(NULL, "cpu:cpu_core:0,2");

	put_cpus("0-7", "0,2"); /* more are offline than the two siblings */
	assert_types(NULL, "cpu_core:cpu_core:0,2 cpu_atom:cpu_atom:");
}

TEST(a_cpu_that_comes_online_joins_its_like)
{
	struct machine *machine;

	put_cpus("0-3", "1-2");
	put_pmu("cpu", "4", NULL);
	put_trait(KHZ, 1, 1, 5000000);
	put_trait(KHZ, 2, 2, 3000000);
	machine = open_machine(NULL);
	assert_int_equal(machine_type_of(machine, 0), -1);

	put_cpus("0-3", "0-3");
	put_trait(KHZ, 0, 0, 5000000);
	put_trait(KHZ, 3, 3, 3000000);
	assert_int_equal(machine_refresh(machine, NULL), 0);
	assert_machine(machine, "cpu-1:cpu:0-1 cpu-2:cpu:2-3");
	machine_free(machine);
}

TEST(a_type_that_is_all_offline_keeps_its_place)
{
	struct machine *machine;

	put_cpus("0-3", "0-1");
	put_pmu("cpu_core", "4", "0-1\n");
	put_pmu("cpu_atom", "10", "\n"); /* Intel lists only the CPUs that are online */
	machine = open_machine(NULL);
	assert_machine(machine, "cpu_core:cpu_core:0-1 cpu_atom:cpu_atom:");

	put_cpus("0-3", "0,2-3");
	put_pmu("cpu_core", "4", "0\n");
	put_pmu("cpu_atom", "10", "2-3\n");
	assert_int_equal(machine_refresh(machine, NULL), 0);
	assert_machine(machine, "cpu_core:cpu_core:0-1 cpu_atom:cpu_atom:2-3");
	machine_free(machine);
}

TEST(an_override_takes_its_cpus_and_leaves_the_rest)
{
	put_meteor_lake();
	assert_types(OVERRIDES(" game = 0 - 3 "),
		     "game:cpu_core:0-3 cpu_core:cpu_core:4-11 cpu_atom:cpu_atom:12-19 "
		     "cpu_lowpower:cpu_lowpower:20-21");
	assert_types(OVERRIDES("small=12-21", "big=0-11"), "big:cpu_core:0-11 small:-:12-21");
	assert_types(OVERRIDES("all=0-11", "ALL=12-21"), "all:-:0-21");
}

TEST(a_bad_override_is_refused_with_its_cause)
{
	static const char *const cases[][3] = {
		{ "big", NULL, "bad core type" },
		{ "=0", NULL, "bad core type" },
		{ "a\"b=0", NULL, "bad core type" },
		{ "big=", NULL, "no CPUs" },
		{ "big=3-1", NULL, "bad CPU list" },
		{ "big=22", NULL, "no CPU 22" },
		{ "a=0-3", "b=3-4", "CPU 3 is in core types a and b" },
	};

	put_meteor_lake();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct machine *machine = NULL;
		struct coretally_error err;

		assert_int_equal(machine_open(&machine, scratch_folder(),
					      OVERRIDES(cases[i][0], cases[i][1]), &err),
				 -EINVAL);
		assert_null(machine);
		assert_non_null(strstr(err.message, cases[i][2]));
		assert_true(err.bad_input && *err.hint);
	}
}

TEST(a_root_without_sysfs_is_named)
{
	struct coretally_error err;
	struct machine *machine;

	assert_int_equal(machine_open(&machine, scratch_folder(), NULL, &err), -ENOENT);
	assert_non_null(strstr(err.message, scratch_folder()));
}

/* Gives each of 16 CPUs one of three PMUs and one of two clocks, at random. */
static void put_random_machine(uint64_t kinds[16])
{
	struct cpuset of_pmu[3] = { 0 };

	put_cpus("0-15", "0-15");
	for (int cpu = 0; cpu < 16; cpu++) {
		kinds[cpu] = random_below(6);
		cpuset_add(&of_pmu[kinds[cpu] / 2], cpu);
		put_trait(KHZ, cpu, cpu, (2 + kinds[cpu] % 2) * 1000000 + random_below(100000));
	}
	for (int i = 0; i < 3; i++) {
		autofree char *cpus = cpuset_format(&of_pmu[i]);
		char name[] = { (char)('0' + i), '\0' };

		put_pmu(name, name, cpus);
	}
}

TEST(two_cpus_share_a_type_exactly_if_they_are_alike)
{
	for (int round = 0; round < 100; round++) {
		struct machine *machine;
		uint64_t kinds[16];

		put_random_machine(kinds);
		machine = open_machine(NULL);
		for (int a = 0; a < 16; a++) {
			int type = machine_type_of(machine, a);

			assert_in_range(type, 0, machine->nr_types - 1);
			assert_int_equal(machine->types[type].pmu->type, kinds[a] / 2);
			for (int b = 0; b < 16; b++)
				assert_int_equal(cpuset_has(&machine->types[type].cpus, b),
						 kinds[a] == kinds[b]);
		}
		machine_free(machine);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(three_intel_pmus_come_fastest_first),
		scratch_test(arm_clusters_are_ordered_by_capacity_not_by_name),
		scratch_test(the_only_type_is_called_cpu),
		scratch_test(dense_cores_under_one_pmu_are_told_by_their_clock),
		scratch_test(clusters_under_one_pmu_are_told_by_part_or_capacity),
		scratch_test(low_power_cores_that_share_the_atom_pmu_are_split_off),
		scratch_test(favoured_cores_are_not_a_type),
		scratch_test(a_wide_spread_of_ranked_cores_is_one_type),
		scratch_test(unlike_cores_need_no_pmu_to_be_two_types),
		scratch_test(x86_designs_that_clock_alike_are_told_by_their_first_cache),
		scratch_test(a_pmu_that_can_never_have_a_cpu_is_no_type),
		scratch_test(a_cpu_that_comes_online_joins_its_like),
		scratch_test(a_type_that_is_all_offline_keeps_its_place),
		scratch_test(an_override_takes_its_cpus_and_leaves_the_rest),
		scratch_test(a_bad_override_is_refused_with_its_cause),
		scratch_test(a_root_without_sysfs_is_named),
		scratch_test(two_cpus_share_a_type_exactly_if_they_are_alike),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
