// SPDX-License-Identifier: MIT
#include "cli/query_sort.h"

#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "history/columns.h"
#include "output/figures.h"

struct sort_key {
	double number;
	const char *text;
};

static const char *const field_names[] = {
	[SORT_RUNTIME] = "runtime", [SORT_WAIT] = "wait", [SORT_SWITCHES] = "switches",
	[SORT_MOVES] = "moves",	    [SORT_PID] = "pid",	  [SORT_START] = "start",
	[SORT_NAME] = "name",
};

static const char *column_name(const struct coretally_snapshot *snapshot, size_t number,
			       struct sort_column *column)
{
	const struct coretally_summary *summary = coretally_snapshot_summary(snapshot);

	*column = (struct sort_column){ (enum sort_field)number, 0 };
	if (number < ARRAY_SIZE(field_names))
		return field_names[number];
	*column = (struct sort_column){ SORT_EVENT, number - ARRAY_SIZE(field_names) };
	if (column->index < summary->nr_events)
		return coretally_snapshot_event(snapshot, column->index)->name;
	*column = (struct sort_column){ SORT_METRIC, column->index - summary->nr_events };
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
static struct sort_key key_of(const struct coretally_snapshot *snapshot, size_t first,
			      struct sort_column column)
{
	const struct coretally_owner *owner = coretally_snapshot_row(snapshot, first)->owner;
	struct coretally_count counts[HISTORY_MAX_EVENTS];
	struct coretally_row sum;
	double value = -INFINITY;

	sum_owner(snapshot, first, &sum, counts);
	switch (column.field) {
	case SORT_RUNTIME:
		return (struct sort_key){ -(double)sum.runtime_ns, "" };
	case SORT_WAIT:
		return (struct sort_key){ -(double)sum.wait_ns, "" };
	case SORT_SWITCHES:
		return (struct sort_key){ -(double)sum.switches, "" };
	case SORT_MOVES:
		return (struct sort_key){ -(double)sum.moves, "" };
	case SORT_PID:
		return (struct sort_key){ owner->pid, "" };
	case SORT_START:
		return (struct sort_key){ (double)owner->start_ns, "" };
	case SORT_NAME:
		return (struct sort_key){ owner->comm || owner->cgroup ? 0 : owner->uid,
					  owner->comm		?:
						  owner->cgroup ?:
								  "" };
	case SORT_EVENT:
		if (status_has_value(sum.counts[column.index].status))
			value = (double)sum.counts[column.index].value;
		break;
	case SORT_METRIC:
		if (!status_has_value(
			    coretally_snapshot_evaluate(snapshot, &sum, column.index, &value)))
			value = -INFINITY;
		break;
	}
	return (struct sort_key){ -value, "" };
}

int sort_column_compare(struct sort_column column, const struct coretally_snapshot *snapshot,
			size_t row_a, size_t row_b)
{
	struct sort_key a = key_of(snapshot, row_a, column), b = key_of(snapshot, row_b, column);

	if (a.number != b.number)
		return a.number < b.number ? -1 : 1;
	return strcmp(a.text, b.text);
}
