/* SPDX-License-Identifier: MIT */
/* What the list can show or sort by, with its name, its heading and its format. */
#pragma once

#include "view/figures.h"
#include "output/format.h"

enum measure_kind {
	MEASURE_CPU,
	MEASURE_SLOW, /* the part of CPU that was on any type but the fastest */
	MEASURE_MOVES,
	MEASURE_WAIT,
	MEASURE_TYPE_CPU, /* the part of CPU that was on one type */
	MEASURE_IPC,
	MEASURE_METRIC, /* any other */
	MEASURE_EVENT,
	MEASURE_SWITCHES,
	MEASURE_START,
	MEASURE_ID,
	MEASURE_NAME,
};

struct measure {
	enum measure_kind kind;
	size_t index; /* of the core type or the event, for the kinds that have one */
	size_t metric;
};

static inline bool measure_equal(struct measure a, struct measure b)
{
	return a.kind == b.kind && a.index == b.index && a.metric == b.metric;
}

/* A metric has a column for each core type. */
static inline bool measure_is_metric(struct measure measure)
{
	return measure.kind == MEASURE_IPC || measure.kind == MEASURE_METRIC;
}

/* The columns of numbers, from left to right. Returns false past the last. */
bool measure_at(const struct coretally_snapshot *snapshot, size_t position,
		struct measure *measure);

/* Finds a measure by its name for --sort. */
int measure_find(const struct coretally_snapshot *snapshot, const char *name,
		 struct measure *measure, struct coretally_error *err);

/* The heading's two lines. They are not yet safe for a terminal. */
const char *measure_title(const struct coretally_snapshot *snapshot, struct measure measure);
struct cell measure_unit(const struct coretally_snapshot *snapshot, struct measure measure);

/* At most six columns, with "~" before an estimate. */
struct cell measure_format(struct measure measure, struct figure figure);
