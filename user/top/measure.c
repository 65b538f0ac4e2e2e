// SPDX-License-Identifier: MIT
#include "top/measure.h"

#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/error.h"

static const struct {
	const char *key; /* for --sort, where it needs no index */
	const char *title, *unit;
} kinds[] = {
	[MEASURE_CPU] = { "cpu", "CPU", "%" },	      [MEASURE_SLOW] = { "slow", "SLOW", "%" },
	[MEASURE_MOVES] = { "moves", "MOVES", "/s" }, [MEASURE_WAIT] = { "wait", "WAIT", "%" },
	[MEASURE_TYPE_CPU] = { NULL, "CPU%", "" },    [MEASURE_IPC] = { NULL, "IPC", "" },
	[MEASURE_EVENT] = { NULL, "", "/s" },	      [MEASURE_ID] = { "pid", "PID", "" },
	[MEASURE_NAME] = { "name", "NAME", "" },
};

static bool has_ipc(const struct coretally_snapshot *snapshot)
{
	const struct coretally_metric *metric;

	for (size_t i = 0; (metric = coretally_snapshot_metric(snapshot, i)); i++)
		if (strcmp(metric->name, "ipc") == 0)
			return true;
	return false;
}

bool measure_at(const struct coretally_snapshot *snapshot, size_t position, struct measure *measure)
{
	const struct coretally_summary *summary = coretally_snapshot_summary(snapshot);
	const bool hybrid = summary->nr_core_types > 1;
	const struct {
		enum measure_kind kind;
		size_t count;
	} runs[] = {
		{ MEASURE_CPU, 1 },
		{ MEASURE_SLOW, hybrid },
		{ MEASURE_IPC, has_ipc(snapshot) ? summary->nr_core_types : 0 },
		{ MEASURE_MOVES, hybrid && summary->has_moves },
		{ MEASURE_WAIT, summary->has_wait },
		{ MEASURE_EVENT, summary->nr_events },
	};

	for (size_t i = 0; i < ARRAY_SIZE(runs); position -= runs[i++].count) {
		if (position < runs[i].count) {
			*measure = (struct measure){ runs[i].kind, position };
			return true;
		}
	}
	return false;
}

static bool is_named(const struct coretally_snapshot *snapshot, struct measure measure,
		     const char *name)
{
	static const char ipc[] = "ipc:";
	const char *type = name + strnlen(name, strlen(ipc));

	if (measure.kind == MEASURE_EVENT)
		return strcasecmp(name, measure_title(snapshot, measure)) == 0;
	if (measure.kind != MEASURE_IPC)
		return false;
	if (strcasecmp(name, "ipc") == 0)
		return true;
	return strncasecmp(name, ipc, strlen(ipc)) == 0 &&
	       (strcasecmp(type, coretally_snapshot_core_type(snapshot, measure.index)->name) ==
			0 ||
		strcasecmp(type, format_core_type(snapshot, measure.index)) == 0);
}

int measure_find(const struct coretally_snapshot *snapshot, const char *name,
		 struct measure *measure, struct coretally_error *err)
{
	struct measure candidate;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (kinds[i].key && strcasecmp(name, kinds[i].key) == 0) {
			*measure = (struct measure){ (enum measure_kind)i, 0 };
			return 0;
		}
	}
	for (size_t i = 0; measure_at(snapshot, i, &candidate); i++) {
		if (is_named(snapshot, candidate, name)) {
			*measure = candidate;
			return 0;
		}
	}
	return error_hint(err, error_input(err, "--sort: there is no column '%.100s'", name),
			  "use cpu, slow, moves, wait, pid, name, %san event that is counted",
			  has_ipc(snapshot) ? "ipc:TYPE, or " : "or ");
}

const char *measure_title(const struct coretally_snapshot *snapshot, struct measure measure)
{
	enum coretally_by by = coretally_snapshot_summary(snapshot)->by;

	if (measure.kind == MEASURE_EVENT)
		return coretally_snapshot_event(snapshot, measure.index)->name;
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
	const char *of = "";
	struct cell cell;

	if (measure.kind == MEASURE_EVENT)
		of = coretally_snapshot_event(snapshot, measure.index)->unit;
	else if (measure.kind == MEASURE_IPC || measure.kind == MEASURE_TYPE_CPU)
		of = format_core_type(snapshot, measure.index);
	snprintf(cell.text, sizeof(cell.text), "%.28s%s", of, kinds[measure.kind].unit);
	return cell;
}

struct cell measure_format(struct measure measure, struct figure figure)
{
	const char *mark = figure.status == CORETALLY_ESTIMATED ? "~" : "";
	struct cell cell;

	if (!figure_known(figure))
		return format_count(&(struct coretally_count){ .status = figure.status },
				    &(struct coretally_event){ .unit = "" });
	if (measure.kind == MEASURE_EVENT || figure.value >= 999.95)
		snprintf(cell.text, sizeof(cell.text), "%s%.30s", mark,
			 format_amount(figure.value).text);
	else
		snprintf(cell.text, sizeof(cell.text), "%s%.*f", mark,
			 measure.kind == MEASURE_IPC && figure.value < 9.995 ? 2 : 1, figure.value);
	return cell;
}
