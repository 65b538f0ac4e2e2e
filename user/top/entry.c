// SPDX-License-Identifier: MIT
#include "top/entry.h"

#include <strings.h>

#include "base/clock.h"

#define PERCENT_PER_NS (100.0 / (double)NS_PER_SEC)

static enum coretally_by grouping(struct entry entry)
{
	return coretally_snapshot_summary(entry.snapshot)->by;
}

const struct coretally_owner *entry_owner(struct entry entry)
{
	return coretally_snapshot_row(entry.snapshot, entry.first_row)->owner;
}

static const struct coretally_row *nth_row(struct entry entry, size_t n)
{
	const struct coretally_row *row =
		coretally_snapshot_row(entry.snapshot, entry.first_row + n);

	return row && row->owner == entry_owner(entry) ? row : NULL;
}

void entry_advance(struct entry *entry)
{
	size_t count = 1;

	while (nth_row(*entry, count))
		count++;
	entry->first_row += count;
}

const struct coretally_row *entry_row(struct entry entry, size_t core_type)
{
	const struct coretally_row *row;
	size_t n = 0;

	while ((row = nth_row(entry, n)) && row->core_type != core_type)
		n++;
	return row;
}

bool entry_exited(struct entry entry)
{
	return entry_owner(entry)->end_ns || entry_owner(entry)->thread_end_ns;
}

pid_t entry_id(struct entry entry)
{
	const struct coretally_owner *owner = entry_owner(entry);

	return grouping(entry) == CORETALLY_BY_THREAD ? owner->tid : owner->pid;
}

static uint64_t start_ns(struct entry entry)
{
	const struct coretally_owner *owner = entry_owner(entry);

	return grouping(entry) == CORETALLY_BY_THREAD ? owner->thread_start_ns : owner->start_ns;
}

const char *entry_name(struct entry entry, struct cell *room)
{
	const struct coretally_owner *owner = entry_owner(entry);
	const char *name;

	switch (grouping(entry)) {
	case CORETALLY_BY_USER:
		*room = format_user(owner->uid);
		return room->text;
	case CORETALLY_BY_CGROUP:
		name = owner->cgroup;
		break;
	case CORETALLY_BY_PROCESS:
		name = owner->cmdline && *owner->cmdline ? owner->cmdline : owner->comm;
		break;
	default:
		name = owner->thread_comm ? owner->thread_comm : owner->comm;
	}
	return name ? name : "?";
}

static double row_amount(const struct coretally_row *row, struct measure measure)
{
	if (measure.kind == MEASURE_MOVES)
		return (double)row->moves;
	if (measure.kind == MEASURE_SWITCHES)
		return (double)row->switches;
	if (measure.kind == MEASURE_WAIT)
		return (double)row->wait_ns * PERCENT_PER_NS;
	if ((measure.kind == MEASURE_SLOW && row->core_type == 0) ||
	    (measure.kind == MEASURE_TYPE_CPU && row->core_type != measure.index))
		return 0;
	return (double)row->runtime_ns * PERCENT_PER_NS;
}

struct figure entry_figure(struct entry entry, struct measure measure)
{
	const struct coretally_snapshot *snapshot = entry.snapshot;
	const struct coretally_summary *summary = coretally_snapshot_summary(snapshot);
	struct figure sum = { CORETALLY_UNSUPPORTED, 0 };
	const struct coretally_row *row;

	if (measure_is_metric(measure)) {
		row = entry_row(entry, measure.index);
		return row ? figure_metric_at(snapshot, row, measure.metric) : sum;
	}
	if ((measure.kind == MEASURE_MOVES && !summary->has_moves) ||
	    (measure.kind == MEASURE_WAIT && !summary->has_wait))
		return sum;
	for (size_t n = 0; (row = nth_row(entry, n)); n++) {
		if (measure.kind == MEASURE_EVENT)
			figure_add(&sum, &row->counts[measure.index],
				   coretally_snapshot_event(snapshot, measure.index));
		else
			sum = (struct figure){ CORETALLY_COUNTED,
					       sum.value + row_amount(row, measure) };
	}
	return figure_per_second(snapshot, sum);
}

int entry_compare(struct entry a, struct entry b, struct order order)
{
	int result;

	if (order.measure.kind == MEASURE_ID) {
		result = entry_id(a) - entry_id(b);
	} else if (order.measure.kind == MEASURE_START) {
		result = (start_ns(a) > start_ns(b)) - (start_ns(a) < start_ns(b));
	} else if (order.measure.kind == MEASURE_NAME) {
		struct cell room_a, room_b;

		result = strcasecmp(entry_name(a, &room_a), entry_name(b, &room_b));
	} else {
		struct figure x = entry_figure(a, order.measure),
			      y = entry_figure(b, order.measure);

		if (figure_known(x) != figure_known(y))
			return figure_known(x) ? -1 : 1;
		result = (x.value < y.value) - (x.value > y.value);
	}
	if (result)
		return order.reversed ? -result : result;
	return (a.first_row > b.first_row) - (a.first_row < b.first_row);
}
