// SPDX-License-Identifier: MIT
/* Formulas, the built-in metrics, and those of vendor tables. */
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "events/formula.h"
#include "testing.h"

#define ALDER_LAKE "../shared/data/machines/alderlake"
#define LINUX_TABLES "../shared/data/tables/linux"

static struct bench {
	struct machine *machine;
	struct resolver *resolver;
	struct event_list events;
	struct metric_set *set;
	struct coretally_count counts[64];
	struct coretally_error err;
	char warning[1024];
} bench;

static int clear_bench(void **state __attribute__((unused)))
{
	metric_set_free(bench.set);
	event_list_clear(&bench.events);
	resolver_free(bench.resolver);
	machine_free(bench.machine);
	bench = (struct bench){};
	return 0;
}

static void keep_warning(enum coretally_log_level level, const char *message,
			 void *ctx __attribute__((unused)))
{
	if (level == CORETALLY_LOG_WARN)
		snprintf(bench.warning, sizeof(bench.warning), "%s", message);
}

static int resolve(const char *root, const char *tables, const char *events, const char *metrics)
{
	static const struct logger logger = { keep_warning, NULL };

	clear_bench(NULL);
	if (access(root, F_OK))
		skip();
	assert_int_equal(machine_open(&bench.machine, root, NULL, NULL), 0);
	assert_int_equal(resolver_open(&bench.resolver, bench.machine, tables, &logger, NULL), 0);
	assert_int_equal(resolver_parse(bench.resolver, events, &bench.events, NULL), 0);
	return metric_set_resolve(&bench.set, bench.resolver, metrics, &bench.events, &bench.err);
}

static const struct event *count(const char *name, uint64_t value)
{
	for (size_t i = 0; i < bench.events.count; i++) {
		if (!strcasecmp(bench.events.events[i].name, name)) {
			bench.counts[i].value = value;
			return &bench.events.events[i];
		}
	}
	fail_msg("%s is not among the events", name);
	abort();
}

static struct coretally_count count_of(size_t event, const void *ctx __attribute__((unused)))
{
	return bench.counts[event];
}

/* Returns -1 if the set lacks the metric. */
static int evaluate(const char *name, const char *pmu, double *value)
{
	const struct metric_input input = { pmu, 500, 2000000000, count_of, NULL };

	for (size_t i = 0; i < metric_set_count(bench.set); i++)
		if (!strcmp(metric_set_get(bench.set, i)->name, name))
			return (int)metric_set_evaluate(bench.set, i, &input, value);
	return -1;
}

static void expect_metric(const char *name, const char *pmu, double expected)
{
	double value = NAN;

	assert_int_equal(evaluate(name, pmu, &value), CORETALLY_COUNTED);
	if (!(fabs(value - expected) < 1e-9))
		fail_msg("%s is %g, not %g", name, value, expected);
}

static double constant(const char *text)
{
	struct formula *formula;
	double value = 0;

	assert_int_equal(formula_parse(text, &formula, NULL), 0);
	if (formula_evaluate(formula, NULL, &value) != CORETALLY_COUNTED)
		value = NAN;
	formula_free(formula);
	return value;
}

TEST(formulas_agree_with_c)
{
	for (int round = 0; round < 2000; round++) {
		double a = (double)random_below(9), b = (double)random_below(9);
		double c = 1 + (double)random_below(9), expected;
		char text[256];

		snprintf(
			text, sizeof(text),
			"%g - %g - -%g * max(%g, 2e0) / %g if %g + 1 > %g & %g < 7 else min(%g, %g) if %g else d_ratio(%g, %g) + 7 %% %g",
			a, b, c, a, c, a, b, c, b, c, a, c, b - 8, c);
		if (a + 1 > b && c < 7)
			expected = a - b + c * fmax(a, 2) / c;
		else if (a != 0)
			expected = fmin(b, c);
		else
			expected = (b != 8 ? c / (b - 8) : 0) + 7 % (int)c;
		assert_true(fabs(constant(text) - expected) < 1e-12);
	}
	assert_true(isnan(constant("max(1 / 0, 0)")));
}

TEST(broken_and_endless_formulas_are_refused)
{
	static const char *const texts[] = { "", "1 +", "(1", "1 2", "1 if 2", "min(1)", "a $ b" };
	struct coretally_error err;
	struct formula *formula;
	char deep[1000] = "";

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_int_equal(formula_parse(texts[i], &formula, NULL), -EINVAL);
	memset(deep, '(', sizeof(deep) - 1);
	assert_int_equal(formula_parse(deep, &formula, &err), -EINVAL);
	assert_non_null(strstr(err.message, "limit of 200"));
}

TEST(builtins_follow_the_events_and_their_status)
{
	const char *names[] = { "cycles", "INSTRUCTIONS", "cache-misses", "branches",
				"branch-misses" };
	const uint64_t values[] = { 1000, 2000, 10, 400, 4 };
	double value;

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		bench.counts[i].value = values[i];
	assert_int_equal(metric_set_from_names(&bench.set, names, ARRAY_SIZE(names)), 0);
	assert_int_equal(metric_set_count(bench.set), 4);
	expect_metric("ipc", NULL, 2);
	expect_metric("ghz", NULL, 2);
	expect_metric("cache_mpki", NULL, 5);
	expect_metric("branch_miss_rate", NULL, 1);
	for (int status = CORETALLY_ESTIMATED; status <= CORETALLY_UNSUPPORTED; status++) {
		bench.counts[1].status = (enum coretally_status)status;
		assert_int_equal(evaluate("ipc", NULL, &value), status);
	}
	bench.counts[3].value = 0;
	assert_int_equal(evaluate("branch_miss_rate", NULL, &value), CORETALLY_NOT_COUNTED);
}

TEST(builtins_never_mix_modes)
{
	const char *names[] = { "cycles:u", "instructions" };

	assert_int_equal(metric_set_from_names(&bench.set, names, ARRAY_SIZE(names)), 0);
	assert_int_equal(metric_set_count(bench.set), 0);
}

TEST(a_builtin_that_is_asked_for_brings_its_events)
{
	assert_int_equal(
		resolve("tests/fuzz/machine", "tests/fuzz/machine/tables", "cycles", " IPC "), 0);
	assert_int_equal(bench.events.count, 2);
	assert_int_equal(metric_set_count_vendor(bench.set), 1);
	count("cycles", 4);
	count("instructions", 6);
	expect_metric("ipc", "cpu_atom", 1.5);
}

TEST(topdown_has_its_leader_and_a_formula_for_each_type)
{
	const struct event *slots;

	assert_int_equal(resolve(ALDER_LAKE, LINUX_TABLES, "cs", "topdownl1"), 0);
	assert_int_equal(metric_set_count_vendor(bench.set), 4);
	slots = count("cpu_core/slots/", 1000);
	assert_int_equal(slots->group, 0);
	assert_ptr_equal(slots, &bench.events.events[1]);
	assert_int_equal(count("cpu_core/topdown-retiring/", 400)->group, 0);
	assert_int_equal(count("cpu_core/topdown-bad-spec/", 100)->group, 0);
	assert_int_equal(count("cpu_core/topdown-fe-bound/", 200)->group, 0);
	assert_int_equal(count("cpu_core/topdown-be-bound/", 300)->group, 0);
	count("cpu_core/int_misc.uop_dropping/", 10);
	count("cpu_atom/cpu_clk_unhalted.core/", 100);
	count("cpu_atom/topdown_retiring.all/", 50);
	expect_metric("tma_retiring", "cpu_core", 40);
	expect_metric("tma_frontend_bound", "cpu_core", 19);
	expect_metric("tma_bad_speculation", "cpu_core", 11);
	expect_metric("tma_retiring", "cpu_atom", 10);
}

static int resolve_scratch(const char *metrics)
{
	scratch_write("GenuineIntel-6-9A,v1,m,core", "mapfile.csv");
	scratch_write(
		"[{\"EventName\": \"E\", \"EventCode\": \"1\"},\n"
		"{\"MetricName\": \"rate\", \"MetricGroup\": \"X; G ;Y\", \"Unit\": \"cpu_core\", \"MetricExpr\": \"(NONE if has_event(NONE) else E:k) / duration_time\"},\n"
		"{\"MetricName\": \"device\", \"MetricGroup\": \"G\", \"MetricExpr\": \"E / imc@reads@\"},\n"
		"{\"MetricName\": \"loop\", \"MetricExpr\": \"loop + loop\"},\n"
		"{\"MetricName\": \"odd\", \"MetricExpr\": \"#odd\"},\n"
		"{\"MetricName\": \"broken\", \"MetricGroup\": \"H\", \"MetricExpr\": \"1 +\"},\n"
		"{\"MetricName\": \"whole\", \"MetricGroup\": \"H\", \"MetricExpr\": \"E\"},\n"
		"{\"EventName\": \"SLOW\", \"EventCode\": \"2\", \"RetirementLatencyMean\": 4.5},\n"
		"{\"MetricName\": \"mean\", \"MetricExpr\": \"E * min(cpu@SLOW@R, 7)\"},\n"
		"{\"MetricName\": \"capped\", \"MetricExpr\": \"E * min(E:R, 7)\"},\n"
		"{\"MetricName\": \"guarded\", \"MetricExpr\": \"E * E:R if 0 < E:R else E * 9\"},\n"
		"{\"MetricName\": \"unknown\", \"MetricExpr\": \"E * E:R\"},\n"
		"{\"MetricName\": \"own\", \"Unit\": \"cpu_core\", \"MetricExpr\": \"cpu_core@E\\\\,cpu=cpu_core@\"},\n"
		"{\"MetricName\": \"time\", \"MetricExpr\": \"duration_time\"},\n"
		"{\"MetricName\": \"tma_info_system_core_frequency\", \"MetricExpr\": \"E / 1e9 / time\"}]",
		"m/all.json");
	return resolve("tests/fuzz/machine", scratch_folder(), "cs", metrics);
}

TEST(what_cannot_be_computed_is_named)
{
	static const char *const cases[][2] = {
		{ "device", "imc/reads/" },  { "loop", "refers to itself" },
		{ "odd", "#odd" },	     { "rate,broken", "all.json:6: " },
		{ "rat", "unknown metric" },
	};
	double value;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(resolve_scratch(cases[i][0]), -EINVAL);
		assert_non_null(strstr(bench.err.message, cases[i][1]));
		assert_int_equal(bench.events.count, 1);
	}
	assert_int_equal(resolve_scratch("g"), 0);
	assert_non_null(strstr(bench.warning, "cannot compute device"));
	assert_int_equal(bench.events.count, 2);
	count("cpu_core/E/k", 10);
	expect_metric("rate", "cpu_core", 5);
	assert_int_equal(evaluate("rate", "cpu_atom", &value), CORETALLY_UNSUPPORTED);
}

TEST(a_broken_formula_costs_only_itself)
{
	assert_int_equal(resolve_scratch("h"), 0);
	assert_non_null(strstr(bench.warning, "MetricExpr of broken is broken"));
	count("cpu_atom/E/", 3);
	expect_metric("whole", "cpu_atom", 3);
}

TEST(a_latency_is_the_tables_figure_and_an_estimate)
{
	static const struct {
		const char *name;
		double value;
	} cases[] = { { "mean", 45 }, { "capped", 70 }, { "guarded", 90 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		double value = 0;

		assert_int_equal(resolve_scratch(cases[i].name), 0);
		assert_int_equal(bench.events.count, 3);
		count("cpu_core/E/", 10);
		assert_int_equal(evaluate(cases[i].name, "cpu_core", &value), CORETALLY_ESTIMATED);
		assert_true(value == cases[i].value);
	}
	assert_int_equal(resolve_scratch("unknown"), -EINVAL);
	assert_non_null(strstr(bench.err.message, "retirement latency E:R"));
}

TEST(a_formula_may_name_the_cpus_of_its_own_type)
{
	assert_int_equal(resolve_scratch("own"), 0);
	count("cpu_core/E/", 10);
	expect_metric("own", "cpu_core", 10);
}

TEST(a_frequency_is_over_the_run_time)
{
	assert_int_equal(resolve_scratch("tma_info_system_core_frequency,time"), 0);
	count("cpu_core/E/", 1500);
	expect_metric("tma_info_system_core_frequency", "cpu_core", 3);
	expect_metric("time", "cpu_core", 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(formulas_agree_with_c),
		cmocka_unit_test(broken_and_endless_formulas_are_refused),
		cmocka_unit_test_teardown(builtins_follow_the_events_and_their_status, clear_bench),
		cmocka_unit_test_teardown(builtins_never_mix_modes, clear_bench),
		cmocka_unit_test_teardown(a_builtin_that_is_asked_for_brings_its_events,
					  clear_bench),
		cmocka_unit_test_teardown(topdown_has_its_leader_and_a_formula_for_each_type,
					  clear_bench),
		scratch_test(what_cannot_be_computed_is_named),
		scratch_test(a_broken_formula_costs_only_itself),
		scratch_test(a_latency_is_the_tables_figure_and_an_estimate),
		scratch_test(a_formula_may_name_the_cpus_of_its_own_type),
		scratch_test(a_frequency_is_over_the_run_time),
	};

	return cmocka_run_group_tests(tests, NULL, clear_bench);
}
