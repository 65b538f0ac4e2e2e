// SPDX-License-Identifier: MIT
#include "cli/query_sort.h"

#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "history/columns.h"
#include "view/figures.h"
#include "output/format.h"

static const char *const field_names[] = {
	[SORT_RUNTIME] = "runtime", [SORT_WAIT] = "wait", [SORT_SWITCHES] = "switches",
	[SORT_MOVES] = "moves",	    [SORT_PID] = "pid",	  [SORT_START] = "start",
	[SORT_NAME] = "name",
};

static const char *column_name(const struct coretally_snapshot *snapshot, size_t number,
			       struct sort_column *column)
{
	const struct coretally_summary *summary = coretally_snapshot_summary(snapshot);

	*column = (struct sort_column){ .field = (enum sort_field)number };
	if (number < ARRAY_SIZE(field_names))
		return field_names[number];
	*column = (struct sort_column){ SORT_EVENT, .index = number - ARRAY_SIZE(field_names) };
	if (column->index < summary->nr_events)
		return coretally_snapshot_event(snapshot, column->index)->name;
	*column = (struct sort_column){ SORT_METRIC, .index = column->index - summary->nr_events };
	if (column->index < summary->nr_metrics)
		return coretally_snapshot_metric(snapshot, column->index)->name;
	return NULL;
}

/* What the rows lack would sort as zeros. */
static int check_field(const struct coretally_summary *summary, enum sort_field field,
		       struct coretally_error *err)
{
	if ((field == SORT_PID || field == SORT_START) && summary->by != CORETALLY_BY_PROCESS)
		return error_input(err, "--sort %s goes only with --by process",
				   field_names[field]);
	if ((field != SORT_WAIT || summary->has_wait) &&
	    (field != SORT_MOVES || summary->has_moves))
		return 0;
	return error_hint(err,
			  error_input(err, "--sort: %s was not counted for all of that time",
				      field_names[field]),
			  "serve counts it with 'scheduling = yes'");
}

int sort_column_find(const struct coretally_snapshot *snapshot, const char *typed,
		     struct sort_column *column, struct coretally_error *err)
{
	char known[400] = "";
	const char *name;

	for (size_t i = 0; (name = column_name(snapshot, i, column)); i++) {
		if (strcasecmp(name, typed) == 0)
			return check_field(coretally_snapshot_summary(snapshot), column->field,
					   err);
		snprintf(known + strlen(known), sizeof(known) - strlen(known), "%s%s",
			 i ? ", " : "", name);
	}
	return error_hint(err, error_input(err, "--sort: there is no key '%.100s'", typed),
			  "use one of %s", known);
}

/* Sums the rows of the owner whose first row is @first into @sum, with @counts. */
static void sum_owner(const struct coretally_snapshot *snapshot, size_t first,
		      struct coretally_row *sum, struct coretally_count *counts)
{
	size_t nr_events = coretally_snapshot_summary(snapshot)->nr_events;
	const struct coretally_row *row = coretally_snapshot_row(snapshot, first);

	*sum = (struct coretally_row){ row->owner, row->core_type, .counts = counts };
	for (size_t i = 0; i < nr_events; i++)
		counts[i] = (struct coretally_count){ .status = CORETALLY_NOT_COUNTED };
	for (; row && row->owner == sum->owner; row = coretally_snapshot_row(snapshot, ++first)) {
		sum->runtime_ns += row->runtime_ns;
		sum->wait_ns += row->wait_ns;
		sum->switches += row->switches;
		sum->moves += row->moves;
		for (size_t i = 0; i < nr_events; i++) {
			if (!status_has_value(row->counts[i].status))
				continue;
			counts[i].status = CORETALLY_COUNTED;
			counts[i].value += row->counts[i].value;
		}
	}
}

/* What has no value comes last. */
static double key_of(const struct coretally_snapshot *snapshot, size_t first,
		     struct sort_column column)
{
	struct coretally_count counts[HISTORY_MAX_EVENTS];
	struct coretally_row sum;
	double value;

	sum_owner(snapshot, first, &sum, counts);
	switch (column.field) {
	case SORT_RUNTIME:
		return -(double)sum.runtime_ns;
	case SORT_WAIT:
		return -(double)sum.wait_ns;
	case SORT_SWITCHES:
		return -(double)sum.switches;
	case SORT_MOVES:
		return -(double)sum.moves;
	case SORT_PID:
		return sum.owner->pid;
	case SORT_START:
		return (double)sum.owner->start_ns;
	case SORT_EVENT:
		if (status_has_value(counts[column.index].status))
			return -(double)counts[column.index].value;
		break;
	case SORT_METRIC:
		if (status_has_value(
			    coretally_snapshot_evaluate(snapshot, &sum, column.index, &value)))
			return -value;
		break;
	case SORT_NAME:
		break;
	}
	return INFINITY;
}

/* As the table shows it. It may lie in @room. */
static const char *name_of(const struct coretally_snapshot *snapshot, size_t row,
			   struct sort_column column, struct cell *room)
{
	const struct coretally_owner *owner = coretally_snapshot_row(snapshot, row)->owner;

	if (coretally_snapshot_summary(snapshot)->by == CORETALLY_BY_USER) {
		*room = format_user(owner->uid);
		return room->text;
	}
	if (column.cmdline && owner->cmdline)
		return owner->cmdline;
	return owner->comm ? owner->comm : owner->cgroup ?: "";
}

int sort_column_compare(struct sort_column column, const struct coretally_snapshot *snapshot,
			size_t row_a, size_t row_b)
{
	struct cell room_a, room_b;
	double a, b;

	if (column.field == SORT_NAME)
		return strcmp(name_of(snapshot, row_a, column, &room_a),
			      name_of(snapshot, row_b, column, &room_b));
	a = key_of(snapshot, row_a, column);
	b = key_of(snapshot, row_b, column);
	return (a > b) - (a < b);
}
