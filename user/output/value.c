// SPDX-License-Identifier: MIT
#include "output/value.h"

#include <strings.h>

#include "base/clock.h"
#include "tally/tally.h"

size_t metrics_asked_for(const struct coretally_snapshot *snapshot)
{
	const struct schema *schema = snapshot_schema(snapshot);

	return schema->metrics ?
		       metric_set_count_vendor(schema->metrics) - schema_machine_metrics(schema) :
		       0;
}

bool machine_line_at(const struct coretally_snapshot *snapshot, size_t index,
		     struct machine_line *line)
{
	const struct coretally_device_count *device =
		coretally_snapshot_device_count(snapshot, index);
	const struct coretally_machine_metric *metric = coretally_snapshot_machine_metric(
		snapshot, index - coretally_snapshot_summary(snapshot)->nr_device_counts);

	if (device)
		*line = (struct machine_line){ device,
					       device->event->name,
					       device->pmu,
					       device->event->unit,
					       value_of_count(&device->count, device->event),
					       snapshot_device_is_operand(snapshot, device) };
	else if (metric)
		*line = (struct machine_line){ NULL,
					       metric->name,
					       metric->pmu,
					       metric->unit,
					       { metric->status, metric->value } };
	return device || metric;
}

bool metric_index(const struct coretally_snapshot *snapshot, const char *name, size_t *index)
{
	const struct coretally_metric *metric;

	for (*index = 0; (metric = coretally_snapshot_metric(snapshot, *index)); ++*index)
		if (strcasecmp(metric->name, name) == 0)
			return true;
	return false;
}

struct value value_of_count(const struct coretally_count *count,
			    const struct coretally_event *event)
{
	return (struct value){ count->status, (double)count->value * event->scale, count->value };
}

struct value value_of_metric_at(const struct coretally_snapshot *snapshot,
				const struct coretally_row *row, size_t index)
{
	struct value value = { 0 };

	value.status = coretally_snapshot_evaluate(snapshot, row, index, &value.number);
	return value;
}

struct value value_of_metric(const struct coretally_snapshot *snapshot,
			     const struct coretally_row *row, const char *name)
{
	size_t index;

	if (!metric_index(snapshot, name, &index))
		return (struct value){ .status = CORETALLY_UNSUPPORTED };
	return value_of_metric_at(snapshot, row, index);
}

struct value value_per_second(const struct coretally_snapshot *snapshot, struct value amount)
{
	uint64_t interval_ns = coretally_snapshot_summary(snapshot)->interval_ns;

	if (!interval_ns)
		return (struct value){ .status = CORETALLY_NOT_COUNTED };
	return (struct value){ .status = amount.status,
			       .number = amount.number * (double)NS_PER_SEC / (double)interval_ns };
}
