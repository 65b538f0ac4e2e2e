// SPDX-License-Identifier: MIT
/* Metrics of the machine: formulas over all units of a device, and over whole CPUs. */
#include <string.h>

#include "base/array.h"
#include "tally/internal.h"

struct source {
	const struct coretally_snapshot *snapshot;
	const char *pmu; /* whose core types count; NULL for all */
};

static bool is_count_of(const struct coretally_device_count *count,
			const struct schema_device *device)
{
	return count->repeat == device->repeat && !strcmp(count->event->name, device->name);
}

static const struct schema_device *find_device(const struct schema *schema, size_t event)
{
	for (size_t i = 0; i < schema->nr_devices; i++)
		if (schema->devices[i].event == event)
			return &schema->devices[i];
	return NULL;
}

static bool covers(const struct source *source, size_t type)
{
	const char *pmu = source->snapshot->types[type].pmu;

	return !source->pmu || (pmu && !strcmp(pmu, source->pmu));
}

/* Each part was scaled on its own. The sum is as good as the worst of them. */
static void add_part(struct coretally_count *sum, size_t *nr_parts,
		     const struct coretally_count *part)
{
	if (!(*nr_parts)++ || part->status > sum->status)
		sum->status = part->status;
	sum->value += part->value;
}

static struct coretally_count sum_of(size_t event, const void *ctx)
{
	const struct source *source = ctx;
	const struct coretally_snapshot *snapshot = source->snapshot;
	struct coretally_count sum = { .status = CORETALLY_UNSUPPORTED };
	const struct schema_device *device = find_device(snapshot->schema, event);
	int column = snapshot->schema->metric_events[event];
	size_t nr_parts = 0;

	for (size_t i = 0; device && i < snapshot->summary.nr_device_counts; i++) {
		const struct coretally_device_count *unit = &snapshot->devices[i].device;

		if (is_count_of(unit, device))
			add_part(&sum, &nr_parts, &unit->count);
	}
	for (size_t type = 0; column >= 0 && type < snapshot->summary.nr_core_types; type++) {
		const struct coretally_row *total =
			coretally_snapshot_account(snapshot, type, CORETALLY_ACCOUNT_TOTAL);

		if (covers(source, type) && *snapshot->types[type].cpus)
			add_part(&sum, &nr_parts, &total->counts[column]);
	}
	return sum;
}

static int add_metric(struct coretally_snapshot *snapshot, size_t index, const char *pmu)
{
	const struct metric_set *set = snapshot->schema->metrics;
	const struct coretally_metric *about = metric_set_get(set, index);
	const struct source source = { snapshot, pmu };
	struct metric_input input = { pmu, 0, snapshot->summary.interval_ns, sum_of, &source };
	struct coretally_machine_metric *metric =
		array_push(snapshot->machine_metrics, snapshot->nr_machine_metrics);

	if (!metric)
		return -ENOMEM;
	for (size_t type = 0; type < snapshot->summary.nr_core_types; type++)
		if (covers(&source, type))
			input.runtime_ns +=
				coretally_snapshot_account(snapshot, type, CORETALLY_ACCOUNT_TOTAL)
					->runtime_ns;
	*metric = (struct coretally_machine_metric){ .name = about->name,
						     .unit = about->unit,
						     .pmu = pmu };
	metric->status = metric_set_evaluate(set, index, &input, &metric->value);
	return 0;
}

/* Several core types can share a PMU. */
static bool is_first_of_pmu(const struct coretally_snapshot *snapshot, size_t type)
{
	const struct source source = { snapshot, snapshot->types[type].pmu };

	for (size_t earlier = 0; earlier < type; earlier++)
		if (covers(&source, earlier))
			return false;
	return source.pmu;
}

int snapshot_fill_machine_metrics(struct coretally_snapshot *snapshot)
{
	const struct metric_set *set = snapshot->schema->metrics;
	int ret = 0;

	/* A target's snapshot has no devices. */
	if (!snapshot->summary.nr_device_counts)
		return 0;
	for (size_t i = 0; !ret && i < schema_machine_metrics(snapshot->schema); i++) {
		if (metric_set_spans_core_types(set, i)) {
			ret = add_metric(snapshot, i, NULL);
			continue;
		}
		for (size_t type = 0; !ret && type < snapshot->summary.nr_core_types; type++)
			if (is_first_of_pmu(snapshot, type) &&
			    metric_set_serves(set, i, snapshot->types[type].pmu))
				ret = add_metric(snapshot, i, snapshot->types[type].pmu);
	}
	return ret;
}

const struct coretally_machine_metric *
coretally_snapshot_machine_metric(const struct coretally_snapshot *snapshot, size_t index)
{
	return index < snapshot->nr_machine_metrics ? &snapshot->machine_metrics[index] : NULL;
}

bool snapshot_device_is_operand(const struct coretally_snapshot *snapshot,
				const struct coretally_device_count *device)
{
	const struct schema *schema = snapshot->schema;

	for (size_t i = 0; i < schema->nr_devices; i++)
		if (is_count_of(device, &schema->devices[i]))
			return schema->devices[i].is_operand;
	return false;
}
