// SPDX-License-Identifier: MIT
#include "output/figures.h"

#include <string.h>

#include "base/clock.h"

struct figure figure_metric(const struct coretally_snapshot *snapshot,
			    const struct coretally_row *row, const char *name)
{
	struct figure figure = { CORETALLY_UNSUPPORTED, 0 };
	const struct coretally_metric *metric;

	for (size_t i = 0; (metric = coretally_snapshot_metric(snapshot, i)); i++)
		if (strcmp(metric->name, name) == 0)
			figure.status =
				coretally_snapshot_evaluate(snapshot, row, i, &figure.value);
	return figure;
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
