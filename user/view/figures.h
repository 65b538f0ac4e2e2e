/* SPDX-License-Identifier: MIT */
/* Derived numbers that keep the status of the counts they came from. */
#pragma once

#include <coretally.h>

struct figure {
	enum coretally_status status;
	double value;
};

static inline bool status_has_value(enum coretally_status status)
{
	return status == CORETALLY_COUNTED || status == CORETALLY_ESTIMATED;
}

static inline bool figure_known(struct figure figure)
{
	return status_has_value(figure.status);
}

/* How many of the first metrics -M named. The rest are built in, and come with their events. */
size_t metrics_asked_for(const struct coretally_snapshot *snapshot);

/* How many lines the table gives to devices' events and to metrics of the machine. */
size_t machine_lines(const struct coretally_snapshot *snapshot);

/* Finds a metric by its name, in any letter case. */
bool metric_index(const struct coretally_snapshot *snapshot, const char *name, size_t *index);

struct figure figure_metric_at(const struct coretally_snapshot *snapshot,
			       const struct coretally_row *row, size_t index);

/* The metric called @name; unsupported if the snapshot's events do not give it. */
struct figure figure_metric(const struct coretally_snapshot *snapshot,
			    const struct coretally_row *row, const char *name);

/*
 * Adds a count, in its event's unit, to a sum that starts as unsupported. A sum with a part that
 * was not counted is an estimate.
 */
void figure_add(struct figure *sum, const struct coretally_count *count,
		const struct coretally_event *event);

struct figure figure_per_second(const struct coretally_snapshot *snapshot, struct figure amount);
