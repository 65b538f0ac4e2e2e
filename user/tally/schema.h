/* SPDX-License-Identifier: MIT */
/* What the columns of a tally mean. Filled in once, then shared by tallies and snapshots. */
#pragma once

#include <stdatomic.h>

#include "base/table.h"
#include "events/metric.h"
#include "tally/fields.h"

struct schema_type {
	const char *name;
	const char *pmu; /* may be NULL */
};

/* Which device counts are those of an event. */
struct schema_device {
	size_t event; /* its place among the metrics' events */
	const char *name;
	size_t repeat;
	bool is_operand; /* nobody typed it */
};

struct schema {
	atomic_int references;
	struct table strings;
	struct schema_type *types; /* fastest first */
	struct coretally_event *events;
	const char **event_keys; /* their names, with #2, #3 and so on after a repeated one */
	size_t nr_types, nr_events;
	bool *supported;	    /* [type * nr_events + event]; all true until schema_forbid() */
	bool has_field[NR_FIELDS];  /* at first, only those that are not optional */
	struct metric_set *metrics; /* owned; may be NULL */
	/* Where the metrics' event i is among ours, or -1; NULL if the two lists are the same. */
	int *metric_events;
	struct schema_device *devices;
	size_t nr_devices;
};

/* NULL when out of memory. The three setters copy their strings and return 0 or -ENOMEM. */
struct schema *schema_new(size_t nr_types, size_t nr_events);
int schema_set_type(struct schema *schema, size_t index, const char *name, const char *pmu);
int schema_set_event(struct schema *schema, size_t index, const struct coretally_event *event);
int schema_add_device(struct schema *schema, struct schema_device device);

/* Says that a core type lacks an event. */
void schema_forbid(struct schema *schema, size_t type, size_t event);

static inline bool schema_supports(const struct schema *schema, size_t type, size_t event)
{
	return schema->supported[type * schema->nr_events + event];
}

/* How many of the first metrics are the machine's. Rows have the rest. */
size_t schema_machine_metrics(const struct schema *schema);

struct schema *schema_ref(struct schema *schema);
void schema_unref(struct schema *schema);
