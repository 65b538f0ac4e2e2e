// SPDX-License-Identifier: MIT
/* The ratios that perf prints beside hardware events, most of which no test machine counts. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "stat/metrics.h"
#include "testing.h"

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id
#define CACHE(id, result) \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##id | PERF_COUNT_HW_CACHE_RESULT_##result << 16
#define UNSUPPORTED UINT64_MAX
#define MAX_LINES 32

struct sample {
	uint32_t type;
	uint64_t config, count;
	const char *in_6_12, *in_7_3;
};

static void assert_line(struct stat_metrics *metrics, const struct stat_counts *counts,
			const struct stat_line *line, const char *expected)
{
	size_t count =
		stat_metrics_of_line(metrics, counts, table_next(&counts->aggrs, NULL), line);
	char text[512] = "";

	for (const struct perf_metric *value = metrics->values; value < metrics->values + count;
	     value++)
		snprintf(strchr(text, '\0'), sizeof(text) - strlen(text), "%.*f%s %.60s;",
			 value->decimals, value->value, value->suffix == '%' ? "%" : "",
			 value->unit);
	assert_string_equal(text, expected);
}

/* The run takes four seconds. */
static void assert_metrics(const struct sample *samples, size_t count, enum perf_version version)
{
	struct stat_flags flags = { .perf_version = version };
	struct machine machine = { .types = &(struct core_type){ 0 }, .nr_types = 1 };
	struct encoding encodings[MAX_LINES] = { 0 };
	struct event events[MAX_LINES];
	struct stat_line lines[MAX_LINES];
	struct stat_plan plan = {
		.flags = &flags, .machine = &machine, .lines = lines, .nr_lines = count
	};
	struct stat_metrics metrics;
	struct stat_counts counts;
	struct stat_aggr *aggr;

	assert_int_equal(metric_set_from_names(&plan.metrics, NULL, 0), 0);
	stat_counts_init(&counts, &plan);
	counts.elapsed_ns = 4000000000;
	aggr = stat_counts_aggr(&counts, (struct aggr_key){ 0 }, "");
	for (size_t i = 0; i < count; i++) {
		encodings[i].attr.perf.type = samples[i].type;
		encodings[i].attr.perf.config = samples[i].config;
		events[i] = (struct event){
			.scale = 1, .group = -1, .encodings = &encodings[i], .nr_encodings = 1
		};
		lines[i] = (struct stat_line){ .event = &events[i],
					       .supported = samples[i].count != UNSUPPORTED };
		if (lines[i].supported)
			aggr->cells[i].count = (struct raw_count){ samples[i].count, 1, 1 };
	}
	assert_int_equal(stat_metrics_make(&metrics, &plan), 0);
	for (size_t i = 0; i < count; i++)
		assert_line(&metrics, &counts, &lines[i],
			    version == PERF_7_3 ? samples[i].in_7_3 : samples[i].in_6_12);
	stat_metrics_clear(&metrics);
	stat_counts_clear(&counts);
	metric_set_free(plan.metrics);
}

TEST(each_event_has_perfs_ratio_under_both_names)
{
	static const struct sample samples[] = {
		{ SOFTWARE(TASK_CLOCK), 2000000000, "0.500 CPUs utilized;",
		  "0.500 CPUs  CPUs_utilized;" },
		{ SOFTWARE(CONTEXT_SWITCHES), 50, "25.000 /sec;", "25.000 cs/sec  cs_per_second;" },
		{ SOFTWARE(CPU_MIGRATIONS), 0, "0.000 /sec;",
		  "0.000 migrations/sec  migrations_per_second;" },
		{ SOFTWARE(PAGE_FAULTS), 5000, "2.500 K/sec;",
		  "2500.000 faults/sec  page_faults_per_second;" },
		{ HARDWARE(CPU_CYCLES), 6000000000, "3.000 GHz;", "3.000 GHz  cycles_frequency;" },
		{ HARDWARE(INSTRUCTIONS), 12000000000,
		  "2.00 insn per cycle;0.25 stalled cycles per insn;",
		  "2.00 instructions  insn_per_cycle;0.25 stalled_cycles_per_instruction;" },
		{ HARDWARE(STALLED_CYCLES_FRONTEND), 600000000, "10.00% frontend cycles idle;",
		  "0.10 frontend_cycles_idle;" },
		{ HARDWARE(STALLED_CYCLES_BACKEND), 3000000000, "50.00% backend cycles idle;",
		  "0.50 backend_cycles_idle;" },
		{ HARDWARE(BRANCH_INSTRUCTIONS), 8000000, "4.000 M/sec;",
		  "4.000 M/sec  branch_frequency;" },
		{ HARDWARE(BRANCH_MISSES), 80000, "1.00% of all branches;",
		  "1.00% branch_miss_rate;" },
		{ HARDWARE(CACHE_REFERENCES), 100, "50.000 /sec;", "" },
		{ HARDWARE(CACHE_MISSES), 2, "2.00% of all cache refs;", "" },
		{ CACHE(L1D, ACCESS), 200, "100.000 /sec;", "" },
		{ CACHE(L1D, MISS), 6, "3.00% of all L1-dcache accesses;", "3.00% l1d_miss_rate;" },
		{ CACHE(L1I, ACCESS), 300, "150.000 /sec;", "" },
		{ CACHE(L1I, MISS), 12, "4.00% of all L1-icache accesses;",
		  "4.00% l1i_miss_rate;" },
		{ CACHE(LL, ACCESS), 400, "200.000 /sec;", "" },
		{ CACHE(LL, MISS), 20, "5.00% of all LL-cache accesses;", "5.00% llc_miss_rate;" },
		{ CACHE(DTLB, ACCESS), 500, "250.000 /sec;", "" },
		{ CACHE(DTLB, MISS), 30, "6.00% of all dTLB cache accesses;",
		  "6.00% dtlb_miss_rate;" },
		{ CACHE(ITLB, ACCESS), 600, "300.000 /sec;", "" },
		{ CACHE(ITLB, MISS), 42, "7.00% of all iTLB cache accesses;",
		  "7.00% itlb_miss_rate;" },
	};

	assert_metrics(samples, ARRAY_SIZE(samples), PERF_6_12);
	assert_metrics(samples, ARRAY_SIZE(samples), PERF_7_3);
}

TEST(a_ratio_needs_its_events_but_stalls_need_only_one_end)
{
	static const struct sample samples[] = {
		{ HARDWARE(INSTRUCTIONS), 100, "0.30 stalled cycles per insn;" },
		{ HARDWARE(STALLED_CYCLES_FRONTEND), 30, "" },
		{ HARDWARE(STALLED_CYCLES_BACKEND), UNSUPPORTED, "" },
		{ HARDWARE(BRANCH_MISSES), 5, "" },
		{ HARDWARE(BRANCH_INSTRUCTIONS), 0, "" },
	};

	assert_metrics(samples, ARRAY_SIZE(samples), PERF_6_12);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_event_has_perfs_ratio_under_both_names),
		cmocka_unit_test(a_ratio_needs_its_events_but_stalls_need_only_one_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
