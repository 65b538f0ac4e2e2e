/* SPDX-License-Identifier: MIT */
/* Numbers that keep the status of the counts they came from. */
#pragma once

#include <coretally.h>

struct value {
	enum coretally_status status;
	double number;
	uint64_t integer; /* the same with every digit, for ids, times and counts */
};

static inline bool status_has_value(enum coretally_status status)
{
	return status == CORETALLY_COUNTED || status == CORETALLY_ESTIMATED;
}

static inline bool value_known(struct value value)
{
	return status_has_value(value.status);
}

/* In the event's unit. */
struct value value_of_count(const struct coretally_count *count,
			    const struct coretally_event *event);

struct value value_of_metric_at(const struct coretally_snapshot *snapshot,
				const struct coretally_row *row, size_t index);

/* The metric called @name; unsupported if the snapshot's events do not give it. */
struct value value_of_metric(const struct coretally_snapshot *snapshot,
			     const struct coretally_row *row, const char *name);

struct value value_per_second(const struct coretally_snapshot *snapshot, struct value amount);

/* Finds a metric by its name, in any letter case. */
bool metric_index(const struct coretally_snapshot *snapshot, const char *name, size_t *index);

/* How many of the first metrics -M named. The rest are built in, and come with their events. */
size_t metrics_asked_for(const struct coretally_snapshot *snapshot);

/* What no task owns: a device's count, or with no @device a metric of the machine. */
struct machine_line {
	const struct coretally_device_count *device;
	const char *name, *pmu, *unit;
	struct value value;
	bool is_operand; /* it is counted only for a metric, so a table leaves it out */
};

/* Each of them in turn. Returns false past the last. */
bool machine_line_at(const struct coretally_snapshot *snapshot, size_t index,
		     struct machine_line *line);
