// SPDX-License-Identifier: MIT
/* The plug-in, called through perf's own header with samples that need tracing hardware. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <perf/perf_dlfilter.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dlfilter/handovers.h"
#include "dlfilter/core_types.h"

#define DECODED_ID 1000000042

extern struct perf_dlfilter_fns perf_dlfilter_fns;

static struct perf_event_attr *attr_of(void *ctx)
{
	return ctx;
}

static char **no_arguments(void *ctx, int *count)
{
	(void)ctx;
	*count = 0;
	return NULL;
}

static int load(void **plugin)
{
	perf_dlfilter_fns = (struct perf_dlfilter_fns){ .attr = attr_of, .args = no_arguments };
	return start(plugin, NULL);
}

static int unload(void **plugin)
{
	return stop(*plugin, NULL);
}

static void expect_line(void *plugin, struct perf_event_attr *attr,
			struct perf_dlfilter_sample sample, const char *expected)
{
	char text[128] = "", type[32], cumulative[32], change[32];
	FILE *real = stdout;
	int ret;

	stdout = fmemopen(text, sizeof(text), "w");
	ret = filter_event_early(plugin, &sample, attr) ?: filter_event(plugin, &sample, attr);
	fclose(stdout);
	stdout = real;
	assert_int_equal(ret, 0);
	assert_int_equal(sscanf(text, "%31s %31s %31s", type, cumulative, change), 3);
	snprintf(text, sizeof(text), "%s %s %s", type, cumulative, change);
	assert_string_equal(text, expected);
}

static void test_a_trace_counts_ipc_data_and_never_periods(void **plugin)
{
	struct perf_event_attr branches = { .config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS };
	struct perf_event_attr instructions = { .config = PERF_COUNT_HW_INSTRUCTIONS };
	struct perf_dlfilter_sample sample = { .id = DECODED_ID, .period = 1, .event = "branches" };

	expect_line(*plugin, &branches, sample, "? - -");
	sample.cyc_cnt = 700;
	expect_line(*plugin, &branches, sample, "? 700 700");
	expect_line(*plugin, &instructions, sample, "? 700 700");
	sample.cyc_cnt = 0;
	expect_line(*plugin, &branches, sample, "? 700 0");
	sample.cyc_cnt = 50;
	expect_line(*plugin, &branches, sample, "? 750 50");
}

static void test_a_recorded_event_may_have_a_large_id(void **plugin)
{
	struct perf_event_attr cycles = { .disabled = 1 };
	struct perf_dlfilter_sample sample = { .id = DECODED_ID, .period = 9, .event = "cycles" };

	expect_line(*plugin, &cycles, sample, "? 9 9");
}

static void test_any_cpu_and_any_thread(void **plugin)
{
	struct perf_event_attr cycles = { 0 };
	struct perf_dlfilter_sample sample = { .period = 5, .event = "cpu_atom/cycles/P" };

	sample.cpu = INT32_MAX;
	expect_line(*plugin, &cycles, sample, "cpu_atom 5 5");
	expect_line(*plugin, &cycles, sample, "cpu_atom 10 5");
	sample.cpu = -1;
	sample.tid = 7;
	expect_line(*plugin, &cycles, sample, "cpu_atom 5 5");
	sample.pid = 3;
	expect_line(*plugin, &cycles, sample, "cpu_atom 5 5");
	sample.tid = -1;
	expect_line(*plugin, &cycles, sample, "cpu_atom - -");
}

static void test_one_event_tells_a_cpus_type_for_others(void **plugin)
{
	struct perf_event_attr cycles = { 0 }, clock = { .type = PERF_TYPE_SOFTWARE };
	struct perf_dlfilter_sample sample = { .cpu = 4, .period = 5, .event = "cpu_core/cycles/" };

	expect_line(*plugin, &cycles, sample, "cpu_core 5 5");
	sample.event = "cpu-clock";
	expect_line(*plugin, &clock, sample, "cpu_core 5 5");
	sample.cpu = 5;
	expect_line(*plugin, &clock, sample, "? 5 5");
}

struct pmu_entry {
	uint32_t type, name_size;
	char name[16];
};

#define RECORD(type, size) ((type) | (uint64_t)(size) << 48)

/* Two handovers of tid 7, out of order and around a piece of hardware trace; and two core PMUs. */
static const struct {
	uint64_t header[13];
	uint64_t later[4], trace[3], earlier[4];
	uint64_t section[2];
	uint32_t nr_pmus;
	struct pmu_entry pmus[2];
} image = {
	.header = { 0x32454c4946524550, 104, [5] = 104, 88, [9] = 1 << 16 },
	.later = { RECORD(PERF_RECORD_EXIT, 32), 7, 7, 2000 },
	.trace = { RECORD(71, 16), 8, UINT64_MAX },
	.earlier = { RECORD(PERF_RECORD_FORK, 32), 7, 7, 1000 },
	.section = { 208, 52 },
	.nr_pmus = 2,
	.pmus = { { 4, 16, "cpu_core" }, { 10, 16, "cpu_atom" } },
};

static void test_a_file_tells_handovers_and_pmus(void **state)
{
	struct perf_event_attr cycles = { .config = 10ULL << 32 };
	struct recorded_types types;
	struct recording recording;
	struct handovers handovers = { 0 };
	const char *type;

	(void)state;
	assert_true(recording_parse(&recording, (struct bytes){ (char *)&image, sizeof(image) }));
	assert_int_equal(handovers_read(&handovers, &recording), 0);
	assert_int_equal(handovers_find(&handovers, 7, 999), 0);
	assert_int_equal(handovers_find(&handovers, 7, 1999), 1000);
	assert_int_equal(handovers_find(&handovers, 7, 2000), 2000);
	assert_int_equal(handovers_find(&handovers, 8, 3000), 0);
	assert_int_equal(recorded_types_init(&types, &recording), 0);
	assert_int_equal(recorded_types_of_event(&types, "cycles", &cycles, &type), 0);
	assert_string_equal(type, "cpu_atom");
	recorded_types_clear(&types);
	handovers_clear(&handovers);
}

static void test_damaged_files_are_read_within_bounds(void **state)
{
	unsigned int seed = 1;

	(void)state;
	for (int round = 0; round < 20000; round++) {
		size_t size = round % 2 ? sizeof(image) : 1 + (size_t)rand_r(&seed) % sizeof(image);
		char *file = memcpy(malloc(size), &image, size);
		struct handovers handovers = { 0 };
		struct recorded_types types;
		struct recording recording;

		for (int i = 0; i < 3; i++)
			file[(size_t)rand_r(&seed) % size] = (char)rand_r(&seed);
		if (recording_parse(&recording, (struct bytes){ file, size })) {
			assert_int_equal(handovers_read(&handovers, &recording), 0);
			assert_int_equal(recorded_types_init(&types, &recording), 0);
			recorded_types_clear(&types);
			handovers_clear(&handovers);
		}
		free(file);
	}
}

#define plugin_test(test) cmocka_unit_test_setup_teardown(test, load, unload)

int main(void)
{
	const struct CMUnitTest tests[] = {
		plugin_test(test_a_trace_counts_ipc_data_and_never_periods),
		plugin_test(test_a_recorded_event_may_have_a_large_id),
		plugin_test(test_any_cpu_and_any_thread),
		plugin_test(test_one_event_tells_a_cpus_type_for_others),
		cmocka_unit_test(test_a_file_tells_handovers_and_pmus),
		cmocka_unit_test(test_damaged_files_are_read_within_bounds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
