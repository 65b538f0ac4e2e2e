// SPDX-License-Identifier: MIT
/* Holds metrics and evaluates them. metric.c chooses which. */
#include "events/metric_set.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

struct metric *metric_set_find(const struct metric_set *set, const char *name)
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
	struct metric *metric = metric_set_find(set, name) ?: add_metric(set, name, unit);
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
	const struct metric *metric = metric_set_find(set, name);

	for (size_t i = 0; metric && i < metric->nr_variants; i++)
		if (serves(&metric->variants[i], pmu))
			return true;
	return false;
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
