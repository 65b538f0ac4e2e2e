/* SPDX-License-Identifier: MIT */
/* One owner's counters since it was first seen, for every core type and event. */
#pragma once

#include "tally/schema.h"

enum field {
	FIELD_RUNTIME,
	FIELD_SWITCHES,
	FIELD_WAIT,
	FIELD_MOVES,
	FIELD_BLIND,
	/* These three repeat for each event. */
	FIELD_RAW,
	FIELD_ENABLED,
	FIELD_RUNNING,
	NR_FIELDS,
};

struct totals {
	struct schema *schema; /* that @values follow; NULL before the first totals_fit() */
	uint64_t *values;
};

/*
 * Lays the totals out for @schema. A core type and event keep their counts if both schemas name
 * them. Returns 0, or -ENOMEM and changes nothing.
 */
int totals_fit(struct totals *totals, struct schema *schema);
void totals_clear(struct totals *totals);

/* @event is 0 for a field that is not one of an event. */
uint64_t *totals_at(const struct totals *totals, size_t type, enum field field, size_t event);

void totals_add(struct totals *totals, const struct coretally_row *row);

/* The first event with this name, or nr_events. */
size_t totals_find_event(const struct schema *schema, const char *name);
