// SPDX-License-Identifier: MIT
/* The metrics of -M, computed over a report's counts. */
#include "base/array.h"
#include "stat/metrics.h"

static bool serves(const struct stat_plan *plan, const struct stat_line *line, size_t event,
		   const struct pmu *pmu)
{
	return line->event == &plan->events.events[event] &&
	       (line->kind != LINE_TASKS || !line->pmu || !pmu || line->pmu == pmu);
}

/* What a dry run of a formula tells about it. */
struct needs {
	const struct stat_plan *plan;
	const struct pmu *pmu;
	const struct stat_line *first_line;
	bool task_events, hardware_events;
};

static struct coretally_count note_need(size_t event, const void *ctx)
{
	struct needs *needs = (struct needs *)ctx;
	const struct stat_plan *plan = needs->plan;

	for (const struct stat_line *line = plan->lines; line < plan->lines + plan->nr_lines;
	     line++) {
		if (!serves(plan, line, event, needs->pmu))
			continue;
		if (!needs->first_line || line < needs->first_line)
			needs->first_line = line;
		if (line->kind == LINE_TASKS) {
			needs->task_events = true;
			needs->hardware_events |= line->event->encodings->pmu->is_core;
		}
		return (struct coretally_count){ CORETALLY_COUNTED, 1, 1, 1, 1 };
	}
	return (struct coretally_count){ .status = CORETALLY_UNSUPPORTED };
}

static const char *pmu_name(const struct stat_plan *plan, const struct pmu *pmu)
{
	if (!pmu && plan->machine->nr_core_pmus)
		pmu = plan->machine->pmus;
	return pmu ? pmu->name : NULL;
}

/* Also true of a formula that belongs to no core PMU and takes only software events. */
static bool spans_core_types(const struct stat_plan *plan, size_t metric)
{
	struct needs needs = { .plan = plan };
	const struct metric_input input = { NULL, 1, 1, note_need, &needs };
	double value;

	if (metric_set_spans_core_types(plan->metrics, metric))
		return true;
	return metric_set_evaluate(plan->metrics, metric, &input, &value) !=
		       CORETALLY_UNSUPPORTED &&
	       !needs.hardware_events;
}

/* A device serves a whole socket, so its counts say nothing of a few of its CPUs. */
static bool mixes_unlike_parts(const struct stat_plan *plan, size_t metric,
			       const struct needs *needs)
{
	const struct stat_flags *flags = plan->flags;

	if (metric >= metric_set_count_machine(plan->metrics) || !needs->task_events)
		return false;
	return (flags->split != SPLIT_NONE && flags->split != SPLIT_SOCKET) ||
	       (flags->cputype && !needs->pmu && plan->machine->nr_core_pmus > 1);
}

static int add_metric(const struct stat_plan *plan, size_t metric, struct stat_metric **list,
		      size_t *count)
{
	const struct machine *machine = plan->machine;
	bool by_pmu = machine->nr_core_pmus > 1 && !spans_core_types(plan, metric);

	for (size_t i = 0; i < (by_pmu ? machine->nr_core_pmus : 1); i++) {
		struct needs needs = { .plan = plan };
		struct metric_input input = { NULL, 1, 1, note_need, &needs };
		double value;

		needs.pmu = by_pmu ? &machine->pmus[i] : NULL;
		input.pmu = pmu_name(plan, needs.pmu);
		if ((needs.pmu && !stat_plan_takes_pmu(plan, needs.pmu)) ||
		    metric_set_evaluate(plan->metrics, metric, &input, &value) ==
			    CORETALLY_UNSUPPORTED)
			continue;
		if (mixes_unlike_parts(plan, metric, &needs)) {
			log_say(plan->logger, CORETALLY_LOG_WARN,
				"%s is left out: it sets a device against CPUs, so it needs whole sockets",
				metric_set_get(plan->metrics, metric)->name);
			continue;
		}
		if (array_add(*list, *count,
			      { needs.first_line ?: plan->lines, needs.pmu, .index = metric }))
			return -ENOMEM;
		/* A metric of devices alone is the same from every core. */
		if (!needs.task_events)
			break;
	}
	return 0;
}

int stat_vendor_metrics_list(const struct stat_plan *plan, struct stat_metric **list, size_t *count)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < metric_set_count_vendor(plan->metrics); i++)
		ret = add_metric(plan, i, list, count);
	return ret;
}

struct source {
	const struct stat_metric *formula;
	const struct stat_counts *counts;
	const struct stat_aggr *aggr;
};

/* A device's event has several lines under -A. */
static struct coretally_count read_event(size_t event, const void *ctx)
{
	struct coretally_count sum = { .status = CORETALLY_UNSUPPORTED };
	const struct source *from = ctx;
	const struct stat_metric *formula = from->formula;
	const struct stat_plan *plan = from->counts->plan;

	for (size_t i = 0; i < plan->nr_lines; i++) {
		const struct stat_line *line = &plan->lines[i];
		struct coretally_count count;

		if (!serves(plan, line, event, formula->pmu) ||
		    line->cgroup != formula->line->cgroup)
			continue;
		count = stat_counts_read(from->counts, from->aggr, line, formula->pmu);
		stat_count_add(&sum, &count);
	}
	return sum;
}

enum coretally_status stat_vendor_metric_evaluate(const struct stat_metric *formula,
						  const struct stat_counts *counts,
						  const struct stat_aggr *aggr,
						  struct perf_metric *metric)
{
	const struct stat_plan *plan = counts->plan;
	const struct coretally_metric *about = metric_set_get(plan->metrics, formula->index);
	const struct source from = { formula, counts, aggr };
	const struct metric_input input = {
		.pmu = pmu_name(plan, formula->pmu),
		.runtime_ns =
			stat_counts_read(counts, aggr, formula->line, formula->pmu).enabled_ns,
		.interval_ns = counts->enabled_ns / (counts->runs ?: 1),
		.count_of = read_event,
		.ctx = &from,
	};
	enum coretally_status status;

	*metric = (struct perf_metric){ .decimals = *about->unit ? 1 : 2 };
	snprintf(metric->unit, sizeof(metric->unit), "%s%s%s", about->unit,
		 *about->unit ? "  " : "", about->name);
	status = metric_set_evaluate(plan->metrics, formula->index, &input, &metric->value);
	metric->known = status <= CORETALLY_ESTIMATED;
	return status;
}
