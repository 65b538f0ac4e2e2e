// SPDX-License-Identifier: MIT
#include "stat/derived.h"

#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "stat/formula.h"

/* The kernel's generic events, as one number. */
#define MEANING(type, config) ((uint64_t)(type) << 32 | (config))
#define HARDWARE(name) MEANING(PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name)
#define CACHE(name, result)         \
	MEANING(PERF_TYPE_HW_CACHE, \
		PERF_COUNT_HW_CACHE_##name | PERF_COUNT_HW_CACHE_RESULT_##result << 16)
#define SOFTWARE(name) MEANING(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name)
#define CLOCK SOFTWARE(CPU_CLOCK)
#define NO_MEANING UINT64_MAX

enum method {
	BY_UTILIZATION, /* a clock over the wall clock */
	BY_RATE,	/* over a clock, under a prefix that fits */
	BY_PLAIN_RATE,
	BY_MEGA_RATE,
	BY_FREQUENCY,
	BY_QUOTIENT,
	BY_INVERSE,
	BY_PERCENT,
	BY_FORMULA,
};

/* A line that means @meaning gets this metric. */
struct rule {
	uint64_t meaning, partner;
	enum method method;
	const char *unit;
};

/* A line that no rule names gets a rate. */
static const struct rule rules_6_12[] = {
	{ CLOCK, NO_MEANING, BY_UTILIZATION, "CPUs utilized" },
	{ HARDWARE(CPU_CYCLES), CLOCK, BY_FREQUENCY, "GHz" },
	{ HARDWARE(INSTRUCTIONS), HARDWARE(CPU_CYCLES), BY_QUOTIENT, "insn per cycle" },
	{ HARDWARE(INSTRUCTIONS), HARDWARE(STALLED_CYCLES_FRONTEND), BY_INVERSE,
	  "stalled cycles per insn" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), HARDWARE(CPU_CYCLES), BY_PERCENT,
	  "frontend cycles idle" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), HARDWARE(CPU_CYCLES), BY_PERCENT,
	  "backend cycles idle" },
	{ HARDWARE(BRANCH_MISSES), HARDWARE(BRANCH_INSTRUCTIONS), BY_PERCENT, "of all branches" },
	{ HARDWARE(CACHE_MISSES), HARDWARE(CACHE_REFERENCES), BY_PERCENT, "of all cache refs" },
	{ CACHE(L1D, MISS), CACHE(L1D, ACCESS), BY_PERCENT, "of all L1-dcache accesses" },
	{ CACHE(L1I, MISS), CACHE(L1I, ACCESS), BY_PERCENT, "of all L1-icache accesses" },
	{ CACHE(LL, MISS), CACHE(LL, ACCESS), BY_PERCENT, "of all LL-cache accesses" },
	{ CACHE(DTLB, MISS), CACHE(DTLB, ACCESS), BY_PERCENT, "of all dTLB cache accesses" },
	{ CACHE(ITLB, MISS), CACHE(ITLB, ACCESS), BY_PERCENT, "of all iTLB cache accesses" },
	{ 0 },
};

static const struct rule rules_7_3[] = {
	{ CLOCK, NO_MEANING, BY_UTILIZATION, "CPUs  CPUs_utilized" },
	{ SOFTWARE(CONTEXT_SWITCHES), CLOCK, BY_PLAIN_RATE, "cs/sec  cs_per_second" },
	{ SOFTWARE(CPU_MIGRATIONS), CLOCK, BY_PLAIN_RATE, "migrations/sec  migrations_per_second" },
	{ SOFTWARE(PAGE_FAULTS), CLOCK, BY_PLAIN_RATE, "faults/sec  page_faults_per_second" },
	{ HARDWARE(CPU_CYCLES), CLOCK, BY_FREQUENCY, "GHz  cycles_frequency" },
	{ HARDWARE(BRANCH_INSTRUCTIONS), CLOCK, BY_MEGA_RATE, "M/sec  branch_frequency" },
	{ HARDWARE(INSTRUCTIONS), HARDWARE(CPU_CYCLES), BY_QUOTIENT,
	  "instructions  insn_per_cycle" },
	{ HARDWARE(INSTRUCTIONS), HARDWARE(STALLED_CYCLES_FRONTEND), BY_INVERSE,
	  "stalled_cycles_per_instruction" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), HARDWARE(CPU_CYCLES), BY_QUOTIENT,
	  "frontend_cycles_idle" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), HARDWARE(CPU_CYCLES), BY_QUOTIENT,
	  "backend_cycles_idle" },
	{ HARDWARE(BRANCH_MISSES), HARDWARE(BRANCH_INSTRUCTIONS), BY_PERCENT, "branch_miss_rate" },
	{ CACHE(L1D, MISS), CACHE(L1D, ACCESS), BY_PERCENT, "l1d_miss_rate" },
	{ CACHE(L1I, MISS), CACHE(L1I, ACCESS), BY_PERCENT, "l1i_miss_rate" },
	{ CACHE(LL, MISS), CACHE(LL, ACCESS), BY_PERCENT, "llc_miss_rate" },
	{ CACHE(DTLB, MISS), CACHE(DTLB, ACCESS), BY_PERCENT, "dtlb_miss_rate" },
	{ CACHE(ITLB, MISS), CACHE(ITLB, ACCESS), BY_PERCENT, "itlb_miss_rate" },
	{ 0 },
};

struct derivation {
	enum method method;
	const char *unit;
	const struct stat_line *line;
	const struct stat_line *partner,
		*rival; /* the larger of the two counts; either may be NULL */
	struct stat_formula formula;
};

static uint64_t meaning_of(const struct event *event)
{
	static const uint64_t roles[] = {
		[ROLE_CYCLES] = HARDWARE(CPU_CYCLES),
		[ROLE_INSTRUCTIONS] = HARDWARE(INSTRUCTIONS),
		[ROLE_CACHE_REFERENCES] = HARDWARE(CACHE_REFERENCES),
		[ROLE_CACHE_MISSES] = HARDWARE(CACHE_MISSES),
		[ROLE_BRANCHES] = HARDWARE(BRANCH_INSTRUCTIONS),
		[ROLE_BRANCH_MISSES] = HARDWARE(BRANCH_MISSES),
	};
	const struct perf_event_attr *attr;

	if (event->scope != EVENT_OF_TASKS)
		return NO_MEANING;
	if (event->role != ROLE_NONE)
		return roles[event->role];
	attr = &event->encodings[0].attr.perf;
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_TASK_CLOCK)
		return CLOCK;
	return MEANING(attr->type, (uint32_t)attr->config);
}

static unsigned int exclusions_of(const struct event *event)
{
	const struct perf_event_attr *attr;

	if (!event->nr_encodings)
		return 0;
	attr = &event->encodings[0].attr.perf;
	return (unsigned int)(attr->exclude_user | attr->exclude_kernel << 1 |
			      attr->exclude_hv << 2 | attr->exclude_host << 3 |
			      attr->exclude_idle << 4);
}

/* A line that means @meaning and was counted like @line, in its group if it has one. */
static const struct stat_line *find_partner(const struct stat_plan *plan,
					    const struct stat_line *line, uint64_t meaning)
{
	for (size_t i = 0; meaning != NO_MEANING && i < plan->nr_lines; i++) {
		const struct stat_line *other = &plan->lines[i];

		if (meaning_of(other->event) == meaning && other->cgroup == line->cgroup &&
		    exclusions_of(other->event) == exclusions_of(line->event) &&
		    (meaning == CLOCK || other->pmu == line->pmu) &&
		    (line->event->group < 0 || other->event->group == line->event->group))
			return other;
	}
	return NULL;
}

static int add(struct stat_derived *derived, struct derivation derivation)
{
	if (!array_push(derived->items, derived->count))
		return -ENOMEM;
	derived->items[derived->count - 1] = derivation;
	return 0;
}

static int add_rule(struct stat_derived *derived, const struct stat_plan *plan,
		    const struct stat_line *line, const struct rule *rule)
{
	struct derivation derivation = { .method = rule->method, .unit = rule->unit, .line = line };

	derivation.partner = find_partner(plan, line, rule->partner);
	if (rule->method == BY_INVERSE) {
		derivation.rival = find_partner(plan, line, HARDWARE(STALLED_CYCLES_BACKEND));
		if (!derivation.partner && !derivation.rival)
			return 0;
	}
	return add(derived, derivation);
}

static int add_rules(struct stat_derived *derived, const struct stat_plan *plan,
		     const struct stat_line *line)
{
	static const struct rule rate = { NO_MEANING, CLOCK, BY_RATE, "/sec" };
	bool is_7_3 = plan->flags->perf_version == PERF_7_3;
	size_t before = derived->count;
	int ret = 0;

	/* There they are metrics like any other, which -M replaces. */
	if (is_7_3 && plan->flags->common.metrics)
		return 0;
	for (const struct rule *rule = is_7_3 ? rules_7_3 : rules_6_12; !ret && rule->unit; rule++)
		if (rule->meaning == meaning_of(line->event))
			ret = add_rule(derived, plan, line, rule);
	if (ret || is_7_3 || derived->count > before)
		return ret;
	return add_rule(derived, plan, line, &rate);
}

int stat_derived_make(struct stat_derived *derived, const struct stat_plan *plan)
{
	autofree struct stat_formula *formulas = NULL;
	size_t nr_formulas = 0;
	int ret = stat_formulas_list(plan, &formulas, &nr_formulas);

	*derived = (struct stat_derived){ .first = calloc(plan->nr_lines + 1, sizeof(size_t)) };
	if (!derived->first)
		return -ENOMEM;
	for (size_t i = 0; !ret && i < plan->nr_lines; i++) {
		const struct stat_line *line = &plan->lines[i];

		ret = add_rules(derived, plan, line);
		for (size_t j = 0; !ret && j < nr_formulas; j++)
			if (formulas[j].line == line)
				ret = add(derived, (struct derivation){ .method = BY_FORMULA,
									.line = line,
									.formula = formulas[j] });
		derived->first[i + 1] = derived->count;
	}
	derived->values = calloc(derived->count + 1, sizeof(*derived->values));
	return derived->values ? ret : -ENOMEM;
}

void stat_derived_clear(struct stat_derived *derived)
{
	free(derived->items);
	free(derived->first);
	free(derived->values);
}

/* What a metric is computed from, and whether any of it was an estimate. */
struct operands {
	const struct stat_sheet *sheet;
	const struct stat_place *place;
	const struct pmu *pmu;
	bool estimated;
};

/* -1 if there is none. */
static double operand(struct operands *from, const struct stat_line *line)
{
	struct coretally_count count;

	if (!line)
		return -1;
	count = stat_sheet_read(from->sheet, from->place, line, from->pmu);
	from->estimated |= count.status == CORETALLY_ESTIMATED;
	return count.status <= CORETALLY_ESTIMATED ? (double)count.value : -1;
}

static void set_rate(struct perf_metric *metric, double per_second)
{
	static const char *const prefixes[] = { "", "K", "M", "G" };
	size_t i = 0;

	for (; per_second > 1000 && i + 1 < ARRAY_SIZE(prefixes); i++)
		per_second /= 1000;
	metric->value = per_second;
	snprintf(metric->unit, sizeof(metric->unit), "%s/sec", prefixes[i]);
}

static double factor_of(enum method method)
{
	switch (method) {
	case BY_PLAIN_RATE:
		return NS_PER_SEC;
	case BY_MEGA_RATE:
		return NS_PER_SEC / 1e6;
	case BY_PERCENT:
		return 100;
	default:
		return 1;
	}
}

/* The clock is read on the line's own PMU: time on other core types would dilute its rate. */
static void apply_rule(const struct derivation *how, struct operands *from,
		       struct perf_metric *metric)
{
	double own = operand(from, how->line);
	double other = fmax(operand(from, how->partner), operand(from, how->rival));

	*metric = (struct perf_metric){ .decimals = 3 };
	snprintf(metric->unit, sizeof(metric->unit), "%s", how->unit);
	if (how->method == BY_UTILIZATION)
		other = (double)from->sheet->elapsed_ns / (double)(from->sheet->runs ?: 1);
	if (how->method >= BY_QUOTIENT) {
		metric->decimals = 2;
		metric->suffix = how->method == BY_PERCENT ? '%' : ' ';
	}
	metric->known = other > 0 && (how->method == BY_INVERSE ? own > 0 : own >= 0);
	if (!metric->known)
		return;
	if (how->method == BY_RATE)
		set_rate(metric, own * how->line->event->scale * NS_PER_SEC / other);
	else if (how->method == BY_INVERSE)
		metric->value = other / own;
	else
		metric->value = factor_of(how->method) * own / other;
}

/* Returns whether it is an estimate. */
static bool derive(const struct derivation *how, const struct stat_sheet *sheet,
		   const struct stat_place *place, struct perf_metric *metric)
{
	const struct pmu *pmu = how->line->pmu;
	struct operands from = { sheet, place, pmu && pmu->is_core ? pmu : NULL, false };

	if (how->method == BY_FORMULA)
		return stat_formula_evaluate(&how->formula, sheet, place, metric) ==
		       CORETALLY_ESTIMATED;
	apply_rule(how, &from, metric);
	return metric->known && from.estimated;
}

static void add_to_unit(struct perf_metric *metric, const char *before, const char *pmu)
{
	struct perf_metric old = *metric;

	snprintf(metric->unit, sizeof(metric->unit), "%.60s%s%.120s%s%.40s%s", before,
		 *before ? " " : "", old.unit, pmu ? " [" : "", pmu ? pmu : "", pmu ? "]" : "");
}

size_t stat_derive_line(struct stat_derived *derived, const struct stat_sheet *sheet,
			const struct stat_place *place, const struct stat_line *line)
{
	size_t index = (size_t)(line - sheet->plan->lines), count = 0;

	for (size_t i = derived->first[index]; i < derived->first[index + 1]; i++) {
		const struct pmu *pmu = derived->items[i].formula.pmu;
		struct perf_metric *metric = &derived->values[count];
		bool is_estimate = derive(&derived->items[i], sheet, place, metric);

		/* The line's percentage does not speak for all that a formula takes. */
		derived->any_estimated |= is_estimate && derived->items[i].method == BY_FORMULA;
		if (pmu && pmu != line->pmu)
			add_to_unit(metric, "", pmu->name);
		count += metric->known;
	}
	return count;
}

size_t stat_derive_columns(struct stat_derived *derived, const struct stat_sheet *sheet,
			   const struct stat_place *place)
{
	size_t count = 0;

	for (size_t i = 0; i < derived->count; i++) {
		const struct derivation *how = &derived->items[i];
		const struct pmu *pmu =
			how->method == BY_FORMULA ? how->formula.pmu : how->line->pmu;
		struct perf_metric *metric = &derived->values[count];

		if (how->method == BY_UTILIZATION || how->method == BY_RATE)
			continue;
		derived->any_estimated |= derive(how, sheet, place, metric);
		/* With no count beside it, a column's name must say what it is about. */
		if (strncmp(metric->unit, "of all", strlen("of all")) == 0)
			add_to_unit(metric, how->line->name, NULL);
		else if (pmu)
			add_to_unit(metric, "", pmu->name);
		count++;
	}
	return count;
}
