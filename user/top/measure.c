// SPDX-License-Identifier: MIT
#include "top/measure.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/error.h"

static const struct {
	const char *key; /* for --sort, where it needs no index */
	const char *title, *unit;
} kinds[] = {
	[MEASURE_CPU] = { "runtime", "CPU", "%" },
	[MEASURE_SLOW] = { "slow", "SLOW", "%" },
	[MEASURE_MOVES] = { "moves", "MOVES", "/s" },
	[MEASURE_WAIT] = { "wait", "WAIT", "%" },
	[MEASURE_TYPE_CPU] = { NULL, "CPU%", "" },
	[MEASURE_IPC] = { NULL, "IPC", "" },
	[MEASURE_METRIC] = { NULL, "", "" },
	[MEASURE_EVENT] = { NULL, "", "/s" },
	[MEASURE_SWITCHES] = { "switches", "switches", "/s" },
	[MEASURE_START] = { "start", "start", "" },
	[MEASURE_ID] = { "pid", "PID", "" },
	[MEASURE_NAME] = { "name", "NAME", "" },
};

/* The metrics that were asked for, less IPC, which has its own place. */
static size_t count_other_metrics(const struct coretally_snapshot *snapshot, size_t ipc)
{
	return metrics_asked_for(snapshot) - (ipc < metrics_asked_for(snapshot));
}

bool measure_at(const struct coretally_snapshot *snapshot, size_t position, struct measure *measure)
{
	const struct coretally_summary *summary = coretally_snapshot_summary(snapshot);
	const size_t nr_types = summary->nr_core_types;
	size_t ipc, run = 0;
	const bool has_ipc = metric_index(snapshot, "ipc", &ipc);
	const struct {
		enum measure_kind kind;
		size_t count;
	} runs[] = {
		{ MEASURE_CPU, 1 },
		{ MEASURE_SLOW, nr_types > 1 },
		{ MEASURE_IPC, has_ipc ? nr_types : 0 },
		{ MEASURE_METRIC, count_other_metrics(snapshot, ipc) * nr_types },
		{ MEASURE_MOVES, nr_types > 1 && summary->has_moves },
		{ MEASURE_WAIT, summary->has_wait },
		{ MEASURE_EVENT, summary->nr_events },
	};

	while (run < ARRAY_SIZE(runs) && position >= runs[run].count)
		position -= runs[run++].count;
	if (run == ARRAY_SIZE(runs))
		return false;
	*measure = (struct measure){ .kind = runs[run].kind, .index = position };
	if (measure->kind == MEASURE_IPC) {
		measure->metric = ipc;
	} else if (measure->kind == MEASURE_METRIC) {
		measure->index = position % nr_types;
		measure->metric = position / nr_types + (position / nr_types >= ipc);
	}
	return true;
}

/* "NAME:TYPE", or "NAME" for the fastest type. */
static bool find_metric(const struct coretally_snapshot *snapshot, const char *key,
			struct measure *measure)
{
	const char *typed = strchrnul(key, ':');
	const struct coretally_core_type *type;
	char name[256];
	size_t metric;

	snprintf(name, sizeof(name), "%.*s", (int)(typed - key), key);
	if (!metric_index(snapshot, name, &metric))
		return false;
	for (size_t i = 0; (type = coretally_snapshot_core_type(snapshot, i)); i++) {
		if (*typed && strcasecmp(typed + 1, type->name) != 0 &&
		    strcasecmp(typed + 1, format_core_type(snapshot, i)) != 0)
			continue;
		*measure = (struct measure){ strcasecmp(name, "ipc") == 0 ? MEASURE_IPC :
									    MEASURE_METRIC,
					     i, metric };
		return true;
	}
	return false;
}

int measure_find(const struct coretally_snapshot *snapshot, const char *name,
		 struct measure *measure, struct coretally_error *err)
{
	const struct coretally_event *event;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (kinds[i].key && strcasecmp(name, kinds[i].key) == 0) {
			*measure = (struct measure){ .kind = (enum measure_kind)i };
			return 0;
		}
	}
	for (size_t i = 0; (event = coretally_snapshot_event(snapshot, i)); i++) {
		if (strcasecmp(name, event->name) == 0) {
			*measure = (struct measure){ .kind = MEASURE_EVENT, .index = i };
			return 0;
		}
	}
	if (find_metric(snapshot, name, measure))
		return 0;
	return error_hint(
		err, error_input(err, "--sort: there is no key '%.100s'", name),
		"use runtime, slow, wait, switches, moves, pid, start, name, or an event or METRIC[:TYPE] that is counted");
}

const char *measure_title(const struct coretally_snapshot *snapshot, struct measure measure)
{
	enum coretally_by by = coretally_snapshot_summary(snapshot)->by;

	if (measure.kind == MEASURE_EVENT)
		return coretally_snapshot_event(snapshot, measure.index)->name;
	if (measure.kind == MEASURE_METRIC)
		return coretally_snapshot_metric(snapshot, measure.metric)->name;
	if (measure.kind == MEASURE_ID && by == CORETALLY_BY_THREAD)
		return "TID";
	if (measure.kind == MEASURE_NAME && by == CORETALLY_BY_CGROUP)
		return "CGROUP";
	if (measure.kind == MEASURE_NAME && by == CORETALLY_BY_USER)
		return "USER";
	return kinds[measure.kind].title;
}

struct cell measure_unit(const struct coretally_snapshot *snapshot, struct measure measure)
{
	const char *of = "", *unit = kinds[measure.kind].unit;
	struct cell cell;

	if (measure.kind == MEASURE_EVENT)
		of = coretally_snapshot_event(snapshot, measure.index)->unit;
	else if (measure_is_metric(measure) || measure.kind == MEASURE_TYPE_CPU)
		of = format_core_type(snapshot, measure.index);
	if (measure.kind == MEASURE_METRIC &&
	    *coretally_snapshot_metric(snapshot, measure.metric)->unit == '%')
		unit = " %";
	snprintf(cell.text, sizeof(cell.text), "%.28s%s", of, unit);
	return cell;
}

struct cell measure_format(struct measure measure, struct figure figure)
{
	const char *mark = figure.status == CORETALLY_ESTIMATED ? "~" : "";
	struct cell cell;

	if (!figure_known(figure))
		return format_count(&(struct coretally_count){ .status = figure.status },
				    &(struct coretally_event){ .unit = "" });
	if (measure.kind == MEASURE_EVENT || fabs(figure.value) >= 999.95)
		snprintf(cell.text, sizeof(cell.text), "%s%.30s", mark,
			 format_amount(figure.value).text);
	else
		snprintf(cell.text, sizeof(cell.text), "%s%.*f", mark,
			 measure_is_metric(measure) && fabs(figure.value) < 9.995 ? 2 : 1,
			 figure.value);
	return cell;
}
