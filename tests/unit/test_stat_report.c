// SPDX-License-Identifier: MIT
/* Reports of numbers that no quiet machine gives: shared counters and losses. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "stat/report.h"
#include "testing.h"

struct bench {
	struct stat_flags flags;
	struct core_type types[2];
	struct machine machine;
	struct event event;
	struct stat_line line;
	struct stat_plan plan;
	struct stat_counts counts;
};

static void prepare(struct bench *bench)
{
	*bench = (struct bench){
		.flags = { .repeat = 1, .common.all = true },
		.machine = { .types = bench->types, .nr_types = 2 },
		.event = { .unit = (char *)"", .scale = 1, .scope = EVENT_OF_DEVICE, .group = -1 },
		.line = { .name = (char *)"e", .event = &bench->event, .supported = true },
		.plan = { .flags = &bench->flags,
			  .machine = &bench->machine,
			  .lines = &bench->line,
			  .nr_lines = 1 },
	};
	assert_int_equal(metric_set_from_names(&bench->plan.metrics, NULL, 0), 0);
	stat_counts_init(&bench->counts, &bench->plan);
}

static void finish(struct bench *bench)
{
	stat_counts_clear(&bench->counts);
	metric_set_free(bench->plan.metrics);
}

static void add_interval(struct bench *bench, size_t type, struct stat_cell cell)
{
	struct stat_counts part;

	stat_counts_init(&part, &bench->plan);
	stat_counts_aggr(&part, (struct aggr_key){ 0 }, "")->cells[type] = cell;
	assert_int_equal(stat_counts_add(&bench->counts, &part, false), 0);
	stat_counts_clear(&part);
}

#define CELL(raw, enabled, running) ((struct stat_cell){ .count = { (raw), (enabled), (running) } })

static uint64_t value_of(struct bench *bench)
{
	const struct stat_aggr *aggr = table_next(&bench->counts.aggrs, NULL);

	return stat_counts_read(&bench->counts, aggr, &bench->line, NULL).value;
}

TEST(each_core_type_is_scaled_by_itself)
{
	struct bench bench;

	prepare(&bench);
	add_interval(&bench, 0, CELL(1000, 100, 100));
	add_interval(&bench, 1, CELL(10, 100, 25));
	assert_int_equal(value_of(&bench), 1040);
	bench.flags.no_scale = true;
	assert_int_equal(value_of(&bench), 1010);
	finish(&bench);
}

TEST(an_interval_with_no_counter_is_not_a_zero_in_the_summary)
{
	struct bench bench;

	prepare(&bench);
	add_interval(&bench, 0, CELL(500, 100, 100));
	add_interval(&bench, 0, CELL(0, 100, 0));
	assert_int_equal(value_of(&bench), 1000);
	finish(&bench);
}

TEST(the_summary_of_a_level_is_its_last_reading)
{
	struct bench bench;

	prepare(&bench);
	bench.event.is_snapshot = true;
	add_interval(&bench, 0, CELL(70, 100, 100));
	add_interval(&bench, 0, CELL(40, 100, 100));
	assert_int_equal(value_of(&bench), 40);
	finish(&bench);
}

static void assert_report(struct bench *bench, const char *expected)
{
	struct stat_report report;
	size_t size;
	char *text;

	stat_report_init(&report, &bench->flags);
	report.writer.out = open_memstream(&text, &size);
	assert_int_equal(stat_metrics_make(&report.metrics, &bench->plan), 0);
	assert_int_equal(
		stat_report_totals(&report, &(struct stat_series){ .totals = bench->counts }, NULL),
		0);
	assert_int_equal(stat_report_close(&report), 0);
	if (!strstr(text, expected))
		fail_msg("%s lacks %s", text, expected);
	free(text);
}

TEST(an_estimate_never_rounds_to_100_percent)
{
	struct bench bench;

	prepare(&bench);
	add_interval(&bench, 0, CELL(7, 1000000, 999999));
	assert_report(&bench, "(99.99%)\n");
	bench.flags.separator = ";";
	assert_report(&bench, "7;;e;999999;99.99;;\n");
	finish(&bench);
}

TEST(losses_are_told_in_every_format)
{
	struct bench bench;

	prepare(&bench);
	bench.counts.lost = 3;
	bench.counts.blind_ns = 5000000;
	assert_report(&bench, "\n# warning: 3 time slices");
	bench.flags.json = true;
	assert_report(&bench, "}\n{\"warning\" : \"CPUs were online");
	bench.flags.separator = ",";
	assert_report(&bench, "\n# warning: CPUs were online without counters for 5.000 ms\n");
	finish(&bench);
}

static void print_drops(struct stat_report *report, struct bench *bench, enum drop_cause cause)
{
	bench->counts.drops = (struct drops){ 0 };
	bench->counts.drops.by[cause] = 2;
	assert_int_equal(stat_report_interval(report, &bench->counts, 0), 0);
}

static void assert_drops(struct bench *bench, const char *start)
{
	static const char *const told[] = { "dropped 2 (child): ", "dropped 2 (move): ",
					    "dropped in all: 4 (child), 2 (move)" };
	struct stat_report report;
	char *text, *rest;
	size_t size;

	stat_report_init(&report, &bench->flags);
	report.writer.out = open_memstream(&text, &size);
	print_drops(&report, bench, DROP_CHILD);
	print_drops(&report, bench, DROP_CHILD);
	print_drops(&report, bench, DROP_MOVE);
	assert_int_equal(stat_report_close(&report), 0);
	rest = text;
	for (size_t i = 0; i < ARRAY_SIZE(told); i++) {
		const char *line = strsep(&rest, "\n");

		assert_memory_equal(line, start, strlen(start));
		assert_memory_equal(line + strlen(start), told[i], strlen(told[i]));
	}
	assert_string_equal(rest, "");
	free(text);
}

TEST(each_cause_of_drops_is_told_once_to_programs_too)
{
	struct bench bench;

	prepare(&bench);
	bench.flags.json = true;
	assert_drops(&bench, "{\"warning\" : \"");
	bench.flags.separator = ",";
	assert_drops(&bench, "# warning: ");
	finish(&bench);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_core_type_is_scaled_by_itself),
		cmocka_unit_test(an_interval_with_no_counter_is_not_a_zero_in_the_summary),
		cmocka_unit_test(the_summary_of_a_level_is_its_last_reading),
		cmocka_unit_test(an_estimate_never_rounds_to_100_percent),
		cmocka_unit_test(losses_are_told_in_every_format),
		cmocka_unit_test(each_cause_of_drops_is_told_once_to_programs_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
