// SPDX-License-Identifier: MIT
#include "view/figures.h"

#include <strings.h>

#include "base/clock.h"
#include "tally/snapshot.h"

size_t metrics_asked_for(const struct coretally_snapshot *snapshot)
{
	const struct schema *schema = snapshot->schema;

	return schema->metrics ?
		       metric_set_count_vendor(schema->metrics) - schema_machine_metrics(schema) :
		       0;
}

size_t machine_lines(const struct coretally_snapshot *snapshot)
{
	size_t count = snapshot->nr_machine_metrics;

	for (size_t i = 0; i < snapshot->summary.nr_device_counts; i++)
		count += !snapshot_device_is_operand(snapshot, &snapshot->devices[i].device);
	return count;
}

bool metric_index(const struct coretally_snapshot *snapshot, const char *name, size_t *index)
{
	const struct coretally_metric *metric;

	for (*index = 0; (metric = coretally_snapshot_metric(snapshot, *index)); ++*index)
		if (strcasecmp(metric->name, name) == 0)
			return true;
	return false;
}

struct figure figure_metric_at(const struct coretally_snapshot *snapshot,
			       const struct coretally_row *row, size_t index)
{
	struct figure figure = { 0 };

	figure.status = coretally_snapshot_evaluate(snapshot, row, index, &figure.value);
	return figure;
}

struct figure figure_metric(const struct coretally_snapshot *snapshot,
			    const struct coretally_row *row, const char *name)
{
	size_t index;

	return metric_index(snapshot, name, &index) ? figure_metric_at(snapshot, row, index) :
						      (struct figure){ CORETALLY_UNSUPPORTED, 0 };
}

void figure_add(struct figure *sum, const struct coretally_count *count,
		const struct coretally_event *event)
{
	struct figure part = { count->status, (double)count->value * event->scale };

	if (part.status == CORETALLY_UNSUPPORTED)
		return;
	if (figure_known(part))
		sum->value += part.value;
	if (sum->status == CORETALLY_UNSUPPORTED)
		sum->status = part.status;
	else if (sum->status != part.status)
		sum->status = CORETALLY_ESTIMATED;
}

struct figure figure_per_second(const struct coretally_snapshot *snapshot, struct figure amount)
{
	uint64_t interval_ns = coretally_snapshot_summary(snapshot)->interval_ns;

	if (!interval_ns)
		return (struct figure){ CORETALLY_NOT_COUNTED, 0 };
	amount.value *= (double)NS_PER_SEC / (double)interval_ns;
	return amount;
}
