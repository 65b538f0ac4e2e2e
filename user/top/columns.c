// SPDX-License-Identifier: MIT
#include "top/columns.h"

#include <math.h>
#include <strings.h>

#include "tally/groupings.h"

/* Takes @column if @position has come to it. */
static bool reached(size_t *position, struct column *found, struct column column)
{
	*found = column;
	return !(*position)--;
}

static bool reached_metric(const struct coretally_snapshot *snapshot, size_t *position,
			   struct column *found, size_t metric)
{
	for (size_t type = 0; coretally_snapshot_core_type(snapshot, type); type++)
		if (reached(position, found,
			    column_on_type((struct column){ COLUMN_METRIC, metric }, type)))
			return true;
	return false;
}

bool screen_column_at(const struct coretally_snapshot *snapshot, size_t position,
		      struct column *column)
{
	const struct coretally_summary *summary = coretally_snapshot_summary(snapshot);
	const bool hybrid = summary->nr_core_types > 1;
	size_t ipc;

	if (reached(&position, column, (struct column){ COLUMN_FIELD, FIELD_RUNTIME }) ||
	    (hybrid && reached(&position, column, (struct column){ COLUMN_SLOW })) ||
	    (metric_index(snapshot, "ipc", &ipc) &&
	     reached_metric(snapshot, &position, column, ipc)))
		return true;
	for (size_t i = 0; i < metrics_asked_for(snapshot); i++)
		if (i != ipc && reached_metric(snapshot, &position, column, i))
			return true;
	for (size_t id = NR_FIELDS - 1; id != FIELD_RUNTIME; id--)
		if (id != FIELD_SWITCHES && summary_has_field(summary, id) &&
		    (hybrid || !row_fields[id].hybrid_only) &&
		    reached(&position, column, (struct column){ COLUMN_FIELD, id }))
			return true;
	*column = (struct column){ COLUMN_EVENT, position };
	return position < summary->nr_events;
}

bool column_is_ipc(const struct coretally_snapshot *snapshot, struct column column)
{
	return column.kind == COLUMN_METRIC &&
	       strcasecmp(column_info(snapshot, column).name, "ipc") == 0;
}

const char *screen_title(const struct coretally_snapshot *snapshot, struct column column)
{
	const enum coretally_by by = coretally_snapshot_summary(snapshot)->by;

	if (column.kind == COLUMN_FIELD && column.index == FIELD_RUNTIME)
		return column.one_type ? "CPU%" : "CPU";
	if (column.kind == COLUMN_METRIC && !column_is_ipc(snapshot, column))
		return column_info(snapshot, column).name;
	if (column.kind == COLUMN_PID && grouping_has(by, OWNER_THREAD))
		return "TID";
	if (column.kind == COLUMN_NAME && grouping_has(by, OWNER_PROCESS | OWNER_COMM))
		return "NAME";
	return column_info(snapshot, column).heading;
}

struct cell screen_unit(const struct coretally_snapshot *snapshot, struct column column)
{
	const char *type = column.one_type ? format_core_type(snapshot, column.core_type) : "";

	switch (column_info(snapshot, column).format) {
	case AS_DURATION:
	case AS_PERCENT:
		return format_cell("%s", *type ? type : "%");
	case AS_COUNT:
		return format_cell("%.28s/s", type);
	case AS_EVENT:
		return format_cell("%.28s/s",
				   coretally_snapshot_event(snapshot, column.index)->unit);
	case AS_METRIC:
		return format_cell("%.28s%s", type,
				   *coretally_snapshot_metric(snapshot, column.index)->unit == '%' ?
					   " %" :
					   "");
	default:
		return format_cell("%s", type);
	}
}

struct cell screen_format(enum column_kind kind, struct value value)
{
	const char *mark = value.status == CORETALLY_ESTIMATED ? "~" : "";

	if (!value_known(value))
		return format_metric(value.status, 0);
	if (kind == COLUMN_EVENT || fabs(value.number) >= 999.95)
		return format_cell("%s%s", mark, format_amount(value.number).text);
	return format_cell("%s%.*f", mark,
			   kind == COLUMN_METRIC && fabs(value.number) < 9.995 ? 2 : 1,
			   value.number);
}
