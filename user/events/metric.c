// SPDX-License-Identifier: MIT
#include "events/metric.h"

#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "events/metric_set.h"
#include "events/names.h"
#include "events/source.h"

#define FRONTEND "stalled\\-cycles\\-frontend"
#define BACKEND "stalled\\-cycles\\-backend"

#define NAMED(name, unit, formula, scale, about)                              \
	{                                                                     \
		name, unit, formula, scale, ROLE_NONE, ROLE_NONE, NULL, about \
	}
#define PER_SECOND(name, unit, event, what) \
	NAMED(name, unit "/sec", event " / task\\-clock", 1e9, what " per second of CPU time")
#define MISS_RATE(name, access, plural, what) \
	NAMED(name, "%", access "\\-misses / " access plural, 100, "Share of " what " that miss")

static const struct builtin_metric builtins[] = {
	{ "ipc", "", "instructions / cycles", 1, ROLE_INSTRUCTIONS, ROLE_CYCLES, NULL,
	  "Instructions per cycle" },
	{ "ghz", "GHz", "cycles / #runtime_ns", 1, ROLE_CYCLES, ROLE_NONE, NULL,
	  "Cycles per nanosecond on a CPU" },
	{ "cache_miss_rate", "%", "cache\\-misses / cache\\-references", 100, ROLE_CACHE_MISSES,
	  ROLE_CACHE_REFERENCES, NULL, "Share of cache references that miss" },
	{ "cache_mpki", "", "cache\\-misses / instructions", 1000, ROLE_CACHE_MISSES,
	  ROLE_INSTRUCTIONS, "cache_miss_rate", "Cache misses per thousand instructions" },
	{ "branch_miss_rate", "%", "branch\\-misses / branches", 100, ROLE_BRANCH_MISSES,
	  ROLE_BRANCHES, NULL, "Share of branches that are mispredicted" },
	{ "branch_mpki", "", "branch\\-misses / instructions", 1000, ROLE_BRANCH_MISSES,
	  ROLE_INSTRUCTIONS, "branch_miss_rate", "Branch misses per thousand instructions" },
	/* perf has these names on every machine. */
	NAMED("CPUs_utilized", "CPUs", "task\\-clock / 1e9 / duration_time", 1,
	      "CPU time per second"),
	PER_SECOND("cs_per_second", "cs", "context\\-switches", "Context switches"),
	PER_SECOND("migrations_per_second", "migrations", "cpu\\-migrations", "Migrations"),
	PER_SECOND("page_faults_per_second", "faults", "page\\-faults", "Page faults"),
	NAMED("insn_per_cycle", "instructions", "instructions / cycles", 1,
	      "Instructions per cycle"),
	NAMED("cycles_frequency", "GHz", "cycles / task\\-clock", 1,
	      "Cycles per nanosecond of CPU time"),
	NAMED("branch_frequency", "M/sec", "branches / task\\-clock", 1000,
	      "Millions of branches per second of CPU time"),
	NAMED("stalled_cycles_per_instruction", "",
	      "max(" FRONTEND " if has_event(" FRONTEND ") else " BACKEND ", " BACKEND
	      " if has_event(" BACKEND ") else " FRONTEND ") / instructions",
	      1, "Stalled cycles per instruction, at the end that stalls more"),
	NAMED("frontend_cycles_idle", "", FRONTEND " / cycles", 1,
	      "Share of cycles in which the front end stalls"),
	NAMED("backend_cycles_idle", "", BACKEND " / cycles", 1,
	      "Share of cycles in which the back end stalls"),
	MISS_RATE("l1d_miss_rate", "L1\\-dcache\\-load", "s", "L1 data loads"),
	MISS_RATE("l1i_miss_rate", "L1\\-icache\\-load", "s", "L1 instruction loads"),
	MISS_RATE("llc_miss_rate", "LLC\\-load", "s", "last-level loads"),
	MISS_RATE("dtlb_miss_rate", "dTLB\\-load", "s", "data TLB loads"),
	MISS_RATE("itlb_miss_rate", "iTLB\\-load", "s", "instruction TLB loads"),
	MISS_RATE("l1_prefetch_miss_rate", "L1\\-dcache\\-prefetch", "es", "L1 data prefetches"),
};

const struct builtin_metric *builtin_metric_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++)
		if (!strcasecmp(name, builtins[i].name))
			return &builtins[i];
	return NULL;
}

int builtin_metric_walk(const struct name_walk *walk)
{
	const struct machine *machine = walk->resolver->machine;
	int ret = 0;

	for (size_t i = 0; !ret && i < machine->nr_core_pmus * ARRAY_SIZE(builtins); i++) {
		const struct builtin_metric *builtin = &builtins[i % ARRAY_SIZE(builtins)];
		const struct name name = {
			.name = builtin->name,
			.pmu = &machine->pmus[i / ARRAY_SIZE(builtins)],
			.source = "metric",
			.description = builtin->description,
			.unit = builtin->unit,
			.spelling = builtin->name,
			.is_metric = true,
		};

		ret = walk->visit(&name, walk->ctx);
	}
	return ret;
}

/* What a built-in metric needs to know of an event. */
struct operand {
	enum event_role role;
	unsigned int excluded; /* only events that leave out the same things may be divided */
};

static unsigned int excluded_by(const struct perf_event_attr *attr)
{
	return (unsigned int)(attr->exclude_user | attr->exclude_kernel << 1 |
			      attr->exclude_host << 2 | attr->exclude_idle << 3);
}

static struct metric *find_metric(const struct metric_set *set, const char *name)
{
	for (size_t i = 0; i < set->count; i++)
		if (!strcasecmp(set->metrics[i].about.name, name))
			return &set->metrics[i];
	return NULL;
}

static struct metric *add_metric(struct metric_set *set, const char *name, const char *unit)
{
	struct metric *metric = array_push(set->metrics, set->count);

	if (!metric)
		return NULL;
	metric->about.name = strdup(name);
	metric->about.unit = strdup(unit);
	return metric->about.name && metric->about.unit ? metric : NULL;
}

int metric_set_add(struct metric_set *set, const char *name, const char *unit,
		   struct variant variant)
{
	struct metric *metric = find_metric(set, name) ?: add_metric(set, name, unit);
	struct variant *added = metric ? array_push(metric->variants, metric->nr_variants) : NULL;

	if (!added) {
		formula_free(variant.formula);
		return -ENOMEM;
	}
	*added = variant;
	added->pmu = variant.pmu ? strdup(variant.pmu) : NULL;
	metric->of_machine |= variant.of_machine;
	return variant.pmu && !added->pmu ? -ENOMEM : 0;
}

static bool serves(const struct variant *variant, const char *pmu)
{
	return !variant->pmu || (pmu && !strcmp(variant->pmu, pmu));
}

bool metric_set_has(const struct metric_set *set, const char *name, const char *pmu)
{
	const struct metric *metric = find_metric(set, name);

	for (size_t i = 0; metric && i < metric->nr_variants; i++)
		if (serves(&metric->variants[i], pmu))
			return true;
	return false;
}

static void put_machine_metrics_first(struct metric_set *set)
{
	for (size_t i = 0; i < set->count; i++) {
		struct metric metric = set->metrics[i], *place = &set->metrics[set->nr_machine];

		if (!metric.of_machine)
			continue;
		memmove(place + 1, place, (i - set->nr_machine++) * sizeof(metric));
		*place = metric;
	}
}

static int add_quotient(struct metric_set *set, const struct builtin_metric *builtin,
			size_t dividend, size_t divisor)
{
	struct formula *formula;
	int ret = formula_parse("1 / 1", &formula, NULL);

	if (ret)
		return ret;
	formula->operands[0]->kind = FORMULA_EVENT;
	formula->operands[0]->event = dividend;
	formula->operands[1]->kind = builtin->divisor ? FORMULA_EVENT : FORMULA_RUNTIME_NS;
	formula->operands[1]->event = divisor;
	return metric_set_add(set, builtin->name, builtin->unit,
			      (struct variant){ .formula = formula, .scale = builtin->scale });
}

static int add_builtin(struct metric_set *set, const struct builtin_metric *builtin,
		       const struct operand *operands, size_t count)
{
	int ret = 0;

	if (!builtin->dividend || find_metric(set, builtin->name) ||
	    (builtin->unless && find_metric(set, builtin->unless)))
		return 0;
	for (size_t i = 0; !ret && i < count; i++) {
		if (operands[i].role != builtin->dividend)
			continue;
		/* Run time has no user part, so only all of the cycles make a frequency. */
		if (!builtin->divisor && !operands[i].excluded)
			ret = add_quotient(set, builtin, i, 0);
		for (size_t j = 0; !ret && builtin->divisor && j < count; j++)
			if (operands[j].role == builtin->divisor &&
			    operands[j].excluded == operands[i].excluded)
				ret = add_quotient(set, builtin, i, j);
	}
	return ret;
}

/* Completes @fresh and hands it out, or frees it. */
static int finish(struct metric_set **set, struct metric_set *fresh, const struct operand *operands,
		  size_t count)
{
	int ret = fresh && operands ? 0 : -ENOMEM;

	for (size_t i = 0; !ret && i < ARRAY_SIZE(builtins); i++)
		ret = add_builtin(fresh, &builtins[i], operands, count);
	if (ret)
		metric_set_free(fresh);
	else
		*set = fresh;
	return ret;
}

int metric_set_resolve(struct metric_set **set, struct resolver *resolver, const char *names,
		       struct event_list *events, struct coretally_error *err)
{
	struct metric_set *fresh = calloc(1, sizeof(*fresh));
	autofree struct operand *operands = NULL;
	size_t before = events->count;
	int ret = fresh && names ? vendor_add_metrics(fresh, resolver, names, events, err) : 0;

	if (ret) {
		metric_set_free(fresh);
		event_list_truncate(events, before);
		return ret;
	}
	for (size_t i = before; i < events->count; i++)
		events->events[i].is_operand = true;
	if (fresh) {
		fresh->nr_named = fresh->count;
		put_machine_metrics_first(fresh);
	}
	operands = calloc(events->count + 1, sizeof(*operands));
	for (size_t i = 0; operands && i < events->count; i++) {
		const struct event *event = &events->events[i];

		if (event->scope == EVENT_OF_TASKS)
			operands[i] =
				(struct operand){ event->role,
						  excluded_by(&event->encodings[0].attr.perf) };
	}
	return finish(set, fresh, operands, events->count) ? error_no_memory(err) : 0;
}

static struct operand operand_from_name(const char *name)
{
	__attribute__((cleanup(spec_list_clear))) struct spec_list specs = {};
	struct perf_event_attr attr = {};
	const struct spec *spec;

	if (syntax_parse(name, &specs, NULL) || specs.count != 1 || specs.items->terms.count > 1)
		return (struct operand){};
	spec = specs.items;
	modifiers_apply(spec->modifiers, &attr);
	name = spec->terms.count ? spec->terms.items->key : spec->head;
	return (struct operand){ event_role_of(name), excluded_by(&attr) };
}

int metric_set_from_names(struct metric_set **set, const char *const *event_names, size_t count)
{
	autofree struct operand *operands = calloc(count + 1, sizeof(*operands));

	for (size_t i = 0; operands && i < count; i++)
		operands[i] = operand_from_name(event_names[i]);
	return finish(set, calloc(1, sizeof(**set)), operands, count);
}

void metric_set_free(struct metric_set *set)
{
	if (!set)
		return;
	for (size_t i = 0; i < set->count; i++) {
		struct metric *metric = &set->metrics[i];

		for (size_t j = 0; j < metric->nr_variants; j++) {
			free((char *)metric->variants[j].pmu);
			formula_free(metric->variants[j].formula);
		}
		free(metric->variants);
		free((char *)metric->about.name);
		free((char *)metric->about.unit);
	}
	free(set->metrics);
	free(set);
}

size_t metric_set_count(const struct metric_set *set)
{
	return set->count;
}

size_t metric_set_count_vendor(const struct metric_set *set)
{
	return set->nr_named;
}

size_t metric_set_count_machine(const struct metric_set *set)
{
	return set->nr_machine;
}

bool metric_set_spans_core_types(const struct metric_set *set, size_t index)
{
	return index < set->nr_machine && !set->metrics[index].variants->pmu;
}

bool metric_set_serves(const struct metric_set *set, size_t index, const char *pmu)
{
	return metric_set_has(set, set->metrics[index].about.name, pmu);
}

const struct coretally_metric *metric_set_get(const struct metric_set *set, size_t index)
{
	return index < set->count ? &set->metrics[index].about : NULL;
}

enum coretally_status metric_set_evaluate(const struct metric_set *set, size_t index,
					  const struct metric_input *input, double *value)
{
	for (size_t i = 0; index < set->count && i < set->metrics[index].nr_variants; i++) {
		const struct variant *variant = &set->metrics[index].variants[i];
		enum coretally_status status;
		double result = 0;

		if (!serves(variant, input->pmu))
			continue;
		status = formula_evaluate(variant->formula, input, &result);
		result *= variant->scale;
		if (status == CORETALLY_UNSUPPORTED)
			continue;
		if (status == CORETALLY_NOT_COUNTED || !isfinite(result))
			return CORETALLY_NOT_COUNTED;
		*value = result;
		return variant->is_estimate ? CORETALLY_ESTIMATED : status;
	}
	return CORETALLY_UNSUPPORTED;
}
