// SPDX-License-Identifier: MIT
/* query --sort: amounts go from most to least, summed over core types; names and ids go up. */
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "cli/query_output.h"

struct sort_key {
	double number;
	const char *text;
};

enum sort_field {
	RUNTIME,
	WAIT,
	SWITCHES,
	MOVES,
	PID,
	START,
	NAME,
	EVENT,
	METRIC
};

static const char *const field_names[] = {
	[RUNTIME] = "runtime", [WAIT] = "wait",	  [SWITCHES] = "switches", [MOVES] = "moves",
	[PID] = "pid",	       [START] = "start", [NAME] = "name",
};

struct column {
	enum sort_field field;
	size_t index; /* of an event or a metric */
};

static const char *column_name(const struct coretally_snapshot *snapshot, size_t number,
			       struct column *column)
{
	const struct coretally_summary *summary = coretally_snapshot_summary(snapshot);

	*column = (struct column){ (enum sort_field)number, 0 };
	if (number < ARRAY_SIZE(field_names))
		return field_names[number];
	*column = (struct column){ EVENT, number - ARRAY_SIZE(field_names) };
	if (column->index < summary->nr_events)
		return coretally_snapshot_event(snapshot, column->index)->name;
	*column = (struct column){ METRIC, column->index - summary->nr_events };
	if (column->index < summary->nr_metrics)
		return coretally_snapshot_metric(snapshot, column->index)->name;
	return NULL;
}

static int find_column(const struct coretally_snapshot *snapshot, const char *typed,
		       struct column *column, struct coretally_error *err)
{
	char known[400] = "";
	const char *name;

	for (size_t i = 0; (name = column_name(snapshot, i, column)); i++) {
		if (strcasecmp(name, typed) == 0)
			return 0;
		snprintf(known + strlen(known), sizeof(known) - strlen(known), "%s%s",
			 i ? ", " : "", name);
	}
	return error_hint(err, error_input(err, "--sort: there is no key '%.100s'", typed),
			  "use one of %s", known);
}

static bool has_value(enum coretally_status status)
{
	return status == CORETALLY_COUNTED || status == CORETALLY_ESTIMATED;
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
			if (!has_value(row->counts[i].status))
				continue;
			counts[i].status = CORETALLY_COUNTED;
			counts[i].value += row->counts[i].value;
		}
	}
}

/* What has no value comes last. */
static struct sort_key key_of(const struct coretally_snapshot *snapshot,
			      const struct coretally_row *sum, struct column column)
{
	const struct coretally_owner *owner = sum->owner;
	double value = -INFINITY;

	switch (column.field) {
	case RUNTIME:
		return (struct sort_key){ -(double)sum->runtime_ns, "" };
	case WAIT:
		return (struct sort_key){ -(double)sum->wait_ns, "" };
	case SWITCHES:
		return (struct sort_key){ -(double)sum->switches, "" };
	case MOVES:
		return (struct sort_key){ -(double)sum->moves, "" };
	case PID:
		return (struct sort_key){ owner->pid, "" };
	case START:
		return (struct sort_key){ (double)owner->start_ns, "" };
	case NAME:
		return (struct sort_key){ owner->comm || owner->cgroup ? 0 : owner->uid,
					  owner->comm		?:
						  owner->cgroup ?:
								  "" };
	case EVENT:
		if (has_value(sum->counts[column.index].status))
			value = (double)sum->counts[column.index].value;
		break;
	case METRIC:
		if (!has_value(coretally_snapshot_evaluate(snapshot, sum, column.index, &value)))
			value = -INFINITY;
		break;
	}
	return (struct sort_key){ -value, "" };
}

int sort_keys_make(struct sort_key **made, const struct coretally_snapshot *snapshot,
		   const char *name, struct coretally_error *err)
{
	size_t nr_rows = coretally_snapshot_summary(snapshot)->nr_rows;
	autofree struct sort_key *keys = calloc(nr_rows + 1, sizeof(*keys));
	struct coretally_count counts[HISTORY_MAX_EVENTS];
	struct coretally_row sum = { 0 };
	struct column column;
	int ret = find_column(snapshot, name, &column, err);

	if (ret)
		return ret;
	if (!keys)
		return error_no_memory(err);
	for (size_t i = 0; i < nr_rows; i++) {
		if (i == 0 || coretally_snapshot_row(snapshot, i)->owner != sum.owner)
			sum_owner(snapshot, i, &sum, counts);
		keys[i] = key_of(snapshot, &sum, column);
	}
	*made = take_ptr(keys);
	return 0;
}

int sort_keys_compare(const struct sort_key *keys, size_t row_a, size_t row_b)
{
	const struct sort_key *a = &keys[row_a], *b = &keys[row_b];

	if (a->number != b->number)
		return a->number < b->number ? -1 : 1;
	return strcmp(a->text, b->text) ?: (row_a > row_b) - (row_a < row_b);
}
